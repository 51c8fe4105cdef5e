#include <algorithm>
#include <utility>

#include "trodden/lines.hpp"
#include "trodden/matching/match.hpp"
#include "trodden/matching/timetable.hpp"

namespace trodden::matching {
namespace {

// A line through scattered fixes is a zigzag, unless it overlooks this many times the scatter.
constexpr double kZigzagScatters = 4;

// A point of the line, and the straight piece that starts at it.
struct Vertex {
  double along_m;  // from the start of the whole line
  int32_t part;
  int32_t edge = -1;
};

// A place on the line.
struct Spot {
  size_t piece = 0;
  double along_m = 0;
  Point xy{};
};

class Layout {
 public:
  Layout(const Model& model, const recordings::Fixes& recording, std::span<const Fix> fixes,
         std::span<const Anchor> anchors)
      : model_(model),
        recording_(recording),
        fixes_(fixes),
        anchors_(anchors),
        timetable_(model, fixes.size()) {
    match_.fixes.resize(recording.places.size());
    match_.noise_m = model.noise.total_m();
  }

  Match of(std::span<const Run> runs) && {
    reserve(runs);
    for (const Run& run : runs) {
      const Traversal& first = run.traversals[0];
      const LonLat start = model_.graph.shape(first.arc).lon_lat_at(first.from_m);
      if (run.pins[0].fix > 0) add_off_road(run.pins[0].fix, &start);
      add_run(run, start);
    }
    if (next_fix_ < fixes_.size()) add_off_road(fixes_.size(), nullptr);
    finish_parts(runs);
    return std::move(match_);
  }

 private:
  void reserve(std::span<const Run> runs) {
    size_t edges = 0, points = 0;
    for (const Run& run : runs) {
      edges += run.traversals.size();
      for (const Traversal& each : run.traversals) points += model_.graph.shape(each.arc).size();
    }
    match_.edges.reserve(edges);
    match_.points.reserve(points);
    line_.reserve(points);
  }

  LonLat place_of(size_t fix) const { return recording_.places[fixes_[fix].index]; }
  double length_m() const { return line_.empty() ? 0 : line_.back().along_m; }

  void add_point(LonLat place, double along_m) {
    match_.points.push_back(place);
    line_.push_back({along_m, static_cast<int32_t>(match_.parts.size() - 1)});
    match_.parts.back().end_point = line_.size();
  }

  void go_straight_to(LonLat place) {
    add_point(place, length_m() + distance_m(geocentric(match_.points.back()), geocentric(place)));
  }

  void begin_part(LonLat place) {
    const int64_t point = line_.size(), edge = match_.edges.size();
    match_.parts.push_back({point, point, edge, edge, -1, -1, 0});
    add_point(place, length_m());
  }

  void put_fix(size_t fix, const MatchedFix& matched) {
    const int64_t index = fixes_[fix].index;
    match_.fixes[index] = matched;
    MatchedPart& part = match_.parts[matched.part];
    if (part.first_fix < 0) part.first_fix = index;
    part.end_fix = index + 1;
  }

  // The fixes from `first` up to `end` that show the way. Of a stop, and of a long time spent
  // moving about one yard, only the first and the last do.
  std::vector<size_t> way_through(size_t first, size_t end) const {
    const double yard_m = model_.parameters.yard_s * model_.pace.usual_mps;
    std::vector<size_t> way;
    for (size_t i = first, last = first; i < end; ++i) {
      way.push_back(i);
      if (i >= last) {
        last = i;
        while (last + 1 < end && (fixes_[last + 1].before == Movement::kStood ||
                                  norm(fixes_[last + 1].xy - fixes_[i].xy) < yard_m)) {
          ++last;
        }
        if (is_stay(model_, yard_m, fixes_[last].time_s - fixes_[i].time_s)) {
          i = std::max(i + 1, last) - 1;
        } else {
          // A stay that begins in the first half of these fixes is still found from their middle.
          last = (i + last + 1) / 2;
        }
      }
      while (i + 2 < end && fixes_[i + 1].before == Movement::kStood &&
             fixes_[i + 2].before == Movement::kStood) {
        ++i;
      }
    }
    return way;
  }

