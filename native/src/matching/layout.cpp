#include <algorithm>
#include <utility>

#include "trodden/lines.hpp"
#include "trodden/matching/match.hpp"

namespace trodden::matching {
namespace {

// A route's first or last edge is left out if less than this of it was travelled.
constexpr double kSliverM = 0.05;
// Between fixes this far apart, the likeliest route is right about half of the time.
constexpr double kBlindM = 2500;

// The stretch of an arc that was travelled, in metres along the arc.
struct Stretch {
  double from_m, to_m;
};

// A fix whose distance along its part is known.
struct Pin {
  uint32_t fix;
  double along_m;
};

// Each position is an estimate, so a traveller who stands still seems to move to and fro.
void make_monotonic(std::span<Pin> pins) {
  std::vector<double> least_after(pins.size());
  double least_m = INFINITY, most_m = -INFINITY;
  for (size_t i = pins.size(); i-- > 0;)
    least_after[i] = least_m = std::min(least_m, pins[i].along_m);
  for (size_t i = 0; i < pins.size(); ++i) {
    most_m = std::max(most_m, pins[i].along_m);
    pins[i].along_m = (most_m + least_after[i]) / 2;
  }
}

class Layout {
 public:
  Layout(const Graph& graph, const Recording& recording, std::span<const Fix> fixes,
         std::span<const Anchor> anchors)
      : graph_(graph), recording_(recording), fixes_(fixes), anchors_(anchors) {
    match_.fixes.resize(recording.places.size());
  }

  Match of(const Path& path) && {
    std::span<const Position> rest = path.positions;
    while (!rest.empty()) {
      size_t count = 1;
      const auto is_road = [&](size_t i) { return path.visits[rest[i].visit].arc != kNone; };
      const auto joins = [&](size_t i) {
        return rest[i].visit != rest[i - 1].visit &&
               path.visits[rest[i].visit].entry == Entry::kJoin;
      };
      while (count < rest.size() && is_road(count) == is_road(0) && !joins(count)) ++count;
      if (is_road(0)) add_road(path.visits, rest.first(count));
      rest = rest.subspan(count);
    }
    if (next_fix_ < fixes_.size()) add_off_road(fixes_.size(), nullptr);
    return std::move(match_);
  }

 private:
  LonLat place_of(size_t fix) const { return recording_.places[fixes_[fix].index]; }
  uint32_t fix_of(const Position& position) const { return anchors_[position.anchor].fix; }

  // The fixes up to `end` as they were recorded, joined to the road on either side.
  void add_off_road(size_t end, const LonLat* road) {
    auto& points = match_.points;
    const int64_t first_point = points.size(), edge = match_.edges.size();
    if (!points.empty()) points.push_back(points.back());
    const int64_t first_fix = fixes_[next_fix_].index;
    for (; next_fix_ < end; ++next_fix_) {
      points.push_back(place_of(next_fix_));
      match_.fixes[fixes_[next_fix_].index] = {points.back(), 0, NAN, part_index(), -1};
    }
    if (road) points.push_back(*road);
    if (std::ssize(points) == first_point + 1) points.push_back(points.back());
    const int64_t end_fix = end < fixes_.size() ? fixes_[end].index : match_.fixes.size();
    match_.parts.push_back({first_point, std::ssize(points), edge, edge, first_fix, end_fix, 0});
  }

  int32_t part_index() const { return match_.parts.size(); }

  void add_road(std::span<const Visit> all_visits, std::span<const Position> positions) {
    const uint32_t first_visit = positions.front().visit;
    const auto visits = all_visits.subspan(first_visit, positions.back().visit - first_visit + 1);
    const std::vector<Stretch> stretches = travelled(visits, positions);
    if (!match_.parts.empty() || fix_of(positions.front()) > 0) {
      const LonLat start = graph_.shape(visits[0].arc).lon_lat_at(stretches[0].from_m);
      add_off_road(fix_of(positions.front()), &start);
    }
    part_ = {std::ssize(match_.points), 0, std::ssize(match_.edges), 0, 0, 0, 0};
    along_m_.clear();
    std::vector<double> starts_m;
    for (size_t i = 0; i < visits.size(); ++i) {
      starts_m.push_back(along_m_.empty() ? 0 : along_m_.back());
      const bool is_sliver = stretches[i].to_m - stretches[i].from_m < kSliverM;
      const bool is_spare = i + 1 < visits.size() ? i == 0 : !along_m_.empty();
      if (!is_sliver || !is_spare) add_edge(visits[i], stretches[i]);
    }
    std::vector<Pin> pins;
    for (const Position& position : positions) {
      const size_t i = position.visit - first_visit;
      const double on_m = std::clamp(position.at_m, stretches[i].from_m, stretches[i].to_m);
      pins.push_back(
          {fix_of(position), std::min(starts_m[i] + on_m - stretches[i].from_m, along_m_.back())});
    }
    make_monotonic(pins);
    place_fixes(pins, positions);
    finish_part(pins);
  }

