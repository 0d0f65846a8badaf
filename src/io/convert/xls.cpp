// Excel before 2007, through FreeXL.

#include <freexl.h>

#include <cstdint>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "io/convert/sheet.hpp"

namespace riata::io {
namespace {

class OldWorkbook {
 public:
  explicit OldWorkbook(Conversion& file) : file_(file) {
    const void* handle = nullptr;
    const int status = freexl_open(file.path.c_str(), &handle);
    book_.reset(handle);
    check(status);
  }

  void convert() {
    unsigned count = 0;
    check(freexl_get_info(book_.get(), FREEXL_BIFF_SHEET_COUNT, &count));
    std::vector<SheetName> sheets;
    for (unsigned position = 0; position < count; ++position) {
      const char* name = nullptr;
      check(freexl_get_worksheet_name(book_.get(), position, &name));
      sheets.push_back({.name = name == nullptr ? "" : name});
    }
    convert_sheet(file_, sheets, [&](std::size_t position, Sheet& sheet) { read_cells(position, sheet); });
  }

 private:
  void check(int status) const {
    if (status == FREEXL_OK) return;
    fail("cannot read {} as an Excel workbook: it is damaged or has a password (FreeXL's error {})", file_.name,
         status);
  }

  [[nodiscard]] FreeXL_CellValue cell_at(unsigned row, std::uint16_t column) const {
    FreeXL_CellValue cell{};
    check(freexl_get_cell_value(book_.get(), row, column, &cell));
    return cell;
  }

  /// FreeXL gives a formula's cell as empty, which must not pass for a missing value. A formula's record starts with
  /// four 16-bit numbers: its type, its length, the row and the column ([MS-XLS] 2.4.127).
  void refuse_formulas(unsigned rows, unsigned columns) const {
    constexpr unsigned formula_type = 6;
    constexpr unsigned fixed_length = 22;  // The tokens follow, and their length is the last number before them.
    const std::string bytes = read_file(file_.path);
    for (std::size_t start = 0; start + 4 + fixed_length <= bytes.size(); ++start) {
      const auto number = [&](std::size_t offset) -> unsigned {
        return static_cast<std::uint8_t>(bytes[start + offset]) +
               256U * static_cast<std::uint8_t>(bytes[start + offset + 1]);
      };
      const unsigned tokens = number(0) == formula_type ? number(2 + fixed_length) : 0;
      if (tokens == 0 || number(2) < fixed_length + tokens || number(4) >= rows || number(6) >= columns) continue;
      if (cell_at(number(4), number(6)).type != FREEXL_CELL_NULL) continue;
      fail("{} has a formula in row {}, column {} of a sheet, which cannot be read from .xls; save it as .xlsx",
           file_.name, number(4) + 1, number(6) + 1);
    }
  }

  void read_cells(std::size_t position, Sheet& sheet) {
    unsigned rows = 0;
    std::uint16_t columns = 0;
    check(freexl_select_active_worksheet(book_.get(), position));
    check(freexl_worksheet_dimensions(book_.get(), &rows, &columns));
    for (unsigned row = 0; row < rows && sheet.wants_more(); ++row) {
      for (std::uint16_t column = 0; column < columns; ++column) {
        const auto [type, value] = cell_at(row, column);
        if (type == FREEXL_CELL_INT || type == FREEXL_CELL_DOUBLE) {
          sheet.put(row, column, type == FREEXL_CELL_INT ? value.int_value : value.double_value);
        } else if (type != FREEXL_CELL_NULL && value.text_value != nullptr) {
          sheet.put(row, column, value.text_value);
        }
      }
    }
    if (!sheet.is_probe()) refuse_formulas(rows, columns);
  }

  Conversion& file_;
  std::unique_ptr<const void, int (*)(const void*)> book_{nullptr, freexl_close};
};

}  // namespace

void convert_xls(Conversion& file) { OldWorkbook(file).convert(); }

}  // namespace riata::io
