#include "trodden/matching/runs.hpp"

#include <algorithm>
#include <utility>

namespace trodden::matching {
namespace {

// A first or last arc is left out if less than this of it was travelled.
constexpr double kSliverM = 0.05;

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

// Ends a traversal at a stay, and begins another there.
void cut_at_stay(std::vector<Traversal>& traversals, size_t& index, double& start_m,
                 double along_m) {
  const auto length_m = [&] { return traversals[index].to_m - traversals[index].from_m; };
  while (index + 1 < traversals.size() && start_m + length_m() < along_m - kSliverM) {
    start_m += length_m();
    start_m += std::max(0.0, traversals[++index].break_m);
  }
  Traversal& before = traversals[index];
  if (along_m - start_m < kSliverM) {
    before.starts_at_stay = true;
    return;
  }
  if (along_m - start_m < length_m() - kSliverM) {
    const double at_m = before.from_m + along_m - start_m;
    const Traversal after{before.arc, at_m, std::exchange(before.to_m, at_m), before.probability};
    traversals.insert(traversals.begin() + index + 1, after);
  }
  traversals[index].ends_at_stay = true;
  if (index + 1 < traversals.size()) traversals[index + 1].starts_at_stay = true;
}

class Cutter {
 public:
  Cutter(const Model& model, const Path& path, std::span<const Fix> fixes,
         std::span<const Anchor> anchors)
      : model_(model),
        graph_(model.graph),
        path_(path),
        fixes_(fixes),
        anchors_(anchors),
        noise_m_(model.noise.total_m()) {}

  std::vector<Run> runs() && {
    for (Positions rest = path_.positions; !rest.empty();) {
      Positions stretch = first_stretch(path_, rest);
      rest = rest.subspan(stretch.size());
      if (path_.visits[stretch[0].visit].entry == Entry::kOffRoad) continue;
      // The way to a yard ends one run, and the way back begins the next.
      for (size_t first = 0, last = 0; last < stretch.size(); ++last) {
        if (last + 1 < stretch.size() && !is_in_yard(stretch[last])) continue;
        add_run(stretch.subspan(first, last - first + 1), !rest.empty());
        first = last;
      }
    }
    return std::move(runs_);
  }

 private:
  bool is_in_yard(const Position& position) const {
    return position.offset_m > anchors_[position.anchor].radius_m + kSliverM;
  }
  Shape shape_of(size_t visit) const { return graph_.shape(path_.visits[visit].arc); }
  uint32_t fix_before(size_t anchor) const { return anchor ? anchors_[anchor - 1].last_fix : 0; }
  uint32_t fix_after(size_t anchor) const {
    return anchor + 1 < anchors_.size() ? anchors_[anchor + 1].fix : fixes_.size();
  }

