// Several seedings race on sketches of the series, and the winner is refined on the series.
#include <algorithm>
#include <cmath>

#include "../dtw/align.hpp"
#include "../dtw/coarse.hpp"
#include "centres.hpp"
#include "partition.hpp"

namespace trodden::shapes {
namespace {

// A sketch has a point for each run of up to so many, and keeps at least so many points.
constexpr size_t kLongestRun = 4, kSketchPoints = 12;
// The share of the series' variance that their sketches may lose.
constexpr double kMostLost = 0.4;
// The best so many seedings go on after each round of the race.
constexpr size_t kSurvivors[] = {3, 1};
// The most members from which a centre is averaged while it is on trial.
constexpr size_t kTrialMembers = 24;
// Passes of averaging between two assignments.
constexpr size_t kPasses = 2;
// A series draws its own centre nearer, the more so the fewer members there are, and would never
// leave. So that distance counts for more: by this over the members, up to the second share.
constexpr double kPull = 4, kMostPull = 0.2;
// A round that lowers the inertia by less than this share is the last.
constexpr double kSettled = 0.005;
constexpr size_t kMostRounds = 100;

struct Trial {
  Clusters clusters;
  Labels members;  // the labels by which the next centres are averaged

  static Trial starting(std::vector<OwnedSeries> centres, const Labels& labels) {
    return {{labels, std::move(centres), dtw::kInfinity}, labels};
  }
  double inertia() const { return clusters.inertia; }
};

// The same course in so many points, at even steps.
OwnedSeries resampled(Series series, size_t points) {
  OwnedSeries result{{}, series.dims};
  for (size_t i = 0; i < points; ++i) {
    const double place = i * (series.size - 1) / std::max(points - 1.0, 1.0);
    const size_t before = place, after = std::min(before + 1, series.size - 1);
    for (size_t d = 0; d < series.dims; ++d) {
      result.values.push_back(std::lerp(series[before][d], series[after][d], place - before));
    }
  }
  return result;
}

size_t median_size(SeriesList series) {
  std::vector<Series> sorted(series.begin(), series.end());
  const auto middle = sorted.begin() + sorted.size() / 2;
  std::ranges::nth_element(sorted, middle, {}, &Series::size);
  return middle->size;
}

// How far the series scatter about the means of runs of their points.
double scatter_within(SeriesList series, size_t run) {
  double scatter = 0;
  for (const Series& one : series) {
    const OwnedSeries means = dtw::coarser(one, std::min(run, one.size));
    for (size_t i = 0; i < one.size; ++i) {
      scatter += dtw::squared_distance(one[i], &means.values[i / run * one.dims], one.dims);
    }
  }
  return scatter;
}

// The points to one of a sketch: fewer than usual where the series are mostly fine detail.
size_t faithful_run(SeriesList series, size_t points) {
  const double whole = scatter_within(series, std::numeric_limits<size_t>::max());
  size_t run = std::clamp<size_t>(points / kSketchPoints, 1, kLongestRun);
  while (run > 1 && scatter_within(series, run) > kMostLost * whole) run /= 2;
  return run;
}

bool group_alike(const Trial& a, const Trial& b) {
  std::vector<int64_t> in_b(a.clusters.centres.size());
  for (size_t k = 0; k < a.members.size(); ++k) in_b[a.members[k]] = b.members[k];
  return std::ranges::equal(a.members, b.members, {}, [&](int64_t label) { return in_b[label]; });
}

// The best few, without those that group the series just as a better one does.
std::vector<Trial> best_distinct(std::vector<Trial> trials, size_t most) {
  std::ranges::stable_sort(trials, {}, &Trial::inertia);
  std::vector<Trial> kept;
  for (Trial& trial : trials) {
    const auto repeats = [&](const Trial& better) { return group_alike(trial, better); };
    if (kept.size() < most && std::ranges::none_of(kept, repeats)) kept.push_back(std::move(trial));
  }
  return kept;
}

// Lloyd's rounds, on the series or on their sketches.
struct Means {
  SeriesList series;
  Reach reach;
  size_t threads;
  Report report;
  dtw::Precision precision;
  size_t points = median_size(series);  // in a centre

  // Where nothing warps, rounds are cheap, and go on until the centres are the exact means.
  bool warps() const { return reach.window > 0; }

  Table table(SeriesList centres, SeriesList some) const {
    report(centres.size() * some.size());
    return {dtw::distances(centres, some, reach, threads, precision), some.size()};
  }

  Table table(const std::vector<OwnedSeries>& centres, SeriesList some) const {
    return table(std::vector<Series>(centres.begin(), centres.end()), some);
  }

