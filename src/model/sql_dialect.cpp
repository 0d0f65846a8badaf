#include "model/sql_dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

namespace riata {
namespace {

using enum SqlDialect;

/// Format strings. The first field is the operand.
struct Spellings {
  std::string_view as_double;
  std::string_view text_of;
  std::string_view holds_text;
  std::string_view stored_number;
  std::string_view trimmed;
  std::string_view matches;  ///< A regular expression. SQLite has none, and its own way with numbers and dates.
  std::string_view seconds;  ///< Since 1970, of a valid date without an offset.
  std::string_view greatest = "GREATEST({})";
  std::string_view fence;
};

/// In the order of `SqlDialect`.
constexpr std::array<Spellings, 4> spellings{{
    // A cast would round a double to 15 digits. Zero times infinity is NULL.
    {.as_double = "CAST({} AS REAL)",
     .text_of = "CASE typeof({0}) WHEN 'real' THEN quote({0}) ELSE CAST({0} AS TEXT) END",
     .holds_text = "typeof({}) = 'text'",
     .stored_number = "CASE WHEN typeof({0}) IN ('integer', 'real') THEN {0} + 0 * {0} + 0e0 END",
     .trimmed = "trim({}, char(32, 9))",
     .greatest = "max({})",
     .fence = " LIMIT -1 OFFSET 0"},
    {.as_double = "TRY_CAST({} AS DOUBLE)",
     .text_of = "CAST({} AS VARCHAR) COLLATE \"C\"",
     .holds_text = "(typeof({0}) LIKE 'VARCHAR%' OR typeof({0}) LIKE 'ENUM%')",
     .trimmed = "trim({}, ' ' || chr(9))",
     .matches = "regexp_matches({}, {})",
     .seconds = "epoch(TRY_CAST({} AS TIMESTAMP))"},
    // A cast would write dates as the session's DateStyle says.
    {.as_double = "CAST({} AS DOUBLE PRECISION)",
     .text_of = "(to_json({}) #>> '{{}}') COLLATE \"C\"",
     .holds_text = "json_typeof(to_json({})) = 'string'",
     .stored_number = "CASE WHEN pg_typeof({0}) IN ('float8', 'float4', 'numeric', 'int8', 'int4', 'int2') THEN "
                      "NULLIF(NULLIF(NULLIF({0}::text::float8, 'NaN'), 'inf'), '-inf') END",
     .trimmed = "btrim({}, ' ' || chr(9))",
     .matches = "{} ~ {}",
     .seconds = "date_part('epoch', CAST({} AS TIMESTAMP))",
     .fence = " OFFSET 0"},
    {.as_double = "CAST({} AS DOUBLE)",
     .text_of = "CONVERT({} USING utf8mb4) COLLATE utf8mb4_nopad_bin",
     .holds_text = "CHARSET({}) <> 'binary'",
     .stored_number = "CASE WHEN CHARSET({0}) = 'binary' AND CONCAT({0}) = CONCAT({0} + 0e0) THEN {0} + 0e0 END",
     .trimmed = "REGEXP_REPLACE({}, '^[[:blank:]]+|[[:blank:]]+$', '')",
     .matches = "{} REGEXP {}",
     .seconds = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {}) / 1e6",
     .fence = " LIMIT 18446744073709551615"},
}};

// PostgreSQL stops the query at a cast that fails, so these admit only what a double or the calendar holds.
constexpr std::string_view exponent = "([eE]([+-]?[0-2]?[0-9]{1,2}|-3[01][0-9]))?";
constexpr std::string_view calendar_date =
    "((0[1-9]|[1-9][0-9])[0-9]{2}-((0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])|(0?[13-9]|1[0-2])-(29|30)|(0?[13578]|1[02])"
    "-31)|([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)-0?2-29)";
constexpr std::string_view time_of_day = "[T ]([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?";
constexpr std::string_view utc_offset = " ?(Z|UTC|[+-][01][0-9](:?[0-5][0-9])?)";

template <class... Args>
std::string spell(SqlDialect dialect, std::string_view Spellings::* expression, const Args&... operands) {
  return fmt::format(fmt::runtime(spellings.at(std::to_underlying(dialect)).*expression), operands...);
}

/// In quotes, with each of these characters doubled.
std::string enclosed(std::string_view text, char quote, std::string_view doubled) {
  std::string result(1, quote);
  for (const char c : text) result.append(doubled.contains(c) ? 2 : 1, c);
  return result + quote;
}

/// SQLite casts text to the whole number that it starts with, so the fields are taken off the front one by one.
std::string year_first_in_sqlite(std::string_view text, DateOrder order) {
  constexpr std::string_view digits = "'0123456789'";
  const std::string second = fmt::format("substr(ltrim({}, {}), 2)", text, digits);
  const std::string third = fmt::format("substr(ltrim({}, {}), 2)", second, digits);
  const auto date = [&](std::string_view year, std::string_view month, std::string_view day) {
    return fmt::format(
        "printf('%04d-%02d-%02d', {0} + CASE WHEN {0} GLOB '[0-9][0-9][0-9][0-9]*' THEN 0 WHEN {0} GLOB "
        "'[0-9][0-9][0-9]*' OR {0} NOT GLOB '[0-9][0-9]*' THEN -1e4 WHEN {0} < '69' THEN 2000 ELSE 1900 END, {1}, {2})",
        fmt::format("replace(substr({}, 1, 4), '.', '-')", year), month, day);
  };
  const std::string ordered = order == DateOrder::day_month_year   ? date(third, second, text)
                              : order == DateOrder::month_day_year ? date(third, text, second)
                                                                   : date(text, second, third);
  return fmt::format(
      "CASE WHEN {0} GLOB '[0-9][0-9][0-9][0-9][-/.]*' THEN {1} WHEN {0} GLOB '[0-9]*[-/.][0-9]*[-/.][0-9]*' THEN {2} "
      "ELSE '?' END || CASE WHEN {3} GLOB ' ?:*' THEN ' 0' || substr({3}, 2) ELSE {3} END",
      text, date(text, second, third), ordered, fmt::format("ltrim({}, {})", third, digits));
}

}  // namespace

