#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/formula.hpp"
#include "riata/export.hpp"
#include "table/cells.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr std::size_t terms_per_sum = 100;  // SQLite refuses an expression that is more than 1000 deep.

/// Standard SQL has one escape: a quote is doubled.
std::string enclosed(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

/// Qualified, because SQLite takes a bare "name" that matches no column for a string, and that for 0.
std::string column_of(const ModelColumn& column) { return "t." + enclosed(column.name, '"'); }

/// The cell without its spaces, so that a missing one is NULL or empty.
std::string trimmed(const ModelColumn& column) { return fmt::format("TRIM(CAST({} AS TEXT))", column_of(column)); }

std::string days_of(std::string_view date) { return fmt::format("(julianday({}) - 2440587.5)", date); }

/// The cell as a floating-point number. It is NULL where the cell is missing, or is not of this kind.
std::string number_of(const std::string& cell, Kind kind) {
  if (kind == Kind::date) {
    // julianday alone would also take a number, a time of day, 'now' and the 30th of February.
    return fmt::format("CASE WHEN date(substr({0}, 1, 10), '+0 days') = substr({0}, 1, 10) THEN {1} END", cell,
                       days_of(cell));
  }
  if (kind != Kind::boolean) {
    // SQLite casts any text to a number, but in a comparison text that spells none is above them all.
    return fmt::format("CASE WHEN {0} < CAST(1e308 AS DOUBLE PRECISION) THEN CAST({0} AS DOUBLE PRECISION) END", cell);
  }
  const std::string spelling = fmt::format("LOWER(CAST({} AS TEXT))", cell);
  return fmt::format(
      "CASE WHEN {0} IN ('1', '1.0', 'true', 't', 'yes', 'y') THEN 1.0 "
      "WHEN {0} IN ('0', '0.0', 'false', 'f', 'no', 'n') THEN 0.0 END",
      spelling);
}

std::string number_of(const ModelColumn& column) { return number_of(column_of(column), column.kind); }

std::string term_of(const Formula& formula, const Formula::Slope& slope) {
  std::vector<std::string> factors;
  factors.reserve(slope.columns.size());
  for (const Index column : slope.columns) {
    std::string& factor = factors.emplace_back(number_of(formula.columns[column]));
    if (formula.columns[column].kind != Kind::number) continue;
    for (const double code : formula.missing_numbers)
      factor = fmt::format("NULLIF({}, {})", factor, float_literal(code));
  }
  return fmt::format("{} * COALESCE({}, {})", float_literal(slope.coefficient), fmt::join(factors, " * "),
                     float_literal(slope.fill));
}

/// What a level is in the terms of the cell that it is compared with.
std::string literals_of(const Formula::Level& level, Kind kind, Kind spelt) {
  const std::string text = enclosed(level.text, '\'');
  // A time of day does not come through julianday to the last bit, so such levels are compared after it too.
  if (kind == Kind::date) return days_of(text);
  if (spelt == Kind::date)
    return days_of(enclosed(format_cell(parse_cell(level.text, spelt).value_or(0), spelt), '\''));
  if (spelt == Kind::boolean) return text + (parse_cell(level.text, spelt) == 1.0 ? ", '1'" : ", '0'");
  return kind == Kind::text ? text : float_literal(level.value);
}

std::string term_of(const Formula& formula, const Formula::Lookup& lookup) {
  const ModelColumn& column = formula.columns[lookup.column];
  const Kind compared_as = lookup.spelt == Kind::date ? Kind::date : column.kind;
  const std::string cell = compared_as == Kind::text ? column_of(column) : number_of(column_of(column), compared_as);
  const std::string or_blank = lookup.blank_level ? "" : fmt::format(" OR {} = ''", trimmed(column));
  std::string cases = fmt::format("CASE\n      WHEN {} IS NULL{} THEN {}\n", column_of(column), or_blank,
                                  float_literal(lookup.missing));
  std::map<double, std::vector<std::string>> by_effect;
  for (const Formula::Level& level : lookup.levels) {
    by_effect[level.effect].push_back(literals_of(level, column.kind, lookup.spelt));
  }
  for (const auto& [effect, literals] : by_effect) {
    cases += fmt::format("      WHEN {} IN ({}) THEN {}\n", cell, fmt::join(literals, ", "), float_literal(effect));
  }
  return cases + fmt::format("      ELSE {}\n    END", float_literal(lookup.unseen));
}

/// The prediction, or NULL where a cell that is not missing cannot be read.
std::string guarded(const Formula& formula, const std::string& prediction) {
  std::string cases;
  for (const ModelColumn& column : formula.columns) {
    if (!column.needed || column.kind == Kind::text) continue;
    cases += fmt::format("  WHEN {} <> '' AND {} IS NULL THEN NULL\n", trimmed(column), number_of(column));
  }
  return cases.empty() ? prediction : fmt::format("CASE\n{}  ELSE {}\n  END", cases, prediction);
}

std::string comment_on(const Formula& formula) {
  const auto is_date = [](const ModelColumn& column) { return column.needed && column.kind == Kind::date; };
  return fmt::format(
      "-- A missing cell is NULL or blank. Any other cell that cannot be read makes the prediction NULL.\n{}",
      std::ranges::any_of(formula.columns, is_date) ? "-- Dates must be ISO 8601: 2024-01-31 or 2024-01-31 18:00:00.\n"
                                                    : "");
}

std::string sum_of(std::span<const std::string> terms) {
  if (terms.size() <= terms_per_sum) return fmt::format("{}", fmt::join(terms, "\n  + "));
  const std::size_t half = terms.size() / 2;
  return fmt::format("({})\n  + ({})", sum_of(terms.first(half)), sum_of(terms.subspan(half)));
}

std::string table_of(std::string_view name) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(name, '.')) parts.push_back(enclosed({part.begin(), part.end()}, '"'));
  if (name.empty() || std::ranges::count(parts, "\"\"") > 0 || name.find('\0') != std::string_view::npos) {
    fail("the table name is {}; it must be TABLE or SCHEMA.TABLE", in_quotes(name));
  }
  return fmt::format("{}", fmt::join(parts, "."));
}

}  // namespace

std::string export_sql(const Model& model, std::string_view table) {
  const Formula formula(model);
  std::vector<std::string> terms{float_literal(model.intercept)};
  for (const Formula::Slope& slope : formula.slopes) terms.push_back(term_of(formula, slope));
  for (const Formula::Lookup& lookup : formula.lookups) terms.push_back(term_of(formula, lookup));
  const std::string sum = sum_of(terms);
  const std::string prediction = model.transforms().log_target ? fmt::format("EXP({})", sum) : sum;
  return fmt::format("{}SELECT\n  {}\n  AS prediction\nFROM {} AS t;\n", comment_on(formula),
                     guarded(formula, prediction), table_of(table));
}

}  // namespace riata