  // At most so many of a cluster's members, evenly spread.
  std::vector<Series> members_of(const Labels& labels, int64_t label, size_t most) const {
    const size_t size = std::ranges::count(labels, label), step = (size + most - 1) / most;
    std::vector<Series> some;
    for (size_t k = 0, seen = 0; k < labels.size(); ++k) {
      if (labels[k] == label && seen++ % step == 0) some.push_back(series[k]);
    }
    return some;
  }

  void average(OwnedSeries& centre, SeriesList members) const {
    const size_t passes = warps() ? kPasses : 1;
    report(2 * passes * members.size());  // a path takes twice as long as a distance
    for (size_t pass = 0; pass < passes; ++pass)
      centre = moved_centre(members, centre, reach, threads);
  }

  Trial round(Trial trial, size_t most_members) const {
    auto& [labels, centres, inertia] = trial.clusters;
    for (size_t label = 0; label < centres.size(); ++label) {
      average(centres[label], members_of(trial.members, label, most_members));
    }
    Table distances = table(centres, series);
    labels = assigned(distances);
    inertia = 0;
    for (size_t k = 0; k < labels.size(); ++k) inertia += std::pow(distances.at(labels[k], k), 2);
    if (warps()) loosen(distances, trial.members);
    trial.members = assigned(distances);
    return trial;
  }

  // Makes each series' own centre count as a little farther than it is.
  static void loosen(Table& distances, const Labels& members) {
    std::vector<size_t> sizes(distances.centres());
    for (const int64_t label : members) ++sizes[label];
    for (size_t k = 0; k < members.size(); ++k) {
      distances.row(members[k])[k] *= 1 + std::min(kPull / sizes[members[k]], kMostPull);
    }
  }

  std::vector<Trial> seeded(size_t k, uint64_t seed) const {
    const auto table_of = [&](std::span<const size_t> indices) {
      std::vector<Series> seeds;
      for (const size_t index : indices) seeds.push_back(series[index]);
      return table(seeds, series);
    };
    std::vector<Trial> trials;
    for (const Seeding& seeding : seedings(series.size(), k, seed, table_of)) {
      std::vector<OwnedSeries> centres;
      for (const size_t index : seeding.seeds) centres.push_back(resampled(series[index], points));
      trials.push_back(Trial::starting(std::move(centres), seeding.labels));
    }
    return trials;
  }

  Trial winner(std::vector<Trial> trials) const {
    trials = best_distinct(trials, trials.size());
    for (const size_t survivors : kSurvivors) {
      for (Trial& trial : trials) trial = round(std::move(trial), kTrialMembers);
      trials = best_distinct(std::move(trials), survivors);
    }
    return trials[0];
  }

  // Where DBA ends depends on where it starts, so three starts are tried: the sketch's centre, the
  // member nearest to it, which has the detail of a real series, and the members' plain mean.
  OwnedSeries full_centre(Series sketch, SeriesList members) const {
    std::vector<OwnedSeries> rivals{resampled(sketch, points)};
    const size_t nearest = dtw::by_centrality(table(rivals, members).distances, 1)[0];
    rivals.push_back(resampled(members[nearest], points));
    rivals.push_back(moved_centre(members, rivals[0], {.window = 0}, threads));
    for (OwnedSeries& rival : rivals) average(rival, members);
    return rivals[dtw::by_centrality(table(rivals, members).distances, members.size())[0]];
  }

  Clusters refined(const Trial& sketched) const {
    std::vector<OwnedSeries> centres;
    for (const OwnedSeries& sketch : sketched.clusters.centres) {
      const auto members = members_of(sketched.members, centres.size(), kTrialMembers);
      centres.push_back(full_centre(sketch, members));
    }
    Trial trial = Trial::starting(std::move(centres), sketched.members);
    for (size_t done = 0; done < kMostRounds; ++done) {
      Trial next = round(trial, series.size());
      const bool settled = next.inertia() >= trial.inertia() * (warps() ? 1 - kSettled : 1);
      if (next.inertia() <= trial.inertia()) trial = std::move(next);
      if (settled) break;
    }
    return trial.clusters;
  }
};

}  // namespace

Clusters kmeans(SeriesList series, size_t k, uint64_t seed, Reach reach, size_t threads,
                const Report& report) {
  const Means full{series, reach, threads, report, dtw::Precision::kFull};
  const size_t run = faithful_run(series, full.points);
  const dtw::Sketches sketches(series, run, reach);
  const auto report_sketched = [&](double pairs) { report(pairs / (run * run)); };
  const Means sketched{sketches.series(), sketches.reach(), threads, report_sketched,
                       dtw::Precision::kRough};
  return full.refined(sketched.winner(sketched.seeded(k, seed)));
}

}  // namespace trodden::shapes
