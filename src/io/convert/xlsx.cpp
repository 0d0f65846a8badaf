// Excel since 2007: SpreadsheetML, of ECMA-376 part 1. Only the cells' stored values are wanted.

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "io/convert/sheet.hpp"
#include "io/convert/xml_archive.hpp"
#include "table/cells.hpp"

namespace riata::io {
namespace {

namespace fs = std::filesystem;

// The serial number of 1970-01-01 in each of Excel's calendars. The usual one counts a 29th of February 1900.
constexpr double epoch_from_1900 = 25569;
constexpr double epoch_from_1904 = 24107;
constexpr double false_leap_day = 60;

bool is_true(std::string_view text) { return text == "1" || text == "true"; }

/// The formats that need no definition. Those from 27 on are of East Asian locales. A time of day alone is a number.
bool is_date_format(int id) {
  return (id >= 14 && id <= 17) || id == 22 || (id >= 27 && id <= 31) || id == 36 || (id >= 50 && id <= 58);
}

bool is_date_format(std::string_view code) {
  std::string fields;
  for (std::size_t at = 0; at < code.size(); ++at) {
    // Quotes and brackets enclose literal text and colours, and each of these signs takes one literal character.
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '[' ? ']' : '"', at + 1), code.size());
    } else if (std::string_view("\\_*").contains(code[at])) {
      ++at;
    } else {
      fields += lower_case(code.substr(at, 1));
    }
  }
  return fields.contains('d') || fields.contains('y') || fields.contains("mmm");
}

/// Joins the runs of one text, without the readings that East Asian text may carry.
class TextRuns {
 public:
  void open(std::string_view name) { is_reading_ = is_reading_ || name == "rPh"; }
  void close(std::string_view name, std::string_view run) {
    if (name == "rPh") is_reading_ = false;
    if (name == "t" && !is_reading_) text_ += run;
  }
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  bool is_reading_ = false;
};

class Workbook {
 public:
  explicit Workbook(Conversion& file) : file_(file), archive_(file) {
    const std::string book = part_of_type(links_of(""), "/officeDocument");
    if (book.ends_with(".xml")) read_sheet_names(book);
    if (sheets_.empty()) {
      fail("{} is a zip archive, but no Excel workbook of the kind .xlsx; save the table as .xlsx or CSV, or unpack it",
           file.name);
    }
    if (const std::string part = part_of_type(links_, "/sharedStrings"); !part.empty()) read_strings(part);
    if (const std::string part = part_of_type(links_, "/styles"); !part.empty()) read_styles(part);
  }

  void convert() {
    convert_sheet(file_, sheets_, [&](std::size_t position, Sheet& sheet) { read_cells(parts_[position], sheet); });
  }

 private:
  struct Link {
    std::string type;
    std::string part;
  };
  using Links = std::map<std::string, Link>;

  struct StoredCell {
    Index row = -1;
    Index column = -1;
    std::string type;
    std::size_t style = 0;
    std::string value;
    bool is_formula = false;
  };

  template <class T>
  [[nodiscard]] T parsed(std::string_view text) const {
    T value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (end != text.end() || (error != std::errc() && !text.empty()))
      fail("{} is damaged: it has {} in place of a number", file_.name, in_quotes(text));
    return value;
  }

  [[nodiscard]] Links links_of(const fs::path& part) const {
    Links links;
    const fs::path list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
    const auto open = [&](const XmlTag& tag) {
      const fs::path target = (part.parent_path() / tag["Target"]).lexically_normal().relative_path();
      links[std::string(tag["Id"])] = {.type = std::string(tag["Type"]), .part = target};
    };
    if (archive_.has(list)) archive_.parse(list, {.open = open});
    return links;
  }

  static std::string part_of_type(const Links& links, std::string_view type) {
    const auto found = std::ranges::find_if(links, [&](const auto& link) { return link.second.type.ends_with(type); });
    return found == links.end() ? "" : found->second.part;
  }

