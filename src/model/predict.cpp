#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "design/design.hpp"
#include "model/extrapolation.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "model/new_roles.hpp"
#include "model/outcomes.hpp"
#include "table/products.hpp"

namespace riata {
namespace {

constexpr Index rows_per_block = 4096;  // Their sums stay in the first-level cache while the columns pass.

/// A sparse product skips the columns whose coefficient is zero, so it would not show what they hold.
void check_stored_values(const MatrixView& x) {
  const auto* sparse = std::get_if<SparseMatrix>(&x);
  const auto all_finite = []<class T>(std::span<const T> values) {
    const Eigen::Map<const Eigen::ArrayX<T>> array(values.data(), std::ssize(values));
    return std::isfinite(array.sum()) || array.allFinite();
  };
  if (sparse != nullptr && !std::visit(all_finite, sparse->values))
    reject_values(*make_design(x), {.size = sparse->rows});
}

/// b + x·β, with a column for each column of `coefficients`.
Matrix linear_predictions(const Design& x, const Matrix& coefficients, const ConstVectorRef& intercepts) {
  if (x.rows() == 0 || intercepts.size() == 0) return Matrix::Zero(x.rows(), intercepts.size());
  const Sample all{.size = x.rows()};
  // Every dense column is read, also those with a zero coefficient, so that any NaN or infinity shows in the result.
  Matrix result = x.multiply(all, Vector::Zero(x.cols()), index_range(0, x.cols()), coefficients);
  if (!result.allFinite()) reject_values(x, all);
  result.rowwise() += intercepts.transpose();
  return result;
}

/// The columns of an array, under the model's names for them.
Table table_of(const MatrixView& x, const Encoding& encoding) {
  const auto holds_floats = [](const auto& matrix) {
    return std::visit([](const auto& values) { return sizeof(values[0]) == sizeof(float); }, matrix.values);
  };
  const std::shared_ptr<const Design> design = make_design(x);
  const Vector origin = Vector::Zero(design->cols());
  Table table;
  for (Index j = 0; j < design->cols(); ++j) {
    Column column{.name = encoding.column_name(j), .numbers = std::vector<double>(design->rows())};
    if (std::visit(holds_floats, x)) column.precision = std::numeric_limits<float>::digits;
    Eigen::Map<Matrix> cells(column.numbers.data(), design->rows(), 1);
    if (cells.size() > 0) design->read_columns({.size = design->rows()}, origin, {&j, 1}, cells);
    table.columns.push_back(std::move(column));
  }
  return table;
}

/// Gives b + x·β straight from a table's cells, without making its terms.
class TableSums {
 public:
  explicit TableSums(const Model& model)
      : model_(model),
        coefficients_(coefficient_matrix(model)),
        encoding_(model.encoding->spelled_out()),
        matcher_(encoding_, encoding_.needed_columns(coefficient_sizes(model)), model.conventions) {
    for (const Input& input : encoding_.inputs)
      effects_.push_back(input.categorical() ? level_effects(model, input) : Matrix());
  }

  Matcher& matcher() { return matcher_; }

  [[nodiscard]] Matrix of(std::span<const Cells> cells, Index rows) const {
    Matrix eta = intercept_vector(model_).transpose().replicate(rows, 1);
    const double work = static_cast<double>(eta.size()) * static_cast<double>(cells.size() + encoding_.products.size());
    parallel_ranges(rows, task_count(work), [&](Index, Index begin, Index end) {
      for (Index first = begin; first < end; first += rows_per_block) {
        for (Index output = 0; output < eta.cols(); ++output)
          add_terms(output, cells, first, std::span(&eta(first, output), std::min(rows_per_block, end - first)));
        checkpoint();
      }
    });
    return eta;
  }

 private:
  void add_terms(Index output, std::span<const Cells> cells, Index first_row, std::span<double> sums) const {
    const auto numbers = [&](Index column) { return cells[column].numbers().data() + first_row; };
    const auto add_term = [&](Index term, const auto& value_in_row) {
      const double coefficient = coefficients_(output, term);
      const double fill = model_.fills[term];
      for (std::size_t i = 0; coefficient != 0 && i < sums.size(); ++i) {
        const double x = value_in_row(i);
        sums[i] += coefficient * (std::isnan(x) ? fill : x);
      }
    };
    for (Index column = 0; column < encoding_.columns(); ++column) {
      if (!cells[column].levels.empty()) {
        const std::int32_t* levels = &cells[column].levels[first_row];
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += effects_[column](output, levels[i] - Cells::unknown);
      } else if (!cells[column].numbers().empty()) {
        add_term(encoding_.inputs[column].first_term, [x = numbers(column)](std::size_t i) { return x[i]; });
      }
    }
    Index term = encoding_.first_product();
    for (const Product& product : encoding_.products) {
      if (coefficients_(output, term) != 0)
        add_term(term, [x = numbers(product.left), z = numbers(product.right)](std::size_t i) { return x[i] * z[i]; });
      ++term;
    }
  }

