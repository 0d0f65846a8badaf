#include "model/formula.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/model.hpp"
#include "table/cells.hpp"

namespace riata {
namespace {

void require_no_nul(const std::string& text) {
  if (text.find('\0') != std::string::npos) fail("{} cannot be exported: it holds a NUL character", in_quotes(text));
}

Column::Kind spelt_kind(const Input& input) {
  using enum Column::Kind;
  for (const Column::Kind kind : {boolean, date}) {
    const auto spells = [&](const std::string& level) { return parse_cell(level, kind) && !parse_cell(level, number); };
    if (input.kind == text && std::ranges::all_of(input.levels, spells)) return kind;
  }
  return text;
}

bool is_blank(const std::string& level) { return level.find_first_not_of(' ') == std::string::npos; }

Formula::Lookup lookup_of(const Model& model, Index column) {
  const Input& input = model.encoding->inputs[column];
  Formula::Lookup lookup{.column = column,
                         .spelt = spelt_kind(input),
                         .blank_level = std::ranges::any_of(input.levels, is_blank),
                         .unseen = unknown_level_effect(model, input)};
  const std::unordered_set<std::string_view> own(input.levels.begin(), input.levels.end());
  Index term = input.first_term;
  for (const std::string& level : input.levels) {
    const double effect = model.coefficients[term++];
    const std::optional<double> value = input.kind == Column::Kind::text ? 0 : parse_cell(level, input.kind);
    if (effect == lookup.unseen || !value) continue;
    require_no_nul(level);
    lookup.levels.push_back({.text = level, .value = *value, .effect = effect});
    const std::string as_float = level + ".0";
    if (input.kind == Column::Kind::text && without_point_zero(as_float) == level && !own.contains(as_float)) {
      lookup.levels.push_back({.text = as_float, .effect = effect});
    }
  }
  lookup.missing = input.missing_level ? model.coefficients[term] : lookup.unseen;
  for (const std::string& spelling : model.conventions.missing) {
    const std::optional<double> value = input.kind == Column::Kind::text ? 0 : parse_cell(spelling, input.kind);
    if (!value || lookup.spelt != Column::Kind::text || own.contains(spelling)) continue;
    require_no_nul(spelling);
    lookup.levels.push_back({.text = spelling, .value = *value, .effect = lookup.missing});
  }
  return lookup;
}

}  // namespace

Formula::Formula(const Model& model) : columns(model.columns()) {
  const Encoding& encoding = *model.encoding;
  for (const std::string& spelling : model.conventions.missing) {
    const std::optional<double> number = parse_cell(spelling, Column::Kind::number);
    if (number && std::isfinite(*number)) missing_numbers.push_back(*number);
  }
  const auto add_slope = [&](Index term, const std::vector<Index>& factors) {
    if (model.coefficients[term] == 0) return;
    slopes.push_back({.columns = factors, .coefficient = model.coefficients[term], .fill = model.fills[term]});
  };
  for (Index column = 0; column < encoding.columns(); ++column) {
    if (!columns[column].needed) continue;
    require_no_nul(columns[column].name);
    if (model.has_names() && encoding.inputs[column].categorical()) {
      lookups.push_back(lookup_of(model, column));
    } else {
      add_slope(model.has_names() ? encoding.inputs[column].first_term : column, {column});
    }
  }
  Index term = encoding.first_product();
  for (const Product& product : encoding.products) add_slope(term++, {product.left, product.right});
}

std::string float_literal(double value) {
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace riata
