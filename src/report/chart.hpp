#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riata/report.hpp"

namespace riata {

namespace colour {

inline constexpr std::string_view ink = "#1f2933";
inline constexpr std::string_view grey = "#7b8794";
inline constexpr std::string_view faint = "#c5ccd3";
inline constexpr std::string_view blue = "#0072b2";
inline constexpr std::string_view red = "#d55e00";
inline constexpr std::string_view green = "#009e73";

/// Distinct hues. The first six are Okabe and Ito's, which colour-blind readers can tell apart.
inline constexpr std::string_view series[] = {blue,      red,       green,     "#cc79a7", "#e69f00",
                                              "#56b4e9", "#6f4c9b", "#8c5a2b", "#7a8f00", "#334e68"};

inline std::string_view nth(std::size_t position) { return series[position % std::size(series)]; }

}  // namespace colour

struct ChartRange {
  double low = 0;
  double high = 0;

  /// Of the finite values, or 0 to 0 without any.
  static ChartRange of(const std::vector<double>& values);

  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] ChartRange joined(const ChartRange& other) const;
  /// With this share of the width added at each end. The result is never a single point.
  [[nodiscard]] ChartRange padded(double share = 0.05) const;
  /// `count` evenly spaced values from end to end.
  [[nodiscard]] std::vector<double> steps(int count) const;
};

struct ChartAxis {
  std::string title;
  std::optional<ChartRange> range;  ///< By default it follows the data.
  bool logarithmic = false;
  bool reversed = false;
  bool zero_line = false;
  bool whole_numbers = false;           ///< No tick stands between them. It needs a range.
  std::vector<std::string> categories;  ///< The names of the positions 0, 1, ...
};

enum class Mark : std::uint8_t { line, points, joined_points, steps, area, bars, box, cells, contours, surface };

/// Data and how to draw it. A value that is not finite leaves a gap.
struct Series {
  Mark mark = Mark::line;
  std::string name;
  std::vector<double> x;  ///< The lengths of bars, which are horizontal.
  std::vector<double> y;
  std::vector<double> z;  ///< A value per point in space; for cells, contours and a surface, one per x within each y.
  std::string_view colour = colour::blue;
  double size = 2;  ///< Of a line or a point, in pixels.
  double opacity = 1;
  std::string_view dash = "solid";     ///< Plotly's name.
  std::string_view symbol = "circle";  ///< Plotly's name.
  bool in_legend = false;
  bool guide = false;              ///< It is no data, so the pointer passes over it.
  std::vector<std::string> notes;  ///< Shown at each point under the pointer, in place of the name. Cells hold theirs.
};

struct Label {
  enum class Place : std::uint8_t {
    left_of_point,
    right_of_point,
    right_margin,  ///< Beside the line that ends at height y. Such labels are moved apart.
    top_left,
    top_right,
  };

  std::string text;
  Place place = Place::right_of_point;
  double x = 0;
  double y = 0;
  std::string_view colour = colour::grey;
};

/// A figure before it becomes Plotly's JSON. All of its text is plain: `draw` escapes it.
struct Chart {
  std::string name;
  std::string title;
  std::string caption;
  ChartAxis x;
  ChartAxis y;
  std::optional<ChartAxis> z;  ///< Makes the chart three-dimensional.
  std::vector<Series> series;
  std::vector<Label> labels;
  int height = 360;  ///< In pixels.
  bool equal_scales = false;

  /// A vertical line across the range of y, which must be set, named in the legend.
  void add_rule(std::string label, double at, std::string_view dash);
};

Figure draw(const Chart& chart);

}  // namespace riata
