#include "alignment.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// These bound the work for each step: the alignments alive at once, as on a segment of many laps,
// and the length of line in a knot of jitter.
constexpr size_t kMaxBeam = 512;
constexpr double kMaxKnotM = 10'000;

// The live alignments, in order of their stations, with one at most for each.
using Beam = std::vector<Alignment>;

// One row of the recurrence. It keeps its buffers from step to step.
class Recurrence {
 public:
  explicit Recurrence(const Corridor& line) : line_(line), given_(line.parameters) {}

  // The alignments after a step, from those before it.
  void advance(std::span<const Alignment> before, const Step& step, Beam& after) {
    find_targets(before, step);
    // The cheapest goes first, after which most other transitions fail at the first test.
    const auto ahead_of = [&](const Alignment& from) {
      return std::ranges::upper_bound(covered_, from.station, {}, &Covered::station) -
             covered_.begin();
    };
    const auto cheapest = std::ranges::min_element(before, {}, &Alignment::cost_m);
    if (cheapest != before.end()) relax(*cheapest, step, ahead_of(*cheapest));
    size_t ahead = 0;
    for (const Alignment& from : before) {
      while (ahead < covered_.size() && covered_[ahead].station <= from.station) ++ahead;
      if (&from != &*cheapest) relax(from, step, ahead);
    }

    after.clear();
    auto waiting = before.begin();
    for (size_t t = 0; t < targets_.size(); ++t) {
      const int station = covered_[t].station;
      for (; waiting != before.end() && waiting->station < station; ++waiting) {
        wait(*waiting, step, after);
      }
      // Staying at a station is the transition with j = k.
      if (waiting != before.end() && waiting->station == station) {
        const Alignment& stays = *waiting++;
        if (stays.cost_m + step.chord_m <= targets_[t].cost_m) {
          wait(stays, step, after);
          continue;
        }
      }
      if (targets_[t].from) move(targets_[t], station, step, after);
    }
    for (; waiting != before.end(); ++waiting) wait(*waiting, step, after);
  }

 private:
  // The best way found to a covered station.
  struct Target {
    int seen_so_far;  // Among the covered stations, up to and with this one.
    int missed = 0;
    double cost_m = INFINITY;
    const Alignment* from = nullptr;
  };

  // How far a step can take an alignment. It goes by the course, since a knot of jitter in the line
  // may be long and take no travel at all.
  double ahead_m(const Step& step) const {
    return given_.reach_slack * step.reach_m + line_.detour_m + 2 * line_.width_m;
  }

  int horizon(int station, const Step& step) const {
    const auto first = line_.course_m.begin();
    const double until_m = first[station] + ahead_m(step);
    const int usual = line_.beyond(station, ahead_m(step) + line_.width_m);
    if (first[usual] >= until_m) return usual;
    const auto last = first + line_.beyond(station, ahead_m(step) + kMaxKnotM);
    return std::upper_bound(first + usual, last + 1, until_m) - first - 1;
  }

  void find_targets(std::span<const Alignment> before, const Step& step) {
    covered_.clear();
    targets_.clear();
    // Alignments that are close together share one search.
    for (size_t i = 0; i < before.size();) {
      const int first = before[i].station + 1;
      int last = first;
      while (i < before.size() && before[i].station <= last) {
        while (i + 1 < before.size() && before[i + 1].station <= before[i].station + 1) ++i;
        last = horizon(before[i++].station, step);
      }
      find_covered(line_, step, first, last, covered_);
    }
    int seen = 0;
    for (const Covered& each : covered_) {
      targets_.push_back({seen += each.seen});
    }
  }

  // Tries each transition from one alignment. `ahead` is the first target beyond its station.
  void relax(const Alignment& from, const Step& step, size_t ahead) {
    const double furthest_m = line_.course_m[from.station] + ahead_m(step);
    const int seen_before = ahead > 0 ? targets_[ahead - 1].seen_so_far : 0;
    const double spacing_m = line_.spacing_m, miss_m = given_.miss_cost * spacing_m;
    for (size_t t = ahead; t < targets_.size(); ++t) {
      Target& target = targets_[t];
      const int station = covered_[t].station, stations = station - from.station;
      double cost_m = from.cost_m + std::abs(stations * spacing_m - step.reach_m);
      if (cost_m >= target.cost_m) continue;
      if (line_.course_m[station] > furthest_m) break;
      const bool bridged = step.sparse && bridges(step, from.station, station);
      if (!bridged && !covered_[t].seen) continue;
      const int missed =
          stations - (bridged ? static_cast<int>(t - ahead) + 1 : target.seen_so_far - seen_before);
      cost_m += missed * miss_m;
      if (missed == 0 || (cost_m < target.cost_m && is_detour(from.station, station, missed))) {
        target = {target.seen_so_far, missed, cost_m, &from};
      }
    }
  }

