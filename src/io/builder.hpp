#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "riata/io.hpp"
#include "riata/notice.hpp"
#include "table/cell/notation.hpp"
#include "table/cell/tally.hpp"
#include "table/levels.hpp"

namespace riata::io {

/// For `task_count`: taking a cell to its builder costs this many multiply-adds.
inline constexpr double work_per_cell = 8;

/// Where a piece of a column comes from.
struct Origin {
  std::string_view file;
  bool stored = false;  ///< The file gives the kind, and cannot be asked for another.
  Notation notation;
  int precision = Column().precision;
};

/// Gathers one column from pieces of any of the files, and remembers what holds across files and batches.
class ColumnBuilder {
 public:
  /// `expected` is the model's notation, or null. With `batches_may_differ`, each may keep the kind that its file has.
  ColumnBuilder(ColumnRequest request, const Notation* expected, bool batches_may_differ)
      : request_(std::move(request)),
        kind_is_given_(request_.kind),
        batches_may_differ_(batches_may_differ),
        finds_labels_(expected == nullptr && !batches_may_differ),
        labels_(expected == nullptr ? Notation() : *expected),
        record_(expected) {}

  /// What to ask of a file. Its kind is the caller's, or one that earlier passes have found.
  [[nodiscard]] const ColumnRequest& request() const { return request_; }

  /// Each throws `Reread` if earlier values were of another kind.
  void add(Column::Kind kind, std::span<const double> numbers, std::span<const std::int64_t> remainders,
           const Origin& origin);
  /// `recode` gives, for each of the piece's own codes, the result of `code` or `Column::missing_code`.
  void add(std::span<const std::int32_t> codes, std::span<const std::int32_t> recode, const Origin& origin);
  void add(const Column& piece, const CellReader& cells, const Origin& origin);
  /// `Column::missing_code` for a cell that spells one.
  std::int32_t code(std::string_view cell, Quoting quoting, const CellReader& cells);

  /// A column is taken for text on the evidence of its first rows. Where that was a guess, this gathers the rest.
  [[nodiscard]] CellTally* text_tally() { return kind_is_given_ ? nullptr : &text_tally_; }
  /// After the last row: throws if the whole column does not bear out that guess, or shows that NA is a label.
  void confirm_kind();

  [[nodiscard]] Notation notation() const;
  Notices take_notices() { return std::exchange(notices_, {}); }

  [[nodiscard]] Index size() const { return column_.size(); }
  void reserve(Index rows);
  /// The rows since the last call.
  Column take();
  void rewind();

 private:
  bool accepts(Column::Kind kind, bool has_values, const Origin& origin);
  [[noreturn]] void change_kind(Column::Kind kind, const Origin& origin);
  void add_missing(std::size_t count);

  ColumnRequest request_;
  bool kind_is_given_;
  bool batches_may_differ_;
  bool finds_labels_;
  Notation labels_;  ///< Only its labels count: those of the model, or those that an earlier pass has found.
  bool follows_stored_ = false;       ///< The request is for the kind that one of the files stores.
  std::optional<Column::Kind> kind_;  ///< Of the values of this pass so far.
  bool kind_is_stored_ = false;
  std::string_view kind_file_;
  NotationRecord record_;
  Notices notices_;
  Column column_;
  int precision_ = 0;  ///< The greatest among the pieces in `column_`.
  LevelIndex levels_;
  CellTally text_tally_;
  GapTally gaps_;
};

}  // namespace riata::io
