// The cost of a model of two terms, over the plane of their coefficients.
#include <fmt/format.h>

#include <numbers>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "linalg/lapack.hpp"
#include "penalty/elastic_net.hpp"
#include "report/chart.hpp"
#include "report/text.hpp"
#include "rows/memory_rows.hpp"

namespace riata {

namespace {

using Point = Eigen::Vector2d;

constexpr int grid_points = 41;
constexpr int circle_points = 121;  // A multiple of 4, plus 1, so that the diamond's corners are among them.
constexpr Index descent_steps = 60;
// Over the largest curvature. At the usual rate, a descent would arrive in too few steps to see.
constexpr double descent_rate = 0.4;

Index single_term(const Dataset& data, const std::string& name) {
  const std::vector<Index> terms = data.terms_named(name);
  if (terms.size() != 1) {
    fail("the cost needs one term on each axis, and {} has {}; name one, such as {}", in_quotes(name), terms.size(),
         in_quotes(data.term_name(terms.at(0))));
  }
  return terms[0];
}

/// Three rows [x₁ x₂ y] whose mean squares and products are those of the centred, scaled and weighted data. Every
/// cost, optimum and full-batch step is therefore the same on them.
Matrix equivalent_rows(const Dataset& data, const Indices& terms, bool intercept) {
  MemoryRows view(data.contents(), intercept);
  const Rows::Statistics& statistics = view.statistics();
  const ElasticNet lasso(view, Options{}, 1);
  Matrix rows(view.sample().size, 3);
  view.design().read_columns(view.sample(), statistics.centre, terms, rows.leftCols(2));
  rows.col(2) = view.centred_target(0);
  for (Index k = 0; k < 2; ++k) {
    if (statistics.curvature[terms[k]] == 0)
      fail("{} is constant, so the cost does not depend on it", in_quotes(data.term_name(terms[k])));
    rows.col(k) /= lasso.l1()[terms[k]];
  }
  Matrix factor;
  stack_triangular(factor, std::move(rows));
  Matrix result = Matrix::Zero(3, 3);
  result.topRows(factor.rows()) = factor * std::sqrt(3 / statistics.weight);
  return result;
}

/// One model of the equivalent rows.
class Plane {
 public:
  Plane(const Matrix& rows, double lambda, double l1_ratio) : rows_(rows), lambda_(lambda), l1_ratio_(l1_ratio) {
    optimum_ = as_vector(solve(options()).dense(2));
  }

  [[nodiscard]] double lambda() const { return lambda_; }
  [[nodiscard]] bool is_lasso() const { return l1_ratio_ == 1; }
  [[nodiscard]] const Point& optimum() const { return optimum_; }
  [[nodiscard]] double norm(const Point& beta) const { return is_lasso() ? beta.lpNorm<1>() : beta.norm(); }

  [[nodiscard]] double cost(const Point& beta) const {
    const TermPenalty penalty{.l1 = lambda_ * l1_ratio_, .l2 = lambda_ * (1 - l1_ratio_)};
    const double loss = (rows_.col(2) - rows_.col(0) * beta[0] - rows_.col(1) * beta[1]).squaredNorm() / (2 * 3);
    return loss + penalty.value(beta[0]) + penalty.value(beta[1]);
  }

  /// The start, and each step of the engine's plain proximal gradient descent.
  [[nodiscard]] std::vector<Point> trajectory(const Point& start) const {
    const double correlation = rows_.col(0).normalized().dot(rows_.col(1).normalized());
    Options descent = options();
    descent.solver = {.method = Solver::gradient_descent, .start = to_std(start)};
    descent.descent = {.optimizer = Optimizer::plain,
                       .schedule = Schedule::constant,
                       .learning_rate = descent_rate / (1 + std::abs(correlation)),
                       .epochs = descent_steps,
                       .keep_coefficients = true};
    const std::vector<double> steps = solve(descent).history.coefficients;
    std::vector<Point> points;
    for (std::size_t k = 0; k < steps.size(); k += 2) points.emplace_back(steps[k], steps[k + 1]);
    return points;
  }

