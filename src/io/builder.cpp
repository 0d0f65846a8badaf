#include "io/builder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/names.hpp"
#include "io/text.hpp"
#include "table/cell/reading.hpp"
#include "table/cells.hpp"

namespace riata::io {

using Kind = Column::Kind;

/// A piece with no values says nothing about the kind, and is added as missing cells of whatever the kind is.
bool ColumnBuilder::accepts(Kind kind, bool has_values, const Origin& origin) {
  if (!has_values) return false;
  if (kind_ && kind_ != kind && !(batches_may_differ_ && size() == 0)) change_kind(kind, origin);
  if (!kind_ || origin.stored) kind_file_ = origin.file;
  kind_ = kind;
  kind_is_stored_ = kind_is_stored_ || origin.stored;
  if (column_.kind != kind) {
    const Index rows = size();
    column_ = {.kind = kind};
    add_missing(rows);
  }
  return true;
}

/// Text files are read again: as the kind that another file stores, or else as text.
void ColumnBuilder::change_kind(Kind kind, const Origin& origin) {
  const Kind earlier = kind_.value_or(kind);
  const std::string message = fmt::format(
      "column {0} is of the kind {1} in {2}, but {3} in earlier rows of {4}; write it as one kind, or pass {5}",
      in_quotes(request_.name), kind_name(kind), origin.file, kind_name(earlier), kind_file_,
      spell_option("drop", request_.name));
  const bool stored = origin.stored || kind_is_stored_;
  const Kind wanted = origin.stored ? kind : kind_is_stored_ ? earlier : Kind::text;
  if (stored ? (origin.stored && kind_is_stored_) || follows_stored_ : request_.kind.has_value()) throw Error(message);
  request_.kind = wanted;
  follows_stored_ = stored;
  kind_is_given_ = kind_is_given_ || stored;
  throw Reread(message);
}

void ColumnBuilder::add_missing(std::size_t count) {
  if (column_.kind == Kind::text) {
    column_.codes.insert(column_.codes.end(), count, Column::missing_code);
  } else {
    column_.numbers.insert(column_.numbers.end(), count, std::numeric_limits<double>::quiet_NaN());
  }
}

void ColumnBuilder::add(Kind kind, std::span<const double> numbers, std::span<const std::int64_t> remainders,
                        const Origin& origin) {
  if (!accepts(kind, std::ranges::any_of(numbers, [](double number) { return !std::isnan(number); }), origin)) {
    add_missing(numbers.size());
    return;
  }
  const bool telling = shows_notation(origin.notation, numbers);
  if (auto notice = telling ? record_.add(origin.notation, request_.name, origin.file) : std::nullopt)
    notices_.push_back(std::move(*notice));
  if (std::ranges::any_of(remainders, std::identity())) {
    column_.remainders.resize(column_.numbers.size());
    column_.remainders.append_range(remainders);
  }
  precision_ = std::max(precision_, origin.precision);
  column_.numbers.append_range(numbers);
}

std::int32_t ColumnBuilder::code(std::string_view cell, Quoting quoting, const CellReader& cells) {
  const bool may_be_label = quoting != Quoting::bare || !labels_.labels_in_quotes;
  const std::span labels(labels_.labels.data(), may_be_label ? labels_.labels.size() : 0);
  const std::optional<std::string_view> level = cells.level(cell, labels);
  if (level && std::ranges::contains(labels, *level)) return levels_.add(*level);
  gaps_.add(trimmed(cell), quoting, cells);
  return level ? levels_.add(canonical(*level)) : Column::missing_code;
}

void ColumnBuilder::add(std::span<const std::int32_t> codes, std::span<const std::int32_t> recode,
                        const Origin& origin) {
  const auto recoded = [&](std::int32_t code) { return code == Column::missing_code ? code : recode[code]; };
  if (accepts(Kind::text,
              std::ranges::any_of(codes, [&](std::int32_t code) { return recoded(code) != Column::missing_code; }),
              origin)) {
    column_.codes.resize(column_.codes.size() + codes.size());
    std::ranges::transform(codes, column_.codes.end() - std::ssize(codes), recoded);
  } else {
    add_missing(codes.size());
  }
}

void ColumnBuilder::add(const Column& piece, const CellReader& cells, const Origin& origin) {
  if (piece.kind == Kind::text) {
    std::vector<std::int32_t> recode;
    recode.reserve(piece.levels.size());
    for (const std::string& level : piece.levels) recode.push_back(code(level, Quoting::stored, cells));
    gaps_.bare = gaps_.bare || std::ranges::contains(piece.codes, Column::missing_code);
    add(piece.codes, recode, origin);
    column_.ordered = column_.ordered || piece.ordered;
  } else {
    add(piece.kind, piece.numbers, piece.remainders, origin);
  }
  if (column_.unreadable.empty()) column_.unreadable = piece.unreadable;
}

void ColumnBuilder::confirm_kind() {
  if (finds_labels_ && kind_ == Kind::text && !gaps_.labels().empty()) {
    finds_labels_ = false;
    labels_ = {.labels = gaps_.labels(), .labels_in_quotes = !gaps_.stored};
    throw Reread(fmt::format("column {} has the label {}, which looked like a missing cell at first",
                             in_quotes(request_.name), in_quotes(labels_.labels.front())));
  }
  if (kind_is_given_ || text_tally_.groups.empty()) return;
  const Kind kind = decide_kind(text_tally_, request_.name);
  if (kind == Kind::text) return;
  request_.kind = kind;
  kind_is_given_ = true;
  throw Reread(fmt::format("column {} looked like text at first, but is not", in_quotes(request_.name)));
}

Notation ColumnBuilder::notation() const {
  Notation found = record_.agreed();
  found.labels = labels_.labels;
  found.labels_in_quotes = labels_.labels_in_quotes;
  return found;
}

void ColumnBuilder::reserve(Index rows) {
  if (column_.kind == Kind::text) {
    reserve_large(column_.codes, rows);
  } else {
    reserve_large(column_.numbers, rows);
  }
}

Column ColumnBuilder::take() {
  Column column = std::exchange(column_, {.kind = column_.kind});
  column.name = request_.name;
  if (precision_ > 0) column.precision = std::exchange(precision_, 0);
  column.zone = record_.agreed().zone;
  if (!column.remainders.empty()) column.remainders.resize(column.numbers.size());
  if (column.kind == Kind::text) column.levels = std::exchange(levels_, {}).levels();
  return column;
}

void ColumnBuilder::rewind() {
  kind_.reset();
  kind_is_stored_ = false;
  record_.rewind();
  notices_.clear();
  column_ = {};
  levels_ = {};
  text_tally_ = {};
}

}  // namespace riata::io
