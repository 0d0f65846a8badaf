#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "riata/option_table.hpp"

/// A field of the table's `Owner`, as in RIATA_FIELD(grid.count).
#define RIATA_FIELD(path)                                                                             \
  Field {                                                                                             \
    #path, +[](Owner& owner) { return &owner.path; }, +[](const Owner& owner) { return &owner.path; } \
  }

namespace riata {

/// As a row's `flag` or `keyword`: that door does not have the option. Left empty, both follow from its name.
inline constexpr const char* absent = "-";

template <class Owner, class T>
struct Field {
  const char* path;
  T* (*write)(Owner&);
  const T* (*read)(const Owner&);
};

/// Fills in what a row leaves out: its spellings, its value's name and its default in words.
void complete(Option& row);

/// Makes rows. Their types and defaults are those of their fields.
template <class Owner>
class TableBuilder {
 public:
  explicit TableBuilder(std::string owner_name) : owner_name_(std::move(owner_name)) {}

  /// The heading of the rows that follow, and what they need unless they say otherwise.
  void group(std::string title, Option::Need need = {}) {
    group_ = std::move(title);
    need_ = std::move(need);
  }

  template <class T>
  OptionOf<Owner>& add(Field<Owner, T> field, Option row) {
    if (row.type == Option::Type::own) row.type = type_of<T>();
    const auto get = [field](const Owner& owner) { return value_of(*field.read(owner)); };
    const auto put = [field, name = row.name](Owner& owner, const OptionValue& value) {
      store(value, *field.write(owner), name);
    };
    return push(field.path, std::move(row), get, put);
  }

  /// An enumeration, with a word for each value.
  template <class T>
  void add(Field<Owner, T> field, Option row, const std::vector<std::pair<std::string, T>>& words) {
    using Word = std::pair<std::string, T>;
    row.type = Option::Type::choice;
    for (const Word& word : words) row.choices.push_back(word.first);
    const auto get = [field, words](const Owner& owner) {
      const auto word = std::ranges::find(words, *field.read(owner), &Word::second);
      return word == words.end() ? OptionValue() : word->first;
    };
    const auto put = [field, words](Owner& owner, const OptionValue& value) {
      *field.write(owner) = std::ranges::find(words, std::get<std::string>(value), &Word::first)->second;
    };
    push(field.path, std::move(row), get, put);
  }

  /// A row that only names and describes its field.
  template <class T>
  void describe(Field<Owner, T> field, Option row) {
    const auto put = [name = row.name](Owner&, const OptionValue&) { fail("{} cannot be set by name", name); };
    push(field.path, std::move(row), [](const Owner&) { return OptionValue(); }, put);
  }

  std::vector<OptionOf<Owner>> finish() { return std::move(rows_); }

 private:
  template <class T>
  static constexpr bool is_optional = requires(T field) { field.has_value(); };

  template <class T>
  static constexpr Option::Type type_of() {
    if constexpr (is_optional<T>) return type_of<typename T::value_type>();
    if (std::same_as<T, bool>) return Option::Type::flag;
    if (std::integral<T>) return Option::Type::integer;
    if (std::same_as<T, double>) return Option::Type::number;
    if (std::same_as<T, std::string>) return Option::Type::text;
    return std::same_as<T, std::vector<double>> ? Option::Type::numbers : Option::Type::names;
  }

  template <class T>
  static OptionValue value_of(const T& field) {
    if constexpr (is_optional<T>) {
      return field ? value_of(*field) : OptionValue();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return field;
    } else {
      return field.empty() ? OptionValue() : field;
    }
  }

  template <class T>
  static void store(const OptionValue& value, T& field, const std::string& name) {
    if constexpr (is_optional<T>) {
      store(value, field.emplace(), name);
    } else if constexpr (type_of<T>() == Option::Type::integer) {
      const auto narrow = [&](auto whole) {
        if (!std::in_range<T>(whole)) fail("{} is {}, which is out of range", option_name(name), whole);
        field = static_cast<T>(whole);
      };
      const auto* large = std::get_if<std::uint64_t>(&value);
      large != nullptr ? narrow(*large) : narrow(std::get<std::int64_t>(value));
    } else {
      field = std::get<T>(value);
    }
  }

  OptionOf<Owner>& push(const char* path, Option row, decltype(OptionOf<Owner>::get) get,
                        decltype(OptionOf<Owner>::put) put) {
    row.field = owner_name_ + "::" + path;
    row.group = group_;
    if (row.need.option.empty()) row.need = need_;
    row.default_value = get(Owner{});
    complete(row);
    return rows_.emplace_back(std::move(row), std::move(get), std::move(put));
  }

  std::string owner_name_;
  std::string group_;
  Option::Need need_;
  std::vector<OptionOf<Owner>> rows_;
};

inline constexpr double no_limit = std::numeric_limits<double>::infinity();
inline constexpr Limits finite{-no_limit, no_limit, true, true};
inline constexpr Limits non_negative{0, no_limit, false, true};
inline constexpr Limits positive{0, no_limit, true, true};
inline constexpr Limits fraction{0, 1};
inline constexpr Limits inner_fraction{0, 1, true, true};

}  // namespace riata