  /// The edge of the smallest L1 or L2 ball that holds the optimum.
  [[nodiscard]] std::vector<Point> constraint() const {
    return around(Point::Zero(), [&](const Point& direction) { return norm(optimum_) / norm(direction); });
  }

  /// The contour of this cost, which has no penalty, through a point. Dependent terms make it a pair of lines.
  [[nodiscard]] std::vector<Point> contour_through(const Point& point) const {
    const auto rise = [&](const Point& step) { return (rows_.col(0) * step[0] + rows_.col(1) * step[1]).norm(); };
    return around(optimum_, [&](const Point& direction) { return rise(point - optimum_) / rise(direction); });
  }

 private:
  static std::vector<Point> around(const Point& centre, const std::function<double(const Point&)>& radius) {
    std::vector<Point> points;
    for (const double angle : ChartRange{0, 2 * std::numbers::pi}.steps(circle_points)) {
      const Point direction(std::cos(angle), std::sin(angle));
      points.emplace_back(centre + radius(direction) * direction);
    }
    return points;
  }

  [[nodiscard]] Options options() const {
    return {.fit_intercept = false,
            .standardize = false,
            .penalty = {.l1_ratio = l1_ratio_},
            .grid = {.lambdas = {lambda_}}};
  }

  [[nodiscard]] Solution solve(const Options& options) const {
    const Arrays arrays{.x = DenseMatrix::column_major(rows_.data(), 3, 2), .y = {rows_.col(2).data(), 3}};
    return fit_path(Dataset(arrays), options).solutions.at(0);
  }

