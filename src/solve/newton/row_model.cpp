// A loss's quadratic model where its Hessian is too large to hold: columns of X, and the curvature along η.
#include <algorithm>

#include "solve/newton/local_model.hpp"
#include "solve/quadratic/columns.hpp"
#include "solve/quadratic/coordinate_descent.hpp"

namespace riata {
namespace {

/// Where a model's coefficients are among the columns of their terms.
struct Slots {
  Indices terms;
  Indices columns;
  Indices outputs;

  Slots(IndexSpan coefficients, Index width) {
    for (const Index coefficient : coefficients) {
      if (terms.empty() || terms.back() != coefficient / width) terms.push_back(coefficient / width);
      columns.push_back(std::ssize(terms) - 1);
      outputs.push_back(coefficient % width);
    }
  }
};

/// The model with its levels eliminated. Its state is the change of the gradient along η, over √w.
///
/// `set` moves that by the diagonal of the curvature alone, which is all of it for most losses and a bound for the
/// rest, so a coordinate's step costs only its column. `gradient` and `times` are exact.
template <class Columns>
class CurvedQuadratic final : public Quadratic {
 public:
  CurvedQuadratic(const Objective& objective, const Vector& at, IndexSpan coefficients, double damping)
      : Quadratic(Vector::Ones(std::ssize(coefficients)), objective.yardsticks().deviance),
        slots_(coefficients, objective.outputs()),
        columns_(std::make_shared<Columns>(objective.rows(), slots_.terms)),
        all_(index_range(0, size())),
        roots_(objective.rows().root_weights()),
        per_weight_(1 / objective.rows().statistics().weight),
        level_shares_(Vector::Zero(size())),
        level_products_(size()) {
    std::unique_ptr<Curvature> second =
        objective.rows().curvature(objective.loss(), objective.target(), objective.predictors({&at, 1}));
    const Index width = objective.outputs();
    if (damping > 0) second->diagonal.colwise() += damping * per_weight_ * roots_.cwiseAbs2();
    second_ = std::move(second);
    const Matrix over_roots = second_->diagonal.array().colwise() / roots_.array();
    scaled_ = over_roots.array().colwise() / roots_.array();
    const Vector totals = second_->diagonal.colwise().sum();
    for (Index c = 0; c < size(); ++c) {
      const Index k = slots_.outputs[c];
      const double squares = columns_->squares(slots_.columns[c], &scaled_(0, k));
      level_products_[c] = columns_->dot(slots_.columns[c], &over_roots(0, k));
      if (objective.rows().intercept() && totals[k] > 0) level_shares_[c] = level_products_[c] / totals[k];
      curvature_[c] = std::max({squares - level_shares_[c] * level_products_[c], sum_rounding * squares,
                                std::numeric_limits<double>::min()});
    }
    deviations_ = curvature_.cwiseSqrt();
    Matrix of_levels(width, width);
    for (Index k = 0; k < width; ++k) {
      of_levels.col(k) = second_->times(Vector::Unit(width, k).transpose().replicate(roots_.size(), 1)).colwise().sum();
    }
    level_inverse_ = invert_levels(objective, of_levels);
  }

  /// Makes it the model that has these gradients at `start`.
  void anchor(Vector start, Vector slope, Vector level_slope, double loss) {
    start_ = std::move(start);
    slope_ = std::move(slope);
    level_slope_ = std::move(level_slope);
    loss_ = loss;
    assign(start_);
  }

  /// From those at the anchor to the best ones for β.
  const Vector& change_of_levels() {
    gradient();
    return state_.levels;
  }

  [[nodiscard]] std::unique_ptr<Quadratic> clone() const override { return std::make_unique<CurvedQuadratic>(*this); }
  Iterate iterate() override { return {beta_, gradient(), loss_, deviations_, y_deviation_}; }

  const Vector& gradient() override {
    if (drifted_) assign(Vector(beta_));
    if (gradient_.size() == 0) gradient_ = slope_ + correlate(all_, state_);
    return gradient_;
  }

  [[nodiscard]] double derivative(Index c) const override {
    return slope_[c] + column_times(c, state_) + shifts_[slots_.outputs[c]] * level_products_[c];
  }

  void prefetch(Index c) const override { columns_->fetch(slots_.columns[c]); }

  void set(Index c, double value) override {
    const Index k = slots_.outputs[c];
    const double step = value - beta_[c];
    columns_->add_weighted(slots_.columns[c], step, &scaled_(0, k), &state_.values(0, k));
    shifts_[k] -= step * level_shares_[c];
    beta_[c] = value;
    drifted_ = true;
  }

  void assign(const Vector& beta) override {
    beta_ = beta;
    state_ = respond(all_, beta_ - start_, level_slope_);
    shifts_.setZero(level_slope_.size());
    gradient_.resize(0);
    drifted_ = false;
  }

  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override { return product(rows, columns, v); }

  [[nodiscard]] Matrix block(IndexSpan rows, IndexSpan columns) const override {
    Matrix result(rows.size(), columns.size());
    for (Index k = 0; k < result.cols(); ++k) result.col(k) = product(rows, columns.subspan(k, 1), Vector::Ones(1));
    return result;
  }

