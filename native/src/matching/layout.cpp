#include <algorithm>
#include <utility>

#include "trodden/lines.hpp"
#include "trodden/matching/match.hpp"

namespace trodden::matching {
namespace {

// The likeliest route is right about half of the time between fixes that are this long apart at a
// brisk speed: 2.5 km by car, and 500 m on foot.
constexpr double kBlindS = 100;
// A line through scattered fixes is a zigzag, unless it overlooks this many times the scatter.
constexpr double kZigzagScatters = 4;

// A point of a part's line.
struct Spot {
  size_t piece = 0;
  double along_m = 0;
  Point xy{};
};

class Layout {
 public:
  Layout(const Graph& graph, const Recording& recording, std::span<const Fix> fixes,
         std::span<const Anchor> anchors, Noise noise, Pace pace)
      : graph_(graph),
        recording_(recording),
        fixes_(fixes),
        anchors_(anchors),
        blind_m_(kBlindS * pace.brisk_mps),
        jitter_m_(std::max(noise.total_m(), kZigzagScatters * noise.scatter_m)) {
    match_.fixes.resize(recording.places.size());
    match_.noise_m = noise.total_m();
  }

  Match of(std::span<const Run> runs) && {
    for (const Run& run : runs) {
      const Traversal& first = run.traversals[0];
      const LonLat start = graph_.shape(first.arc).lon_lat_at(first.from_m);
      if (run.pins[0].fix > 0) add_off_road(run.pins[0].fix, &start);
      add_road(run, start);
    }
    if (next_fix_ < fixes_.size()) add_off_road(fixes_.size(), nullptr);
    return std::move(match_);
  }

 private:
  LonLat place_of(size_t fix) const { return recording_.places[fixes_[fix].index]; }
  int32_t part_index() const { return match_.parts.size(); }

  // The fixes up to `end`, joined to the road on either side. Their jitter is simplified away.
  void add_off_road(size_t end, const LonLat* road) {
    auto& points = match_.points;
    const int64_t first_point = points.size(), edge = match_.edges.size();
    const size_t first = std::exchange(next_fix_, end);
    Line line;
    for (const Fix& fix : fixes_.subspan(first, end - first)) {
      line.push_back(fix.xy);
      match_.fixes[fix.index] = {recording_.places[fix.index], 0, NAN, part_index(), -1};
    }
    if (!points.empty()) points.push_back(points.back());
    if (!line.empty()) {
      for (const int64_t i : simplify(line, jitter_m_)) points.push_back(place_of(first + i));
    }
    if (road) points.push_back(*road);
    if (std::ssize(points) == first_point + 1) points.push_back(points.back());
    const int64_t first_fix = fixes_[first].index;
    const int64_t end_fix = line.empty() ? first_fix : fixes_[end - 1].index + 1;
    match_.parts.push_back({first_point, std::ssize(points), edge, edge, first_fix, end_fix, 0});
  }

  void add_road(const Run& run, LonLat start) {
    part_.first_point = match_.points.size();
    part_.first_edge = match_.edges.size();
    along_m_.clear();
    add_point(start, 0);
    for (const Traversal& traversal : run.traversals) add_edge(traversal);
    part_.end_point = match_.points.size();
    part_.end_edge = match_.edges.size();
    part_.first_fix = fixes_[next_fix_].index;
    place_fixes(run.pins);
    part_.end_fix = fixes_[next_fix_ - 1].index + 1;
    time_edges();
    match_.parts.push_back(part_);
  }

  void add_point(LonLat place, double along_m) {
    match_.points.push_back(place);
    along_m_.push_back(along_m);
  }

  void add_edge(const Traversal& traversal) {
    const auto [arc, from_m, to_m, probability] = traversal;
    const Shape shape = graph_.shape(arc);
    const int64_t first_point = match_.points.size() - 1;
    const double start_m = along_m_.back();
    for (size_t i = shape.piece_at(from_m) + 1; shape.along_m(i) < to_m; ++i) {
      add_point(lon_lat(shape.place(i)), start_m + (shape.along_m(i) - from_m));
    }
    add_point(shape.lon_lat_at(to_m), start_m + (to_m - from_m));
    const double flip_m = is_forward(arc) ? 0 : shape.length_m();
    match_.edges.push_back({arc, first_point, std::ssize(match_.points), std::abs(flip_m - from_m),
                            std::abs(flip_m - to_m), NAN, NAN, probability});
  }

