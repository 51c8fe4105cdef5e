#include <bit>
#include <map>
#include <string>
#include <tuple>

#include "arrays.hpp"
#include "trodden/matching/match.hpp"
#include "trodden/matching/nearest.hpp"
#include "trodden/matching/search.hpp"
#include "trodden/matching/survey.hpp"

namespace trodden::bindings {
namespace {

using namespace matching;

#define FIELD(name) {#name, &Parameters::name}
const std::map<std::string, double Parameters::*> kFields = {
    FIELD(usual_drift_m),
    FIELD(usual_scatter_m),
    FIELD(usual_drift_s),
    FIELD(drift_spread),
    FIELD(scatter_spread),
    FIELD(drift_s_spread),
    FIELD(map_error_m),
    FIELD(map_error_range_m),
    FIELD(fast_offsets),
    FIELD(fast_map_error_m),
    FIELD(fast_mps),
    FIELD(least_scatter_m),
    FIELD(crowding_per_m),
    FIELD(offset_doubt),
    FIELD(drift_margin),
    FIELD(manoeuvre_s),
    FIELD(most_manoeuvre_m),
    FIELD(spacing_m),
    FIELD(spacing_noises),
    FIELD(spacing_s),
    FIELD(longest_wait_s),
    FIELD(radius_m),
    FIELD(radius_noises),
    FIELD(worst_accuracy_m),
    FIELD(stay_s),
    FIELD(stay_drift_mps),
    FIELD(stay_drift_m),
    FIELD(crawl_ratio),
    FIELD(yard_s),
    FIELD(advance_share),
    FIELD(hidden_advance_share),
    FIELD(advance_noise_share),
    FIELD(hiding_s),
    FIELD(hidden_doubt),
    FIELD(hidden_share),
    FIELD(direct_share),
    FIELD(longest_hasty_step_m),
    FIELD(untimed_detours),
    FIELD(detour_m),
    FIELD(detour_share),
    FIELD(most_detour_m),
    FIELD(seen_class_share),
    FIELD(right_angle_m),
    FIELD(bend_m),
    FIELD(turn_off_m),
    FIELD(second_best_cost),
    FIELD(second_best_m),
    FIELD(turn_share),
    FIELD(turn_share_m),
    FIELD(u_turn_cost),
    FIELD(hidden_u_turn_cost),
    FIELD(backward_deviations),
    FIELD(straight_on_cosine),
    FIELD(banned_turn_cost),
    FIELD(map_break_cost),
    FIELD(gap_steps),
    FIELD(covered_share),
    FIELD(tail_deviations),
    FIELD(covered_fix_cost),
    FIELD(outlier_cost),
    FIELD(yard_cost),
    FIELD(yard_m),
    FIELD(off_road_weight),
    FIELD(off_road_fix_cost),
    FIELD(off_road_drift_cost),
    FIELD(door_discount),
    FIELD(clinging_noises),
    FIELD(clinging_radii),
    FIELD(beam),
    FIELD(detour_beam),
    FIELD(patience),
    FIELD(crooked_share),
    FIELD(approach_cost),
    FIELD(approach_m),
    FIELD(merge_margin),
    FIELD(same_place_m),
    FIELD(rejoin_margin),
    FIELD(cusum_allowance),
    FIELD(cusum_threshold),
    FIELD(second_look_s),
    FIELD(second_look_beam),
    FIELD(second_look_patience),
    FIELD(overconfidence),
    FIELD(blind_s),
};
#undef FIELD

// The bytes of an attribute that is a contiguous array, as Items. It must outlive the span.
template <class Item>
std::span<const Item> items(const py::object& owner, const char* name) {
  const py::object object = owner.attr(name);
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!py::isinstance<py::array>(object) || !(array.flags() & py::array::c_style) ||
      array.nbytes() % sizeof(Item) != 0) {
    throw py::value_error("expected a contiguous array");
  }
  return {static_cast<const Item*>(array.data()), array.nbytes() / sizeof(Item)};
}

// The bans are those of a profile's rules, or the network's own.
Graph graph_of(const py::object& network, const py::object& bans, std::span<const ArcCost> costs) {
  return {items<Place>(network, "points"),
          items<float>(network, "point_along_m"),
          items<uint32_t>(network, "edge_starts"),
          items<uint32_t>(network, "junction_arcs"),
          items<uint64_t>(network, "cells"),
          items<Box>(network, "cell_boxes"),
          items<ArcSummary>(network, "arcs"),
          items<MapBreak>(network, "breaks"),
          items<uint32_t>(network, "ban_approaches"),
          costs,
          items<uint64_t>(bans, "banned_turns"),
          items<uint32_t>(bans, "ban_starts")};
}

// Records as bytes, which the caller views through a structured dtype.
template <class Record>
py::array to_bytes(std::vector<Record> records) {
  const py::ssize_t size = records.size() * sizeof(Record);
  return shaped<uint8_t>(std::move(records), {size});
}

struct Matcher {
  Graph graph;
  Pace pace;
  Parameters parameters;
};

Matcher matcher_of(const py::object& network, const py::object& rules,
                   const std::map<std::string, double>& changes) {
  Matcher matcher{graph_of(network, rules, items<ArcCost>(rules, "costs")),
                  std::bit_cast<Pace>(rules.attr("pace").cast<std::array<double, 6>>()),
                  {}};
  for (const auto& [name, value] : changes) {
    if (!kFields.contains(name)) throw py::type_error("no parameter " + name);
    matcher.parameters.*kFields.at(name) = value;
  }
  return matcher;
}

// Positions, times, accuracies and pauses.
using Track = std::tuple<Doubles, Doubles, Doubles, Array<int64_t>>;

recordings::Fixes fixes_of(const Track& track) {
  const auto& [lon_lat, time_s, accuracy_m, pauses] = track;
  const recordings::Fixes recording{pairs<LonLat>(lon_lat), values(time_s), values(accuracy_m),
                                    values(pauses)};
  for (const size_t size : {recording.time_s.size(), recording.accuracy_m.size()}) {
    if (recording.places.empty() || (size != 0 && size != recording.places.size())) {
      throw py::value_error("expected one or more fixes, and one value for each or none at all");
    }
  }
  return recording;
}

py::tuple to_tuple(Match found) {
  py::list parts;
  for (const MatchedPart& part : found.parts) {
    parts.append(py::make_tuple(part.first_point, part.end_point, part.first_edge, part.end_edge,
                                part.first_fix, part.end_fix, part.confidence));
  }
  return py::make_tuple(to_pairs(std::move(found.points)), parts, to_bytes(std::move(found.edges)),
                        to_bytes(std::move(found.fixes)), found.noise_m);
}

py::list match_tracks(const Matcher& matcher, const std::vector<Track>& tracks) {
  std::vector<recordings::Fixes> recordings;
  for (const Track& track : tracks) recordings.push_back(fixes_of(track));
  std::vector<Match> matches = without_gil([&] {
    std::vector<Match> found;
    for (const recordings::Fixes& recording : recordings) {
      found.push_back(match(matcher.graph, recording, matcher.pace, matcher.parameters));
    }
    return found;
  });
  py::list results;
  for (Match& found : matches) results.append(to_tuple(std::move(found)));
  return results;
}

}  // namespace