  void add_run(Positions positions, bool leaves) {
    if (std::ranges::all_of(positions, [&](auto& each) { return is_in_yard(each); })) return;
    const bool joins = positions[0].anchor > 0 && !is_in_yard(positions[0]);
    leaves = leaves && !is_in_yard(positions.back());
    if (joins) positions = positions.subspan(clinging(positions.begin(), positions.end()));
    if (leaves) {
      positions =
          positions.first(positions.size() - clinging(positions.rbegin(), positions.rend()));
    }
    if (std::ranges::all_of(positions, [&](auto& each) { return is_in_yard(each); })) return;
    const Position &first = positions.front(), &last = positions.back();
    Pin start{first.anchor, anchors_[first.anchor].fix, first.at_m};
    Pin end{last.anchor, anchors_[last.anchor].last_fix, last.at_m};
    const uint32_t taken = runs_.empty() ? 0 : runs_.back().pins.back().fix;
    if (joins) start = last_on_road(first, start, std::max(taken, fix_before(first.anchor)));
    if (leaves) end = last_on_road(last, end, fix_after(last.anchor));
    Run& run = runs_.emplace_back(run_through(positions, start, end));

    size_t index = 0;
    double start_m = 0;
    for (size_t i = 1; i < run.pins.size(); ++i) {
      const Pin &from = run.pins[i - 1], &to = run.pins[i];
      const double time_s = fixes_[to.fix].time_s - fixes_[from.fix].time_s;
      if (is_stay(model_, to.along_m - from.along_m, time_s)) {
        cut_at_stay(run.traversals, index, start_m, from.along_m);
      }
    }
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
    const double slack_m = model_.parameters.clinging_noises * noise_m_;
    // Sparse fixes are all that shows the way between them, so no long step is given up.
    other_end = std::find_if(end + 1, other_end, [&](const Position& p) {
      const Anchor& last = anchors_[end->anchor];
      return norm(anchors_[p.anchor].xy - last.xy) >
             model_.parameters.clinging_radii * last.radius_m;
    });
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

  // The last of the fixes from a position's pin towards `end` that keep to its arc. The pins'
  // distances count along the arc.
  Pin last_on_road(const Position& position, Pin pin, uint32_t end) const {
    const Point heading = heading_at(position);
    const double length_m = shape_of(position.visit).length_m();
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
    const Anchor& anchor = anchors_[furthest.anchor];
    const Point heading = heading_at(furthest);
    double beyond_m = 0;
    for (uint32_t fix = fix_before(furthest.anchor) + 1; fix < fix_after(furthest.anchor); ++fix) {
      if (anchor.fix <= fix && fix <= anchor.last_fix) continue;
      beyond_m = std::max(beyond_m, dot(fixes_[fix].xy - anchor.xy, heading));
    }
    return furthest.at_m + beyond_m;
  }

  const MapBreak& break_to(uint32_t visit) const {
    const auto breaks = graph_.breaks_from(path_.visits[visit - 1].arc);
    return *std::ranges::find(breaks, path_.visits[visit].arc, &MapBreak::to);
  }

  bool is_banned(uint32_t visit) const {
    const auto earlier = [&](size_t n) {
      return n < visit ? path_.visits[visit - 1 - n].arc : kNone;
    };
    return path_.visits[visit].entry == Entry::kJunction && graph_.arcs[earlier(0)].has_bans &&
           graph_.is_banned(earlier(0), path_.visits[visit].arc, earlier);
  }

  Run run_through(Positions positions, Pin start, Pin end) const {
    const uint32_t first = positions.front().visit, last = positions.back().visit;
    Run run;
    run.traversals.reserve(last - first + 1);
    run.pins.reserve(positions.size() + 2);
    if (start.fix < anchors_[start.anchor].fix) run.pins.push_back({start.anchor, start.fix, 0});
    double along_m = 0, from_m = start.along_m, break_m = -1;
    for (uint32_t i = first; i <= last; ++i) {
      const auto next = std::ranges::find_if(positions, [&](auto& p) { return p.visit != i; });
      const Positions here(positions.begin(), next);
      positions = {next, positions.end()};

      const Visit& visit = path_.visits[i];
      const double length_m = graph_.arcs[visit.arc].length_m;
      const Entry exit = i < last ? path_.visits[i + 1].entry : Entry::kOffRoad;
      const MapBreak* over = exit == Entry::kMapBreak ? &break_to(i + 1) : nullptr;
      double to_m = i == last ? end.along_m : over ? over->from_m : length_m;
      if (exit == Entry::kUTurn) to_m = turning_point_m(here);
      from_m = std::clamp(from_m, 0.0, length_m);
      to_m = std::clamp(to_m, from_m, length_m);

      // A run, or its part beside a break, need not start or end with a mere touch of an arc.
      const bool opens = run.traversals.empty() || break_m >= 0;
      const bool is_spare = i < last && !over ? opens : !opens;
      if (is_spare && to_m - from_m < kSliverM) {
        from_m = to_m;
      } else {
        run.traversals.push_back({visit.arc, from_m, to_m, visit.probability,
                                  std::exchange(break_m, -1), !opens && is_banned(i)});
      }
      for (const Position& position : here) {
        if (is_in_yard(position)) continue;
        const Anchor& anchor = anchors_[position.anchor];
        const double pin_m = along_m + std::clamp(position.at_m, from_m, to_m) - from_m;
        run.pins.push_back({position.anchor, anchor.fix, pin_m});
        if (anchor.last_fix > anchor.fix)
          run.pins.push_back({position.anchor, anchor.last_fix, pin_m});
      }
      along_m += to_m - from_m;
      from_m = exit == Entry::kUTurn ? length_m - to_m : over ? over->to_m : 0;
      if (over) along_m += break_m = over->gap_m;
    }
    if (end.fix > anchors_[end.anchor].last_fix) run.pins.push_back({end.anchor, end.fix, along_m});
    make_monotonic(run.pins);
    return run;
  }

  const Model& model_;
  const Graph& graph_;
  const Path& path_;
  std::span<const Fix> fixes_;
  std::span<const Anchor> anchors_;
  double noise_m_;
  std::vector<Run> runs_;
};

}  // namespace

std::vector<Run> runs_of(const Model& model, const Path& path, std::span<const Fix> fixes,
                         std::span<const Anchor> anchors) {
  return Cutter(model, path, fixes, anchors).runs();
}

}  // namespace trodden::matching
