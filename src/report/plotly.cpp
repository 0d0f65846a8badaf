// A Chart as Plotly's JSON. The look of every figure, and the escaping of its text, are settled here alone.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/chart.hpp"
#include "report/text.hpp"

namespace riata {

namespace {

using Json = nlohmann::json;

constexpr std::size_t longest_label = 22;  // Characters; more would crowd the data off a phone.
constexpr std::size_t longest_note = 60;
constexpr int label_font = 11;
constexpr double letter_width = 6.6;  // Pixels, in that font.
constexpr double label_spacing = 14;
constexpr double label_indent = 14;
constexpr double frame_height = 100;  // What the title, ticks and legend take from a chart's height.
constexpr double most_ticks = 6;
constexpr std::string_view grid_colour = "#edf0f3";

/// Cuts out the middle, because the levels of one column differ at the end.
std::string shortened(std::string_view text, std::size_t longest) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xc0U) != 0x80) starts.push_back(i);
  }
  if (starts.size() <= longest) return std::string(text);
  const std::size_t head = starts[(longest - 1) / 2];
  const std::size_t tail = starts[starts.size() - longest / 2];
  return std::string(text.substr(0, head)) + "…" + std::string(text.substr(tail));
}

/// Plotly reads tags, entities, %{templates} and $TeX$ in all text, and decodes numeric entities last.
std::string plain(std::string_view text, std::size_t longest = longest_note) {
  std::string result;
  for (const char letter : shortened(printable(text), longest)) {
    if (!std::string_view("&<>{$").contains(letter)) {
      result += letter;
    } else {
      result += "&#" + std::to_string(letter) + ';';
    }
  }
  return result;
}

Json plain(const std::vector<std::string>& texts, std::size_t longest) {
  Json result = Json::array();
  for (const std::string& text : texts) result.push_back(plain(text, longest));
  return result;
}

std::string hover_template(const Series& series, const Chart& chart) {
  std::string text = series.notes.empty() ? plain(series.name) : "%{hovertext}";
  const auto add = [&](const ChartAxis& axis, const char* field) {
    if (axis.categories.empty()) text += "<br>" + plain(axis.title) + ": %{" + field + ":.5~g}";
  };
  add(chart.x, "x");
  add(chart.y, "y");
  if (!series.z.empty()) text += "<br>Cost: %{z:.5~g}";
  return text + "<extra></extra>";
}

/// Values for each x within each y, as a list for each y.
Json in_rows(const Json& values, const Series& series) {
  Json rows = Json::array();
  for (auto row = values.begin(); row != values.end(); row += std::ssize(series.x)) {
    rows.emplace_back(row, row + std::ssize(series.x));
  }
  return rows;
}

/// Shaded from 0 to 1, lightly enough for their text to be read.
Json cells_json(const Series& series) {
  return {{"type", "heatmap"},
          {"z", in_rows(series.z, series)},
          {"zmin", 0},
          {"zmax", 1},
          {"colorscale", {{0, "#f8fbfd"}, {1, "#6badd8"}}},
          {"showscale", false},
          {"xgap", 2},
          {"ygap", 2},
          {"text", in_rows(plain(series.notes, longest_label), series)},
          {"texttemplate", "%{text}"},
          {"textfont", {{"color", colour::ink}}}};
}

Json height_field(const Series& series, const char* type) {
  const Json shades = {{0, "#8fbfe0"}, {0.25, "#c4ddef"}, {0.6, "#e6f0f8"}, {1, "#f8fbfd"}};
  return {{"type", type}, {"z", in_rows(series.z, series)}, {"colorscale", shades}, {"showscale", false}};
}

