#include "data/table/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr Index most_numeric_levels = 20;  // Grades and codes have fewer; measurements have more.
constexpr double most_stray_share = 0.05;  // More text than this among numbers is no accident.

bool is_letter_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

/// The lower-case words of snake_case, camelCase or plain text. Bytes beyond ASCII count as letters.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  const auto in_word = [](char c) { return is_letter_or_digit(c) || static_cast<unsigned char>(c) > 0x7F; };
  for (const char c : name) {
    const bool hump = previous >= 'a' && previous <= 'z' && c >= 'A' && c <= 'Z';
    if (in_word(c) && (!in_word(previous) || hump)) words.emplace_back();
    if (in_word(c)) words.back() += lower_case({&c, 1});
    previous = c;
  }
  return words;
}

bool is_one_of(std::string_view word, std::span<const std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool distinct_integers(std::span<const double> values) {
  std::vector<double> seen;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value != std::trunc(value)) return false;
    seen.push_back(value);
  }
  if (!std::ranges::is_sorted(seen)) std::ranges::sort(seen);
  return std::ranges::adjacent_find(seen) == seen.end();
}

void profile_numbers(const Candidate& candidate, const RowNumbers& rows, Profile& found) {
  const Column& column = candidate.column;
  found.missing = count_missing(column.numbers, column.name, rows);
  found.binary = std::ranges::all_of(column.numbers, [](double x) { return x == 0 || x == 1 || std::isnan(x); });
  found.distinct = column.kind == Kind::number && is_identifier_name(column.name) && distinct_integers(column.numbers);
}

/// Returns the number of cells with each code.
std::vector<Index> profile_levels(const Column& text, Profile& found) {
  std::vector<Index> counts(text.levels.size());
  for (const std::int32_t code : text.codes) ++(code == Column::missing_code ? found.missing : counts[code]);
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] > 0) found.levels.push_back(text.levels[code]);
  }
  found.distinct = std::ssize(found.levels) == text.size() - found.missing;
  return counts;
}

/// Whether a text column is really one of numbers. Throws if it would be but for a few cells.
bool spells_numbers(const Column& text, std::span<const Index> counts, const RowNumbers& rows) {
  Index numeric_levels = 0;
  Index cells = 0;
  Index strays = 0;
  std::vector<bool> is_stray(counts.size());
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] == 0) continue;
    is_stray[code] = !parse_cell(text.levels[code], Kind::number);
    numeric_levels += is_stray[code] ? 0 : 1;
    strays += is_stray[code] ? counts[code] : 0;
    cells += counts[code];
  }
  if (numeric_levels <= most_numeric_levels) return false;
  if (strays == 0) return true;
  if (static_cast<double>(strays) > most_stray_share * static_cast<double>(cells)) return false;
  const auto first = std::ranges::find_if(text.codes, [&](std::int32_t code) { return code >= 0 && is_stray[code]; });
  fail("column {} holds numbers, but {} in row {}; correct such cells, or mark the column as categorical",
       in_quotes(text.name), in_quotes(text.levels[*first]), rows.of(first - text.codes.begin()));
}

void sort_levels(std::vector<std::string>& levels) {
  std::vector<std::pair<double, std::string>> keyed;
  keyed.reserve(levels.size());
  for (std::string& level : levels) {
    const double value = parse_cell(level, Kind::number).value_or(std::numeric_limits<double>::infinity());
    keyed.emplace_back(value, std::move(level));
  }
  std::ranges::sort(keyed);
  levels.clear();
  for (auto& [value, level] : keyed) {
    if (levels.empty() || level != levels.back()) levels.push_back(std::move(level));
  }
}

/// Where most cells are empty, that the rest differ says little, and being empty may well predict.
bool is_identifier(const Profile& column) {
  return column.distinct && column.observed > std::max<Index>(column.missing, 1);
}

/// The names of the columns that each notice is about.
struct Remarks {
  std::vector<std::string> identifiers;
  std::vector<std::string> empty;
  std::vector<std::string> digits;
  std::vector<std::string> filled;
  Index filled_cells = 0;