  // The point of the part's line that is nearest to a fix, from one spot up to most_m.
  Spot nearest(const Frame& frame, Point fix, Spot least, double most_m) const {
    const LonLat* points = &match_.points[part_.first_point];
    Spot best;
    double best_m2 = INFINITY;
    Point end = frame.xy(points[least.piece]);
    for (size_t i = least.piece; i + 1 < along_m_.size() && along_m_[i] <= most_m; ++i) {
      const Point start = std::exchange(end, frame.xy(points[i + 1]));
      if (along_m_[i + 1] < least.along_m) continue;
      const Point heading = (end - start) * (1 / std::max(along_m_[i + 1] - along_m_[i], 1e-6));
      const double along_m =
          std::clamp(along_m_[i] + dot(fix - start, heading), std::max(least.along_m, along_m_[i]),
                     std::min(most_m, along_m_[i + 1]));
      const Point xy = start + heading * (along_m - along_m_[i]);
      if (dot(fix - xy, fix - xy) >= best_m2) continue;
      best = {i, along_m, xy};
      best_m2 = dot(fix - xy, fix - xy);
    }
    return best;
  }

  // Each fix goes to the nearest point of the route between the fix before it and the next pin.
  void place_fixes(std::span<const Pin> pins) {
    Spot spot;
    int32_t edge = part_.first_edge;
    uint32_t expected_anchor = pins[0].anchor;
    for (const Pin& pin : pins) {
      const Anchor& anchor = anchors_[pin.anchor];
      const bool after_outlier = pin.anchor > std::exchange(expected_anchor, pin.anchor + 1);
      const double pin_m = std::clamp(pin.along_m, spot.along_m, along_m_.back());
      for (; next_fix_ <= pin.fix; ++next_fix_) {
        const Point fix = anchor.frame.xy(place_of(next_fix_));
        const bool is_pinned = next_fix_ == pin.fix;
        const Spot found =
            nearest(anchor.frame, fix, is_pinned ? Spot{spot.piece, pin_m} : spot, pin_m);
        const double offset_m = norm(fix - found.xy);
        if (after_outlier && !is_pinned && offset_m > anchor.radius_m) continue;
        spot = found;
        while (match_.edges[edge].end_point <= part_.first_point + int64_t(spot.piece) + 1) ++edge;
        match_.fixes[fixes_[next_fix_].index] = {anchor.frame.lon_lat(spot.xy), offset_m,
                                                 spot.along_m, part_index(), edge};
      }
    }
  }

  // Gives each edge its times from the fixes on either side, and less confidence if they are far.
  void time_edges() {
    const auto& fixes = match_.fixes;
    int64_t before = part_.first_fix, after = before;
    const auto time_of = [&](int64_t fix) {
      return recording_.time_s.empty() ? NAN : recording_.time_s[fix];
    };
    // Moves the two fixes on until they lie around a place.
    const auto gap_m_around = [&](double along_m) {
      for (; after + 1 < part_.end_fix && !(fixes[after].along_m >= along_m); ++after) {
        if (fixes[after].part >= 0) before = after;
      }
      return fixes[after].along_m - fixes[before].along_m;
    };
    double time_s = time_of(before), sure_m = 0, total_m = 0;
    for (MatchedEdge& edge : std::span(match_.edges).subspan(part_.first_edge)) {
      const double length_m = std::abs(edge.to_m - edge.from_m) + 1e-9;
      const double end_m = along_m_[edge.end_point - 1 - part_.first_point];
      edge.confidence /= 1 + std::pow(gap_m_around(end_m - length_m / 2) / blind_m_, 2);
      const double gap_m = gap_m_around(end_m);
      const double share = gap_m > 0 ? (end_m - fixes[before].along_m) / gap_m : 1;
      edge.enter_s = time_s;
      edge.exit_s = time_s = std::lerp(time_of(before), time_of(after), std::min(share, 1.0));
      sure_m += edge.confidence * length_m;
      total_m += length_m;
    }
    match_.edges.back().exit_s = time_of(part_.end_fix - 1);
    part_.confidence = sure_m / total_m;
  }

  const Graph& graph_;
  const Recording& recording_;
  std::span<const Fix> fixes_;
  std::span<const Anchor> anchors_;
  double blind_m_, jitter_m_;
  Match match_;
  size_t next_fix_ = 0;
  // The road part in hand, and the distance along it of each of its points.
  MatchedPart part_{};
  std::vector<double> along_m_;
};

}  // namespace

Match lay_out(const Graph& graph, const Recording& recording, std::span<const Fix> fixes,
              std::span<const Anchor> anchors, Noise noise, Pace pace, std::span<const Run> runs) {
  return Layout(graph, recording, fixes, anchors, noise, pace).of(runs);
}

}  // namespace trodden::matching
