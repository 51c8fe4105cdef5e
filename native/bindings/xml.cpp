#include "trodden/xml.hpp"

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

using Names = std::set<std::string>;

std::unique_ptr<xml::Scanner> scanner_of(Names points, std::map<std::string, size_t> readings,
                                         size_t time_column, Names containers, Names texts,
                                         std::array<size_t, 4> limits) {
  size_t columns = 0;
  for (const auto& [name, column] : readings) columns = std::max(columns, column + 1);
  return std::make_unique<xml::Scanner>(
      xml::Schema{std::move(points), std::move(readings), columns, time_column,
                  std::move(containers), std::move(texts)},
      xml::Limits{limits[0], limits[1], limits[2], limits[3]});
}

py::tuple feed(xml::Scanner& scanner, const py::bytes& piece, bool last) {
  const std::string_view view = piece;
  xml::Batch batch = without_gil([&] { return scanner.feed(view, last); });
  py::list columns, elements;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    auto& [values, unparsed] = batch.columns[i];
    if (!values.empty()) columns.append(py::make_tuple(i, to_array(std::move(values)), unparsed));
  }
  for (const auto& [name, parent, text, attributes, row] : batch.elements) {
    py::dict named;
    for (const auto& [key, value] : attributes) named[py::str(key)] = value;
    elements.append(py::make_tuple(name, parent, text, named, row));
  }
  return py::make_tuple(batch.rows, columns, elements);
}

py::tuple failure(const xml::Scanner& scanner) {
  constexpr std::array kCauses = {"",      "syntax",    "entities",  "depth",
                                  "names", "tag_bytes", "text_bytes"};
  const auto& [cause, line, message] = scanner.failure();
  return py::make_tuple(kCauses[static_cast<size_t>(cause)], line, message);
}

}  // namespace

void bind_xml(py::module_ module) {
  py::class_<xml::Scanner>(module, "Scanner")
      .def(py::init(&scanner_of))
      .def("feed", feed)
      .def("failure", failure);
}

}  // namespace trodden::bindings