  const Model& model_;
  Eigen::Map<const Matrix> coefficients_;
  Encoding encoding_;
  Matcher matcher_;
  std::vector<Matrix> effects_;  ///< The `level_effects` of each categorical column.
};

template <class Batch>
Predictions predict_all(const Model& model, const Batch& rows, const PredictOptions& options, const RunOptions& run) {
  Predictor predictor(model, options);
  return {
      .values = predictor.predict(rows, run), .notices = predictor.notices(), .columns = std::ssize(predictor.names())};
}

}  // namespace

struct Predictor::State {
  Model model;
  Outcomes outcomes;
  Roles roles;
  Extrapolation extrapolation;
  std::optional<TableSums> sums;  ///< Made for the first table, since an array may have millions of columns.
  Index rows_so_far = 0;

  State(const Model& fitted, const PredictOptions& options)
      : model(fitted), outcomes(model, options), roles(prediction_roles(model, options)), extrapolation(model) {}

  /// `table` is empty for an array.
  std::vector<double> finish(Matrix eta, const Table& table, std::span<const Cells> cells) {
    const NewRows rows{.table = &table, .count = eta.rows(), .numbers = {.before = rows_so_far}};
    if (has_offset(model) || has_exposure(model)) eta.colwise() += read_offsets(model, roles, rows);
    extrapolation.see(std::span(eta.data(), eta.rows()), cells);
    rows_so_far += eta.rows();
    return outcomes.of(eta, read_strata(model, roles, rows));
  }
};

Predictor::Predictor(const Model& model, const PredictOptions& options)
    : state_(std::make_unique<State>(model, options)) {}

Predictor::~Predictor() = default;

std::vector<std::string> Predictor::names() const { return state_->outcomes.names(); }

std::vector<double> Predictor::predict(const Table& batch, const RunOptions& options) {
  const Run run(options);
  TableSums& sums = state_->sums ? *state_->sums : state_->sums.emplace(state_->model);
  const std::vector<Cells> cells = sums.matcher().read(batch, {.before = state_->rows_so_far});
  return state_->finish(sums.of(cells, batch.rows()), batch, cells);
}

std::vector<double> Predictor::predict(const MatrixView& batch, const RunOptions& options) {
  const Run run(options);
  const Model& model = state_->model;
  const std::shared_ptr<const Design> terms = array_design(*model.encoding, batch);
  if (std::ranges::any_of(model.conventions.missing, [](auto& code) { return read_number(code).has_value(); }))
    return predict(table_of(batch, *model.encoding), options);  // A code such as -999 gets the fill.
  check_stored_values(batch);
  return state_->finish(linear_predictions(*terms, coefficient_matrix(model).transpose(), intercept_vector(model)), {},
                        {});
}

Notices Predictor::notices() const {
  Notices lines = state_->sums ? state_->sums->matcher().notices() : Notices();
  lines.append_range(state_->extrapolation.notices());
  return lines;
}

Predictions Model::predict(const Table& table, const RunOptions& run) const {
  return predict_all(*this, table, {}, run);
}

Predictions Model::predict(const MatrixView& x, const RunOptions& run) const { return predict_all(*this, x, {}, run); }

Predictions Model::predict(const Table& table, const PredictOptions& options, const RunOptions& run) const {
  return predict_all(*this, table, options, run);
}

Predictions Model::predict(const MatrixView& x, const PredictOptions& options, const RunOptions& run) const {
  return predict_all(*this, x, options, run);
}

std::vector<std::string> Model::matrix_columns() const {
  const Encoding& known = checked_encoding(*this);
  const bool has_named_roles = !known.offset.value_or("").empty() || !known.exposure.value_or("").empty() ||
                               (known.strata && !known.strata->name.empty());
  const auto is_plain = [](const Input& input) { return !input.categorical() && input.kind != Column::Kind::date; };
  if (has_named_roles || conventions != Conventions{} || !std::ranges::all_of(known.inputs, is_plain)) return {};
  return known.inputs | std::views::transform(&Input::name) | std::ranges::to<std::vector>();
}

std::shared_ptr<const Design> array_design(const Encoding& encoding, const MatrixView& x) {
  const auto text = std::ranges::find_if(encoding.inputs, &Input::categorical);
  if (text != encoding.inputs.end()) {
    fail("the model has the categorical column {}, so it needs a table and not an array", in_quotes(text->name));
  }
  const std::shared_ptr<const Design> design = make_design(x);
  if (design->cols() != encoding.columns()) {
    fail("X has {}, but the model was fitted to {}", count_of(design->cols(), "column"), encoding.columns());
  }
  return encoding.products.empty() ? design : with_products(*design, encoding);
}

std::vector<double> predict(const MatrixView& x, std::span<const double> coefficients,
                            std::span<const double> intercepts, const RunOptions& options) {
  const Run run(options);
  const std::shared_ptr<const Design> design = make_design(x);
  if (std::ssize(coefficients) != design->cols() * std::ssize(intercepts)) {
    fail("X has {}, but there are {} for {}", count_of(design->cols(), "column"),
         count_of(std::ssize(coefficients), "coefficient"), count_of(std::ssize(intercepts), "model"));
  }
  if (!as_vector(coefficients).allFinite()) fail("the model holds a number that is not finite");
  check_stored_values(x);
  const Eigen::Map<const Matrix> by_model(coefficients.data(), design->cols(), std::ssize(intercepts));
  return to_std(linear_predictions(*design, by_model, as_vector(intercepts)).reshaped());
}

}  // namespace riata
