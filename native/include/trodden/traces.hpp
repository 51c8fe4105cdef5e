// A pass redrawn at even steps of distance, which takes out its speed and its stops.
#pragma once

#include "trodden/lines.hpp"

namespace trodden {

struct EvenPass {
  Line points;  // at least two
  std::vector<double>
      interpolation_m;  // ab / (a + b), at a and b metres from the fixes on either side
  std::vector<double> fix_positions;  // for each fix, a fractional index into the points
};

// There must be two fixes. Jitter is smoothed, and fixes within a step count as one.
// The pass leaves out the share `cut_first` of the first step, and `cut_last` of the last.
EvenPass even_pass(LineView fixes, double step_m, double cut_first, double cut_last);

}  // namespace trodden
