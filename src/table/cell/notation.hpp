#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/conventions.hpp"
#include "riata/notice.hpp"

namespace riata {

/// Missing cells show nothing, and zeros do not show that their column has no unit, since they need none.
bool shows_notation(const Notation& notation, std::span<const double> values);

/// Follows how one column is written from file to file, and holds each to the unit and the time zone of the model or of
/// the first file.
class NotationRecord {
 public:
  NotationRecord() = default;
  /// `expected` is the model's, or null. It must outlive the record, as must the files' names.
  explicit NotationRecord(const Notation* expected) : expected_(expected) {}

  /// Throws `Error` at another unit or a missing zone. Where only one side has a unit, it returns a notice.
  std::optional<Notice> add(const Notation& notation, const std::string& column, std::string_view file);
  /// What the files agree on.
  [[nodiscard]] Notation agreed() const;
  void rewind() { *this = NotationRecord(expected_); }

 private:
  const Notation* expected_ = nullptr;
  Notation seen_;
  std::string_view unit_file_;  ///< The first file with values, or the first with a unit.
  std::string_view zone_file_;
  bool marks_differ_ = false;
  bool orders_differ_ = false;
};

/// `difference` says where the column has the unit, and where it has none.
Notice assumed_unit_notice(std::string_view difference, const std::string& column, const std::string& unit);
Notice units_notice(const std::vector<std::string>& columns);

}  // namespace riata
