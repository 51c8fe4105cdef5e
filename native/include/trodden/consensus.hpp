// From a table of votes to one line. `shares` has each pass's weight, so its size is the number of
// rows, and the line's size is the number of columns.
#pragma once

#include "trodden/alignment.hpp"

namespace trodden {

// The weighted geometric median of each point's votes, searched for from `line`.
Line geometric_medians(std::span<const Vote> votes, std::span<const double> shares, LineView line);

struct Consensus {
  Line line;
  std::vector<double> precision;  // of each point, in 1/m²: the sum of its votes' weights
};

// The centre of each point's votes under Student's t, searched for from `line`. A vote's variance
// comes from its pass's scatter and from its interpolation error. Fewer degrees of freedom heed
// outliers less.
Consensus student_means(std::span<const Vote> votes, std::span<const double> shares, LineView line,
                        double degrees_of_freedom);

// A Whittaker smoother: it trades each point's precision against bending, so it smooths most where
// the evidence is thin. A bend of more than `corner_m` over one step costs in proportion to its
// size and not to its square, which keeps corners and turnarounds.
Line smooth(LineView line, std::span<const double> precision, double stiffness, double corner_m);

}  // namespace trodden
