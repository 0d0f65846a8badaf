#include "table/encoding.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata {
namespace {

constexpr Index most_interacting_columns = 1000;  // Half a million pairs.

/// A column's name as a part of the names of its terms.
std::string label(const std::string& name) { return name.empty() ? "(unnamed)" : name; }

std::string product_name(const Encoding& encoding, const Product& product) {
  const std::string left = label(encoding.column_name(product.left));
  return product.left == product.right ? left + "^2" : left + "*" + label(encoding.column_name(product.right));
}

}  // namespace

std::string Encoding::column_name(Index column) const {
  return inputs.empty() ? fmt::format("x{}", column + first_index.value_or(0)) : inputs[column].name;
}

std::string Encoding::term_name(Index term) const {
  if (term < 0 || term >= terms()) fail("there is no term {}; the terms are 0 to {}", term, terms() - 1);
  if (!inputs.empty()) return term_names[term];
  return term < unnamed ? column_name(term) : product_name(*this, products[term - unnamed]);
}

std::vector<Index> Encoding::terms_named(const std::string& name) const {
  if (inputs.empty()) return spelled_out().terms_named(name);
  std::vector<std::string> names;
  for (const Input& input : inputs) names.push_back(input.name);
  const std::size_t own_names = names.size();
  std::vector<Index> terms_of_names;
  for (Index term = 0, column = 0; term < terms(); ++term) {
    const bool starts_column = column < columns() && term == inputs[column].first_term;
    if (starts_column && term_names[term] == inputs[column++].name) continue;
    names.push_back(term_names[term]);
    terms_of_names.push_back(term);
  }
  const std::optional<std::size_t> found = find_name(name, names);
  if (!found) {
    fail("there is no column or term {}; the nearest name is {}", in_quotes(name),
         in_quotes(nearest_name(name, names)));
  }
  if (*found >= own_names) return {terms_of_names[*found - own_names]};
  std::vector<Index> own(inputs[*found].width());
  std::iota(own.begin(), own.end(), inputs[*found].first_term);
  return own;
}

void Encoding::add_products(const std::vector<bool>& is_binary) {
  std::vector<Index> numeric;
  for (Index column = 0; column < columns(); ++column) {
    if (inputs.empty() || !inputs[column].categorical()) numeric.push_back(column);
  }
  for (const Index column : numeric) {
    if (transforms.squares && !is_binary[column]) products.push_back({.left = column, .right = column});
  }
  if (!transforms.interactions) return;
  if (std::ssize(numeric) > most_interacting_columns) {
    fail("interactions are made of at most {} numeric columns, and there are {}; drop some columns",
         most_interacting_columns, numeric.size());
  }
  for (auto left = numeric.begin(); left != numeric.end(); ++left) {
    for (auto right = left + 1; right != numeric.end(); ++right) products.push_back({.left = *left, .right = *right});
  }
}

void Encoding::name_terms() {
  if (inputs.empty()) return;
  Index next = 0;
  for (Input& input : inputs) {
    input.first_term = next;
    next += input.width();
  }
  // A numeric column's term is its name, so those are taken first. `taken` views strings that never move.
  term_names.assign(terms(), "");
  std::unordered_set<std::string_view> taken(term_names.size());
  std::unordered_set<std::string_view> columns_seen(inputs.size());
  for (const Input& input : inputs) {
    if (!columns_seen.insert(input.name).second) fail("two columns are named {}", in_quotes(input.name));
    if (!input.categorical() && !input.name.empty()) taken.insert(term_names[input.first_term] = input.name);
  }
  const auto name = [&](Index term, const std::string& wanted) {
    term_names[term] = wanted;
    for (int copy = 2; !taken.insert(term_names[term]).second; ++copy) {
      term_names[term] = fmt::format("{} ({})", wanted, copy);
    }
  };
  for (const Input& input : inputs) {
    Index term = input.first_term;
    if (!input.categorical() && input.name.empty()) name(term, label(input.name));
    for (const std::string& level : input.levels) name(term++, label(input.name) + "=" + level);
    if (input.missing_level) name(term, label(input.name) + "=(missing)");
  }
  for (const Product& product : products) name(next++, product_name(*this, product));
}

Encoding Encoding::spelled_out() const {
  Encoding named = *this;
  if (!inputs.empty()) return named;
  for (Index column = 0; column < unnamed; ++column) named.inputs.push_back({.name = column_name(column)});
  named.unnamed = 0;
  named.name_terms();
  return named;
}

std::vector<bool> Encoding::needed_columns(std::span<const double> coefficients) const {
  std::vector<bool> needed(columns());
  for (Index column = 0; column < columns(); ++column) {
    const auto own = inputs.empty() ? coefficients.subspan(column, 1)
                                    : coefficients.subspan(inputs[column].first_term, inputs[column].width());
    needed[column] = std::ranges::any_of(own, [](double coefficient) { return coefficient != 0; });
  }
  Index term = first_product();
  for (const Product& product : products) {
    if (coefficients[term++] != 0) needed[product.left] = needed[product.right] = true;
  }
  return needed;
}

std::function<std::string(Index)> term_namer(std::shared_ptr<const Encoding> encoding) {
  if (encoding->inputs.empty()) return nullptr;
  return [encoding = std::move(encoding)](Index term) { return encoding->term_name(term); };
}

}  // namespace riata