void bind_matching(py::module_ module) {
  py::register_exception<TooMuchWork>(module, "TooMuchWork");
  py::register_exception<BadRecording>(module, "BadRecording");
  module.def("survey", [](const Array<int32_t>& points, const Array<uint32_t>& edge_starts) {
    const std::span places(reinterpret_cast<const Place*>(points.data()), points.size() / 2);
    const auto starts = values(edge_starts);
    Survey found = without_gil([&] { return survey(places, starts); });
    return py::make_tuple(to_array(std::move(found.point_along_m)),
                          to_array(std::move(found.arc_bearings)),
                          to_array(std::move(found.cells)));
  });
  module.def("connect", [](const py::object& network) {
    const Graph graph = graph_of(network, network, {});
    const Labels labels{
        items<uint32_t>(network, "edge_kinds"), items<uint32_t>(network, "edge_names"),
        items<uint32_t>(network, "arc_junctions"), items<uint32_t>(network, "junction_starts"),
        items<uint8_t>(network, "arc_bearings")};
    Connections found = without_gil([&] { return connect(graph, labels); });
    return py::make_tuple(to_bytes(std::move(found.arcs)), to_bytes(std::move(found.breaks)),
                          to_bytes(std::move(found.cell_boxes)));
  });
  module.def("parameters", [] {
    std::map<std::string, double> defaults;
    for (const auto& [name, field] : kFields) defaults[name] = Parameters{}.*field;
    return defaults;
  });
  py::class_<Matcher>(module, "Matcher")
      .def(py::init(&matcher_of), py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("match", &match_tracks)
      .def("nearest",
           [](const Matcher& matcher, double lon, double lat, size_t count, double radius_m) {
             return to_bytes(without_gil(
                 [&] { return nearest_places(matcher.graph, {lon, lat}, count, radius_m); }));
           });
}

}  // namespace trodden::bindings