  std::vector<Stretch> travelled(std::span<const Visit> visits,
                                 std::span<const Position> positions) const {
    std::vector<Stretch> stretches;
    const Position* position = positions.data();
    for (uint32_t i = 0; i < visits.size(); ++i) {
      const Shape shape = graph_.shape(visits[i].arc);
      Stretch stretch{i == 0 ? std::min(position->at_m, shape.length_m()) : 0, shape.length_m()};
      if (visits[i].entry == Entry::kUTurn)
        stretch.from_m = shape.length_m() - stretches.back().to_m;
      const Position* furthest = position;
      for (; position <= &positions.back() && position->visit == positions[0].visit + i;
           ++position) {
        if (position->at_m >= furthest->at_m) furthest = position;
      }
      if (i + 1 == visits.size()) {
        stretch.to_m = positions.back().at_m;
      } else if (visits[i + 1].entry == Entry::kUTurn) {
        stretch.to_m = turning_point_m(shape, *furthest);
      }
      stretch.to_m = std::clamp(stretch.to_m, stretch.from_m, shape.length_m());
      stretches.push_back(stretch);
    }
    return stretches;
  }

  // A turn lies between anchors, so the fixes around the furthest one tell how far it really was.
  double turning_point_m(const Shape& shape, const Position& furthest) const {
    const Anchor& anchor = anchors_[furthest.anchor];
    const size_t i = shape.piece_at(furthest.at_m);
    const Point ahead = anchor.frame.xy(shape.place(i + 1)) - anchor.frame.xy(shape.place(i));
    const uint32_t first = anchors_[std::max(furthest.anchor, 1u) - 1].fix;
    const uint32_t last = anchors_[std::min<size_t>(furthest.anchor + 1, anchors_.size() - 1)].fix;
    double beyond_m = 0;
    for (uint32_t fix = first + 1; fix < last; ++fix) {
      beyond_m = std::max(beyond_m, dot(fixes_[fix].xy - anchor.xy, ahead));
    }
    return furthest.at_m + beyond_m / std::max(norm(ahead), 1e-3);
  }

  void add_edge(const Visit& visit, Stretch stretch) {
    const Shape shape = graph_.shape(visit.arc);
    const auto add_point = [&](LonLat place, double along_m) {
      match_.points.push_back(place);
      along_m_.push_back(along_m);
    };
    if (along_m_.empty()) add_point(shape.lon_lat_at(stretch.from_m), 0);
    const int64_t first_point = match_.points.size() - 1;
    const double zero_m = along_m_.back() - stretch.from_m;
    for (size_t i = shape.piece_at(stretch.from_m) + 1; shape.along_m(i) < stretch.to_m; ++i) {
      add_point(lon_lat(shape.place(i)), zero_m + shape.along_m(i));
    }
    add_point(shape.lon_lat_at(stretch.to_m), zero_m + stretch.to_m);
    const auto on_edge = [&](double at_m) {
      return is_forward(visit.arc) ? at_m : shape.length_m() - at_m;
    };
    match_.edges.push_back({visit.arc, first_point, std::ssize(match_.points),
                            on_edge(stretch.from_m), on_edge(stretch.to_m), NAN, NAN,
                            visit.probability});
  }