  [[nodiscard]] cost::Step costs(IndexSpan /*coefficients*/) const override { return {.factor_wins = false}; }

 private:
  /// What a change of the coefficients does to the gradient along η, once the levels have followed.
  struct Reaction {
    Matrix values;  ///< Over √w.
    Vector totals;  ///< For each output.
    Vector levels;
  };

  [[nodiscard]] Reaction respond(IndexSpan slots, const Vector& change, const Vector& level_slope) const {
    Matrix eta = Matrix::Zero(roots_.size(), level_slope.size());
    Vector offsets = Vector::Zero(level_slope.size());
    for (Index s = 0; s < std::ssize(slots); ++s) {
      if (change[s] == 0) continue;
      const Index k = slots_.outputs[slots[s]];
      offsets[k] += columns_->add({&slots_.columns[slots[s]], 1}, &change[s], &eta(0, k));
    }
    eta.array().colwise() /= roots_.array();
    eta.rowwise() -= offsets.transpose();
    const Vector pull = level_slope + second_->times(eta).colwise().sum().transpose();
    Reaction result{.levels = -level_inverse_.lazyProduct(pull)};
    eta.rowwise() += result.levels.transpose();
    result.values = second_->times(eta);
    result.totals = result.values.colwise().sum();
    result.values.array().colwise() /= roots_.array();
    return result;
  }

  [[nodiscard]] double column_times(Index c, const Reaction& reaction) const {
    const Index column = slots_.columns[c];
    const Index k = slots_.outputs[c];
    return columns_->dot(column, &reaction.values(0, k)) - columns_->sum(column) * per_weight_ * reaction.totals[k];
  }

  [[nodiscard]] Vector correlate(IndexSpan slots, const Reaction& reaction) const {
    Vector result(slots.size());
    const auto cost = [&](Index c) { return columns_->cost(slots_.columns[c]); };
    const Indices bounds = share_out(slots, cost);
    parallel_for(std::ssize(bounds) - 1, [&](Index task) {
      for (Index s = bounds[task]; s < bounds[task + 1]; ++s) result[s] = column_times(slots[s], reaction);
    });
    return result;
  }

  [[nodiscard]] Vector product(IndexSpan rows, IndexSpan columns, const Vector& v) const {
    return correlate(rows, respond(columns, v, Vector::Zero(level_slope_.size())));
  }

  Slots slots_;
  std::shared_ptr<const Columns> columns_;
  std::shared_ptr<const Curvature> second_;
  Indices all_;
  Vector roots_;
  double per_weight_;
  Matrix scaled_;          ///< The diagonal of the curvature, over the weights.
  Vector level_shares_;    ///< How a coefficient's level falls as it rises, by that diagonal.
  Vector level_products_;  ///< And how its derivative rises with that level.
  Matrix level_inverse_;

  Vector start_;
  Vector slope_;
  Vector level_slope_;
  double loss_ = 0;
  Reaction state_;
  Vector shifts_;         ///< Of the levels, by `set`. They are not in the state yet.
  bool drifted_ = false;  ///< `set` came after `assign`.
  Vector gradient_;       ///< Empty when out of date.
};

template <class Columns>
class RowModel final : public LocalModel {
 public:
  RowModel(const Objective& objective, const Vector& at, Indices blocks, const SolverOptions& options, double damping)
      : LocalModel(objective, std::move(blocks), options),
        at_(at),
        quadratic_(objective, at, coefficients(), damping) {}

  [[nodiscard]] bool is_kept() const override { return false; }
  [[nodiscard]] std::unique_ptr<LocalModel> clone() const override { return std::make_unique<RowModel>(*this); }

  Proposal minimise(const Vector& from, const Vector& gradient, double loss, double lambda, double forcing) override {
    const Index outputs = objective().outputs();
    quadratic_.anchor(from(coefficients()), gradient(coefficients()), gradient.tail(outputs), loss);
    if (const ElasticNet* net = penalty().piecewise_quadratic()) {
      reduce_violation(quadratic_, *net, lambda, forcing);
    } else {
      descend_by_blocks(quadratic_, lambda);
    }
    Proposal result{from};
    result.target.tail(outputs) += quadratic_.change_of_levels();
    result.target(coefficients()) = quadratic_.beta();
    return result;
  }

  NewtonStep newton_step(const Vector& gradient, const Indices& some) override {
    return Hessian(objective(), at_, some).newton_step(gradient, some);
  }

 private:
  Vector at_;
  CurvedQuadratic<Columns> quadratic_;
};

}  // namespace

std::unique_ptr<LocalModel> make_row_model(const Objective& objective, const Vector& at, Indices blocks,
                                           const SolverOptions& options, double damping) {
  if (objective.rows().shape().layout == Layout::sparse) {
    return std::make_unique<RowModel<SparseColumns>>(objective, at, std::move(blocks), options, damping);
  }
  return std::make_unique<RowModel<DenseColumns>>(objective, at, std::move(blocks), options, damping);
}

}  // namespace riata
