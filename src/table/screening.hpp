#pragma once

// Signs that data is not what it seems: codes for no value, a leak of the target, and repeated rows.

#include <span>
#include <string>

#include "riata/notice.hpp"
#include "table/profile.hpp"
#include "table/repeats.hpp"
#include "table/row_sample.hpp"

namespace riata {

/// What those signs take beside the columns' profiles, in memory that does not grow with the rows.
struct Screening {
  Extremes target;
  RowSample sample;
  Repeats repeats;  ///< Empty with groups or a time, which keep the copies of a row in one fold.

  static Screening of(const Observations& rows);
  void merge(const Screening& later);

  /// `encoding` is that of the columns in use.
  [[nodiscard]] Notices notices(std::span<const Profile> columns, const Encoding& encoding) const;
};

Notice leak_notice(const std::vector<std::string>& columns);

}  // namespace riata
