#include "arrays.hpp"
#include "trodden/consensus.hpp"
#include "trodden/faults.hpp"
#include "trodden/forks.hpp"
#include "trodden/traces.hpp"

namespace trodden::bindings {
namespace {

// Each pass as its points and their interpolation error.
using TraceArrays = std::vector<std::pair<Doubles, Doubles>>;

void require(bool holds, const char* expected) {
  if (!holds) throw py::value_error(expected);
}

std::vector<Trace> traces(const TraceArrays& arrays) {
  std::vector<Trace> passes;
  for (const auto& [xy, interpolation_m] : arrays) {
    passes.push_back({pairs<Point>(xy), values(interpolation_m)});
    require(xy.shape(0) == interpolation_m.size(),
            "expected one interpolation error for each point");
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

template <class T>
std::span<const T> cells_like(const Array<T>& cells, const Doubles& table) {
  require(table.ndim() == 2 && table.size() > 0 && cells.size() == table.size(),
          "expected tables of one shape");
  return {cells.data(), static_cast<size_t>(cells.size())};
}

void bind_forks(py::module_ module) {
  module.def("swings", [](const Doubles& table, const Array<bool>& fixes, const Array<bool>& kept,
                          const Doubles& pass_weights, double correlation, double block) {
    const auto offset_m = cells_like(table, table), weights = values(pass_weights);
    const auto at_fix = cells_like(fixes, table), on_path = cells_like(kept, table);
    require(std::ssize(weights) == table.shape(0) && block >= 1, "expected a weight for each pass");
    py::list found;
    for (Swing& each : without_gil(
             [&] { return swings(offset_m, at_fix, on_path, weights, correlation, block); })) {
      found.append(
          py::make_tuple(each.start, each.stop, each.usual_m2, to_array(std::move(each.height_m))));
    }
    return found;
  });
  module.def("two_groups", [](const Doubles& heights, const Doubles& counts,
                              const Doubles& variances, double freedom, double usual,
                              double usual_count, double least, double upper, int iterations) {
    const Sample sample{values(heights), values(counts), values(variances)};
    require(counts.size() == heights.size() && variances.size() == heights.size(),
            "expected a count and a variance for each value");
    auto groups = without_gil([&] {
      return two_groups(sample, {freedom, usual, usual_count, least, upper, iterations});
    });
    return py::make_tuple(groups.evidence, groups.apart, to_array(std::move(groups.upper)));
  });
}

struct VoteTable {
  std::span<const Vote> votes;
  std::span<const double> shares;
  LineView line;

  VoteTable(const Doubles& cells, const Doubles& weights, const Doubles& xy)
      : shares(values(weights)), line(pairs<Point>(xy)) {
    require(cells.size() > 0 && cells.size() == 4 * std::ssize(shares) * std::ssize(line),
            "expected one vote for each pass and point");
    votes = {reinterpret_cast<const Vote*>(cells.data()), shares.size() * line.size()};
  }
};

}  // namespace

void bind_repair(py::module_ module) {
  bind_forks(module);
  module.def("even_pass", [](const Doubles& xy, double step_m, double cut_first, double cut_last) {
    const auto fixes = pairs<Point>(xy);
    auto pass = without_gil([&] { return even_pass(fixes, step_m, cut_first, cut_last); });
    return py::make_tuple(to_pairs(std::move(pass.points)),
                          to_array(std::move(pass.interpolation_m)),
                          to_array(std::move(pass.fix_positions)));
  });
  module.def("votes", [](const Doubles& xy, const TraceArrays& arrays) {
    return table<double>(xy, arrays, votes);
  });
  module.def("gaps", [](const Doubles& xy, const TraceArrays& arrays) {
    return table<float>(xy, arrays, gaps);
  });
  module.def("faults", [](const Doubles& cells, const Doubles& rows, double cost) {
    require(cells.ndim() == 2 && cells.shape(1) == 4, "expected rows of four values");
    const std::span differences(reinterpret_cast<const Difference*>(cells.data()), cells.shape(0));
    const auto kinds = pairs<FaultKind>(rows);
    auto found = without_gil([&] { return faults(differences, kinds, cost); });
    return py::make_tuple(to_array(std::move(found.kinds)), found.log_likelihood);
  });
  module.def("align", [](const Doubles& first_xy, const Doubles& second_xy) {
    const auto first = pairs<Point>(first_xy), second = pairs<Point>(second_xy);
    auto [path, apart_m, offset_m] = without_gil([&] { return align(first, second); });
    const auto steps = std::ssize(path);
    return py::make_tuple(shaped<int32_t>(std::move(path), {steps, 2}),
                          to_array(std::move(apart_m)), to_array(std::move(offset_m)));
  });
  module.def(
      "geometric_medians", [](const Doubles& cells, const Doubles& shares, const Doubles& xy) {
        const VoteTable b(cells, shares, xy);
        return to_pairs(without_gil([&] { return geometric_medians(b.votes, b.shares, b.line); }));
      });
  module.def("student_means", [](const Doubles& cells, const Doubles& shares, const Doubles& xy,
                                 double freedom) {
    const VoteTable b(cells, shares, xy);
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