/// What depends on the kind of mark.
Json mark_json(const Series& series) {
  const Json line = {{"color", series.colour}, {"width", series.size}, {"dash", series.dash}};
  // Each point has its own opacity, so that a crowd is darker.
  const Json marker = {
      {"color", series.colour}, {"size", series.size}, {"symbol", series.symbol}, {"opacity", series.opacity}};
  const char* scatter = series.z.empty() ? "scatter" : "scatter3d";
  Json json;
  switch (series.mark) {
    case Mark::line:
      return {{"type", scatter}, {"mode", "lines"}, {"line", line}};
    case Mark::points:
      return {{"type", scatter}, {"mode", "markers"}, {"marker", marker}};
    case Mark::joined_points:
      return {{"type", scatter}, {"mode", "lines+markers"}, {"line", line}};
    case Mark::steps:
      json = {{"type", scatter}, {"mode", "lines"}, {"line", line}};
      json["line"]["shape"] = "hv";
      return json;
    case Mark::cells:
      return cells_json(series);
    case Mark::area:
      return {{"type", scatter}, {"mode", "none"}, {"fill", "toself"}, {"fillcolor", series.colour}};
    case Mark::bars:
      return {{"type", "bar"}, {"orientation", "h"}, {"marker", {{"color", series.colour}}}};
    case Mark::box:
      json = {{"type", "box"}, {"boxpoints", "all"}, {"pointpos", 0}, {"jitter", 0.4}, {"boxmean", true}};
      json["marker"] = marker;
      json["line"] = {{"color", series.colour}, {"width", 1.5}};
      return json;
    case Mark::contours:
      json = height_field(series, "contour");
      json["ncontours"] = 20;
      json["line"] = {{"color", series.colour}, {"width", series.size}};
      return json;
    case Mark::surface:
      json = height_field(series, "surface");
      json["contours"]["z"] = {{"show", true}, {"color", series.colour}};
      json["lighting"] = {{"ambient", 0.9}, {"diffuse", 0.3}};
      return json;
  }
  return json;
}

Json series_json(const Series& series, const Chart& chart) {
  Json json = mark_json(series);
  json["name"] = plain(series.name);
  json["x"] = series.x;
  json["y"] = series.y;
  if (!series.z.empty() && !json.contains("z")) json["z"] = series.z;
  if (series.mark != Mark::points) json["opacity"] = series.opacity;
  json["showlegend"] = series.in_legend;
  if (series.guide) {
    json["hoverinfo"] = "skip";
  } else if (series.mark != Mark::box) {
    json["hovertemplate"] = hover_template(series, chart);
  }
  if (!series.notes.empty() && !series.guide) json["hovertext"] = plain(series.notes, longest_note);
  return json;
}

/// Plotly places ranges and labels on a logarithmic axis by their logarithms.
double position(const ChartAxis& axis, double value) { return axis.logarithmic ? std::log10(value) : value; }

Json axis_json(const ChartAxis& axis, std::size_t longest_title) {
  Json json = {{"type", axis.logarithmic ? "log" : "linear"},
               {"tickfont", {{"size", label_font}}},
               {"exponentformat", "power"},
               {"minexponent", 5},
               {"separatethousands", true},
               {"gridcolor", grid_colour},
               {"showline", true},
               {"linecolor", colour::faint},
               {"zeroline", axis.zero_line},
               {"zerolinecolor", colour::grey}};
  if (!axis.title.empty()) json["title"] = {{"text", plain(axis.title, longest_title)}, {"font", {{"size", 12}}}};
  if (axis.logarithmic && axis.range) {
    // Plotly's ticks between the powers of ten are bare digits, or crowd each other.
    const double decades = std::log10(axis.range->high / axis.range->low);
    json["minorloglabels"] = "complete";
    if (decades >= 2) json["dtick"] = std::ceil(decades / most_ticks);
  }
  if (axis.whole_numbers && axis.range.value().width() < most_ticks) json["dtick"] = 1;
  if (axis.range) {
    json["range"] = {position(axis, axis.range->low), position(axis, axis.range->high)};
    if (axis.reversed) std::swap(json["range"][0], json["range"][1]);
  } else if (axis.reversed) {
    json["autorange"] = "reversed";
  }
  if (!axis.categories.empty()) {
    // Positions with names, since Plotly's own categories would merge names that look alike once shortened.
    for (std::size_t k = 0; k < axis.categories.size(); ++k) json["tickvals"].push_back(k);
    json["ticktext"] = plain(axis.categories, longest_label);
    json["showgrid"] = false;
  }
  return json;
}

Json flat_axis_json(const ChartAxis& axis) {
  Json json = axis_json(axis, 2 * longest_label);
  json["automargin"] = true;
  json["ticklabelstandoff"] = 3;
  if (!axis.title.empty()) json["title"]["standoff"] = 8;
  json["constrain"] = "domain";
  return json;
}

Json scene_json(const Chart& chart) {
  Json scene = {{"xaxis", axis_json(chart.x, longest_label)},
                {"yaxis", axis_json(chart.y, longest_label)},
                {"zaxis", axis_json(*chart.z, longest_label)},
                {"aspectmode", "cube"}};
  for (const char* axis : {"xaxis", "yaxis", "zaxis"}) scene[axis]["nticks"] = 5;
  scene["camera"] = {{"eye", {{"x", 1.3}, {"y", -2}, {"z", 1.35}}}, {"center", {{"x", 0}, {"y", 0}, {"z", -0.15}}}};
  return scene;
}

