#include "frames.hpp"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "binding.hpp"

namespace riata::python {
namespace {

bool is_ascii(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

const Feature feature([](nb::module_& module) { const nb::class_<CellOptions> opaque(module, "CellOptions"); });

}  // namespace

void compose_accents(Table& table, const Model* model) {
  std::unordered_set<std::string> kept;
  if (model != nullptr && model->has_names()) {
    for (ModelColumn& column : model->columns()) {
      if (!is_ascii(column.name)) kept.insert(std::move(column.name));
    }
    for (const auto& [name, notation] : model->conventions.notations) kept.insert_range(notation.labels);
  }
  for (Column& column : table.columns) {
    if (is_ascii(column.name) && std::ranges::all_of(column.levels, is_ascii)) continue;
    const nb::gil_scoped_acquire held;
    const nb::object normalize = nb::module_::import_("unicodedata").attr("normalize");
    const auto compose = [&](std::string& text) {
      if (!is_ascii(text) && !kept.contains(text)) text = nb::cast<std::string>(normalize("NFC", text));
    };
    compose(column.name);
    std::ranges::for_each(column.levels, compose);  // Reading the column unites those that are now alike.
  }
}

}  // namespace riata::python