  // Whether a sparse step is taken to have kept to the line from one station to another. It must
  // begin or end there, and head the same way. Two fixes in one place, with most of the line
  // between them, are a rest and not a lap.
  bool bridges(const Step& step, int from, int to) const {
    const Point a = line_.stations[from], b = line_.stations[to];
    const double along_m = (to - from) * line_.spacing_m;
    const bool lap = along_m > line_.length_m() / 2 && along_m > given_.max_winding * norm(b - a);
    return std::min(norm(step.from - a), norm(step.to - b)) <= line_.width_m &&
           dot(step.heading, b - a) >= 0 && !lap;
  }

  // Whether so many stations may be missed between two: few enough, and with no bend cut off.
  bool is_detour(int from, int to, int missed) const {
    const double cut_m =
        (to - from) * line_.spacing_m - norm(line_.stations[to] - line_.stations[from]);
    const double missed_m = missed * line_.spacing_m;
    return missed_m <= line_.detour_m &&
           std::min(missed_m, cut_m) <= given_.max_cut_widths * line_.width_m;
  }

  double emission_m(const Step& step, double offset_m) const {
    return step.reach_m * std::min(1.0, offset_m / line_.width_m);
  }

  // An alignment keeps its station through a detour or a doubling back, until the track is far
  // from the line.
  void wait(const Alignment& from, const Step& step, Beam& after) const {
    const double offset_m = norm(step.to - line_.stations[from.station]);
    const double lost_m = line_.lost_m();
    if (offset_m > lost_m && !line_.near_around(step.to, from.station, lost_m)) return;
    Alignment& next = after.emplace_back(from);
    next.cost_m += step.chord_m + emission_m(step, offset_m);
    next.shortfall_m -= given_.travel_slack * step.reach_m;
  }

  void move(const Target& target, int station, const Step& step, Beam& after) const {
    const Alignment& from = *target.from;
    const double offset_m = norm(step.to - line_.stations[station]);
    Alignment& next = after.emplace_back(from);
    next.station = station;
    next.cost_m = target.cost_m + emission_m(step, offset_m);
    next.advanced_at = step.last;
    next.missed_m += target.missed * line_.spacing_m;
    if (step.gap) next.unrecorded_m += (station - from.station) * line_.spacing_m;
    // A fix outside the corridor votes twice. A sparse one may be put well ahead of where it is.
    const auto is_within = [&](double widths) {
      const double radius_m = widths * line_.width_m;
      return offset_m <= radius_m ||
             (step.sparse && line_.first_near(step.to, station, from.station, radius_m));
    };
    next.on_line_votes += is_within(given_.usual_offset_widths) ? 1 : is_within(1) ? -1 : -2;

    const double course_m = line_.course_m[station] - line_.course_m[from.station];
    next.shortfall_m =
        std::max(0.0, from.shortfall_m + course_m - given_.travel_slack * step.reach_m);
    // A sparse step's reach is only an estimate, which its neighbours may make up for.
    const double doubt_m = step.sparse ? step.reach_m / 2 : 0;
    next.max_shortfall_m = std::max(from.max_shortfall_m, next.shortfall_m - doubt_m);
  }

  const Corridor& line_;
  const EffortParameters& given_;
  std::vector<Covered> covered_;
  std::vector<Target> targets_;
};

