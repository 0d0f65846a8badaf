#include "table/screening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <ranges>

#include "base/names.hpp"
#include "base/run.hpp"
#include "table/leaks.hpp"

namespace riata {
namespace {

// A copy in the training rows lowers a held-out row's error by about twice its leverage, whose mean is terms / rows.
// So a few copies matter only if terms are many. Very many also shrink the standard errors, and point to a slip.
constexpr double least_flattery = 0.01;
constexpr double least_repeated_share = 0.02;
constexpr double large_repeated_share = 0.2;
constexpr std::size_t most_sentinel_notices = 3;

/// The columns that hold one code.
struct Coded {
  std::vector<std::string> columns;
  Sentinel first;
  Column::Kind kind = Column::Kind::number;
};

Notice sentinel_notice(const Coded& coded) {
  const auto shown = [&](double value) {  // −999.9 as a float32 has other digits as a double.
    const bool single = value == static_cast<float>(value) && value != std::trunc(value);
    return single ? format_level(value, coded.kind, 0, std::numeric_limits<float>::digits)
                  : format_cell(value, coded.kind);
  };
  const std::string code = shown(coded.first.value);
  const auto others = std::span(coded.columns).subspan(1);
  return {"sentinel",
          fmt::format(
              "Column {} holds {}, far from its other values ({} to {}).{} It is used as a number. If it stands "
              "for no value, mark it as missing, as with {}.",
              in_quotes(coded.columns[0]), code, shown(coded.first.others.least), shown(coded.first.others.greatest),
              others.empty() ? "" : fmt::format(" The same goes for {}.", name_list(others)),
              spell_option("missing", code)),
          {{"columns", coded.columns}, {"value", coded.first.value}}};
}

Notices sentinel_notices(std::span<const Profile> columns, const Extremes& target, const std::string& target_name) {
  std::vector<Coded> found;
  const auto see = [&](const std::string& name, const Extremes& extremes, Column::Kind kind) {
    const std::optional<Sentinel> code = extremes.sentinel();
    if (!code) return;
    auto same = std::ranges::find(found, code->value, [](const Coded& coded) { return coded.first.value; });
    if (same == found.end()) same = found.insert(same, {.first = *code, .kind = kind});
    same->columns.push_back(name);
  };
  see(target_name.empty() ? "y" : target_name, target, Column::Kind::number);
  for (const Profile& column : columns) {
    if (!column.left_out()) see(column.name, column.extremes, column.kind);
  }
  return found | std::views::take(most_sentinel_notices) | std::views::transform(sentinel_notice) |
         std::ranges::to<std::vector>();
}

Notice repeats_notice(double share) {
  return {
      "repeated_rows",
      fmt::format("About {:.0f}% of the rows are copies of another. A held-out row whose copy was trained on flatters "
                  "the score, and standard errors are too small. Remove the copies, or keep them in one fold with {}.",
                  100 * share, spell_option("groups")),
      {{"share", share}}};
}

}  // namespace

Notice leak_notice(const std::vector<std::string>& columns) {
  const bool one = columns.size() == 1;
  return {"target_leak",
          fmt::format("The target follows exactly from {} {}. If {} not known before the target is, the score is "
                      "too good to be true: leave {} out.",
                      one ? "column" : "columns", name_list(columns), one ? "it is" : "one of them is",
                      one ? "it" : "that one"),
          {{"columns", columns}}};
}

Screening Screening::of(const Observations& rows) {
  Screening found{.target = rows.target_extremes};
  // Each picks a few hundred cells from every column, and so waits for memory.
  const Index threads = task_count(static_cast<double>(rows.rows() * std::ssize(rows.predictors)));
  parallel_ranges(2, std::min<Index>(threads, 2), [&](Index, Index begin, Index end) {
    if (begin == 0) found.sample = RowSample::of(rows);
    if (end == 2 && rows.groups.empty() && rows.times.empty()) found.repeats = Repeats::of(rows);
  });
  return found;
}

void Screening::merge(const Screening& later) {
  target.merge(later.target);
  sample.merge(later.sample);
  repeats.merge(later.repeats);
}

Notices Screening::notices(std::span<const Profile> columns, const Encoding& encoding) const {
  Notices lines = sentinel_notices(columns, target, encoding.target);
  const auto name_of = [&](Index column) { return columns[column].name; };
  if (const auto leaks = leaking_columns(sample, columns, encoding.transforms.log_target); !leaks.empty())
    lines.push_back(leak_notice(leaks | std::views::transform(name_of) | std::ranges::to<std::vector>()));

  const double share = repeats.share(std::ranges::none_of(columns, &Profile::is_identifier));
  const double leverage =
      static_cast<double>(encoding.terms()) / static_cast<double>(columns[0].observed + columns[0].missing);
  if (share >= large_repeated_share || (share >= least_repeated_share && share * leverage >= least_flattery))
    lines.push_back(repeats_notice(share));
  return lines;
}

}  // namespace riata