  const Matrix& rows_;
  double lambda_;
  double l1_ratio_;
  Point optimum_;
};

/// A square that holds the OLS optimum and both constraint regions, for all three models.
Chart window(const std::array<Plane, 3>& planes, std::span<const std::string> names) {
  const double radius = std::max(planes[1].norm(planes[1].optimum()), planes[2].norm(planes[2].optimum()));
  const Point low = planes[0].optimum().cwiseMin(-radius);
  const Point high = planes[0].optimum().cwiseMax(radius);
  const Point centre = (low + high) / 2;
  const double reach = ChartRange{0, (high - low).maxCoeff()}.padded(0.3).width() / 2;
  return {.x = {.title = names[0], .range = ChartRange{centre[0] - reach, centre[0] + reach}},
          .y = {.title = names[1], .range = ChartRange{centre[1] - reach, centre[1] + reach}}};
}

/// Near the corner that lies beyond the optimum in the second coefficient and across the origin in the first.
Point descent_start(const Chart& window, const Point& optimum) {
  const auto along = [](const ChartRange& range, double share) { return std::lerp(range.low, range.high, share); };
  return {along(*window.x.range, optimum[0] > 0 ? 0.06 : 0.94), along(*window.y.range, optimum[1] > 0 ? 0.94 : 0.06)};
}

Series cost_field(const Plane& plane, const Chart& window) {
  Series field{.name = "Cost", .x = window.x.range->steps(grid_points), .y = window.y.range->steps(grid_points)};
  for (const double y : field.y) {
    for (const double x : field.x) field.z.push_back(plane.cost({x, y}));
  }
  field.colour = "#7fa9c9";
  field.size = 0.6;
  return field;
}

/// What is drawn over the cost, with its height.
std::vector<Series> overlays(const Plane& plane, const Plane& ols, const Point& start) {
  std::vector<Series> all;
  const auto add = [&](const std::vector<Point>& points, Series series) {
    for (const Point& point : points) {
      series.x.push_back(point[0]);
      series.y.push_back(point[1]);
      series.z.push_back(plane.cost(point));
    }
    all.push_back(std::move(series));
  };
  if (plane.lambda() > 0) {
    const std::vector<Point> edge = plane.constraint();
    add(edge, {.mark = Mark::area, .colour = colour::green, .opacity = 0.2, .guide = true});
    add(edge, {.name = plane.is_lasso() ? "L1 region" : "L2 region",
               .colour = colour::green,
               .in_legend = true,
               .guide = true});
    add(ols.contour_through(plane.optimum()),
        {.name = "OLS contour", .colour = colour::ink, .size = 1, .dash = "dash", .guide = true});
    add({ols.optimum()},
        {.mark = Mark::points, .name = "OLS", .colour = colour::ink, .size = 9, .symbol = "circle-open"});
  }
  const std::vector<Point> steps = plane.trajectory(start);
  add(steps, {.name = "Descent", .colour = colour::red, .size = 1.5, .in_legend = true, .guide = true});
  add(steps, {.mark = Mark::points, .name = "Step", .colour = colour::red, .size = 5});
  add({plane.optimum()}, {.mark = Mark::points, .name = "Optimum", .colour = colour::ink, .size = 9});
  return all;
}

Figure contour_figure(Chart chart, const Plane& plane, std::vector<Series> overlays) {
  chart.name = "cost-contours";
  chart.title += ": contours";
  chart.caption = plane.lambda() > 0 ? "The optimum is where a contour of the OLS cost (dashed) touches the region."
                                     : "The narrower the ellipses, the more the two terms are correlated.";
  chart.equal_scales = true;
  chart.height = 330;
  chart.series = {cost_field(plane, chart)};
  chart.series[0].mark = Mark::contours;
  for (Series& series : overlays) {
    series.z.clear();
    chart.series.push_back(std::move(series));
  }
  return draw(chart);
}

Figure surface_figure(Chart chart, const Plane& plane, std::vector<Series> overlays) {
  chart.name = "cost-surface";
  chart.title += ": surface";
  chart.caption = plane.lambda() > 0 && plane.is_lasso()
                      ? "Creases along the axes can hold the optimum at an exact zero."
                      : "A smooth bowl, whose lowest point is seldom on an axis.";
  chart.height = 330;
  chart.z = ChartAxis{.title = "Cost"};
  chart.series = {cost_field(plane, chart)};
  chart.series[0].mark = Mark::surface;
  chart.series[0].opacity = 0.75;
  for (Series& series : overlays) {
    if (series.mark == Mark::area || series.dash != "solid") continue;
    series.in_legend = false;
    series.size *= series.mark == Mark::line ? 2.5 : 0.6;  // WebGL draws lines thinner and points larger.
    chart.series.push_back(std::move(series));
  }
  return draw(chart);
}

}  // namespace

CostFigures cost_figures(const Dataset& given, std::span<const std::string> columns, std::optional<double> lambda,
                         const Options& asked) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  require_least_squares(options.family, "the figure of the cost");
  if (columns.size() != 2) fail("the cost is drawn for 2 columns, not {}", columns.size());
  if (data.targets() != 1) fail("the cost is drawn for 1 target, not {}", data.targets());
  const Indices terms{single_term(data, columns[0]), single_term(data, columns[1])};
  if (terms[0] == terms[1]) fail("the cost needs two different columns, and both are {}", in_quotes(columns[0]));
  const Matrix rows = equivalent_rows(data, terms, options.fit_intercept);

  // These about halve the larger coefficient.
  const double pull = std::max(std::abs(rows.col(0).dot(rows.col(2))), std::abs(rows.col(1).dot(rows.col(2)))) / 3;
  const std::array planes{Plane(rows, 0, 1), Plane(rows, lambda.value_or(1), 0),
                          Plane(rows, lambda.value_or(pull / 2), 1)};
  Chart chart = window(planes, std::array{data.term_name(terms[0]), data.term_name(terms[1])});
  const Point start = descent_start(chart, planes[0].optimum());

  CostFigures figures;
  for (std::size_t k = 0; k < planes.size(); ++k) {
    const std::string penalty = format_number(planes[k].lambda(), 3);
    chart.title = k == 0 ? "OLS cost" : fmt::format("{} cost, λ = {}", k == 1 ? "Ridge" : "Lasso", penalty);
    const std::vector<Series> drawn = overlays(planes[k], planes[0], start);
    figures.contours[k] = contour_figure(chart, planes[k], drawn);
    figures.surfaces[k] = surface_figure(chart, planes[k], drawn);
  }
  return figures;
}

}  // namespace riata
