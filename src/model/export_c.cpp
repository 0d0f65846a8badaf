#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/formula.hpp"
#include "model/model.hpp"
#include "riata/export.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// The keywords of C and C++, and the lower-case macros of their compilers and usual headers.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch cdecl char char16_t char32_t "
    "char8_t"
    " class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum errno explicit export extern false far float for friend"
    " goto hyper i386 if imaginary inline int interface linux long math_errhandling mips mutable namespace near new"
    " noexcept noreturn not not_eq nullptr operator or or_eq pascal private protected public register reinterpret_cast"
    " requires restrict return short signed sizeof small sparc static static_assert static_cast stderr stdin stdout"
    " struct sun switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union"
    " unix unsigned using virtual void volatile wchar_t while xor xor_eq ";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_alphanumeric(char c) { return is_letter(c) || (c >= '0' && c <= '9'); }

/// A string literal that is also safe inside a comment: it has no quote, backslash, trigraph, star or line break.
std::string string_literal(std::string_view text) {
  constexpr std::string_view plain = " !#$%&'()+,-./:;<=>@[]^_{|}~";
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = is_alphanumeric(c) || plain.contains(c);
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string float_literal(double value) {
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

/// In lower case, which also keeps it clear of most macros.
std::string identifier_for(std::string_view name) {
  std::string words;
  for (const char c : lower_case(name)) {
    if (is_alphanumeric(c)) {
      words += c;
    } else if (!words.empty() && words.back() != '_') {
      words += '_';
    }
  }
  if (words.ends_with('_')) words.pop_back();
  if (words.empty() || !is_letter(words.front())) return "x" + words;
  return reserved_words.contains(' ' + words + ' ') ? words + "_value" : words;
}

class HeaderWriter {
 public:
  HeaderWriter(const Model& model, std::string_view name) : model_(model), formula_(model), name_(name) {
    for (const Formula::Lookup& lookup : formula_.sums.front().lookups) {
      if (lookup.long_ids) formula_.columns[lookup.column].kind = Kind::text;  // Only text holds all their digits.
    }
    std::unordered_set<std::string> taken;
    for (const ModelColumn& column : formula_.columns) {
      std::string& field = fields_.emplace_back();
      if (!column.needed || !model.has_names()) continue;
      field = identifier_for(column.name);
      for (int copy = 2; !taken.insert(field).second; ++copy)
        field = fmt::format("{}_{}", identifier_for(column.name), copy);
    }
  }

  [[nodiscard]] std::string header() const {
    const std::string about = model_.target().empty() ? "" : " of " + string_literal(model_.target());
    std::string text = fmt::format(
        "/* A linear model{0}, exported by riata. */\n"
        "#ifndef RIATA_{1}_H\n#define RIATA_{1}_H\n\n#include <math.h>\n#include <string.h>\n\n",
        about, name_);
    if (model_.has_names()) text += row_type();
    if (!std::ranges::all_of(formula_.sums, [](auto& sum) { return sum.slopes.empty(); })) text += fill_function();
    if (std::ranges::contains(formula_.columns, Kind::text, &ModelColumn::kind)) text += compare_function();
    for (const auto [output, sum] : std::views::enumerate(formula_.sums)) {
      for (const Formula::Lookup& lookup : sum.lookups) text += lookup_function(lookup, output);
    }
    if (!model_.has_names())
      text += fmt::format("/* The row holds {} numbers. A missing one is NAN. */\n\n", fields_.size());
    text += link_of(model_) == Link::softmax ? softmax_functions() : scalar_functions();
    if (!model_.classes().empty()) text += label_function();
    return text + "#endif\n";
  }

 private:
  [[nodiscard]] std::string row_type() const {
    std::string members;
    for (std::size_t j = 0; j < fields_.size(); ++j) {
      const ModelColumn& column = formula_.columns[j];
      if (!column.needed) continue;
      std::string about = string_literal(column.name);
      if (column.kind == Kind::boolean) about += ": 0 or 1";
      if (column.kind == Kind::date) about += ": days since 1970-01-01";
      members +=
          fmt::format("  {}{}; /* {} */\n", column.kind == Kind::text ? "const char *" : "double ", fields_[j], about);
    }
    return fmt::format(
        "/* A missing number is NAN, and missing text is NULL. Text is UTF-8. */\nstruct {}_row {{\n{}}};\n\n", name_,
        members.empty() ? "  char unused;\n" : members);
  }

  [[nodiscard]] std::string fill_function() const {
    return fmt::format("static inline double {}_filled(double x, double fill) {{ return isnan(x) ? fill : x; }}\n\n",
                       name_);
  }

  [[nodiscard]] std::string compare_function() const {
    return fmt::format(
        "/* As strcmp, without the spaces and tabs at either end of the cell. */\n"
        "static inline int {}_compare(const char *cell, const char *level) {{\n"
        "  size_t size = strlen(cell += strspn(cell, \" \\t\"));\n"
        "  while (size > 0 && (cell[size - 1] == ' ' || cell[size - 1] == '\\t')) --size;\n"
        "  const int order = strncmp(cell, level, size);\n"
        "  return order != 0 ? order : -(level[size] != 0);\n}}\n\n",
        name_);
  }

  [[nodiscard]] std::string lookup_name(const Formula::Lookup& lookup, Index output) const {
    return fmt::format("{}_effect{}_of_{}", name_, model_.outputs() > 1 ? std::to_string(output) : "",
                       fields_[lookup.column]);
  }

  /// A binary search of the levels, in the order of `strcmp` or of their values.
  [[nodiscard]] std::string lookup_function(Formula::Lookup lookup, Index output) const {
    const bool text = formula_.columns[lookup.column].kind == Kind::text;
    std::ranges::sort(lookup.levels, [&](const Formula::Level& one, const Formula::Level& other) {
      return text ? one.text < other.text : one.value < other.value;
    });
    std::string entries;
    for (const Formula::Level& level : lookup.levels) {
      entries += fmt::format("    {{{}, {}}},\n", text ? string_literal(level.text) : float_literal(level.value),
                             float_literal(level.effect));
    }
    const std::string_view type = text ? "const char *" : "double ";
    const std::string search = fmt::format(
        "  static const struct {{ {}level; double effect; }} levels[] = {{\n{}  }};\n"
        "  size_t low = 0, high = {};\n"
        "  while (low < high) {{\n"
        "    const size_t middle = low + (high - low) / 2;\n"
        "    const int order = {};\n"
        "    if (order == 0) return levels[middle].effect;\n"
        "    if (order < 0) high = middle; else low = middle + 1;\n"
        "  }}\n",
        type, entries, lookup.levels.size(),
        !text ? "(cell > levels[middle].level) - (cell < levels[middle].level)"
              : (lookup.verbatim ? "strcmp" : fmt::format("{}_compare", name_)) + "(cell, levels[middle].level)");
    return fmt::format(
        "static inline double {}({}cell) {{\n  if ({}) return {};\n{}  return {}; /* an unseen level */\n}}\n\n",
        lookup_name(lookup, output), type, text ? "cell == NULL" : "isnan(cell)", float_literal(lookup.missing),
        lookup.levels.empty() ? "" : search, float_literal(lookup.unseen));
  }

  [[nodiscard]] std::string cell(Index column) const {
    return model_.has_names() ? "row->" + fields_[column] : fmt::format("row[{}]", column);
  }

  /// The cell, or NAN where it holds a number that stands for none.
  [[nodiscard]] std::string number(Index column) const {
    std::string value = cell(column);
    if (formula_.columns[column].kind != Kind::number) return value;
    for (const double code : formula_.missing_numbers)
      value = fmt::format("({} == {} ? NAN : {})", cell(column), float_literal(code), value);
    return value;
  }

  /// The offset and the exposure are arguments, since a field that is forgotten would silently be 0.
  [[nodiscard]] std::string parameters() const {
    return fmt::format("const {} *row{}{}", model_.has_names() ? fmt::format("struct {}_row", name_) : "double",
                       has_offset(model_) ? ", double offset" : "", has_exposure(model_) ? ", double exposure" : "");
  }

  [[nodiscard]] std::string arguments() const {
    return fmt::format("row{}{}", has_offset(model_) ? ", offset" : "", has_exposure(model_) ? ", exposure" : "");
  }

  /// Statements that leave one linear predictor in `sum`.
  [[nodiscard]] std::string statements(Index output) const {
    const Formula::Sum& sum = formula_.sums[output];
    std::string text = fmt::format("  sum = {};\n", float_literal(sum.intercept));
    if (sum.slopes.empty() && sum.lookups.empty()) text += "  (void)row;\n";
    for (const Formula::Slope& slope : sum.slopes) {
      const std::string value =
          number(slope.columns.front()) + (slope.columns.size() > 1 ? " * " + number(slope.columns.back()) : "");
      text += fmt::format("  sum += {} * {}_filled({}, {});\n", float_literal(slope.coefficient), name_, value,
                          float_literal(slope.fill));
    }
    for (const Formula::Lookup& lookup : sum.lookups)
      text += fmt::format("  sum += {}({});\n", lookup_name(lookup, output), cell(lookup.column));
    if (has_offset(model_)) text += "  sum += offset;\n";
    if (has_exposure(model_)) text += "  sum += log(exposure);\n";
    return text;
  }

  [[nodiscard]] std::string scalar_functions() const {
    const Link link = link_of(model_);
    const std::string eta = fmt::format("{}_link({})", name_, arguments());
    std::string mean = eta;
    if (link == Link::log) mean = fmt::format("exp({})", eta);
    if (link == Link::logit) mean = fmt::format("1 / (1 + exp(-{}))", eta);
    std::string text = fmt::format(
        "static inline double {0}_link({1}) {{\n  double sum;\n{2}  return sum;\n}}\n\n"
        "static inline double {0}_predict({1}) {{ return {3}; }}\n\n",
        name_, parameters(), statements(0), mean);
    if (link == Link::logit)
      text += fmt::format("static inline int {}_class({}) {{ return {} > 0; }}\n\n", name_, parameters(), eta);
    return text;
  }

  /// The greatest η is taken from all, so that no exponential overflows.
  [[nodiscard]] std::string softmax_functions() const {
    std::string sums;
    for (Index output = 0; output < model_.outputs(); ++output)
      sums += fmt::format("{}  eta[{}] = sum;\n", statements(output), output);
    return fmt::format(
        "enum {{ {0}_classes = {1} }};\n\n"
        "static inline void {0}_link({2}, double eta[{0}_classes]) {{\n  double sum;\n{4}}}\n\n"
        "static inline void {0}_predict({2}, double p[{0}_classes]) {{\n"
        "  double peak = -INFINITY, total = 0;\n"
        "  {0}_link({3}, p);\n"
        "  for (int k = 0; k < {0}_classes; ++k) peak = fmax(peak, p[k]);\n"
        "  for (int k = 0; k < {0}_classes; ++k) total += p[k] = exp(p[k] - peak);\n"
        "  for (int k = 0; k < {0}_classes; ++k) p[k] /= total;\n}}\n\n"
        "static inline int {0}_class({2}) {{\n"
        "  double eta[{0}_classes];\n  int best = 0;\n"
        "  {0}_link({3}, eta);\n"
        "  for (int k = 1; k < {0}_classes; ++k) best = eta[k] > eta[best] ? k : best;\n"
        "  return best;\n}}\n\n",
        name_, model_.outputs(), parameters(), arguments(), sums);
  }

  [[nodiscard]] std::string label_function() const {
    return fmt::format(
        "static inline const char *{}_label(int position) {{\n"
        "  static const char *const labels[] = {{{}}};\n  return labels[position];\n}}\n\n",
        name_, fmt::join(model_.classes() | std::views::transform(string_literal), ", "));
  }

  const Model& model_;
  Formula formula_;
  std::string_view name_;
  std::vector<std::string> fields_;  ///< For each column; empty where it has none.
};

}  // namespace

std::string export_c(const Model& model, std::string_view name) {
  const auto allowed = [](char c) { return is_alphanumeric(c) || c == '_'; };
  if (name.empty() || !is_letter(name.front()) || !std::ranges::all_of(name, allowed)) {
    fail("the name is {}; for C it must be a letter followed by letters, digits and underscores", in_quotes(name));
  }
  return HeaderWriter(model, name).header();
}

}  // namespace riata
