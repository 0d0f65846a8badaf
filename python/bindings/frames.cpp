#include "frames.hpp"

#include <algorithm>
#include <string>

#include "binding.hpp"

namespace riata::python {
namespace {

bool is_ascii(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

const Feature feature([](nb::module_& module) {
  nb::enum_<DateOrder>(module, "DateOrder")
      .value("automatic", DateOrder::automatic)
      .value("day_month_year", DateOrder::day_month_year)
      .value("month_day_year", DateOrder::month_day_year)
      .value("year_month_day", DateOrder::year_month_day);
  nb::class_<CellOptions>(module, "CellOptions")
      .def(nb::init<std::vector<std::string>, bool, std::optional<char>, DateOrder>(), nb::arg("missing"),
           nb::arg("usual_missing"), nb::arg("decimal").none(), nb::arg("date_order"));
});

}  // namespace

void compose_accents(Table& table) {
  for (Column& column : table.columns) {
    if (is_ascii(column.name) && std::ranges::all_of(column.levels, is_ascii)) continue;
    const nb::gil_scoped_acquire held;
    const nb::object normalize = nb::module_::import_("unicodedata").attr("normalize");
    const auto compose = [&](std::string& text) {
      if (!is_ascii(text)) text = nb::cast<std::string>(normalize("NFC", text));
    };
    compose(column.name);
    std::ranges::for_each(column.levels, compose);  // Reading the column unites those that are now alike.
  }
}

}  // namespace riata::python
