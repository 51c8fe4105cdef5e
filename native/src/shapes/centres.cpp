#include "centres.hpp"

#include <algorithm>
#include <cmath>

namespace trodden::shapes {
namespace {

// How far a point may be pushed from the mean time of its partners, as a share of the length.
// Without a limit, the level stretches of a centre shrink until it no longer looks like its series.
constexpr double kDrift = 0.1;

// A point of the centre has a run of partners in each series. A partner's role is a sum of these.
constexpr int kFirst = 1, kLast = 2, kAlsoOfPrevious = 4, kRoles = 8;

// Some of the partners of a point and of the next, by their role.
struct Mix {
  bool here[kRoles], next[kRoles];
};

constexpr Mix mix_of(bool (*here)(int role), bool (*next)(int role)) {
  Mix mix{};
  for (int role = 0; role < kRoles; ++role)
    mix.here[role] = here(role), mix.next[role] = next(role);
  return mix;
}

constexpr bool all(int) { return true; }
constexpr bool none(int) { return false; }
// A split point's second half takes the last of each run. A run of one serves both halves.
constexpr bool in_front(int role) { return (role & kFirst) || !(role & kLast); }
constexpr bool in_back(int role) { return role & kLast; }
constexpr bool unshared(int role) { return !(role & kAlsoOfPrevious); }

constexpr Mix kWhole = mix_of(all, none), kMerged = mix_of(all, unshared);
constexpr Mix kFront = mix_of(in_front, none), kBack = mix_of(in_back, none);

// Sums over the partners of each point. Values are taken from an origin, to keep their precision.
class Tallies {
 public:
  explicit Tallies(Series centre) : centre_(centre), sums_(centre.size * kRoles * fields()) {}

  void add(Series series, const dtw::Path& path) {
    const double time_scale = (centre_.size - 1) / std::max(series.size - 1.0, 1.0);
    dtw::IndexPair before{-1, -1};
    for (size_t k = 0; k < path.size(); before = path[k++]) {
      const auto [i, j] = path[k];
      const bool last = k + 1 == path.size() || path[k + 1].i != i;
      const int role = (before.i != i) * kFirst + last * kLast + (before.j == j) * kAlsoOfPrevious;
      add(i, role, series[j], j * time_scale);
    }
  }

  // The summed squared distances to the mean.
  double scatter(size_t i, const Mix& mix) const {
    double squares = sum(i, mix, kSquares);
    for (size_t d = 0; d < centre_.dims; ++d) {
      squares -= std::pow(sum(i, mix, kValues + d), 2) / sum(i, mix, kCount);
    }
    return squares;
  }

  double mean_time(size_t i) const { return sum(i, kWhole, kTime) / sum(i, kWhole, kCount); }

  void append_mean(size_t i, const Mix& mix, std::vector<double>& values) const {
    for (size_t d = 0; d < centre_.dims; ++d) {
      values.push_back(centre_.values[d] + sum(i, mix, kValues + d) / sum(i, mix, kCount));
    }
  }

 private:
  enum Field { kCount, kTime, kSquares, kValues };

  size_t fields() const { return kValues + centre_.dims; }

  void add(size_t i, int role, const double* point, double time) {
    double* __restrict sums = &sums_[(i * kRoles + role) * fields()];
    sums[kCount] += 1, sums[kTime] += time;
    for (size_t d = 0; d < centre_.dims; ++d) {
      const double value = point[d] - centre_.values[d];
      sums[kSquares] += value * value, sums[kValues + d] += value;
    }
  }

  double sum(size_t i, const Mix& mix, size_t field) const {
    double total = 0;
    for (size_t role = 0; role < kRoles; ++role) {
      if (mix.here[role]) total += sums_[(i * kRoles + role) * fields() + field];
      if (mix.next[role]) total += sums_[((i + 1) * kRoles + role) * fields() + field];
    }
    return total;
  }

  Series centre_;
  std::vector<double> sums_;
};

enum Fate { kStays, kSplits, kMerges, kIsMerged };

// Chooses points to split in two, and as many pairs to merge, wherever that lowers the scatter.
class Rearrangement {
 public:
  Rearrangement(const Tallies& tallies, size_t size, double allowance)
      : fates_(size, kStays), drift_(size), allowance_(allowance) {
    std::vector<std::pair<double, size_t>> splits, merges;  // by their change in scatter
    splits.reserve(size), merges.reserve(size);
    for (size_t i = 0; i < size; ++i) {
      const double now = tallies.scatter(i, kWhole);
      drift_[i] = i - tallies.mean_time(i);
      splits.emplace_back(tallies.scatter(i, kFront) + tallies.scatter(i, kBack) - now, i);
      if (i + 1 == size) break;
      merges.emplace_back(tallies.scatter(i, kMerged) - now - tallies.scatter(i + 1, kWhole), i);
    }
    std::ranges::sort(splits);
    std::ranges::sort(merges);
    for (const auto& [split_change, split] : splits) {
      if (fates_[split] != kStays) continue;
      const auto [first, last] = room_around(split);
      for (const auto& [merge_change, merge] : merges) {
        if (split_change + merge_change >= 0) break;
        if (merge >= first && merge < last && take(split, merge)) break;
      }
    }
  }

  Fate fate(size_t i) const { return fates_[i]; }

 private:
  // The points between a split and a merge each move one place towards the merge.
  std::pair<size_t, size_t> room_around(size_t split) const {
    size_t first = split, last = split;
    while (first > 0 && drift_[first] - 1 >= -allowance_) --first;
    while (last + 1 < drift_.size() && drift_[last] + 1 <= allowance_) ++last;
    return {first, last};
  }

  bool take(size_t split, size_t merge) {
    if (split == merge || split == merge + 1) return false;
    if (fates_[merge] != kStays || fates_[merge + 1] != kStays) return false;
    fates_[split] = kSplits, fates_[merge] = kMerges, fates_[merge + 1] = kIsMerged;
    for (size_t i = std::min(split, merge) + 1; i <= std::max(split, merge); ++i) {
      drift_[i] += split < merge ? 1 : -1;
    }
    return true;
  }

  std::vector<Fate> fates_;
  std::vector<double> drift_;  // each point's place, less the mean time of its partners
  double allowance_;
};

}  // namespace

OwnedSeries moved_centre(SeriesList series, Series centre, Reach reach, size_t threads) {
  Tallies tallies(centre);
  dtw::for_each_path(centre, series, reach, threads,
                     [&](Series one, const dtw::Path& path) { tallies.add(one, path); });
  const double allowance = std::min(std::max(kDrift * centre.size, 2.0), reach.window / 4.0);
  const Rearrangement plan(tallies, centre.size, allowance);
  std::vector<double> moved;
  moved.reserve(centre.size * centre.dims);
  for (size_t i = 0; i < centre.size; ++i) {
    if (plan.fate(i) == kStays) tallies.append_mean(i, kWhole, moved);
    if (plan.fate(i) == kMerges) tallies.append_mean(i, kMerged, moved);
    if (plan.fate(i) == kSplits) {
      tallies.append_mean(i, kFront, moved);
      tallies.append_mean(i, kBack, moved);
    }
  }
  return {std::move(moved), centre.dims};
}

}  // namespace trodden::shapes
