#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "design/design.hpp"
#include "model/extrapolation.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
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

std::vector<double> linear_predictions(const Design& x, std::span<const double> coefficients,
                                       std::span<const double> intercepts) {
  const Index models = std::ssize(intercepts);
  std::vector<double> values(x.rows() * models);
  if (values.empty()) return values;
  const Sample all{.size = x.rows()};
  Eigen::Map<Matrix> result(values.data(), x.rows(), models);
  // Every dense column is read, also those with a zero coefficient, so that any NaN or infinity shows in the result.
  result = x.multiply(all, Vector::Zero(x.cols()), index_range(0, x.cols()),
                      Eigen::Map<const Matrix>(coefficients.data(), x.cols(), models));
  if (!result.allFinite()) reject_values(x, all);
  result.rowwise() += as_vector(intercepts).transpose();
  return values;
}

/// The columns of an array, under the model's names for them.
Table table_of(const DenseMatrix& x, const Encoding& encoding) {
  Table table;
  const auto add_columns = [&]<class T>(const T* values) {
    for (Index j = 0; j < x.cols; ++j) {
      Column column{.name = encoding.column_name(j),
                    .numbers = std::vector<double>(x.rows),
                    .precision = std::numeric_limits<T>::digits};
      for (Index i = 0; i < x.rows; ++i) column.numbers[i] = values[i * x.row_stride + j * x.col_stride];
      table.columns.push_back(std::move(column));
    }
  };
  std::visit(add_columns, x.values);
  return table;
}

}  // namespace

struct Predictor::State {
  Model model;
  Encoding encoding;
  Matcher matcher;
  Extrapolation extrapolation;
  /// For each categorical column: what an unknown level adds, then what each of its own does.
  std::vector<std::vector<double>> effects;
  Index rows_so_far = 0;

  explicit State(const Model& fitted)
      : model(fitted),
        encoding(checked_encoding(fitted).spelled_out()),
        matcher(encoding, encoding.needed_columns(fitted.coefficients), fitted.conventions),
        extrapolation(encoding, fitted.coefficients),
        effects(encoding.inputs.size()) {
    for (std::size_t column = 0; column < effects.size(); ++column) {
      const Input& input = encoding.inputs[column];
      if (!input.categorical()) continue;
      const auto first = model.coefficients.begin() + input.first_term;
      effects[column] = {unknown_level_effect(model, input)};
      effects[column].insert(effects[column].end(), first, first + input.width());
    }
  }

  /// Adds a numeric term, whose value in row i is value(i), to the sums.
  template <class Value>
  void add_term(Index term, std::span<double> sums, const Value& value) const {
    const double coefficient = model.coefficients[term];
    const double fill = model.fills[term];
    for (std::size_t i = 0; coefficient != 0 && i < sums.size(); ++i) {
      const double x = value(i);
      sums[i] += coefficient * (std::isnan(x) ? fill : x);
    }
  }

  void add_terms(std::span<const Cells> cells, Index first_row, std::span<double> sums) const {
    const auto numbers = [&](Index column) { return cells[column].numbers().data() + first_row; };
    for (Index column = 0; column < encoding.columns(); ++column) {
      if (!cells[column].levels.empty()) {
        const std::int32_t* levels = &cells[column].levels[first_row];
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += effects[column][levels[i] - Cells::unknown];
      } else if (!cells[column].numbers().empty()) {
        add_term(encoding.inputs[column].first_term, sums, [x = numbers(column)](std::size_t i) { return x[i]; });
      }
    }
    Index term = encoding.first_product();
    for (const Product& product : encoding.products) {
      if (model.coefficients[term] != 0) {
        add_term(term, sums,
                 [x = numbers(product.left), z = numbers(product.right)](std::size_t i) { return x[i] * z[i]; });
      }
      ++term;
    }
  }
};

Predictor::Predictor(const Model& model) : state_(std::make_unique<State>(model)) {}

Predictor::~Predictor() = default;

std::vector<double> Predictor::predict(const Table& batch, const RunOptions& options) {
  const Run run(options);
  const Index rows = batch.rows();
  const std::vector<Cells> cells = state_->matcher.read(batch, {.before = state_->rows_so_far});
  std::vector<double> values(rows, state_->model.intercept);
  const double work = static_cast<double>(rows) * static_cast<double>(cells.size() + state_->encoding.products.size());
  parallel_ranges(rows, task_count(work), [&](Index, Index begin, Index end) {
    for (Index first = begin; first < end; first += rows_per_block) {
      const std::span<double> sums = std::span(values).subspan(first, std::min(rows_per_block, end - first));
      state_->add_terms(cells, first, sums);
      apply_inverse_link(state_->model, sums);
      checkpoint();
    }
  });
  state_->extrapolation.see(values, cells);
  state_->rows_so_far += rows;
  return values;
}

Notices Predictor::notices() const {
  Notices lines = state_->matcher.notices();
  lines.append_range(state_->extrapolation.notices());
  return lines;
}

Predictions Model::predict(const Table& table, const RunOptions& run) const {
  Predictor predictor(*this);
  return {.values = predictor.predict(table, run), .notices = predictor.notices()};
}

Predictions Model::predict(const MatrixView& x, const RunOptions& options) const {
  const Run run(options);
  const std::shared_ptr<const Design> terms = array_design(checked_encoding(*this), x);
  const auto* dense = std::get_if<DenseMatrix>(&x);
  if (dense != nullptr &&
      std::ranges::any_of(conventions.missing, [](auto& code) { return read_number(code).has_value(); }))
    return predict(table_of(*dense, *encoding), options);  // A code such as -999 gets the fill.
  check_stored_values(x);
  Predictions predictions{.values = linear_predictions(*terms, coefficients, {&intercept, 1})};
  apply_inverse_link(*this, predictions.values);
  Extrapolation extrapolation(*encoding);
  extrapolation.see(predictions.values);
  predictions.notices = extrapolation.notices();
  return predictions;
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
  return linear_predictions(*design, coefficients, intercepts);
}

}  // namespace riata
