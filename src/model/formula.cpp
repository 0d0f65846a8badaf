#include "model/formula.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/model.hpp"
#include "riata/export.hpp"
#include "table/cells.hpp"

namespace riata {
namespace {

void require_no_nul(const std::string& text) {
  if (text.contains('\0')) fail("{} cannot be exported: it holds a NUL character", in_quotes(text));
}

bool is_padded(std::string_view level) {
  constexpr std::string_view padding = " \t";
  return level.contains("\u00A0") ||
         (!level.empty() && (padding.contains(level.front()) || padding.contains(level.back())));
}

bool is_long_id(std::string_view level) {
  return is_long(parse_cell(level, Column::Kind::number).value_or(0)) && !level.contains('e');
}

Formula::Lookup lookup_of(const Model& model, Index output, Index column, std::span<const std::string> missing) {
  const Input& input = model.encoding->inputs[column];
  const Vector effects = level_effects(model, input).row(output);
  Formula::Lookup lookup{.column = column,
                         .verbatim = std::ranges::any_of(input.levels, is_padded),
                         .long_ids = std::ranges::any_of(input.levels, is_long_id),
                         .unseen = effects[0]};
  const auto add = [&](const std::string& text, double effect) {
    const std::optional<double> value = input.kind == Column::Kind::text ? 0 : parse_cell(text, input.kind);
    if (effect == lookup.unseen || !value) return;
    require_no_nul(text);
    lookup.levels.push_back({.text = text, .value = *value, .effect = effect, .long_id = is_long_id(text)});
  };
  const bool by_spelling = input.kind == Column::Kind::text || lookup.long_ids;
  const std::unordered_set<std::string_view> own(input.levels.begin(), input.levels.end());
  Index position = 1;
  for (const std::string& level : input.levels) {
    const double effect = effects[position++];
    add(level, effect);
    const std::string as_float = level + ".0";
    if (by_spelling && without_point_zero(as_float) == level && !own.contains(as_float)) add(as_float, effect);
  }
  lookup.missing = input.missing_level ? effects[position] : lookup.unseen;
  for (const std::string& spelling : missing) {
    if (!own.contains(spelling)) add(spelling, lookup.missing);
  }
  return lookup;
}

Formula::Sum sum_of(const Model& model, Index output, const Formula& formula) {
  const Encoding& encoding = *model.encoding;
  const auto coefficients = coefficient_matrix(model).row(output);
  Formula::Sum sum{.intercept = intercept_vector(model)[output]};
  const auto add_slope = [&](Index term, const std::vector<Index>& factors) {
    if (coefficients[term] == 0) return;
    sum.slopes.push_back({.columns = factors, .coefficient = coefficients[term], .fill = model.fills[term]});
  };
  for (Index column = 0; column < encoding.columns(); ++column) {
    if (!formula.columns[column].needed) continue;
    require_no_nul(formula.columns[column].name);
    if (model.has_names() && encoding.inputs[column].categorical()) {
      sum.lookups.push_back(lookup_of(model, output, column, formula.missing));
    } else {
      add_slope(model.has_names() ? encoding.inputs[column].first_term : column, {column});
    }
  }
  Index term = encoding.first_product();
  for (const Product& product : encoding.products) add_slope(term++, {product.left, product.right});
  return sum;
}

}  // namespace

Formula::Formula(const Model& model) : columns(model.columns()), missing{""} {
  if (model.conventions.usual_missing) {
    for (const std::string_view spelling : usual_missing_spellings()) missing.emplace_back(spelling);
  }
  for (const std::string& spelling : model.conventions.missing) {
    require_no_nul(spelling);
    missing.push_back(spelling);
    const std::optional<double> number = parse_cell(spelling, Column::Kind::number);
    if (number) missing_numbers.push_back(*number);
    // A column of float32 holds the code rounded.
    const double rounded = static_cast<float>(number.value_or(0));
    if (number && rounded != *number && std::isfinite(rounded)) missing_numbers.push_back(rounded);
  }
  for (const std::string& label : model.classes()) require_no_nul(label);
  for (Index output = 0; output < model.outputs(); ++output) sums.push_back(sum_of(model, output, *this));
}

void check_keys(std::span<const std::string> keys, std::vector<std::string> added) {
  for (std::string& name : added) name = lower_case(name);
  for (const std::string& key : keys) {
    require_no_nul(key);
    if (std::ranges::contains(added, lower_case(key)))
      fail("the key {} would give the output two columns of that name", in_quotes(key));
    added.push_back(lower_case(key));
  }
}

}  // namespace riata
