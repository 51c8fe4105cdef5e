// Searching and comparing many series. The conditions of dtw.hpp hold here too.
#pragma once

#include "trodden/dtw.hpp"

namespace trodden::shapes {

using dtw::Reach;
using dtw::Series;
using dtw::SeriesList;

// For each query in turn, its k nearest series under DTW, nearest first, and earliest among equals.
// Where fewer than k are within max_distance, the rest have the index -1.
struct Neighbours {
  std::vector<int64_t> indices;
  std::vector<double> distances;
};

// Exact. Bounds and the best distances so far rule out most series before their last row.
Neighbours nearest(SeriesList queries, SeriesList series, size_t k, double max_distance,
                   Reach reach, size_t threads);

// For each series, the index of its centre.
using Labels = std::span<const int64_t>;

// Each centre after so many passes of DBA, over at most `most_members` of its series. A pass also
// merges neighbouring points of the centre that do the same work, and splits as many that do too
// much. Plain DBA cannot move a point along, and sticks at worse centres.
std::vector<std::vector<double>> moved_centres(SeriesList series, Labels labels, SeriesList centres,
                                               size_t passes, size_t most_members, Reach reach,
                                               size_t threads);

// Matrices, row by row, from each of the series to each of the others.
std::vector<double> hausdorff_distances(SeriesList series, SeriesList others, size_t threads);

// The share of the shorter series that is not in the longest common subsequence. Two points are
// common if they are within `epsilon` of each other and within the window.
std::vector<double> lcss_distances(SeriesList series, SeriesList others, double epsilon,
                                   Reach reach, size_t threads);

}  // namespace trodden::shapes
