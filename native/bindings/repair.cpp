#include "arrays.hpp"
#include "trodden/consensus.hpp"
#include "trodden/traces.hpp"

namespace trodden::bindings {
namespace {

// Each pass as its points and their slack.
using TraceArrays = std::vector<std::pair<Doubles, Doubles>>;

void require(bool holds, const char* expected) {
  if (!holds) throw py::value_error(expected);
}

std::vector<Trace> traces(const TraceArrays& arrays) {
  std::vector<Trace> passes;
  for (const auto& [xy, slack_m] : arrays) {
    passes.push_back({pairs<Point>(xy), values(slack_m)});
    require(xy.shape(0) == slack_m.size(), "expected one slack for each point");
  }
  return passes;
}

// Fills a table of shape (passes, points, fields of a cell).
template <class Scalar, class Fill>
py::array_t<Scalar> table(const Doubles& xy, const TraceArrays& arrays, Fill fill) {
  const auto line = pairs<Point>(xy);
  const auto passes = traces(arrays);
  auto cells = without_gil([&] { return fill(line, passes); });
  constexpr py::ssize_t fields = sizeof(cells[0]) / sizeof(Scalar);
  return shaped<Scalar>(std::move(cells), {std::ssize(passes), std::ssize(line), fields});
}

struct Ballot {
  std::span<const Vote> votes;
  std::span<const double> shares;
  LineView line;

  Ballot(const Doubles& cells, const Doubles& weights, const Doubles& xy)
      : shares(values(weights)), line(pairs<Point>(xy)) {
    require(cells.size() > 0 && cells.size() == 4 * std::ssize(shares) * std::ssize(line),
            "expected one vote for each pass and point");
    votes = {reinterpret_cast<const Vote*>(cells.data()), shares.size() * line.size()};
  }
};

}  // namespace

void bind_repair(py::module_ module) {
  module.def("even_pass", [](const Doubles& xy, double step_m, double cut_first, double cut_last) {
    const auto fixes = pairs<Point>(xy);
    auto pass = without_gil([&] { return even_pass(fixes, step_m, cut_first, cut_last); });
    return py::make_tuple(to_pairs(std::move(pass.points)), to_array(std::move(pass.slack_m)),
                          to_array(std::move(pass.fix_positions)));
  });
  module.def("votes", [](const Doubles& xy, const TraceArrays& arrays) {
    return table<double>(xy, arrays, votes);
  });
  module.def("gaps", [](const Doubles& xy, const TraceArrays& arrays) {
    return table<float>(xy, arrays, gaps);
  });
  module.def("distances", [](const Array<float>& cells, const Doubles& point_weights,
                             const Array<int64_t>& bounds) {
    const auto weights = values(point_weights);
    require(cells.ndim() == 3 && cells.shape(1) == std::ssize(weights) && cells.shape(2) == 5,
            "expected one gap for each pass and point");
    const std::span all(reinterpret_cast<const Gap*>(cells.data()), cells.size() / 5);
    const std::span ranges(reinterpret_cast<const Range*>(bounds.data()), bounds.size() / 2);
    for (const auto [start, stop] : ranges) {
      require(start >= 0 && stop <= std::ssize(weights), "expected ranges within the line");
    }
    return shaped<double>(without_gil([&] { return distances(all, weights, ranges); }),
                          {cells.shape(0), std::ssize(ranges), 4});
  });
  module.attr("TRUSTED_SLACK_M") = kTrustedSlackM;
  module.def("align", [](const Doubles& first_xy, const Doubles& second_xy) {
    const auto first = pairs<Point>(first_xy), second = pairs<Point>(second_xy);
    auto [path, apart_m, offset_m] = without_gil([&] { return align(first, second); });
    const auto steps = std::ssize(path);
    return py::make_tuple(shaped<int32_t>(std::move(path), {steps, 2}),
                          to_array(std::move(apart_m)), to_array(std::move(offset_m)));
  });
  module.def(
      "geometric_medians", [](const Doubles& cells, const Doubles& shares, const Doubles& xy) {
        const Ballot b(cells, shares, xy);
        return to_pairs(without_gil([&] { return geometric_medians(b.votes, b.shares, b.line); }));
      });
  module.def("student_means", [](const Doubles& cells, const Doubles& shares, const Doubles& xy,
                                 double freedom) {
    const Ballot b(cells, shares, xy);
    auto found = without_gil([&] { return student_means(b.votes, b.shares, b.line, freedom); });
    return py::make_tuple(to_pairs(std::move(found.line)), to_array(std::move(found.precision)));
  });
  module.def(
      "smooth", [](const Doubles& xy, const Doubles& weights, double stiffness, double corner_m) {
        const auto line = pairs<Point>(xy);
        const auto precision = values(weights);
        require(line.size() == precision.size(), "expected one precision for each point");
        return to_pairs(without_gil([&] { return smooth(line, precision, stiffness, corner_m); }));
      });
}

}  // namespace trodden::bindings