std::string SqlWriter::identifier(std::string_view name) const {
  return dialect_ == mariadb ? enclosed(name, '`', "`") : enclosed(name, '"', "\"");
}

std::string SqlWriter::string(std::string_view text) const {
  // Whether a backslash escapes is a setting in both of these.
  if (dialect_ == postgresql && text.contains('\\')) return 'E' + enclosed(text, '\'', "'\\");
  if (dialect_ != mariadb) return enclosed(text, '\'', "'");
  if (text.contains('\\') || text.contains('\r')) {
    std::string hexadecimal;
    for (const char c : text) hexadecimal += fmt::format("{:02X}", static_cast<unsigned char>(c));
    return fmt::format("_utf8mb4 X'{}'", hexadecimal);
  }
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return (is_ascii ? "" : "_utf8mb4 ") + enclosed(text, '\'', "'");
}

std::string SqlWriter::number(double value) {
  const std::string digits = fmt::format("{}", value);
  return digits.contains('e') ? digits : digits + "e0";
}

std::string SqlWriter::as_double(std::string_view value) const { return spell(dialect_, &Spellings::as_double, value); }

std::string SqlWriter::text_of(std::string_view column) const { return spell(dialect_, &Spellings::text_of, column); }

std::string SqlWriter::holds_text(std::string_view column) const {
  return spell(dialect_, &Spellings::holds_text, column);
}

std::string SqlWriter::stored_number(std::string_view column) const {
  return spell(dialect_, &Spellings::stored_number, column);
}

std::string SqlWriter::trimmed(std::string_view text) const { return spell(dialect_, &Spellings::trimmed, text); }

std::string SqlWriter::joined(std::string_view left, std::string_view right) const {
  return dialect_ == mariadb ? fmt::format("CONCAT({}, {})", left, right) : fmt::format("{} || {}", left, right);
}