  // Each fix goes to the nearest point of the route between the pins on either side of it.
  void place_fixes(std::span<const Pin> pins, std::span<const Position> positions) {
    const LonLat* points = &match_.points[part_.first_point];
    size_t piece = 0, edge = part_.first_edge;
    double reached_m = 0;
    next_fix_ = pins[0].fix;
    for (size_t k = 0; k < pins.size(); ++k) {
      const Anchor& anchor = anchors_[positions[k].anchor];
      const bool after_outlier = k > 0 && positions[k].anchor > positions[k - 1].anchor + 1;
      for (; next_fix_ <= pins[k].fix; ++next_fix_) {
        const Point fix = anchor.frame.xy(place_of(next_fix_));
        const double least_m = next_fix_ == pins[k].fix ? pins[k].along_m : reached_m;
        double nearest_m2 = INFINITY;
        Point nearest{};
        Point end = anchor.frame.xy(points[piece]);
        for (size_t i = piece; i + 1 < along_m_.size() && along_m_[i] <= pins[k].along_m; ++i) {
          const Point start = std::exchange(end, anchor.frame.xy(points[i + 1]));
          if (along_m_[i + 1] < least_m) continue;
          const double length_m = std::max(along_m_[i + 1] - along_m_[i], 1e-9);
          const Point heading = (end - start) * (1 / length_m);
          const double at_m =
              std::clamp(along_m_[i] + dot(fix - start, heading), std::max(least_m, along_m_[i]),
                         std::min(pins[k].along_m, along_m_[i + 1]));
          const Point on = start + heading * (at_m - along_m_[i]);
          if (dot(fix - on, fix - on) < nearest_m2) {
            nearest_m2 = dot(fix - on, fix - on), nearest = on, reached_m = at_m, piece = i;
          }
        }
        while (match_.edges[edge].end_point <= part_.first_point + int64_t(piece) + 1) ++edge;
        if (after_outlier && nearest_m2 > anchor.radius_m * anchor.radius_m) continue;
        match_.fixes[fixes_[next_fix_].index] = {anchor.frame.lon_lat(nearest),
                                                 std::sqrt(nearest_m2), reached_m, part_index(),
                                                 int32_t(edge)};
      }
    }
  }

  // Gives each edge its times from the fixes on either side, and less confidence if they are far.
  void finish_part(std::span<const Pin> pins) {
    part_.end_point = match_.points.size();
    part_.end_edge = match_.edges.size();
    part_.first_fix = fixes_[pins.front().fix].index;
    part_.end_fix = fixes_[pins.back().fix].index + 1;
    int64_t before = part_.first_fix, after = before;
    const auto time_of = [&](int64_t fix) {
      return recording_.time_s.empty() ? NAN : recording_.time_s[fix];
    };
    const auto pass = [&](double at_m) {
      for (; after + 1 < part_.end_fix && !(match_.fixes[after].along_m >= at_m); ++after) {
        if (match_.fixes[after].part >= 0) before = after;
      }
      return match_.fixes[after].along_m - match_.fixes[before].along_m;
    };
    double time_s = time_of(before), sure_m = 0, total_m = 0;
    for (MatchedEdge& edge : std::span(match_.edges).subspan(part_.first_edge)) {
      const double length_m = std::abs(edge.to_m - edge.from_m) + 1e-9;
      const double end_m = along_m_[edge.end_point - 1 - part_.first_point];
      edge.confidence /= 1 + std::pow(pass(end_m - length_m / 2) / kBlindM, 2);
      const double gap_m = pass(end_m);
      const double share = gap_m > 0 ? (end_m - match_.fixes[before].along_m) / gap_m : 1;
      edge.enter_s = time_s;
      edge.exit_s = time_s = std::lerp(time_of(before), time_of(after), std::min(share, 1.0));
      sure_m += edge.confidence * length_m;
      total_m += length_m;
    }
    match_.edges.back().exit_s = time_of(part_.end_fix - 1);
    part_.confidence = sure_m / total_m;
    match_.parts.push_back(part_);
  }

  const Graph& graph_;
  const Recording& recording_;
  std::span<const Fix> fixes_;
  std::span<const Anchor> anchors_;
  Match match_;
  size_t next_fix_ = 0;
  // The road part in hand, and the distance along it of each of its points.
  MatchedPart part_{};
  std::vector<double> along_m_;
};

}  // namespace

Match lay_out(const Graph& graph, const Recording& recording, std::span<const Fix> fixes,
              std::span<const Anchor> anchors, const Path& path) {
  return Layout(graph, recording, fixes, anchors).of(path);
}

}  // namespace trodden::matching
