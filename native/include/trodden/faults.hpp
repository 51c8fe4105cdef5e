// Where a line differs from an average of passes by more than the average's own error.
//
// The line is cut into stretches, each of which is right or has one kind of fault. On a right
// stretch the difference is the average's error alone: a drift that forgets itself along the line,
// plus white noise. A fault adds a drift of its own. A Kalman filter for each kind gives a
// stretch's likelihood, and the Viterbi algorithm, with one surviving filter for each kind, finds
// the likeliest cuts. Time and memory are linear.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trodden {

// At one point of the line. Where nothing was measured, `white_m2` is infinite.
struct Difference {
  double value_m, white_m2;
  double drift_m2, correlation;  // the drift's variance, and its correlation with the point before
};

// A fault's variance, and its correlation from one point to the next.
struct FaultKind {
  double variance_m2, correlation;
};

struct Faults {
  std::vector<uint8_t> kinds;  // for each point, 0 where it is right, or else 1 + a kind's index
  double log_likelihood;       // less the costs, and a constant
};

// Each faulty stretch costs `cost` of the log-likelihood.
Faults faults(std::span<const Difference> differences, std::span<const FaultKind> kinds,
              double cost);

}  // namespace trodden
