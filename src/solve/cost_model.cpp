#include "solve/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/run.hpp"
#include "simd/vectors.hpp"
#include "solve/direct/covariance_factor.hpp"
#include "solve/task.hpp"

namespace riata::cost {
namespace {

constexpr double blocked_speedup = 5;       ///< Of a product of matrices over one with a vector, per multiply-add.
constexpr double quick_factor_side = 2000;  ///< Under a second.
constexpr double usual_iteration = 20'000;  ///< Work per stored value: some thousands of sparse products with X.

double real(Index count) { return static_cast<double>(count); }
double cholesky_work(double side) { return side * side * side / 6; }

/// Less than this share of the cells is stored.
bool is_sparser_than(double share, const Rows::Shape& shape, Index terms) {
  return shape.stored < share * real(shape.rows) * real(terms);
}

bool factor_beats_iteration(double side, double stored) {
  return side <= quick_factor_side || cholesky_work(side) <= usual_iteration * stored;
}

/// As many products with X as cost the same as forming a matrix of this side, and factoring it so many times.
double products_per_direct_solve(const Rows& rows, Index side, Index factors) {
  constexpr Index factors_per_spectrum = 20;  // More λ than this share one eigendecomposition.
  constexpr double forming_per_cell = 20;
  constexpr double vectors_per_product = 8;  // Of a value per term, in a step of conjugate gradients.
  const double direct = forming_per_cell * real(side) * real(side) +
                        cholesky_work(real(side)) / blocked_speedup * real(std::min(factors, factors_per_spectrum));
  return direct / (2 * sparse_entry * (rows.shape().stored + vectors_per_product * real(rows.terms().count)));
}

bool may_iterate(const Rows& rows) { return !rows.has_gram() && rows.shape().in_memory(); }

}  // namespace

bool prefers_gram(const Rows::Shape& shape, Index terms, const Options& options, Index fits) {
  if (terms > most_gram_terms || is_descent(options.solver.method) || options.family != Family::gaussian) return false;
  constexpr Index memory_bound_terms = 128;  // So few multiply-adds hide behind the reading of X.
  if (terms <= memory_bound_terms) return true;
  if (terms > shape.rows) return false;
  const double p = real(terms);
  const std::vector<double>& given = options.grid.lambdas;
  const bool ols = std::ranges::contains(given, 0.0);
  const bool direct = ols || options.penalty.l1_ratio == 0;
  const bool sparse = is_sparser_than(0.5, shape, terms);
  const bool one_lambda = given.size() == 1 || options.grid.per_target;
  const bool keeps_factor = ols && terms <= CovarianceFactor::most_terms;
  if (sparse && direct && one_lambda && p * p > shape.stored && !keeps_factor) return false;
  if (direct) return !sparse || factor_beats_iteration(p, shape.stored);

  constexpr std::size_t least_long_path = 10;
  const bool long_path = given.empty() || given.size() >= least_long_path || options.solver.method == Solver::lars;
  if (sparse) {
    constexpr Index cached_gram_terms = 700;  // 4 MB, in which scattered sums are cheap.
    constexpr double cells_per_entry_if_reused = 8;
    return terms <= cached_gram_terms ||
           p * p <= (long_path || fits > 1 ? cells_per_entry_if_reused : 1) * shape.stored;
  }
  // A pass costs as much as some 12 multiply-adds a cell, a working set takes 6 to 12 passes and its own Gram matrix,
  // and a long path on tall data ends with most terms in that set anyway.
  constexpr Index terms_per_fit = 400;
  constexpr Index terms_per_long_path = 4000;
  return terms <= (long_path ? terms_per_long_path : terms_per_fit) * fits;
}

bool expects_most_terms(Rows& rows, Index target, const Options& options, double l1_ratio, double lambda) {
  const Rows::Shape& shape = rows.shape();
  const Index p = rows.terms().count;
  if (p > std::min(shape.rows / 2, most_gram_terms) || is_sparser_than(0.5, shape, p)) return false;
  const Rows::Statistics& statistics = rows.statistics();
  const ElasticNet penalty(rows, options, l1_ratio);
  constexpr double usual_noise = 0.25;  // Of a term's chance correlation with y, which the other terms partly explain.
  const double noise = usual_noise * std::sqrt(statistics.y_squares[target] / real(shape.rows));
  return 2 * (lambda * penalty.l1().array() < noise * statistics.curvature.array().sqrt()).count() > p;
}

bool affords_moments(const Rows::Shape& shape, Index columns, Index parts, Index all_parts) {
  constexpr Index merge_cost = 8;      // Of a cell of two parts' moments.
  constexpr Index few_rows = 100;      // Below this, either way takes no time.
  constexpr double always_held = 6e7;  // Cells, about 500 MB.
  return shape.targets <= most_summed_targets &&
         real(all_parts) * real(columns) * real(columns) <= std::max(always_held, shape.stored) &&
         merge_cost * parts <= std::max(shape.rows, few_rows);
}

bool lars_begins_with_gram(const Rows& rows, bool ends_early) {
  constexpr Index terms_per_short_path = 400;
  const Index most = ends_early ? terms_per_short_path * rows.shape().targets : most_gram_terms;
  return rows.terms().count <= std::min({rows.shape().rows, most_gram_terms, most});
}

bool lars_turns_to_gram(const Rows& rows) {
  constexpr Index terms_per_pass = 120;
  const Index p = rows.terms().count;
  return p <= std::min(rows.shape().rows, most_gram_terms) && rows.passes() * terms_per_pass > p;
}

bool can_factorise(const Rows& rows, Index side) {
  return side <= std::min(most_gram_terms, largest_gram_side(rows)) &&
         (!may_iterate(rows) || factor_beats_iteration(real(side), rows.shape().stored));
}

bool ridge_is_dual(const Rows& rows, const ElasticNet& penalty) {
  if (!may_iterate(rows) || rows.shape().rows > penalty.size() + 1) return false;
  return 2 * std::ssize(penalty.unpenalised_terms(1)) < rows.shape().rows;
}

double ridge_iteration_budget(const Rows& rows, const ElasticNet& penalty, Index solves, Index lambdas) {
  if (!may_iterate(rows)) return 0;
  const Index n = rows.shape().rows;
  const Index p = penalty.size();
  const bool dual = ridge_is_dual(rows, penalty);
  const bool far_too_wide = !dual && real(p) > 2 * real(n) + quick_factor_side;
  if (far_too_wide || !can_factorise(rows, std::min(n, p))) return infinity;
  // Sparse data is often well conditioned, so there iteration gets as much work as the direct solve would take.
  constexpr double usual_steps = 20;
  const double budget = products_per_direct_solve(rows, dual ? n : p, lambdas);
  return rows.shape().layout == Layout::sparse && budget > usual_steps * real(solves) ? budget : 0;
}

bool precise_rows_are_cheap(const Rows& rows) {
  constexpr double most_products = 2e9;  // About a second.
  return real(rows.shape().rows) * real(rows.shape().rows) * real(rows.terms().count) <= most_products;
}

LeastSquaresPlan plan_least_squares(const Rows& rows, Index targets) {
  if (!may_iterate(rows)) return {};
  constexpr Index largest_side = 10'000;   // Of a factor that iteration may fall back on: some seconds.
  constexpr double most_cells = 5e7;       // Of wide, sparse X made dense for QR.
  constexpr double cheap_qr = 1e7;         // Some milliseconds.
  constexpr double least_products = 3000;  // For each target, where there is nothing to fall back on.
  constexpr Index factors_per_wide_qr = 20;
  const Index side = std::min(rows.shape().rows, rows.terms().count);
  const bool wide = side == rows.shape().rows;
  const bool sparse = rows.shape().layout == Layout::sparse;
  LeastSquaresPlan plan{.factorises = can_factorise(rows, side)};
  // A factor also names the dependent terms and gives intervals, so it is preferred while a model can keep it.
  if (!plan.factorises || (!wide && sparse && side > CovarianceFactor::most_terms)) {
    plan.factorises |= side <= largest_side;
    // Wide data that is slow to iterate on is ill-conditioned, and will need QR.
    plan.iteration_budget = plan.factorises ? products_per_direct_solve(rows, side, wide ? factors_per_wide_qr : 1)
                                            : least_products * real(targets);
  }
  if (plan.factorises && wide) {
    const double cells = real(side) * real(rows.terms().count);
    plan.by_rows = cells * real(side) > cheap_qr;
    plan.factorises = !sparse || cells <= most_cells;
  }
  return plan;
}

bool working_set_needs_gram(const Rows::Shape& shape, Index size) {
  if (!shape.in_memory()) return true;
  constexpr double always_small = 4e6;   // Cells, 32 MB.
  constexpr double largest_copy = 0.25;  // Of X.
  return shape.is_dense() && real(size) * real(shape.rows) > std::max(always_small, largest_copy * shape.stored) &&
         size <= std::min(shape.rows, most_gram_terms);
}

Index least_candidates(const Rows& rows) {
  // Sparse columns are cheap to keep beside a pass, and many rows allow a large support.
  constexpr Index dense_candidates = 200;
  constexpr Index rows_per_sparse_candidate = 12;
  constexpr Index streamed_candidates = 1000;  // A term that was left out costs two more passes.
  const bool sparse = is_sparser_than(1 / (2 * sparse_entry), rows.shape(), rows.terms().count);
  return std::max(rows.shape().streamed ? streamed_candidates : dense_candidates,
                  sparse ? rows.shape().rows / rows_per_sparse_candidate : 0);
}

bool reads_all_columns(const Rows& rows, Index columns) {
  constexpr double share_by_columns = 0.2;
  constexpr double share_by_rows = 0.06;  // Each cell that is picked from a row brings its whole cache line.
  const double share = rows.shape().layout == Layout::by_columns ? share_by_columns : share_by_rows;
  return real(columns) > share * real(rows.terms().count);
}

bool leaps_down_the_path(const Rows& rows) {
  constexpr Index many_rows = 5000;  // Then a support that overshoots is still far from singular, and sweeps bear it.
  return !rows.has_gram() && rows.shape().layout == Layout::sparse && rows.shape().rows > many_rows;
}

bool repeats_waypoint(Index missed, Index support) {
  constexpr double tolerable_share = 0.6;  // Iteration at the next λ is dear to repeat, and this one is rough.
  return real(missed) > tolerable_share * real(support);
}

LambdaBatch lambda_batch(const Rows& rows) {
  // Foresight of the terms that will enter fades with the distance, but a pass over a file is dearer than spare terms.
  return rows.shape().streamed ? LambdaBatch{.most = 32, .widest = 4.5} : LambdaBatch{.most = 16, .widest = 2.1};
}

Index summable_terms(Index parts) {
  return std::min(most_summed_terms, static_cast<Index>(std::sqrt(most_streaming_cells / real(parts))));
}

Index largest_gram_side(const Rows& rows) {
  return rows.shape().streamed && !rows.has_gram() ? most_summed_terms : std::numeric_limits<Index>::max();
}

Index matrix_free_lambdas(Index terms) {
  constexpr double cells_per_term = 80;  // Eight vectors for each λ, in each of ten folds.
  constexpr Index most = 32;             // Their products then take about as long as reading the text of a value.
  return std::clamp<Index>(static_cast<Index>(most_streaming_cells / cells_per_term / real(terms)), 1, most);
}

Step dense_step(Index rows, Index support) {
  // Far more terms than rows come with a strong ridge term, and then iteration is quick.
  constexpr Index spare_terms = 200;
  const double n = real(rows);
  const double k = real(support);
  return {2 * n * k, (n * k * k / 2 + cholesky_work(k)) / blocked_speedup, support <= 2 * rows + spare_terms};
}

Step sparse_step(double pass, Index support) {
  const double k = real(support);
  const double factor = k * pass / simd::row_width_unit + cholesky_work(k) / blocked_speedup;
  return {2 * pass, factor, factor <= affordable_factor};
}

double slowest_sweep(const Step& step) {
  constexpr double on_one_thread = 0.65;
  constexpr double large_product = 2e7;  // A smaller one gains too little from threads.
  // A sweep runs on one thread, and conjugate gradients on all.
  const int threads = step.product > large_product ? free_thread_count() : 1;
  return std::pow(on_one_thread, threads * threads);
}

bool factors_afresh(Index leaving, Index size) {
  constexpr Index removals_per_factor = 4;  // Rotations have none of a blocked factor's speed.
  return removals_per_factor * leaving > size;
}

}  // namespace riata::cost