  [[nodiscard]] std::vector<std::string> notices() const {
    std::vector<std::string> lines;
    if (!identifiers.empty()) {
      lines.push_back(
          fmt::format("Left out as {}, with a different value in every row: {}. The keep option overrides this.",
                      identifiers.size() == 1 ? "an identifier" : "identifiers", name_list(identifiers)));
    }
    if (!empty.empty()) lines.push_back(fmt::format("Left out for having no values: {}.", name_list(empty)));
    if (!digits.empty()) {
      lines.push_back(
          fmt::format("Treated as categories, because the numbers are stored as text: {}.", name_list(digits)));
    }
    if (!filled.empty()) lines.push_back(filled_notice(filled_cells, filled));
    return lines;
  }
};

}  // namespace

bool is_identifier_name(std::string_view name) {
  using Words = std::string_view;
  static constexpr auto keys = std::to_array<Words>({"id", "ids", "uid", "pid", "uuid", "guid", "identifier"});
  static constexpr auto counters = std::to_array<Words>(
      {"", "id", "no", "nr", "num", "number", "index", "idx", "key", "code", "name", "names", "label", "seq"});
  static constexpr auto things = std::to_array<Words>(
      {"",        "row",      "line",   "record",     "obs",         "observation", "case",    "serial",  "s",
       "sl",      "sr",       "order",  "sample",     "subject",     "patient",     "person",  "student", "employee",
       "emp",     "customer", "client", "user",       "member",      "account",     "item",    "product", "transaction",
       "invoice", "instance", "entry",  "respondent", "participant", "passenger",   "listing", "parcel"});
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words.front() == "unnamed" || name == "level_0" || name == "...1") return true;
  if (is_one_of(words.front(), keys) || is_one_of(words.back(), keys)) return true;
  std::string joined;
  for (const std::string& word : words) joined += word;
  if (joined == "s") return false;
  return std::ranges::any_of(things, [&](std::string_view thing) {
    return joined.starts_with(thing) && is_one_of(std::string_view(joined).substr(thing.size()), counters);
  });
}

Profile profile(const Candidate& candidate, const RowNumbers& rows) {
  const Column& column = candidate.column;
  Profile found{.name = column.name, .kind = column.kind};
  if (column.kind == Kind::text) {
    const std::vector<Index> counts = profile_levels(column, found);
    const bool meant_as_text = candidate.categorical || is_identifier_name(column.name);
    found.digits_as_text = !meant_as_text && spells_numbers(column, counts, rows);
  } else if (candidate.categorical) {
    count_missing(column.numbers, column.name, rows);
    profile_levels(to_text(column.numbers, column.kind), found);
  } else {
    profile_numbers(candidate, rows, found);
  }
  found.observed = column.size() - found.missing;
  // Under this name pandas exports a frame's row labels, which repeat after a concatenation.
  found.distinct = !candidate.keep && (found.distinct || column.name.starts_with("__index_level_"));
  return found;
}

std::vector<Profile> profiles(const Observations& observations) {
  const Index columns = std::ssize(observations.predictors);
  std::vector<Profile> found(columns);
  const Index parts = task_count(static_cast<double>(columns * observations.rows()));
  parallel_ranges(columns, parts, [&](Index, Index begin, Index end) {
    for (Index j = begin; j < end; ++j) found[j] = profile(observations.predictors[j], observations.row_numbers());
  });
  return found;
}

Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  Plan plan{.encoding = {.target = target, .transforms = transforms}};
  Remarks remarks;
  std::vector<bool> is_binary;
  for (std::size_t source = 0; source < profiles.size(); ++source) {
    Profile& column = profiles[source];
    if (column.observed == 0 || is_identifier(column)) {
      (column.observed == 0 ? remarks.empty : remarks.identifiers).push_back(column.name);
      continue;
    }
    const bool categorical = !column.levels.empty();
    if (column.digits_as_text) remarks.digits.push_back(column.name);
    if (!categorical && column.missing > 0) {
      remarks.filled.push_back(column.name);
      remarks.filled_cells += column.missing;
    }
    sort_levels(column.levels);
    plan.encoding.inputs.push_back({.name = column.name,
                                    .kind = column.kind,
                                    .levels = std::move(column.levels),
                                    .missing_level = categorical && column.missing > 0});
    plan.sources.push_back(source);
    is_binary.push_back(column.binary);
  }
  plan.notices = remarks.notices();
  if (plan.sources.empty()) {
    fail("no column is left to predict {} from{}", in_quotes(target),
         plan.notices.empty() ? "" : ". " + plan.notices[0]);
  }
  plan.encoding.add_products(is_binary);
  plan.encoding.name_terms();
  return plan;
}

}  // namespace riata
