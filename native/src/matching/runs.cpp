#include "trodden/matching/runs.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// A first or last arc is left out if less than this of it was travelled.
constexpr double kSliverM = 0.05;
// Leaving the map is costly, so a hypothesis clings to the road for as long as it can pass the
// distance off as drift. Within this many standard deviations, it is believed.
constexpr double kClingingNoises = 2;

using Positions = std::span<const Position>;

// The positions from the first on that follow each other along roads, or that are all off them.
Positions first_stretch(const Path& path, Positions positions) {
  const auto breaks = [&](const Position& a, const Position& b) {
    const Entry entry = path.visits[b.visit].entry;
    return a.visit != b.visit && (entry == Entry::kJoin || entry == Entry::kOffRoad);
  };
  const auto last = std::ranges::adjacent_find(positions, breaks);
  return {positions.begin(), last == positions.end() ? last : last + 1};
}

// Each position is an estimate, so a traveller who stands still seems to move to and fro.
void make_monotonic(std::span<Pin> pins) {
  std::vector<double> least_after(pins.size());
  double least_m = INFINITY, most_m = -INFINITY;
  for (size_t i = pins.size(); i-- > 0;) {
    least_after[i] = least_m = std::min(least_m, pins[i].along_m);
  }
  for (size_t i = 0; i < pins.size(); ++i) {
    most_m = std::max(most_m, pins[i].along_m);
    pins[i].along_m = (most_m + least_after[i]) / 2;
  }
}

class Cutter {
 public:
  Cutter(const Graph& graph, const Path& path, std::span<const Fix> fixes,
         std::span<const Anchor> anchors, Noise noise)
      : graph_(graph), path_(path), fixes_(fixes), anchors_(anchors), noise_m_(noise.total_m()) {}

  std::vector<Run> runs() const {
    std::vector<Run> runs;
    for (Positions rest = path_.positions; !rest.empty();) {
      Positions positions = first_stretch(path_, rest);
      rest = rest.subspan(positions.size());
      if (path_.visits[positions[0].visit].entry == Entry::kOffRoad) continue;
      const bool joins = positions[0].anchor > 0, leaves = !rest.empty();
      if (joins) positions = positions.subspan(clinging(positions.begin(), positions.end()));
      if (leaves) {
        positions =
            positions.first(positions.size() - clinging(positions.rbegin(), positions.rend()));
      }
      const uint32_t taken = runs.empty() ? 0 : runs.back().pins.back().fix;
      const Position &first = positions.front(), &last = positions.back();
      runs.push_back(run_through(
          positions,
          joins ? last_on_road(first, std::max(taken, fix_of(first.anchor - 1))) : pin_of(first),
          leaves ? last_on_road(last, fix_of(last.anchor + 1)) : pin_of(last)));
    }
    return runs;
  }

 private:
  uint32_t fix_of(size_t anchor) const {
    return anchors_[std::min(anchor, anchors_.size() - 1)].fix;
  }
  Shape shape_of(size_t visit) const { return graph_.shape(path_.visits[visit].arc); }
  // Its distance counts along the arc.
  Pin pin_of(const Position& position) const {
    return {position.anchor, fix_of(position.anchor), position.at_m};
  }

  Point heading_at(const Position& position) const {
    const Shape shape = shape_of(position.visit);
    const Frame& frame = anchors_[position.anchor].frame;
    const size_t i = shape.piece_at(position.at_m);
    const Point piece = frame.xy(shape.place(i + 1)) - frame.xy(shape.place(i));
    return piece * (1 / std::max(norm(piece), 1e-3));
  }

