// What one row does with a value, and how the rows are found.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "api/table_builder.hpp"
#include "api/tables.hpp"
#include "base/names.hpp"

namespace riata {
namespace {

using Type = Option::Type;

template <class... Types>
bool holds(const OptionValue& value) {
  return (std::holds_alternative<Types>(value) || ...);
}

/// Of a value that is one number.
std::optional<double> number_in(const OptionValue& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

void check_range(const Option& option, const OptionValue& value, const TermLabel& label) {
  const auto rule = [&] { return option.range().empty() ? "a number" : option.range(); };
  if (const std::optional<double> number = number_in(value); number && !option.limits.contain(*number)) {
    fail("{} is {}; it must be {}", option_name(option.name), *number, rule());
  }
  const auto* numbers = std::get_if<std::vector<double>>(&value);
  if (numbers == nullptr) return;
  const auto bad = std::ranges::find_if_not(*numbers, [&](double each) { return option.limits.contain(each); });
  if (bad == numbers->end()) return;
  const std::string name = option_name(option.name);
  if (numbers->size() == 1) fail("{} is {}; it must be {}", name, *bad, rule());
  if (option.type == Type::numbers) fail("{} holds {}; each value must be {}", name, *bad, rule());
  fail("{} of term {} is {}; it must be {}", name, label(bad - numbers->begin()), *bad, rule());
}

std::vector<double> per_term(const Option& option, const TermValues& values, const TermNames* terms) {
  if (!option.needs_terms(values)) return values.others ? std::vector{*values.others} : std::vector<double>{};
  if (terms == nullptr) fail("{} cannot be given by name here; give a value for each term", option_name(option.name));
  try {
    return values.resolve(*terms, option.fallback);
  } catch (const Error& error) {
    fail("{}: {}", option_name(option.name), error.what());
  }
}

std::string usual_value_name(const Option& row) {
  switch (row.type) {
    case Type::flag:
      return "";
    case Type::choice:
      return fmt::to_string(fmt::join(row.choices, "|"));
    case Type::term_values:
      return "[COL=]V,...";
    case Type::text:
      return "COL";
    case Type::names:
      return "COL,...";
    default:
      return "N";
  }
}

}  // namespace

bool Limits::contain(double value) const {
  return (or_zero && value == 0) ||
         ((open_below ? value > least : value >= least) && (open_above ? value < most : value <= most));
}

std::vector<double> TermValues::resolve(const TermNames& terms, double fallback) const {
  std::vector<double> values(terms.count, others.value_or(fallback));
  for (const auto& [name, value] : named) {
    for (const Index term : terms.named(name)) values[term] = value;
  }
  return values;
}

bool Option::accepts(const OptionValue& value) const {
  switch (type) {
    case Type::flag:
      return holds<bool>(value);
    case Type::integer:
      return holds<std::int64_t, std::uint64_t>(value);
    case Type::number:
      return number_in(value).has_value();
    case Type::numbers:
      return number_in(value) || holds<std::vector<double>>(value);
    case Type::term_values:
      return number_in(value) || holds<std::vector<double>, TermValues>(value);
    case Type::text:
    case Type::choice:
      return holds<std::string>(value);
    case Type::names:
    case Type::texts:
      return holds<std::string, std::vector<std::string>>(value);
    default:
      return false;
  }
}

std::string Option::wanted() const {
  switch (type) {
    case Type::flag:
      return option_door() == Door::python ? "True or False" : "true or false";
    case Type::integer:
      return "a whole number";
    case Type::number:
      return "a number";
    case Type::numbers:
      return "one or more numbers";
    case Type::term_values:
      return "a number, one for each term, or numbers by name";
    case Type::text:
      return "a name";
    case Type::names:
      return "one or more names";
    case Type::texts:
      return "one or more strings";
    case Type::choice:
      return fmt::format("one of '{}'", fmt::join(choices, "', '"));
    default:
      return "";
  }
}

std::string Option::range() const {
  const auto& [least, most, open_below, open_above, or_zero] = limits;
  std::vector<std::string> rules;
  if ((open_below && std::isinf(least)) || (open_above && std::isinf(most))) rules.emplace_back("finite");
  if (std::isfinite(least) && std::isfinite(most) && !open_below && !open_above) {
    rules.push_back(fmt::format("from {} to {}", least, most));
  } else {
    if (std::isfinite(least)) rules.push_back(fmt::format("{} {}", open_below ? "above" : "at least", least));
    if (std::isfinite(most)) rules.push_back(fmt::format("{} {}", open_above ? "below" : "at most", most));
  }
  return fmt::format("{}{}", fmt::join(rules, " and "), or_zero ? ", or 0" : "");
}

bool Option::needs_terms(const OptionValue& value) const {
  const auto* values = std::get_if<TermValues>(&value);
  return values != nullptr && (each_term || !values->named.empty());
}

OptionValue Option::checked(OptionValue value, const TermNames* terms) const {
  if (!accepts(value)) fail("{} must be {}", option_name(name), wanted());
  if (const std::optional<double> number = number_in(value); number && type != Type::integer) {
    value = type == Type::number ? OptionValue(*number) : std::vector{*number};
  } else if (const auto* values = std::get_if<TermValues>(&value)) {
    value = per_term(*this, *values, terms);
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    if (type == Type::choice && !std::ranges::contains(choices, *word))
      fail("{} is {}; it must be {}", option_name(name), in_quotes(*word), wanted());
    if (type == Type::names || type == Type::texts) value = std::vector{*word};
  }
  if (type == Type::numbers && std::get<std::vector<double>>(value).empty()) fail("{} is empty", option_name(name));
  // A value for each term waits for `check_limits`, which can name the term.
  if (type != Type::term_values) check_range(*this, value, nullptr);
  return value;
}

void complete(Option& row) {
  const auto* on = std::get_if<bool>(&row.default_value);
  if (row.flag.empty()) {
    row.flag = (on != nullptr && *on ? "--no-" : "--") + row.name;
    std::ranges::replace(row.flag, '_', '-');
  }
  if (row.keyword.empty()) row.keyword = row.name;
  if (row.flag == absent) row.flag.clear();
  if (row.keyword == absent) row.keyword.clear();
  if (row.value_name.empty()) row.value_name = usual_value_name(row);
  if (!row.usual.empty()) return;
  if (const std::optional<double> number = number_in(row.default_value)) row.usual = fmt::to_string(*number);
  if (const auto* word = std::get_if<std::string>(&row.default_value)) row.usual = *word;
}

template <class Owner>
const std::vector<OptionOf<Owner>>& options_of() {
  static const std::vector<OptionOf<Owner>> rows = make_table<Owner>();
  return rows;
}

template <class Owner>
const OptionOf<Owner>& option_of(std::string_view name) {
  const auto row = std::ranges::find(options_of<Owner>(), name, &Option::name);
  if (row == options_of<Owner>().end()) fail("{} is not an option here", in_quotes(name));
  return *row;
}

#define RIATA_OWNER(Owner)                                          \
  template const std::vector<OptionOf<Owner>>& options_of<Owner>(); \
  template const OptionOf<Owner>& option_of<Owner>(std::string_view)
RIATA_OWNER(Roles);
RIATA_OWNER(Transforms);
RIATA_OWNER(Options);
RIATA_OWNER(ReadOptions);
RIATA_OWNER(LarsOptions);
RIATA_OWNER(DiagnoseOptions);

const std::vector<const Option*>& all_options() {
  const auto gather = [](const auto&... tables) {
    std::vector<const Option*> rows;
    (std::ranges::for_each(tables, [&](const Option& row) { rows.push_back(&row); }), ...);
    return rows;
  };
  static const std::vector<const Option*> rows =
      gather(options_of<Roles>(), options_of<Transforms>(), options_of<Options>(), options_of<ReadOptions>(),
             options_of<LarsOptions>(), options_of<DiagnoseOptions>());
  return rows;
}

const Option* find_option(std::string_view name) {
  const auto row = std::ranges::find(all_options(), name, &Option::name);
  return row == all_options().end() ? nullptr : *row;
}

void check_limits(const Options& options, const TermLabel& label) {
  for (const OptionOf<Options>& row : options_of<Options>()) check_range(row, row.get(options), label);
}

std::optional<std::string> unmet_need(const Option& option, const Options& options) {
  const auto& [other, choices] = option.need;
  if (other.empty()) return std::nullopt;
  const OptionValue value = option_of<Options>(other).get(options);
  if (choices.empty())
    return holds<std::monostate>(value) ? std::optional("without " + option_name(other)) : std::nullopt;
  if (std::ranges::contains(choices, std::get<std::string>(value))) return std::nullopt;
  std::vector<std::string> ways;
  for (const std::string& choice : choices) ways.push_back(spell_option(other, choice));
  return fmt::format("without {}", fmt::join(ways, " or "));
}

const OptionOf<Options>& meant_option(const OptionOf<Options>& option, const Options& options) {
  const OptionOf<Options>& own = option_of<Options>(option.name);  // The table's, which outlives any copy.
  if (own.otherwise.empty() || !unmet_need(own, options)) return own;
  const OptionOf<Options>& other = option_of<Options>(option.otherwise);
  return unmet_need(other, options) ? own : other;
}

}  // namespace riata
