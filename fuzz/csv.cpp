// Any bytes give an Error or a well-formed table, and a second pass gives the same table.

#include <algorithm>
#include <cmath>

#include "fuzz.hpp"

namespace riata::fuzz {
namespace {

/// The last byte picks the options, so that a seed is still a plain file.
ReadOptions options_from(unsigned bits) {
  ReadOptions options;
  if ((bits & 0x80U) == 0) return options;
  if ((bits & 0x01U) != 0) options.separator = ' ';
  if ((bits & 0x02U) != 0) options.decimal = ',';
  if ((bits & 0x04U) != 0) options.skip_lines = 1;
  if ((bits & 0x08U) != 0) options.header_rows = (bits & 0x01U) != 0 ? 0 : 2;
  if ((bits & 0x10U) != 0) options.skip_footer = 1;
  if ((bits & 0x20U) != 0) options.missing = {"-9", "x"};
  if ((bits & 0x40U) != 0) options.date_order = DateOrder::year_month_day;
  return options;
}

void check(const Column& column, const Column& again, Index rows) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto is_code = [&](Index code) { return code >= Column::missing_code && code < std::ssize(column.levels); };
  require(column.size() == rows, "columns have one length");
  require(std::ranges::none_of(column.numbers, [](double x) { return std::isinf(x); }), "numbers are finite");
  require(std::ranges::all_of(column.codes, is_code), "codes name levels");
  require(std::ranges::equal(column.numbers, again.numbers, same) && column.codes == again.codes, "passes agree");
}

void read(std::string_view bytes) {
  const auto bits = static_cast<unsigned char>(bytes.back());
  bytes.remove_suffix(1);
  TableReader reader(as_file(bytes, options_from(bits)));
  if (bits % 3 == 0) reader.select({{.name = reader.names().back(), .kind = Column::Kind(bits / 4 % 4)}}, true);
  const Table table = reader.read_all();
  Table again;
  try {
    again = reader.read_all();
  } catch (const Error&) {
    require(false, "what was read once can be read twice");
  }
  for (std::size_t j = 0; j < table.columns.size(); ++j) check(table.columns[j], again.columns.at(j), table.rows());
}

}  // namespace
}  // namespace riata::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    if (size > 0) riata::fuzz::read(riata::fuzz::as_text(data, size));
  } catch (const riata::Error& error) {
    riata::fuzz::require(!std::string_view(error.what()).ends_with("has changed while it was being read"),
                         "the readings fit the cells that they were decided from");
  }
  return 0;
}
