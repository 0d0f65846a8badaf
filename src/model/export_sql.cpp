#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/formula.hpp"
#include "riata/export.hpp"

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

/// The column as a floating-point number, or NULL.
std::string number_of(const ModelColumn& column) {
  const std::string cell = column_of(column);
  if (column.kind == Kind::date) return fmt::format("(julianday({}) - 2440587.5)", cell);
  if (column.kind != Kind::boolean) return fmt::format("CAST({} AS DOUBLE PRECISION)", cell);
  const std::string spelling = fmt::format("LOWER(CAST({} AS TEXT))", cell);
  return fmt::format(
      "CASE WHEN {0} IN ('1', '1.0', 'true', 't', 'yes', 'y') THEN 1.0 "
      "WHEN {0} IN ('0', '0.0', 'false', 'f', 'no', 'n') THEN 0.0 END",
      spelling);
}

std::string term_of(const Formula& formula, const Formula::Slope& slope) {
  std::vector<std::string> factors;
  factors.reserve(slope.columns.size());
  for (const Index column : slope.columns) factors.push_back(number_of(formula.columns[column]));
  return fmt::format("{} * COALESCE({}, {})", float_literal(slope.coefficient), fmt::join(factors, " * "),
                     float_literal(slope.fill));
}

std::string term_of(const Formula& formula, const Formula::Lookup& lookup) {
  const ModelColumn& column = formula.columns[lookup.column];
  // A time of day does not come through julianday to the last bit, so such levels are compared after it too.
  const std::string cell = column.kind == Kind::text ? column_of(column) : number_of(column);
  const auto literal = [&](const Formula::Level& level) {
    if (column.kind == Kind::date) return fmt::format("(julianday({}) - 2440587.5)", enclosed(level.text, '\''));
    return column.kind == Kind::text ? enclosed(level.text, '\'') : float_literal(level.value);
  };
  std::string cases = fmt::format("CASE\n      WHEN {} IS NULL THEN {}\n", cell, float_literal(lookup.missing));
  std::vector<std::string> without_effect;
  for (const Formula::Level& level : lookup.levels) {
    if (level.effect == 0) {
      without_effect.push_back(literal(level));
    } else {
      cases += fmt::format("      WHEN {} = {} THEN {}\n", cell, literal(level), float_literal(level.effect));
    }
  }
  if (!without_effect.empty())
    cases += fmt::format("      WHEN {} IN ({}) THEN 0.0\n", cell, fmt::join(without_effect, ", "));
  return cases + fmt::format("      ELSE {}\n    END", float_literal(lookup.unseen));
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
  return fmt::format("SELECT\n  {}\n  AS prediction\nFROM {} AS t;\n",
                     model.transforms().log_target ? fmt::format("EXP({})", sum) : sum, table_of(table));
}

}  // namespace riata
