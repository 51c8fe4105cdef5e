// A pass redrawn at even steps of distance, which takes out its speed and its stops.
#pragma once

#include "trodden/lines.hpp"

namespace trodden {

struct EvenPass {
  Line points;                  // at least two
  std::vector<double> slack_m;  // ab / (a + b), at a and b metres from the fixes on either side
  std::vector<double> fix_positions;  // for each fix, a fractional index into the points
};

// There must be a fix. Fixes that huddle within a step of each other count as one, at their mean.
// Where the pass was cut between two fixes, `before_m` or `after_m` is the way to the one cut off.
EvenPass even_pass(LineView fixes, double step_m, double before_m, double after_m);

}  // namespace trodden
