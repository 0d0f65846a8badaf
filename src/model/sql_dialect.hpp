#pragma once

#include <span>
#include <string>
#include <string_view>

#include "riata/conventions.hpp"
#include "riata/export.hpp"

namespace riata {

/// The expressions that databases spell in different ways. Each takes expressions and returns one.
///
/// A query cannot know the types of a table's columns, and some databases refuse an expression that does not suit the
/// type even in a branch that never runs. So each cell becomes text first, and is cast only once it is known to fit.
class SqlWriter {
 public:
  explicit SqlWriter(SqlDialect dialect) : dialect_(dialect) {}

  [[nodiscard]] std::string identifier(std::string_view name) const;
  /// It means the same under any setting of the server or the connection.
  [[nodiscard]] std::string string(std::string_view text) const;
  /// With an exponent, which keeps it from being taken for a decimal of fixed width.
  [[nodiscard]] static std::string number(double value);
  [[nodiscard]] std::string as_double(std::string_view value) const;

  /// A column of any type as text that compares byte by byte, whatever the column's collation.
  [[nodiscard]] std::string text_of(std::string_view column) const;
  [[nodiscard]] std::string holds_text(std::string_view column) const;
  /// A short cut to the finite numbers of a numeric column, and NULL for other cells. Empty if it would save nothing.
  [[nodiscard]] std::string stored_number(std::string_view column) const;
  /// Without spaces and tabs at either end.
  [[nodiscard]] std::string trimmed(std::string_view text) const;
  [[nodiscard]] std::string joined(std::string_view left, std::string_view right) const;
  /// Of two or more numbers, none of which is NULL.
  [[nodiscard]] std::string greatest(std::span<const std::string> values) const;
  /// A clause that changes no row of a SELECT, and keeps the planner from copying its expressions into each use of
  /// them.
  [[nodiscard]] std::string_view fence() const;

  /// The value of text such as -1.5e3, or with `grouped` also 1,234.5. NULL for any other text.
  [[nodiscard]] std::string number_in(std::string_view text, bool grouped) const;
  /// A date in this order, such as 1/2/24 6:00, with its year first. Other text stays no date.
  [[nodiscard]] std::string year_first(std::string_view text, DateOrder order) const;
  /// Days since 1970-01-01 of an ISO 8601 date, in UTC where it has an offset. NULL for any other text.
  [[nodiscard]] std::string days_in(std::string_view text) const;

 private:
  [[nodiscard]] std::string matches(std::string_view text, std::string_view pattern) const;
  [[nodiscard]] std::string rewritten(std::string_view text, std::string_view pattern, std::string_view by) const;

  SqlDialect dialect_;
};

}  // namespace riata