  void read_sheet_names(const std::string& book) {
    links_ = links_of(book);
    const auto open = [&](const XmlTag& tag) {
      if (tag.name == "workbookPr" && is_true(tag["date1904"])) from_1904_ = true;
      if (tag.name == "calcPr") awaits_calculation_ = is_true(tag["fullCalcOnLoad"]);
      if (tag.name != "sheet") return;
      sheets_.push_back({.name = std::string(tag["name"]), .hidden = tag["state"].ends_with("idden")});
      parts_.push_back(links_[std::string(tag["id"])].part);
    };
    archive_.parse(book, {.open = open});
  }

  void read_strings(const std::string& part) {
    TextRuns runs;
    const auto close = [&](std::string_view name, std::string_view text) {
      runs.close(name, text);
      if (name == "si") strings_.push_back(runs.take());
    };
    archive_.parse(part, {.open = [&](const XmlTag& tag) { runs.open(tag.name); }, .close = close});
  }

  void read_styles(const std::string& part) {
    std::map<int, bool> defined;
    bool of_cells = false;
    const auto open = [&](const XmlTag& tag) {
      const int id = parsed<int>(tag["numFmtId"]);
      if (tag.name == "numFmt") defined[id] = is_date_format(tag["formatCode"]);
      if (tag.name == "xf" && of_cells) is_date_.push_back(defined.contains(id) ? defined[id] : is_date_format(id));
      of_cells = of_cells || tag.name == "cellXfs";
    };
    archive_.parse(part, {.open = open});
  }

  void read_cells(const std::string& part, Sheet& sheet) const {
    StoredCell cell;
    TextRuns runs;
    // A row or a cell without a reference follows the one before it.
    const auto open = [&](const XmlTag& tag) {
      runs.open(tag.name);
      if (tag.name == "row") cell = {.row = tag["r"].empty() ? cell.row + 1 : parsed<int>(tag["r"]) - Index{1}};
      if (tag.name == "f") cell.is_formula = true;
      if (tag.name != "c") return;
      Index column = 0;
      for (const char letter : tag["r"].substr(0, 3)) column = letter < 'A' ? column : 26 * column + (letter - 'A' + 1);
      cell = {.row = cell.row,
              .column = column == 0 ? cell.column + 1 : column - 1,
              .type = std::string(tag["t"]),
              .style = parsed<std::size_t>(tag["s"])};
    };
    const auto close = [&](std::string_view name, std::string_view text) {
      runs.close(name, text);
      if (name == "v") cell.value = text;
      if (name == "is") cell.value = runs.take();
      if (name == "c") put(cell, sheet);
    };
    archive_.parse(part, {.open = open, .close = close, .wants_more = [&] { return sheet.wants_more(); }});
  }

  void put(const StoredCell& cell, Sheet& sheet) const {
    const auto& [row, column, type, style, value, is_formula] = cell;
    // Programs that write formulas leave their results empty, or at 0, for Excel to fill in.
    if (is_formula && !sheet.is_probe() &&
        ((value.empty() && type != "str") || (value == "0" && awaits_calculation_))) {
      fail("{} has a formula without its result in row {}, column {}; open the workbook in a spreadsheet and save it",
           file_.name, row + 1, column + 1);
    }
    if (value.empty()) return;
    if (type == "s") {
      const auto position = parsed<std::size_t>(value);
      if (position >= strings_.size()) fail("{} is damaged: a text of row {} is not there", file_.name, row + 1);
      sheet.put(row, column, strings_[position]);
    } else if (type == "b") {
      sheet.put(row, column, is_true(value) ? "TRUE" : "FALSE");
    } else if (!type.empty() && type != "n") {
      sheet.put(row, column, value);
    } else if (const auto number = parsed<double>(value); style < is_date_.size() && is_date_[style]) {
      const double epoch = from_1904_ ? epoch_from_1904 : epoch_from_1900 - (number < false_leap_day ? 1 : 0);
      sheet.put(row, column, format_cell(number - epoch, Column::Kind::date));
    } else {
      sheet.put(row, column, number);
    }
  }

  Conversion& file_;
  XmlArchive archive_;
  Links links_;
  std::vector<SheetName> sheets_;
  std::vector<std::string> parts_;  ///< By sheet.
  std::vector<std::string> strings_;
  std::vector<bool> is_date_;  ///< By style.
  bool from_1904_ = false;
  bool awaits_calculation_ = false;
};

}  // namespace

void convert_xlsx(Conversion& file) { Workbook(file).convert(); }

}  // namespace riata::io
