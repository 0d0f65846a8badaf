#include "term_values.hpp"

#include "base/error.hpp"

namespace riata::cli {

void TermValues::add_flag(Flags& flags, std::string name, std::string help) {
  flag_ = name;
  const auto set = [this](const std::string& list) {
    const std::vector<std::string> items = split_list(list);
    for (const std::string& item : items) add(item, &item == &items.front());
  };
  flags.custom(std::move(name), "[COL=]V,...", set, std::move(help)).repeats = true;
}

void TermValues::add(const std::string& item, bool first) {
  const std::size_t equals = item.rfind('=');
  if (equals == std::string::npos) {
    // Otherwise a decimal comma, as in age=0,5, would set every other term to 5.
    if (common_ || !first) fail("only the first value may lack a name; write COLUMN=VALUE, and decimals with a point");
    parse(item, common_);
    return;
  }
  Named& named = named_.emplace_back(Named{.name = std::string(trim(item.substr(0, equals)))});
  parse(trim(item.substr(equals + 1)), named.value);
}

std::vector<double> TermValues::common() const { return common_ ? std::vector{*common_} : std::vector<double>{}; }

std::vector<double> TermValues::resolve(const Dataset& data) const {
  if (!by_name()) return common();
  std::vector<double> values(data.terms(), common_.value_or(fallback_));
  try {
    for (const Named& named : named_) {
      for (const Index term : data.terms_named(named.name)) values[term] = named.value;
    }
  } catch (const Error& error) {
    fail("{}: {}", flag_, error.what());
  }
  return values;
}

}  // namespace riata::cli
