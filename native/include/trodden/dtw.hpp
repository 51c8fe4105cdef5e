// Dynamic time warping (DTW), and the Fréchet and Hausdorff distances, between series of points.
//
// Series must not be empty, must share their number of dimensions, and must hold finite values
// below 1e150. Results are the same to the bit on every instruction set and thread count.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "trodden/lines.hpp"

namespace trodden::dtw {

// A view of `size` points of `dims` numbers each. A Line or a LineView converts to it.
struct Series {
  const double* values;
  size_t size, dims;

  Series(const double* values, size_t size, size_t dims) : values(values), size(size), dims(dims) {}
  Series(LineView line) : Series(reinterpret_cast<const double*>(line.data()), line.size(), 2) {}
  Series(const Line& line) : Series(LineView(line)) {}

  const double* operator[](size_t index) const { return values + index * dims; }
};

using SeriesList = std::span<const Series>;

// A series that holds its own values.
struct OwnedSeries {
  std::vector<double> values;
  size_t dims;

  operator Series() const { return {values.data(), values.size() / dims, dims}; }
};

// Point i of the first series is aligned with point j of the second.
struct IndexPair {
  int32_t i, j;
};

// From (0, 0) to the two last points; each step adds one to i, to j or to both.
using Path = std::vector<IndexPair>;

// Which alignments are tried. A path needs up to a byte for each cell that is tried.
struct Reach {
  // Cells with |i - j| <= window, widened by the difference in length.
  size_t window = std::numeric_limits<int32_t>::max();
  // In place of the window, the cells near the path of coarser copies. Time and memory are linear,
  // and the result is nearly always the exact one for lines that follow each other.
  bool coarse_to_fine = false;
};

inline constexpr Reach kExact{};
inline constexpr Reach kCoarseToFine{.coarse_to_fine = true};

enum class Precision {
  kFull,   // float64
  kRough,  // float32 for the pairs whose distance is then sure to be right to 1e-4, relative
};

// Thrown where a path would take more than two billion cells to find.
struct TooManyCells : std::length_error {
  using std::length_error::length_error;
};

// The largest absolute value, or NaN if there is a NaN: whether the series are fit for the rest.
double largest_magnitude(SeriesList series);

// The root of the summed squared distances along the best path.
double distance(Series a, Series b, Reach reach);

Path warp_path(Series a, Series b, Reach reach);

// The path from the reference (i) to each series (j).
std::vector<Path> warp_paths(Series reference, SeriesList series, Reach reach, size_t threads = 1);

// Calls take(series, path) for each, shortest first, and holds only a few of the paths at a time.
void for_each_path(Series reference, SeriesList series, Reach reach, size_t threads,
                   const std::function<void(Series, const Path&)>& take);

// A matrix, row by row: between all the series, or from each of them to each of the others.
std::vector<double> distances(SeriesList series, Reach reach, size_t threads = 1,
                              Precision precision = Precision::kFull);
std::vector<double> distances(SeriesList series, SeriesList others, Reach reach, size_t threads = 1,
                              Precision precision = Precision::kFull);

// The rows of a matrix of distances, from the least sum of squares to the greatest.
std::vector<size_t> by_centrality(std::span<const double> matrix, size_t columns);

// The index of the series with the least sum of squared distances to the rest.
size_t medoid(SeriesList series, Reach reach, size_t threads = 1);

// The medoid, or a series nearly as central, in a fraction of the time: only the few that are most
// central among coarser copies are compared in full.
size_t likely_medoid(SeriesList series, Reach reach, size_t threads = 1);

// Petitjean's barycentre averaging: each point moves to the mean of those aligned with it. It stops
// early once no coordinate moves by more than the tolerance. The result is shaped like `initial`.
std::vector<double> dba(SeriesList series, Series initial, size_t iterations, double tolerance,
                        Reach reach, size_t threads = 1);

// The exact discrete Fréchet distance, in about linear time for lines that follow each other.
double frechet(Series a, Series b);

// A matrix of it within a reach, row by row, from each of the series to each of the others.
std::vector<double> frechet_distances(SeriesList series, SeriesList others, Reach reach,
                                      size_t threads = 1);

// The exact Hausdorff distance between the two sets of points, likewise.
double hausdorff(Series a, Series b);

// The instruction sets that this processor can run, slowest first. The last is used unless a test
// or a benchmark picks another.
std::vector<std::string> instruction_sets();
void use_instruction_set(const std::string& name);

}  // namespace trodden::dtw