// The part of a step from the start, if that lies in it, up to the finish, likewise.
Step clipped(const Corridor& line, Step step, const Passage* start, const Passage* finish) {
  const double from = start ? start->position : step.first,
               to = finish ? finish->position : step.last;
  if (start) step.from = line.start.centre + start->offset;
  if (finish) step.to = line.finish.centre + finish->offset;
  step.chord_m = norm(step.to - step.from);
  if (step.chord_m > 0) step.heading = (step.to - step.from) * (1 / step.chord_m);
  step.reach_m = std::max(step.chord_m, step.sparse ? step.reach_m * (to - from) : 0);
  return step;
}

// Adds other alignments to a beam. Where two are at one station, the cheaper stays.
void merge(Beam& beam, const Beam& others) {
  beam.insert(beam.end(), others.begin(), others.end());
  std::ranges::sort(beam, {}, [](const Alignment& a) { return std::pair(a.station, a.cost_m); });
  beam.erase(std::ranges::unique(beam, {}, &Alignment::station).begin(), beam.end());
}

// Drops each alignment that costs `margin_m` more than one that is further along.
void prune(Beam& beam, double margin_m) {
  double least_m = INFINITY;
  auto kept = beam.rbegin();
  for (auto each = beam.rbegin(); each != beam.rend(); ++each) {
    least_m = std::min(least_m, each->cost_m);
    if (each->cost_m > least_m + margin_m || static_cast<size_t>(kept - beam.rbegin()) == kMaxBeam)
      continue;
    if (kept != each) *kept = *each;
    ++kept;
  }
  beam.erase(beam.begin(), kept.base());
}

// A track comes to the finish over several steps, and may come back to it. The cheapest counts.
void add_finished(const Pairing& pairing, const Finished& next, std::vector<Finished>& finished) {
  if (!finished.empty()) {
    Finished& last = finished.back();
    const double between_m = pairing.reach_m(static_cast<int>(last.finish.position),
                                             static_cast<int>(next.finish.position));
    if (next.alignment.start.position == last.alignment.start.position ||
        between_m < pairing.corridor.visit_m) {
      if (next.alignment.cost_m < last.alignment.cost_m) last = next;
      return;
    }
  }
  finished.push_back(next);
}

void note_furthest(const Corridor& line, const Beam& beam, std::optional<Alignment>& furthest) {
  const auto covered_m = [&](const Alignment& a) {
    return a.station * line.spacing_m - a.missed_m;
  };
  if (!furthest || covered_m(beam.back()) > covered_m(*furthest)) furthest = beam.back();
}

}  // namespace

Alignments align(const Pairing& pairing) {
  const Corridor& line = pairing.corridor;
  Alignments found;
  Recurrence recurrence(line);
  Excursions excursions(line);
  Beam beam, next;
  for (Stepper steps(pairing, 0, pairing.size() - 1);;) {
    if (beam.empty()) steps.skip_towards(line.start.centre, line.width_m);
    if (steps.done()) return found;
    const Step step = steps.next();

    std::optional<Alignment> begun;
    if (const auto start = passage_in(pairing, line.start, step)) {
      begun = {.cost_m = start->cost_m,
               .start = *start,
               .advanced_at = step.last,
               .excursions_before_m = excursions.total_m()};
    }
    if (beam.empty() && !begun) continue;

    if (const auto finish = passage_in(pairing, line.finish, step)) {
      const auto try_finish = [&](std::span<const Alignment> from, const Passage* start) {
        recurrence.advance(from, clipped(line, step, start, &*finish), next);
        if (next.empty() || next.back().station < line.last()) return;
        Alignment& whole = next.back();
        whole.cost_m += finish->cost_m;
        const double outside_m = excursions.total_m() - whole.excursions_before_m;
        add_finished(pairing, {whole, *finish, outside_m}, found.finished);
      };
      try_finish(beam, nullptr);
      if (begun && begun->start.position < finish->position)
        try_finish({&*begun, 1}, &begun->start);
    }

    recurrence.advance(beam, step, next);
    std::swap(beam, next);
    if (begun) {
      recurrence.advance({&*begun, 1}, clipped(line, step, &begun->start, nullptr), next);
      merge(beam, next);
    }
    prune(beam, line.parameters.beam_widths * line.width_m + (step.sparse ? step.reach_m : 0));
    if (beam.empty()) continue;
    note_furthest(line, beam, found.furthest);
    excursions.add(step, line.near_around(step.to, beam.back().station, line.width_m).has_value());
  }
}

}  // namespace trodden::efforts
