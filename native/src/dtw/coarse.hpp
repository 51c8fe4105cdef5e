// Shorter copies of series, which are aligned in a fraction of the time.
#pragma once

#include <algorithm>

#include "trodden/dtw.hpp"

namespace trodden::dtw {

// The means of runs of so many points. The last point fills the last run.
inline OwnedSeries coarser(Series fine, size_t run) {
  OwnedSeries coarse{std::vector<double>((fine.size + run - 1) / run * fine.dims), fine.dims};
  double* mean = coarse.values.data();
  for (size_t i = 0; i < fine.size; i += run) {
    for (size_t d = 0; d < fine.dims; ++d) {
      double sum = 0;
      for (size_t k = 0; k < run; ++k) sum += fine[std::min(i + k, fine.size - 1)][d];
      *mean++ = sum / run;
    }
  }
  return coarse;
}

// Coarser copies of some series, on which choices can be narrowed down cheaply.
class Sketches {
 public:
  Sketches(SeriesList series, size_t run, Reach fine) : reach_(fine) {
    reach_.window = (fine.window + run - 1) / run;
    for (const Series& one : series) copies_.push_back(coarser(one, run));
    views_.assign(copies_.begin(), copies_.end());
  }
  Sketches(const Sketches&) = delete;

  SeriesList series() const { return views_; }
  Reach reach() const { return reach_; }

 private:
  Reach reach_;
  std::vector<OwnedSeries> copies_;
  std::vector<Series> views_;
};

}  // namespace trodden::dtw
