#include "trodden/tables.hpp"

#include <algorithm>

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

// As an unsigned number, a negative index is too large as well.
template <class Index>
void check_below(std::span<const Index> indices, size_t limit) {
  size_t most = 0;
  for (const Index index : indices) most = std::max(most, static_cast<size_t>(index));
  if (!indices.empty() && most >= limit) throw py::index_error("an index is out of range");
}

py::tuple grouped(const Array<int32_t>& codes, const Array<int64_t>& group_of, size_t count) {
  const auto each = values(codes);
  const auto groups = values(group_of);
  tables::Groups found = without_gil([&] {
    check_below(each, groups.size());
    check_below(groups, count);
    return tables::grouped(each, groups, count);
  });
  return py::make_tuple(to_array(std::move(found.rows)), to_array(std::move(found.starts)));
}

py::tuple in_time_order(const Array<int64_t>& row_array, const Array<int64_t>& start_array,
                        const std::vector<Doubles>& arrays, const std::vector<size_t>& axes,
                        double jump_degrees) {
  const auto rows = values(row_array), starts = values(start_array);
  std::vector<tables::Column> columns;
  for (const Doubles& array : arrays) columns.push_back(values(array));
  const auto is_uneven = [&](tables::Column each) { return each.size() != columns[0].size(); };
  if (columns.empty() || std::ranges::any_of(columns, is_uneven) ||
      !std::ranges::is_sorted(starts)) {
    throw py::value_error("expected columns of one length, and starts that never fall");
  }
  const auto axis = [&](size_t i) {
    return axes.empty() ? tables::Column() : columns.at(axes.at(i));
  };
  const tables::Column lon = axis(0), lat = axis(1);
  tables::Ordered found = without_gil([&] {
    check_below(rows, columns[0].size());
    check_below(starts, rows.size() + 1);
    return tables::in_time_order(rows, starts, columns, lon, lat, jump_degrees);
  });
  py::list ordered;
  for (auto& column : found.columns) ordered.append(to_array(std::move(column)));
  const auto count = std::ssize(found.tracks);
  return py::make_tuple(ordered, shaped<int64_t>(std::move(found.tracks), {count, 3}));
}

}  // namespace

void bind_tables(py::module_ module) {
  module.def("grouped", &grouped);
  module.def("in_time_order", &in_time_order);
}

}  // namespace trodden::bindings
