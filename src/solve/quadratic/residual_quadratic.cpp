#include "base/run.hpp"
#include "solve/quadratic/columns.hpp"
#include "solve/quadratic/quadratic.hpp"

namespace riata {
namespace {

/// A vector over the rows, values + level·√w, so that adding a sparse column costs only its entries. Centred columns
/// are orthogonal to √w, so a column's product with it is entries·values + level·(entries·√w).
struct RowVector {
  Vector values;
  double level = 0;
};

template <class Columns>
class ResidualQuadratic final : public Quadratic {
 public:
  ResidualQuadratic(Rows& rows, Index target, IndexSpan terms, std::shared_ptr<const Columns> columns)
      : Quadratic(rows.statistics().curvature(terms), rows.statistics().y_squares[target]),
        columns_(std::move(columns)),
        all_(index_range(0, size())),
        y_(rows.centred_target(target)),
        roots_(rows.root_weights()),
        per_weight_(1 / rows.statistics().weight),
        residual_{y_} {}

  [[nodiscard]] std::unique_ptr<Quadratic> clone() const override { return std::make_unique<ResidualQuadratic>(*this); }

  Iterate iterate() override {
    return {beta_, gradient(), residual().squaredNorm() * per_weight_ / 2, deviations_, y_deviation_};
  }

  const Vector& gradient() override {
    if (gradient_.size() == 0) gradient_ = -correlate(all_, residual_);
    return gradient_;
  }

  [[nodiscard]] double derivative(Index j) const override { return -column_times(j, residual_); }

  void prefetch(Index j) const override { columns_->fetch(j); }

  void set(Index j, double value) override {
    const double step = beta_[j] - value;
    residual_.level -= columns_->add({&j, 1}, &step, residual_.values.data());
    beta_[j] = value;
    gradient_.resize(0);
  }

  void assign(const Vector& beta) override {
    beta_ = beta;
    Indices support;
    std::ranges::copy_if(all_, std::back_inserter(support), [&](Index j) { return beta[j] != 0; });
    residual_ = combine(support, -beta(IndexSpan(support)));
    residual_.values += y_;
    gradient_.resize(0);
  }

  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override {
    return correlate(rows, combine(columns, v));
  }

  [[nodiscard]] Matrix block(IndexSpan rows, IndexSpan columns) const override {
    return columns_->cross(rows, columns) * per_weight_;
  }

  [[nodiscard]] Vector residual() const override { return residual_.values + residual_.level * roots_; }

  [[nodiscard]] cost::Step costs(IndexSpan terms) const override { return columns_->costs(terms); }

 private:
  [[nodiscard]] double column_times(Index j, const RowVector& r) const {
    return (columns_->dot(j, r.values.data()) + r.level * columns_->sum(j)) * per_weight_;
  }

  [[nodiscard]] Indices shares_of(IndexSpan terms) const {
    return share_out(terms, [&](Index j) { return columns_->cost(j); });
  }

  [[nodiscard]] RowVector combine(IndexSpan terms, const Vector& v) const {
    const Indices bounds = shares_of(terms);
    std::vector<RowVector> shares(bounds.size() - 1);
    parallel_for(std::ssize(shares), [&](Index task) {
      RowVector share{Vector::Zero(y_.size())};
      const IndexSpan some = terms.subspan(bounds[task], bounds[task + 1] - bounds[task]);
      share.level = -columns_->add(some, v.data() + bounds[task], share.values.data());
      shares[task] = std::move(share);
    });
    for (std::size_t task = 1; task < shares.size(); ++task) {
      shares[0].values += shares[task].values;
      shares[0].level += shares[task].level;
    }
    return std::move(shares[0]);
  }

  [[nodiscard]] Vector correlate(IndexSpan terms, const RowVector& r) const {
    const Indices bounds = shares_of(terms);
    Vector result(terms.size());
    parallel_for(std::ssize(bounds) - 1, [&](Index task) {
      for (Index k = bounds[task]; k < bounds[task + 1]; ++k) {
        if (k + 1 < bounds[task + 1]) columns_->fetch(terms[k + 1]);
        result[k] = column_times(terms[k], r);
      }
    });
    return result;
  }

  std::shared_ptr<const Columns> columns_;
  Indices all_;
  Vector y_;
  Vector roots_;
  double per_weight_;
  RowVector residual_;
  Vector gradient_;  ///< Empty when out of date.
};

}  // namespace

std::unique_ptr<Quadratic> make_residual_quadratic(Rows& rows, Index target, IndexSpan terms, const Matrix* gathered) {
  if (rows.shape().layout == Layout::sparse) {
    return std::make_unique<ResidualQuadratic<SparseColumns>>(rows, target, terms,
                                                              std::make_shared<SparseColumns>(rows, terms));
  }
  return std::make_unique<ResidualQuadratic<DenseColumns>>(rows, target, terms,
                                                           std::make_shared<DenseColumns>(rows, terms, gathered));
}

}  // namespace riata
