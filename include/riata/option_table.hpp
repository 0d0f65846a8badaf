#pragma once

// The table of options: what a door needs to offer them by name. docs/options.md is made from it.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "riata/term_values.hpp"

namespace riata {

/// A value as a door has it. `std::monostate` is none.
using OptionValue = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string,
                                 std::vector<double>, std::vector<std::string>, TermValues>;

/// An interval. An end at infinity that is open asks for a finite number.
struct Limits {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool open_below = false;
  bool open_above = false;
  bool or_zero = false;

  [[nodiscard]] bool contain(double value) const;
};

/// One row of the table.
struct Option {
  enum class Type : std::uint8_t {
    flag,
    integer,
    number,
    numbers,
    term_values,  ///< One number for all terms, one for each, or `TermValues`.
    text,
    names,
    texts,  ///< As `names`, but the command takes each whole, with any commas.
    choice,
    own,  ///< Each door reads it in its own way.
  };

  /// The option has an effect only if another has one of these choices or, where none is listed, any value.
  struct Need {
    std::string option;
    std::vector<std::string> choices;
  };

  std::string name;
  std::string flag;        ///< The command's spelling, or empty if it has none.
  std::string keyword;     ///< Python's. Two rows may share one, and the type of the value then decides.
  std::string value_name;  ///< For help: "K".
  Limits limits;           ///< Of each number in a value.
  double fallback = 0;     ///< Of a term that `TermValues` do not name.
  bool each_term = false;  ///< The field takes no single value for all terms.
  std::string usual;       ///< The default in words, or empty if there is nothing to say.
  Need need;
  std::string otherwise;  ///< The row that its flag and keyword stand for where only that one's need is met.
  std::string help;
  std::string field;  ///< The library's spelling: "Options::grid.count".
  std::string group;
  Type type = Type::own;
  std::vector<std::string> choices;
  OptionValue default_value;

  /// Whether the value is of a type that the option takes.
  [[nodiscard]] bool accepts(const OptionValue& value) const;
  /// That type in words: "a whole number".
  [[nodiscard]] std::string wanted() const;
  /// The limits in words: "from 0 to 1". Empty if there are none.
  [[nodiscard]] std::string range() const;
  /// Whether the value means something only once the data's terms are known.
  [[nodiscard]] bool needs_terms(const OptionValue& value) const;
  /// The value in the one form that its type has. Throws `Error` for a wrong type, choice or size of number.
  [[nodiscard]] OptionValue checked(OptionValue value, const TermNames* terms = nullptr) const;
};

/// A row with its field in a struct such as `Options`.
template <class Owner>
struct OptionOf : Option {
  std::function<OptionValue(const Owner&)> get;
  std::function<void(Owner&, const OptionValue&)> put;  ///< Takes what `checked` gives.

  void set(Owner& owner, OptionValue value, const TermNames* terms = nullptr) const {
    put(owner, checked(std::move(value), terms));
  }
};

/// The rows of `Options`, `Transforms`, `Roles`, `ReadOptions`, `LarsOptions` or `DiagnoseOptions`.
template <class Owner>
const std::vector<OptionOf<Owner>>& options_of();

/// Those of all the structs.
const std::vector<const Option*>& all_options();

/// The row of this name, or null.
const Option* find_option(std::string_view name);

/// The same among one struct's. Throws `Error` if there is none.
template <class Owner>
const OptionOf<Owner>& option_of(std::string_view name);

struct Options;

/// If the option has no effect as the others stand, why: "without --solver minibatch".
std::optional<std::string> unmet_need(const Option& option, const Options& options);

/// This row, or the one that it stands for `otherwise`. A door sets such a row last, once the others are known.
const OptionOf<Options>& meant_option(const OptionOf<Options>& option, const Options& options);

}  // namespace riata
