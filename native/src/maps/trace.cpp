#include "viterbi.hpp"

namespace trodden::maps {
namespace {

// A line is matched a window at a time, so that it finds the edges that it has just added.
// The last samples of a window only inform the others.
constexpr size_t kWindow = 160, kLookahead = 20;
// A fork is noticed once the ways are a reach apart. It began where they were this share of that,
// which is sought over so many samples.
constexpr double kForkShare = 0.3;
constexpr size_t kForkSamples = 8;
// A new edge lies too close behind the line to count as something that it has come back to.
constexpr int32_t kJustAdded = 3;

bool crosses(Point a, Point b, Point c, Point d) {
  return cross(b - a, c - a) * cross(b - a, d - a) < 0 &&
         cross(d - c, a - c) * cross(d - c, b - c) < 0;
}

class Tracer {
 public:
  Tracer(Graph graph, const Costs& costs, bool grow)
      : network_(std::move(graph), costs),
        viterbi_(network_, costs),
        grow_(grow),
        given_edges_(network_.edge_count()) {}

  void trace(LineView line, std::span<const Support> support) {
    samples_.clear();
    for (size_t i = 0; i < line.size(); ++i) {
      samples_.push_back(network_.sample(line, i, support[i]));
    }
    arc_ = tip_ = kNone;
    for (size_t done = 0; done < samples_.size();) done += trace_window(done);
    if (tip_ != kNone) {
      if (const int32_t end = node_in_reach(samples_.back()); end != kNone) {
        extend(end, samples_.back());
      }
    }
    ++line_;
  }

  Tracing finish(LineView points) {
    for (size_t i = 0; i < points.size(); ++i) {
      const int32_t arc = found_.arcs[i];
      found_.offset_m.push_back(arc == kNone ? 0 : network_.offset_m(arc >> 1, points[i]));
    }
    found_.graph = network_.release();
    return std::move(found_);
  }

 private:
  // Returns how many samples it has settled, which is at least one.
  size_t trace_window(size_t first) {
    const auto rest = std::span(samples_).subspan(first);
    const auto window = rest.first(std::min(kWindow, rest.size()));
    auto moves = viterbi_.run(window, arc_, first == 0);
    if (grow_) widen_forks(window, moves);
    const size_t count = window.size() - (window.size() < rest.size() ? kLookahead : 0);
    known_edges_ = network_.edge_count();
    for (size_t i = 0; i < count; ++i) {
      if (moves[i][0] != kNone) {
        follow(moves[i], window[i]);
      } else if (!grow_) {
        arc_ = kNone;
      } else if (i > 0 && has_come_back(window[i])) {
        return i;
      } else {
        add(first + i);
      }
      found_.arcs.push_back(arc_);
    }
    return count;
  }

  void widen_forks(std::span<const Sample> window, std::vector<Move>& moves) const {
    std::vector<bool> off;
    for (const Move& move : moves) off.push_back(move[0] == kNone);
    for (size_t i = 0; i < moves.size(); ++i) {
      if (!off[i]) continue;
      for (const int side : {-1, 1}) {
        double apart_m = Network::kSearchM;
        for (size_t k = 1, j = i + side; k <= kForkSamples && j < moves.size(); ++k, j += side) {
          const int32_t arc = moves[j][0];
          if (arc == kNone) break;
          const double here_m = network_.distance_m(arc, window[j].at);
          const double reach_m = std::sqrt(network_.reach_m2(arc >> 1, window[j]));
          if (here_m >= apart_m || here_m < std::min(kForkShare * reach_m, 5.0)) break;
          // A line that goes on from a dead end makes no fork, and adds only what lies beyond it.
          const bool at_dead_end = network_.is_dead_end(network_.nearer_end(arc, window[j].at));
          if (at_dead_end && here_m < std::abs(network_.offset_m(arc >> 1, window[j].at)) + 1)
            break;
          apart_m = here_m;
          moves[j][0] = kNone;
          if (at_dead_end) break;
        }
      }
    }
  }