Json label_json(const Label& label, const Chart& chart) {
  using enum Label::Place;
  const bool leftwards = label.place == left_of_point || label.place == top_right;
  Json json = {{"text", plain(label.text, longest_label)},
               {"font", {{"size", label_font}, {"color", label.colour}}},
               {"xanchor", leftwards ? "right" : "left"},
               {"showarrow", false}};
  if (label.place == top_left || label.place == top_right) {
    json.update({{"xref", "paper"}, {"yref", "paper"}, {"x", leftwards ? 1 : 0}, {"y", 1}, {"yanchor", "top"}});
  } else if (label.place == right_margin) {
    json.update({{"xref", "paper"}, {"x", 1}, {"y", position(chart.y, label.y)}, {"ax", label_indent}});
    json.update({{"showarrow", true}, {"arrowhead", 0}, {"arrowwidth", 0.7}, {"arrowcolor", label.colour}});
  } else {
    json.update({{"x", position(chart.x, label.x)}, {"y", position(chart.y, label.y)}});
    json["xshift"] = leftwards ? -3 : 3;
  }
  return json;
}

/// Moves the labels in the right margin up or down until none overlaps, and makes room for them.
void spread_margin_labels(const Chart& chart, Json& layout) {
  std::vector<std::size_t> order;
  std::size_t widest = 0;
  for (std::size_t k = 0; k < chart.labels.size(); ++k) {
    if (chart.labels[k].place != Label::Place::right_margin) continue;
    order.push_back(k);
    widest = std::max(widest, display_width(shortened(printable(chart.labels[k].text), longest_label)));
  }
  if (order.empty()) return;
  layout["margin"]["r"] = label_indent + letter_width * static_cast<double>(widest + 1);

  const ChartRange range{position(chart.y, chart.y.range.value().low), position(chart.y, chart.y.range.value().high)};
  const double pixels = chart.height - frame_height;
  const auto height = [&](std::size_t k) {
    return (position(chart.y, chart.labels[k].y) - range.low) / range.width() * pixels;
  };
  std::ranges::stable_sort(order, {}, height);
  // The mean of pushing all upwards and pushing all downwards keeps the spacing, and moves each label least.
  const std::size_t count = order.size();
  std::vector<double> up(count);
  std::vector<double> down(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double room_above = pixels - label_spacing * static_cast<double>(count - 1 - i);
    up[i] = std::min(std::max(height(order[i]), i == 0 ? 0 : up[i - 1] + label_spacing), room_above);
    const std::size_t j = count - 1 - i;
    const double room_below = label_spacing * static_cast<double>(j);
    down[j] = std::max(std::min(height(order[j]), i == 0 ? pixels : down[j + 1] - label_spacing), room_below);
  }
  for (std::size_t i = 0; i < count; ++i)
    layout["annotations"][order[i]]["ay"] = height(order[i]) - (up[i] + down[i]) / 2;
}

Json layout_json(const Chart& chart) {
  Json layout = {{"height", chart.height},
                 {"title", {{"text", plain(chart.title)}, {"x", 0.01}, {"y", 0.98}, {"font", {{"size", 15}}}}},
                 {"font", {{"family", "system-ui, sans-serif"}, {"size", 12}, {"color", colour::ink}}},
                 {"margin", {{"l", 8}, {"r", 12}, {"t", 64}, {"b", 8}}},
                 {"legend", {{"orientation", "h"}, {"x", 0}, {"y", 1.01}, {"yanchor", "bottom"}}},
                 {"hovermode", "closest"},
                 {"paper_bgcolor", "white"},
                 {"plot_bgcolor", "white"}};
  layout["legend"]["font"]["size"] = label_font;
  layout["legend"]["traceorder"] = "normal";
  // With any template of its own, Python does not add its default one.
  layout["template"]["layout"]["font"]["size"] = 12;
  layout["showlegend"] = std::ranges::any_of(chart.series, &Series::in_legend);
  if (chart.z) {
    layout["scene"] = scene_json(chart);
    return layout;
  }
  layout["xaxis"] = flat_axis_json(chart.x);
  layout["yaxis"] = flat_axis_json(chart.y);
  if (chart.equal_scales) layout["yaxis"]["scaleanchor"] = "x";
  for (const Label& label : chart.labels) layout["annotations"].push_back(label_json(label, chart));
  spread_margin_labels(chart, layout);
  return layout;
}

}  // namespace

Figure draw(const Chart& chart) {
  Json json = {{"data", Json::array()}, {"layout", layout_json(chart)}};
  for (const Series& series : chart.series) json["data"].push_back(series_json(series, chart));
  return {.name = chart.name,
          .title = chart.title,
          .caption = chart.caption,
          .height = chart.height,
          .json = json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace riata
