// A Summary for people: as terminal text and as HTML.
#include <fmt/format.h>

#include <algorithm>

#include "report/text.hpp"
#include "riata/summary.hpp"

namespace riata {

namespace {

constexpr std::size_t margin = 2;
constexpr std::size_t gutter = 2;

/// The part of a table that people see, formatted.
struct ShownColumn {
  std::string label;
  bool numeric = false;
  std::vector<std::string> cells;
};

std::size_t rows_shown(const Summary::Table& table) { return std::min(table.rows.size(), table.rows_shown); }

std::vector<ShownColumn> shown_columns(const Summary::Table& table) {
  std::vector<ShownColumn> columns;
  if (rows_shown(table) == 0) return columns;
  for (std::size_t j = 0; j < table.columns.size(); ++j) {
    if (table.columns[j].label.empty()) continue;
    ShownColumn column{.label = table.columns[j].label};
    for (std::size_t i = 0; i < rows_shown(table); ++i) {
      const Summary::Value& value = table.rows[i].at(j);
      column.numeric |= std::holds_alternative<double>(value) || std::holds_alternative<Index>(value);
      column.cells.push_back(format_value(value, table.columns[j].digits));
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

std::string rows_left_out(const Summary::Table& table) {
  const auto count = static_cast<Index>(table.rows.size() - rows_shown(table));
  return count == 0 ? "" : fmt::format("... and {} more", format_count(count));
}

std::string fact_text(const Summary::Fact& fact) {
  const std::string value = format_value(fact.value, fact.digits);
  return value.empty() || fact.remark.empty() ? value + fact.remark : value + ' ' + fact.remark;
}

std::size_t widest(const std::vector<std::string>& cells) {
  std::size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, display_width(cell));
  return width;
}

/// Pads numbers on the right so that, set flush right, their units digits line up.
void align_points(std::vector<std::string>& cells) {
  const auto tail = [](const std::string& cell) {
    const bool number = cell.find_first_of("0123456789") != std::string::npos;
    return number ? cell.size() - std::min(cell.find_first_of(".e"), cell.size()) : 0;
  };
  std::size_t longest = 0;
  for (const std::string& cell : cells) longest = std::max(longest, tail(cell));
  for (std::string& cell : cells) cell.append(longest - tail(cell), ' ');
}

std::string table_text(const Summary::Table& table, std::size_t page_width) {
  std::vector<ShownColumn> columns = shown_columns(table);
  if (columns.empty()) return "";
  std::vector<std::string> lines(rows_shown(table) + 1, std::string(margin, ' '));
  for (ShownColumn& column : columns) {
    if (column.numeric) align_points(column.cells);
    column.cells.insert(column.cells.begin(), column.label);
    for (std::string& cell : column.cells) cell = printable(cell);
    const std::size_t width = widest(column.cells);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t start = display_width(lines[i]);
      if (column.numeric) {
        lines[i] += fmt::format("{:>{}}", column.cells[i], width);
      } else if (&column == &columns.back() && start < page_width / 2) {
        lines[i] += wrap(column.cells[i], page_width, start);
      } else {
        lines[i] += fmt::format("{:<{}}", column.cells[i], width);
      }
      lines[i].append(gutter, ' ');
    }
  }
  if (const std::string rest = rows_left_out(table); !rest.empty()) lines.push_back(std::string(margin, ' ') + rest);
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

std::string facts_text(const std::vector<Summary::Fact>& facts, std::size_t page_width) {
  std::size_t width = 0;
  for (const Summary::Fact& fact : facts) width = std::max(width, display_width(printable(fact.label)) + gutter);
  std::string text;
  for (const Summary::Fact& fact : facts) {
    if (fact.label.empty()) continue;
    const std::string value = wrap(printable(fact_text(fact)), page_width, margin + width);
    text += fmt::format("{:{}}{:<{}}{}\n", "", margin, printable(fact.label), width, value);
  }
  return text;
}

std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "") {
  return text.empty() ? "" : fmt::format("<{0}{2}>{1}</{0}>\n", tag, escape_html(text), attributes);
}

std::string cell_html(std::string_view tag, std::string_view text, bool numeric) {
  return fmt::format("<{0} class=\"{2}\">{1}</{0}>", tag, escape_html(text), numeric ? "number" : "text");
}

std::string table_html(const Summary::Table& table) {
  const std::vector<ShownColumn> columns = shown_columns(table);
  if (columns.empty()) return "";
  std::string html = "<div class=\"table\"><table>\n<thead><tr>";
  for (const ShownColumn& column : columns) html += cell_html("th", column.label, column.numeric);
  html += "</tr></thead>\n<tbody>\n";
  for (std::size_t i = 0; i < rows_shown(table); ++i) {
    html += "<tr>";
    for (const ShownColumn& column : columns) html += cell_html("td", column.cells[i], column.numeric);
    html += "</tr>\n";
  }
  return html + "</tbody>\n</table></div>\n" + element("p", rows_left_out(table), " class=\"more\"");
}

std::string facts_html(const std::vector<Summary::Fact>& facts) {
  std::string rows;
  for (const Summary::Fact& fact : facts) {
    if (fact.label.empty()) continue;
    rows += "<tr>" + cell_html("th", fact.label, false) + cell_html("td", fact_text(fact), false) + "</tr>\n";
  }
  return rows.empty() ? "" : "<table class=\"facts\">\n" + rows + "</table>\n";
}

}  // namespace

std::string Summary::to_text(int width) const {
  const auto page_width = static_cast<std::size_t>(std::max(width, 0));
  std::string text = title.empty() ? "" : printable(title) + '\n';
  for (const Section& section : sections) {
    const std::string facts = facts_text(section.facts, page_width);
    const std::string table = table_text(section.table, page_width);
    std::string body = facts.empty() || table.empty() ? facts + table : facts + '\n' + table;
    for (const std::string& note : section.notes) {
      body += std::string(margin, ' ') + wrap(printable(note), page_width, margin) + '\n';
    }
    if (body.empty()) continue;
    if (!text.empty()) text += '\n';
    if (!section.title.empty()) text += printable(section.title) + '\n';
    text += body;
  }
  return text;
}

std::string Summary::to_html() const {
  std::string html = "<div class=\"riata\">\n" + element("h2", title);
  for (const Section& section : sections) {
    std::string body = facts_html(section.facts) + table_html(section.table);
    for (const std::string& note : section.notes) body += element("p", note);
    if (!body.empty()) html += "<section>\n" + element("h3", section.title) + body + "</section>\n";
  }
  return html + "</div>\n";
}

}  // namespace riata
