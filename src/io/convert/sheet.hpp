#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/convert/convert.hpp"

namespace riata::io {

/// A sheet's cells, gathered in reading order and written as CSV with a line for each row of the sheet.
class Sheet {
 public:
  /// A probe takes only the first rows, to see what the sheet is about.
  Sheet(const Conversion& file, bool is_probe) : file_(file), is_probe_(is_probe) {}

  /// Rows and columns count from 0.
  void put(Index row, Index column, std::string_view text);
  void put(Index row, Index column, double number);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] bool is_probe() const { return is_probe_; }
  [[nodiscard]] bool wants_more() const;
  /// Whether a probe has found the name of the target, or of one of the model's columns.
  [[nodiscard]] bool has_known_name() const { return has_known_name_; }
  void write(TemporaryFile& output) const;

 private:
  struct Row {
    std::string text;
    Index width = 1;
  };

  const Conversion& file_;
  bool is_probe_;
  bool has_known_name_ = false;
  std::vector<Row> rows_;
  Index width_ = 0;
};

struct SheetName {
  std::string name;
  bool hidden = false;
};

/// Writes the sheet that the options name, or else the first visible one with a known name or, failing that, any cell.
void convert_sheet(Conversion& file, std::span<const SheetName> sheets,
                   const std::function<void(std::size_t position, Sheet&)>& read);

}  // namespace riata::io
