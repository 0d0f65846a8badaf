#include "io/convert/sheet.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/cell/cell.hpp"

namespace riata::io {
namespace {

constexpr Index most_rows = 1 << 20;  // Excel's own limits.
constexpr Index most_columns = 1 << 14;
constexpr Index most_cells = 1'000'000'000;  // Only a stray cell far from the table makes a sheet larger.
constexpr std::size_t probed_rows = 200;     // As far as a header is looked for.
constexpr std::size_t written_at_once = 1U << 20U;

}  // namespace

bool Sheet::wants_more() const { return !is_probe_ || rows_.size() <= probed_rows; }

void Sheet::put(Index row, Index column, std::string_view text) {
  if (text.empty() || !wants_more()) return;
  if (is_probe_ && !has_known_name_) {
    const std::string name(trimmed(text));
    has_known_name_ = file_.options.expected.contains(name) ||
                      (!name.empty() && lower_case(name) == lower_case(file_.options.target));
  }
  const bool in_order = row >= std::ssize(rows_) || (row + 1 == std::ssize(rows_) && column >= rows_.back().width);
  if (!in_order || column < 0 || row >= most_rows || column >= most_columns)
    fail("{} is damaged: a cell is out of place in row {}", file_.name, row + 1);
  width_ = std::max(width_, column + 1);
  if ((row + 1) * width_ > most_cells) {
    fail("{} has cells as far as row {} and column {}, and the limit is {} cells; clear those outside the table",
         file_.name, row + 1, width_, most_cells);
  }
  rows_.resize(row + 1);
  auto& [line, width] = rows_.back();
  line.append(column + 1 - std::exchange(width, column + 1), sheet_separator);
  if (text.find_first_of("\t\"\r\n") == std::string_view::npos) {
    line += text;
    return;
  }
  line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

void Sheet::put(Index row, Index column, double number) {
  std::string text = fmt::format("{}", number);
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    // With exactly three digits after it, the mark could be taken for one between thousands.
    if (text.size() == point + 4) text += '0';
    text[point] = file_.options.decimal.value_or('.');
  }
  put(row, column, text);
}

void Sheet::write(TemporaryFile& output) const {
  std::string text;
  for (const Row& row : rows_) {
    text.append(row.text).append(width_ - row.width, sheet_separator) += '\n';
    if (text.size() > written_at_once) output.write(std::exchange(text, {}));
  }
  output.write(text);
}

void convert_sheet(Conversion& file, std::span<const SheetName> sheets,
                   const std::function<void(std::size_t position, Sheet&)>& read) {
  const std::string& wanted = file.options.sheet;
  const auto names = sheets | std::views::transform(&SheetName::name) | std::ranges::to<std::vector>();
  std::optional<std::size_t> chosen = wanted.empty() ? std::nullopt : find_name(wanted, names);
  if (!wanted.empty() && !chosen)
    fail("{} has no sheet {}; its sheets are {}", file.name, in_quotes(wanted), name_list(names));
  std::vector<std::string> others;
  bool is_known = false;
  for (std::size_t position = 0; wanted.empty() && position < sheets.size(); ++position) {
    Sheet probe(file, /*is_probe=*/true);
    if (!sheets[position].hidden) read(position, probe);
    if (probe.empty()) continue;
    others.push_back(names[position]);
    if (!chosen || (!is_known && probe.has_known_name())) chosen = position;
    is_known = is_known || probe.has_known_name();
  }
  if (!chosen) return;
  Sheet sheet(file, /*is_probe=*/false);
  read(*chosen, sheet);
  sheet.write(file.output);
  std::erase(others, names[*chosen]);
  if (others.empty()) return;
  file.notices.push_back({"guessed_sheet",
                          fmt::format("{} is read from its sheet {}, not from {} ({} overrides this)", file.name,
                                      in_quotes(names[*chosen]), name_list(others), spell_option("sheet")),
                          {{"file", file.name}, {"sheet", names[*chosen]}}});
}

}  // namespace riata::io