  // Indoors, fixes wander before a stay has begun and after it has ended. Leaves out those of a way
  // that are about as near to a stay as its own, but not the first or the last.
  void leave_out_wandering(std::vector<size_t>& way) const {
    const size_t first = way.front(), last = way.back();
    const auto time_of = [&](size_t i) { return fixes_[i].time_s; };
    const double margin_s = model_.parameters.stay_s;
    auto stay = std::ranges::lower_bound(anchors_, time_of(first) - margin_s, {}, &Anchor::leave_s);
    for (; stay != anchors_.end() && stay->time_s < time_of(last) + margin_s; ++stay) {
      if (!stay->is_stay) continue;
      const auto away_m = [&](size_t i) { return norm(fixes_[i].xy - stay->xy); };
      double reach_m = 0;
      for (size_t i = stay->fix; i <= stay->last_fix; ++i) reach_m = std::max(reach_m, away_m(i));
      const auto from = std::ranges::lower_bound(way, stay->time_s - margin_s, {}, time_of);
      const auto to = std::ranges::upper_bound(way, stay->leave_s + margin_s, {}, time_of);
      const auto wanders = [&](size_t i) {
        const bool is_end = i == first || i == last || i == stay->fix || i == stay->last_fix;
        return !is_end && away_m(i) < reach_m;
      };
      way.erase(std::remove_if(from, to, wanders), to);
    }
  }

  // The fixes up to `end`, joined to the road on either side. Their jitter is simplified away.
  void add_off_road(size_t end, const LonLat* road) {
    const size_t first = std::exchange(next_fix_, end);
    begin_part(line_.empty() ? place_of(0) : match_.points.back());
    for (size_t i = first; i < end; ++i) put_fix(i, {place_of(i), 0, NAN, line_.back().part, -1});
    if (first < end) {
      std::vector<size_t> way = way_through(first, end);
      leave_out_wandering(way);
      Line line;
      for (const size_t i : way) line.push_back(fixes_[i].xy);
      const double scatter_m = std::sqrt(model_.noise.scatter_m2);
      for (const int64_t i :
           simplify(line, std::max(match_.noise_m, kZigzagScatters * scatter_m))) {
        if (way[i] > 0) go_straight_to(place_of(way[i]));
        timetable_.add(fixes_[way[i]], length_m(), false);
      }
    }
    if (road) go_straight_to(*road);
    if (match_.parts.back().first_point + 1 == std::ssize(line_))
      go_straight_to(match_.points.back());
  }

  void add_run(const Run& run, LonLat start) {
    const Spot spot{line_.size(), length_m()};
    begin_part(start);
    for (const Traversal& traversal : run.traversals) {
      if (traversal.break_m >= 0) {
        const LonLat beyond = model_.graph.shape(traversal.arc).lon_lat_at(traversal.from_m);
        begin_part(match_.points.back());
        add_point(beyond, length_m() + traversal.break_m);
        begin_part(beyond);
      }
      add_edge(traversal);
    }
    place_fixes(run.pins, spot);
  }

  void add_edge(const Traversal& traversal) {
    const Arc arc = traversal.arc;
    const double from_m = traversal.from_m, to_m = traversal.to_m, start_m = length_m();
    const Shape shape = model_.graph.shape(arc);
    const int64_t first_point = line_.size() - 1;
    for (size_t i = from_m > 0 ? shape.piece_at(from_m) + 1 : 1; shape.along_m(i) < to_m; ++i) {
      add_point(lon_lat(shape.place(i)), start_m + (shape.along_m(i) - from_m));
    }
    add_point(
        to_m < shape.length_m() ? shape.lon_lat_at(to_m) : lon_lat(model_.graph.arcs[arc].end),
        start_m + (to_m - from_m));
    for (size_t i = first_point; i + 1 < line_.size(); ++i) line_[i].edge = match_.edges.size();
    const double flip_m = is_forward(arc) ? 0 : shape.length_m();
    const ArcCost& cost = model_.graph.cost(arc);
    match_.edges.push_back({arc, first_point, std::ssize(line_), std::abs(flip_m - from_m),
                            std::abs(flip_m - to_m), NAN, NAN, traversal.probability,
                            cost.is_wrong_way, traversal.is_banned, cost.lacks_access, false,
                            traversal.starts_at_stay || traversal.ends_at_stay});
    match_.parts.back().end_edge = match_.edges.size();
  }

