#pragma once

// Flags from the table of options.

#include <functional>
#include <string_view>

#include "flags.hpp"
#include "riata/option_table.hpp"

namespace riata::cli {

/// The row's flag, under the row's heading. At each use, `store` gets all that was given so far.
void add_flag(Flags& flags, const Option& option, const std::function<void(const OptionValue&)>& store);

/// The row's help, with its default.
std::string help_of(const Option& option);

/// The flag of one row, which sets its field of `owner`.
template <class Owner>
void add_option(Flags& flags, Owner& owner, std::string_view name) {
  const OptionOf<Owner>& option = option_of<Owner>(name);
  add_flag(flags, option, [&](const OptionValue& value) { option.set(owner, value); });
}

/// Those of all the rows of a struct, but for any that the command must read in its own way.
template <class Owner>
void add_options(Flags& flags, Owner& owner) {
  for (const Option& option : options_of<Owner>()) {
    if (!option.flag.empty() && option.type != Option::Type::own) add_option(flags, owner, option.name);
  }
}

}  // namespace riata::cli
