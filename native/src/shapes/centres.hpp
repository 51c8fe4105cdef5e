#pragma once

#include "trodden/shapes.hpp"

namespace trodden::shapes {

using dtw::OwnedSeries;

// The centre after a pass of DBA that also merges neighbouring points that do the same work, and
// splits as many that do too much. Plain DBA cannot move a point along, and sticks at worse
// centres.
OwnedSeries moved_centre(SeriesList series, Series centre, Reach reach, size_t threads);

}  // namespace trodden::shapes