  // The point of the line that is nearest to a fix, from one spot up to most_m.
  Spot nearest(const Frame& frame, Point fix, Spot least, double most_m) const {
    size_t i = least.piece;
    while (i + 2 < line_.size() && line_[i + 1].along_m < least.along_m) ++i;
    Spot best{i, least.along_m};
    double best_m2 = INFINITY;
    Point end = frame.xy(match_.points[i]);
    for (; i + 1 < line_.size() && line_[i].along_m <= most_m; ++i) {
      const Point start = std::exchange(end, frame.xy(match_.points[i + 1]));
      if (line_[i].part != line_[i + 1].part) continue;
      const double start_m = line_[i].along_m, end_m = line_[i + 1].along_m;
      const Point heading = (end - start) * (1 / std::max(end_m - start_m, 1e-6));
      const double along_m =
          std::min(std::max({start_m + dot(fix - start, heading), least.along_m, start_m}),
                   std::min(most_m, end_m));
      const Point xy = start + heading * (along_m - start_m);
      // Where a road and a break meet, a fix is on the road.
      const double away_m2 = dot(fix - xy, fix - xy) + (line_[i].edge < 0);
      if (away_m2 >= best_m2) continue;
      best = {i, along_m, xy};
      best_m2 = away_m2;
    }
    return best;
  }

  // Each fix goes to the nearest point of the route between the fix before it and the next pin.
  void place_fixes(std::span<const Pin> pins, Spot spot) {
    const double start_m = spot.along_m;
    uint32_t expected_anchor = pins[0].anchor;
    for (const Pin& pin : pins) {
      const Anchor& anchor = anchors_[pin.anchor];
      const bool after_outlier = pin.anchor > std::exchange(expected_anchor, pin.anchor + 1);
      const double pin_m = std::clamp(start_m + pin.along_m, spot.along_m, length_m());
      for (; next_fix_ <= pin.fix; ++next_fix_) {
        const Point fix = anchor.frame.xy(place_of(next_fix_));
        const bool is_pinned = next_fix_ == pin.fix;
        const Spot found =
            nearest(anchor.frame, fix, is_pinned ? Spot{spot.piece, pin_m} : spot, pin_m);
        const double offset_m = norm(fix - found.xy);
        if (after_outlier && !is_pinned && offset_m > anchor.radius_m) continue;
        spot = found;
        const auto [along_m, part, edge] = line_[spot.piece];
        const double part_m = line_[match_.parts[part].first_point].along_m;
        put_fix(next_fix_, edge < 0 ? MatchedFix{place_of(next_fix_), 0, NAN, part, edge}
                                    : MatchedFix{anchor.frame.lon_lat(spot.xy), offset_m,
                                                 spot.along_m - part_m, part, edge});
        timetable_.add(fixes_[next_fix_], spot.along_m, true);
      }
    }
  }

  void finish_parts(std::span<const Run> runs) {
    auto pass = match_.edges.begin();
    for (const Run& run : runs) {
      for (const Traversal& traversal : run.traversals) {
        const bool follows = &traversal != &run.traversals[0] && traversal.break_m < 0;
        timetable_.fill_in(*pass, traversal, line_[pass->first_point].along_m,
                           follows ? &pass[-1] : nullptr, &traversal == &run.traversals.back());
        ++pass;
      }
    }
    int64_t end_fix = 0;
    for (MatchedPart& part : match_.parts) {
      if (part.first_fix < 0) part.first_fix = part.end_fix = end_fix;
      end_fix = part.end_fix;
      double sure_m = 0, total_m = 0;
      for (int64_t i = part.first_edge; i < part.end_edge; ++i) {
        MatchedEdge& edge = match_.edges[i];
        if (recording_.time_s.empty()) edge.enter_s = edge.exit_s = NAN;
        const double edge_m = std::abs(edge.to_m - edge.from_m) + 1e-9;
        sure_m += edge.confidence * edge_m;
        total_m += edge_m;
      }
      part.confidence = total_m > 0 ? sure_m / total_m : 0;
    }
  }

  const Model& model_;
  const recordings::Fixes& recording_;
  std::span<const Fix> fixes_;
  std::span<const Anchor> anchors_;
  Match match_;
  std::vector<Vertex> line_;  // one for each of the match's points
  Timetable timetable_;
  size_t next_fix_ = 0;
};

}  // namespace

Match lay_out(const Model& model, const recordings::Fixes& recording, std::span<const Fix> fixes,
              std::span<const Anchor> anchors, std::span<const Run> runs) {
  return Layout(model, recording, fixes, anchors).of(runs);
}

}  // namespace trodden::matching
