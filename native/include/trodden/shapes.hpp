// Searching and comparing many series. The conditions of dtw.hpp hold here too.
#pragma once

#include "trodden/dtw.hpp"

namespace trodden::shapes {

using dtw::Reach;
using dtw::Series;
using dtw::SeriesList;

// These change each row of so many points in place, and make a constant one all zeros. The first
// gives the changes from the row's first point, scaled to at most 1. The second gives mean 0 and
// standard deviation 1.
void scale_changes(std::span<double> rows, size_t points);
void standardise(std::span<double> rows, size_t points);

// For each query in turn, its k nearest series under DTW, nearest first, and earliest among equals.
// Where fewer than k are within max_distance, the rest have the index -1.
struct Neighbours {
  std::vector<int64_t> indices;
  std::vector<double> distances;
};

// Exact. Bounds and the best distances so far rule out most series before their last row.
Neighbours nearest(SeriesList queries, SeriesList series, size_t k, double max_distance,
                   Reach reach, size_t threads);

// For each stretch of the series that is as long as the query, a lower bound on its DTW distance
// from the query once it has been standardised. With a window of 0 it is nearly the distance.
std::vector<double> stretch_bounds(Series query, Series series, size_t window);

// For each series, the index of its cluster.
using Labels = std::vector<int64_t>;

struct Clusters {
  Labels labels;
  std::vector<dtw::OwnedSeries> centres;  // as long as the median series
  double inertia;                         // the summed squared distances to the nearest centres
};

// Is told of work before it is done, as so many distances between two series. It may throw.
using Report = std::function<void(double pairs)>;

// k-means under DTW, with centres by barycentre averaging. k is from 1 to the number of series, and
// no cluster is empty.
Clusters kmeans(SeriesList series, size_t k, uint64_t seed, Reach reach, size_t threads,
                const Report& report);

// Some likely starts for k clusters, from the square matrix of distances between `count` series.
std::vector<Labels> seeded_labels(std::span<const double> matrix, size_t count, size_t k,
                                  uint64_t seed);

// Matrices, row by row, from each of the series to each of the others.
std::vector<double> hausdorff_distances(SeriesList series, SeriesList others, size_t threads);

// The share of the shorter series that is not in the longest common subsequence. Two points are
// common if they are within `epsilon` of each other and within the window.
std::vector<double> lcss_distances(SeriesList series, SeriesList others, double epsilon,
                                   Reach reach, size_t threads);

}  // namespace trodden::shapes
