#include "base/run.hpp"
#include "data/sparse_design.hpp"
#include "data/view.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"
#include "solve/quadratic.hpp"

namespace riata {
namespace {

constexpr double entry_cost = 4;  // An indexed multiply-add, in dense ones.

/// Gathered dense columns of X̃.
class DenseColumns {
 public:
  DenseColumns(DataView& rows, IndexSpan terms) : values_(rows.sample().size, terms.size()) {
    rows.design().read_columns(rows.sample(), rows.statistics().centre, terms, values_);
  }

  [[nodiscard]] double cost(Index) const { return static_cast<double>(values_.rows()); }
  [[nodiscard]] double dot(Index j, const double* r) const { return simd::dot(&values_(0, j), r, values_.rows()); }
  void add(Index j, double factor, double* r) const { simd::add_scaled(factor, &values_(0, j), r, values_.rows()); }
  [[nodiscard]] static double offset(Index) { return 0; }
  [[nodiscard]] static double sum(Index) { return 0; }

 private:
  Matrix values_;
};

/// Gathered sparse columns of X̃. Column j is its entries less offset(j)·√w.
class SparseColumns {
 public:
  SparseColumns(DataView& rows, IndexSpan terms)
      : gathered_(CentredColumns(*rows.design().sparse(), rows.sample(), rows.statistics().centre), terms) {}

  [[nodiscard]] double cost(Index j) const { return entry_cost * static_cast<double>(gathered_.entries[j].size + 8); }
  [[nodiscard]] double dot(Index j, const double* r) const { return gathered_.entries[j].dot(r); }
  void add(Index j, double factor, double* r) const { gathered_.entries[j].add_to(factor, r); }
  [[nodiscard]] double offset(Index j) const { return gathered_.offsets[j]; }
  [[nodiscard]] double sum(Index j) const { return gathered_.sums[j]; }

 private:
  GatheredColumns gathered_;
};

/// A vector over the rows, values + level·√w, so that adding a sparse column costs only its entries. Centred columns
/// are orthogonal to √w, so a column's product with it is entries·values + level·(entries·√w).
struct RowVector {
  Vector values;
  double level = 0;
};

template <class Columns>
class ResidualQuadratic final : public Quadratic {
 public:
  ResidualQuadratic(DataView& rows, Index target, IndexSpan terms)
      : Quadratic(rows.statistics().curvature(terms), rows.statistics().y_squares[target]),
        columns_(rows, terms),
        all_(index_range(0, size())),
        y_(rows.centred_target(target)),
        roots_(rows.sample().roots()),
        per_weight_(1 / rows.statistics().weight),
        residual_{y_} {
    for (Index j = 0; j < size(); ++j) cost_ += columns_.cost(j);
  }

  [[nodiscard]] double correlation(Index j) const override { return column_times(j, residual_); }

  void set(Index j, double value) override {
    add_column(j, beta_[j] - value, residual_);
    beta_[j] = value;
    correlations_.resize(0);
  }

  void assign(const Vector& beta) override {
    beta_ = beta;
    residual_ = combine(all_, -beta);
    residual_.values += y_;
    correlations_.resize(0);
  }

  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override {
    return correlate(rows, combine(columns, v));
  }

  [[nodiscard]] double product_cost() const override { return 2 * cost_; }

 private:
  const Vector& correlations() override {
    if (correlations_.size() == 0) correlations_ = correlate(all_, residual_);
    return correlations_;
  }

  [[nodiscard]] double loss() const override {
    return (residual_.values + residual_.level * roots_).squaredNorm() * per_weight_ / 2;
  }

  [[nodiscard]] double column_times(Index j, const RowVector& r) const {
    return (columns_.dot(j, r.values.data()) + r.level * columns_.sum(j)) * per_weight_;
  }

  void add_column(Index j, double factor, RowVector& r) const {
    columns_.add(j, factor, r.values.data());
    r.level -= factor * columns_.offset(j);
  }

  /// The boundaries of runs of the terms that cost about the same, one for each task.
  [[nodiscard]] Indices share_out(IndexSpan terms) const {
    double total = 0;
    for (const Index j : terms) total += columns_.cost(j);
    const auto tasks = static_cast<double>(task_count(total));
    Indices bounds{0};
    double done = 0;
    for (Index k = 0; static_cast<double>(bounds.size()) < tasks && k < std::ssize(terms); ++k) {
      done += columns_.cost(terms[k]);
      if (done * tasks >= total * static_cast<double>(bounds.size())) bounds.push_back(k + 1);
    }
    bounds.push_back(std::ssize(terms));
    return bounds;
  }

  [[nodiscard]] RowVector combine(IndexSpan terms, const Vector& v) const {
    const Indices bounds = share_out(terms);
    std::vector<RowVector> shares(bounds.size() - 1);
    parallel_for(std::ssize(shares), [&](Index task) {
      RowVector share{Vector::Zero(y_.size())};
      for (Index k = bounds[task]; k < bounds[task + 1]; ++k) {
        if (v[k] != 0) add_column(terms[k], v[k], share);
      }
      shares[task] = std::move(share);
    });
    for (std::size_t task = 1; task < shares.size(); ++task) {
      shares[0].values += shares[task].values;
      shares[0].level += shares[task].level;
    }
    return std::move(shares[0]);
  }

  [[nodiscard]] Vector correlate(IndexSpan terms, const RowVector& r) const {
    const Indices bounds = share_out(terms);
    Vector result(terms.size());
    parallel_for(std::ssize(bounds) - 1, [&](Index task) {
      for (Index k = bounds[task]; k < bounds[task + 1]; ++k) result[k] = column_times(terms[k], r);
    });
    return result;
  }

  Columns columns_;
  Indices all_;
  Vector y_;
  Vector roots_;
  double per_weight_;
  double cost_ = 0;
  RowVector residual_;
  Vector correlations_;  ///< Empty when out of date.
};

}  // namespace

std::unique_ptr<Quadratic> make_residual_quadratic(DataView& rows, Index target, IndexSpan terms) {
  if (rows.design().is_sparse()) return std::make_unique<ResidualQuadratic<SparseColumns>>(rows, target, terms);
  return std::make_unique<ResidualQuadratic<DenseColumns>>(rows, target, terms);
}

}  // namespace riata