  // How many positions to drop from the end of a run beyond which the track is off the road. The
  // iterators go inwards from that end.
  template <class Iterator>
  size_t clinging(Iterator end, Iterator other_end) const {
    const double slack_m = kClingingNoises * noise_m_;
    Iterator kept = end;
    while (kept + 1 != other_end && kept->offset_m > std::max(slack_m, kept[1].offset_m)) ++kept;
    // A few metres into the next street are more of the same.
    const Iterator inner =
        std::find_if(kept, other_end, [&](const Position& p) { return p.visit != kept->visit; });
    if (inner == other_end) return kept - end;
    const double length_m = shape_of(kept->visit).length_m();
    const double into_m = kept->visit > inner->visit ? kept->at_m : length_m - kept->at_m;
    return (into_m < slack_m && into_m < length_m / 2 ? inner : kept) - end;
  }

  // The last of the fixes from a position's own towards `end` that keep to its arc.
  Pin last_on_road(const Position& position, uint32_t end) const {
    const Point heading = heading_at(position);
    const double length_m = shape_of(position.visit).length_m();
    Pin pin = pin_of(position);
    const int onward = end > pin.fix ? 1 : -1;
    while (pin.fix != end && pin.fix + onward != end) {
      const Point moved = fixes_[pin.fix + onward].xy - anchors_[position.anchor].xy;
      const double at_m = position.at_m + dot(moved, heading);
      if (std::abs(cross(moved, heading)) > noise_m_ || at_m < 0 || at_m > length_m) break;
      pin = {position.anchor, pin.fix + onward, at_m};
    }
    return pin;
  }

  // A turn lies between anchors, so the fixes around the furthest one tell how far it really was.
  double turning_point_m(Positions on_arc) const {
    const Position& furthest = *std::ranges::max_element(on_arc, {}, &Position::at_m);
    const Point heading = heading_at(furthest);
    double beyond_m = 0;
    for (uint32_t fix = fix_of(std::max(furthest.anchor, 1u) - 1) + 1;
         fix < fix_of(furthest.anchor + 1); ++fix) {
      beyond_m = std::max(beyond_m, dot(fixes_[fix].xy - anchors_[furthest.anchor].xy, heading));
    }
    return furthest.at_m + beyond_m;
  }

  Run run_through(Positions positions, Pin start, Pin end) const {
    const uint32_t first = positions.front().visit, last = positions.back().visit;
    Run run;
    if (start.fix < fix_of(start.anchor)) run.pins.push_back({start.anchor, start.fix, 0});
    double along_m = 0, from_m = start.along_m;
    for (uint32_t i = first; i <= last; ++i) {
      const auto next = std::ranges::find_if(positions, [&](auto& p) { return p.visit != i; });
      const Positions here(positions.begin(), next);
      positions = {next, positions.end()};

      const double length_m = shape_of(i).length_m();
      const bool turns = i < last && path_.visits[i + 1].entry == Entry::kUTurn;
      from_m = std::clamp(from_m, 0.0, length_m);
      const double wanted_m = turns ? turning_point_m(here) : i == last ? end.along_m : length_m;
      const double to_m = std::clamp(wanted_m, from_m, length_m);
      const bool is_spare = i < last ? i == first : !run.traversals.empty();
      if (is_spare && to_m - from_m < kSliverM) {
        from_m = to_m;
      } else {
        run.traversals.push_back({path_.visits[i].arc, from_m, to_m, path_.visits[i].probability});
      }
      for (const Position& position : here) {
        const double on_m = std::clamp(position.at_m, from_m, to_m) - from_m;
        run.pins.push_back({position.anchor, fix_of(position.anchor), along_m + on_m});
      }
      along_m += to_m - from_m;
      from_m = turns ? length_m - to_m : 0;
    }
    if (end.fix > fix_of(end.anchor)) run.pins.push_back({end.anchor, end.fix, along_m});
    make_monotonic(run.pins);
    return run;
  }

  const Graph& graph_;
  const Path& path_;
  std::span<const Fix> fixes_;
  std::span<const Anchor> anchors_;
  double noise_m_;
};

}  // namespace

std::vector<Run> runs_of(const Graph& graph, const Path& path, std::span<const Fix> fixes,
                         std::span<const Anchor> anchors, Noise noise) {
  return Cutter(graph, path, fixes, anchors, noise).runs();
}

}  // namespace trodden::matching