std::string SqlWriter::matches(std::string_view text, std::string_view pattern) const {
  return spell(dialect_, &Spellings::matches, text, string(fmt::format("^{}$", pattern)));
}

std::string SqlWriter::rewritten(std::string_view text, std::string_view pattern, std::string_view by) const {
  return fmt::format("REGEXP_REPLACE({}, {}, {})", text, string(pattern), string(by));
}

std::string SqlWriter::greatest(std::span<const std::string> values) const {
  constexpr std::size_t most_arguments = 100;  // SQLite allows 127.
  if (values.size() <= most_arguments)
    return spell(dialect_, &Spellings::greatest, fmt::format("{}", fmt::join(values, ", ")));
  const std::size_t half = values.size() / 2;
  return greatest(std::array{greatest(values.first(half)), greatest(values.subspan(half))});
}

std::string_view SqlWriter::fence() const { return spellings.at(std::to_underlying(dialect_)).fence; }

std::string SqlWriter::number_in(std::string_view text, bool grouped) const {
  const std::string plain = grouped ? fmt::format("REPLACE({}, ',', '')", text) : std::string(text);
  std::string fits;
  if (dialect_ != sqlite) {
    fits = matches(text, fmt::format("[+-]?(({}[0-9]+)([.][0-9]*)?|[.][0-9]+){}",
                                     grouped ? "[1-9][0-9]{0,2}(,[0-9]{3})+|" : "", exponent));
  } else {
    // SQLite casts any text to a number, but in a comparison text that spells none is above them all.
    fits = fmt::format("{} BETWEEN CAST(-1e308 AS REAL) AND CAST(1e308 AS REAL)", plain);
    if (grouped) {
      fits += fmt::format(
          " AND ({0} NOT GLOB '*,*' OR {0} NOT GLOB '*.*,*' AND ltrim({0}, '+') || '.' GLOB printf('%,d.*', {1}))",
          text, plain);
    }
  }
  return fmt::format("CASE WHEN {} THEN {} END", fits, as_double(plain));
}

std::string SqlWriter::year_first(std::string_view text, DateOrder order) const {
  if (dialect_ == sqlite) return year_first_in_sqlite(text, order);
  std::string date = rewritten(text, "^([0-9]+)[-/.]([0-9]+)[-/.]", R"(\1-\2-)");
  if (order != DateOrder::year_month_day) {
    date = rewritten(date, "^([0-9]{1,2})-([0-9]+)-([0-9]+)",
                     order == DateOrder::day_month_year ? R"(\3-\2-\1)" : R"(\3-\1-\2)");
  }
  return rewritten(rewritten(date, "^((69|[7-9][0-9])-)", R"(19\1)"), "^([0-9]{2}-)", R"(20\1)");
}

std::string SqlWriter::days_in(std::string_view text) const {
  if (dialect_ == sqlite) {
    // julianday alone would also take a number, a time of day, 'now' and the 30th of February.
    return fmt::format(
        "CASE WHEN date(substr({0}, 1, 10), '+0 days') = substr({0}, 1, 10) THEN "
        "julianday(replace({0}, 'UTC', 'Z') || CASE WHEN {0} GLOB '*:*[+-][0-9][0-9]' THEN ':00' ELSE '' END) - "
        "2440587.5 END",
        text);
  }
  // The offset is taken off by hand, since a cast would bring in the session's time zone. +05:30 becomes +0530.
  const std::string local = rewritten(text, "^([0-9-]+([T ][0-9:.]+)?).*", R"(\1)");
  const std::string offset =
      fmt::format("RPAD(REPLACE({}, ':', ''), 5, '0')", rewritten(text, "^[0-9-]+([T ][0-9:.]+)? ?(Z|UTC)?", ""));
  return fmt::format("CASE WHEN {} THEN ({} - 60 * ({} - 40 * {})) / 86400 END",
                     matches(text, fmt::format("{}({}({})?)?", calendar_date, time_of_day, utc_offset)),
                     spell(dialect_, &Spellings::seconds, local), as_double(offset),
                     as_double(fmt::format("LEFT({}, 3)", offset)));
}

}  // namespace riata