  bool has_come_back(const Sample& sample) const {
    bool found = false;
    network_.each_edge_near(sample.at, [&](int32_t edge) {
      if (edge < known_edges_) return;
      const bool is_behind = edge >= network_.edge_count() - kJustAdded;
      found |= network_.cost(2 * edge + 1, sample) < 1 ||
               (!is_behind && network_.cost(2 * edge, sample) < 1);
    });
    return found;
  }

  void follow(Move move, const Sample& sample) {
    if (tip_ != kNone && !continues(move)) {
      if (move[0] >> 1 != arc_ >> 1) extend(network_.nearer_end(move[0], sample.at), sample);
      move = {move[0], kNone, kNone};
    }
    tip_ = kNone;
    for (size_t k = move.size(); k-- > 0;) {
      if (move[k] == kNone || move[k] == arc_) continue;
      travel(move[k]);
      if (grow_ && move[k] >> 1 >= given_edges_) network_.pull(move[k] >> 1, sample);
    }
  }

  bool continues(const Move& move) const {
    const int32_t first = move[2] != kNone ? move[2] : move[1] != kNone ? move[1] : move[0];
    return network_.tail(first) == tip_;
  }

  void add(size_t index) {
    const Sample& sample = samples_[index];
    if (tip_ == kNone) {
      tip_ =
          arc_ == kNone ? node_in_reach(sample) : network_.nearer_end(arc_, samples_[index - 1].at);
    }
    const int32_t node = network_.add_node(sample.at);
    if (tip_ != kNone) extend(node, sample);
    tip_ = node;
  }

  // From the tip to a node, by way of a junction with any edge that lies between them.
  void extend(int32_t node, const Sample& sample) {
    const Point from = network_.place(tip_), to = network_.place(node);
    int32_t crossing = kNone;
    network_.each_edge_near(to, [&](int32_t edge) {
      const auto [a, b] = network_.graph().edges[edge];
      if (crosses(from, to, network_.place(a), network_.place(b))) {
        crossing = network_.nearer_end(2 * edge, between(from, to, 0.5));
      }
    });
    for (const int32_t next : {crossing, node}) {
      if (next == kNone || next == tip_) continue;
      travel(network_.link(tip_, next, sample.support));
      tip_ = next;
    }
  }

  // The nearest node that the end of a line stops short of, on an edge that is not the line's own.
  int32_t node_in_reach(const Sample& sample) const {
    int32_t found = kNone;
    double nearest_m = 15;
    network_.each_edge_near(sample.at, [&](int32_t edge) {
      if (tip_ != kNone && edge >= network_.edge_count() - kJustAdded) return;
      const double apart_m = network_.distance_m(2 * edge, sample.at);
      if (apart_m < nearest_m) {
        nearest_m = apart_m;
        found = network_.nearer_end(2 * edge, sample.at);
      }
    });
    return found;
  }

  void travel(int32_t arc) {
    found_.route_lines.push_back(line_);
    found_.route_arcs.push_back(arc_ = arc);
  }

  Network network_;
  Viterbi viterbi_;
  const bool grow_;
  // The edges that there were at the start, and those that the window was matched against.
  const int32_t given_edges_;
  int32_t known_edges_ = 0;
  Tracing found_;
  std::vector<Sample> samples_;
  int32_t line_ = 0;
  // The arc that was travelled last, and the last node that was added while the line is off.
  int32_t arc_ = kNone, tip_ = kNone;
};

}  // namespace

Tracing trace(Graph graph, const Lines& lines, const Costs& costs, bool grow) {
  Tracer tracer(std::move(graph), costs, grow);
  for (size_t i = 0; i + 1 < lines.starts.size(); ++i) {
    const size_t first = lines.starts[i], count = lines.starts[i + 1] - first;
    tracer.trace(lines.points.subspan(first, count), lines.support.subspan(first, count));
  }
  return tracer.finish(lines.points);
}

}  // namespace trodden::maps
