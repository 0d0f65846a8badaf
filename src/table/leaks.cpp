#include "table/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "linalg/types.hpp"
#include "table/cell_hashes.hpp"

namespace riata {
namespace {

using Pair = std::pair<double, double>;  // A cell and its target.
using Pairs = std::vector<Pair>;

// Exact means to this share of the target's spread: more than rounding to cents leaves, less than instruments do.
constexpr double exact_share = 1e-3;
constexpr Index least_ranked_values = 30;      // Fewer may be the steps of a precise experiment.
constexpr Index least_confirmations = 10;      // Rows that bear a relation out, beyond those that define it.
constexpr Index glance_rows = 8;               // They show of nearly every column that it is not monotone.
constexpr double most_search_cells = 1 << 22;  // Cells times steps: a few milliseconds.
constexpr Index least_steps = 4;

/// A row for each of the sample's, with the target last.
Matrix cells_of(const RowSample& sample) {
  return Eigen::Map<const Matrix>(sample.cells.data(), sample.width(), sample.rows()).transpose();
}

Pairs pairs_of(const ConstVectorRef& x, const ConstVectorRef& y) {
  Pairs pairs;
  for (Index row = 0; row < x.size(); ++row) {
    if (!std::isnan(x[row])) pairs.emplace_back(x[row], y[row]);
  }
  return pairs;
}

/// In no two rows does the order of the cells contradict that of the target, or else its reverse.
bool is_monotone(Pairs pairs) {
  const auto rises = [&] {
    std::ranges::sort(pairs);
    return std::ranges::is_sorted(pairs, {}, &Pair::second);
  };
  if (rises()) return true;
  for (auto& [cell, target] : pairs) target = -target;
  return rises();
}

template <class Value>
Index count_different(const Pairs& pairs, const Value& value) {
  auto values = pairs | std::views::transform(value) | std::ranges::to<std::vector>();
  std::ranges::sort(values);
  return std::ranges::unique(values).begin() - values.begin();
}

/// The column puts many rows in just the order of the target, and not because both grow from row to row.
bool ranks_target(const ConstVectorRef& x, const ConstVectorRef& y) {
  if (x.size() < least_ranked_values || !is_monotone(pairs_of(x.head(glance_rows), y))) return false;
  const Pairs pairs = pairs_of(x, y);
  if (std::ranges::is_sorted(pairs, {}, &Pair::first) || std::ranges::is_sorted(pairs, std::greater(), &Pair::first))
    return false;
  return is_monotone(pairs) && count_different(pairs, &Pair::first) >= least_ranked_values &&
         count_different(pairs, &Pair::second) >= least_ranked_values;
}

/// Rows with one label have one target, and not because nearly all rows have the same.
bool labels_target(const ConstVectorRef& x, const ConstVectorRef& y) {
  std::map<double, double> target_of;
  std::map<double, Index> confirmations;
  for (const auto& [label, target] : pairs_of(x, y)) {
    const auto [entry, is_new] = target_of.try_emplace(label, target);
    if (entry->second != target) return false;
    if (!is_new) ++confirmations[target];
  }
  const auto counts = std::views::values(confirmations);
  return !counts.empty() &&
         std::ranges::fold_left(counts, Index{0}, std::plus()) - std::ranges::max(counts) >= least_confirmations;
}

/// A copy of a row bears nothing out.
Indices different_rows(const Matrix& cells, IndexSpan columns) {
  std::vector<std::uint64_t> hashes(cells.rows());
  for (const Index column : columns) {
    for (Index row = 0; row < cells.rows(); ++row) hashes[row] = stable_hash(hashes[row] + bits_of(cells(row, column)));
  }
  std::unordered_set<std::uint64_t> seen;
  Indices rows = index_range(0, cells.rows());
  std::erase_if(rows, [&](Index row) { return !seen.insert(hashes[row]).second; });
  return rows;
}

/// Takes the columns with the fewest missing cells first, while half of the rows stay complete. Returns those rows.
Indices keep_complete(const Matrix& cells, Indices& columns) {
  const Eigen::ArrayX<Index> missing = cells.array().isNaN().colwise().count().transpose();
  std::ranges::stable_sort(columns, {}, [&](Index column) { return missing[column]; });
  Indices rows = index_range(0, cells.rows());
  std::erase_if(columns, [&](Index column) {
    if (missing[column] == 0) return false;
    Indices fewer = rows;
    std::erase_if(fewer, [&](Index row) { return std::isnan(cells(row, column)); });
    if (2 * std::ssize(fewer) < cells.rows()) return true;
    rows = std::move(fewer);
    return false;
  });
  return rows;
}

/// How far from their median the values lie that are not at it, in ascending order.
std::vector<double> deviations_of(const Vector& y) {
  std::vector<double> values = to_std(y);
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  std::erase(values, median);
  for (double& value : values) value = std::abs(value - median);
  std::ranges::sort(values);
  return values;
}

/// With k of p columns and n rows, chance leaves a share s of the squares with a probability of about
/// p^k·s^((n−k−1)/2). This is the largest k at which that stays below e^−20 for s = `exact_share`, so that a real but
/// noisy relation may account for as much again.
Index most_terms_beyond_chance(Index rows, Index columns) {
  constexpr double log_odds = 20;
  const double per_row = -std::log(exact_share) / 2;
  return static_cast<Index>((per_row * static_cast<double>(rows - 1) - log_odds) / (per_row + std::log(columns)));
}

/// Forward selection by modified Gram-Schmidt. Returns the positions of columns that give y exactly, or none.
Indices exact_combination(Matrix x, Vector y) {
  const std::vector<double> deviations = deviations_of(y);
  if (deviations.empty() || x.cols() == 0) return {};
  // The spread is a median, since one huge row that a column shares would make any fit look exact.
  const double allowed = exact_share * deviations[deviations.size() / 2] * std::sqrt(y.size());
  const Index steps = std::min({x.cols(), most_terms_beyond_chance(x.rows(), x.cols()),
                                std::ssize(deviations) - least_confirmations / 2,
                                std::max(static_cast<Index>(most_search_cells) / x.size(), least_steps)});
  if (steps <= 0) return {};
  const Vector rounding = 64 * epsilon * x.colwise().norm();
  x.rowwise() -= x.colwise().mean();
  y.array() -= y.mean();
  Indices chosen;
  Matrix r = Matrix::Zero(steps, x.cols());
  Vector explained(steps);
  for (Index k = 0; k < steps && y.norm() > allowed; ++k) {
    const Vector lengths = x.colwise().norm();
    const Vector gains =
        (lengths.array() > rounding.array()).select((x.transpose() * y).array().abs() / lengths.array(), 0);
    Index best = 0;
    if (!(gains.maxCoeff(&best) > 0)) return {};
    const Vector q = x.col(best) / lengths[best];
    r.row(k) = q.transpose() * x;
    x.noalias() -= q * r.row(k);
    x.col(best).setZero();
    explained[k] = q.dot(y);
    y -= explained[k] * q;
    chosen.push_back(best);
  }
  if (!(y.norm() <= allowed)) return {};
  // A column that was taken early may have no part in the end. Leaving it out would add β²/(R⁻¹R⁻ᵀ)_kk to the squares.
  const auto size = std::ssize(chosen);
  const Matrix factor = r.topRows(size)(Eigen::all, chosen);
  const Matrix inverse = factor.triangularView<Eigen::Upper>().solve(Matrix::Identity(size, size));
  const Vector losses = (inverse * explained.head(size)).array().abs() / inverse.rowwise().norm().array();
  Indices needed;
  for (Index k = 0; k < size; ++k) {
    if (losses[k] > allowed) needed.push_back(chosen[k]);
  }
  return needed;
}

}  // namespace

bool determines_target(const RowSample& sample, Index column) {
  const Matrix cells = cells_of(sample);
  const Pairs pairs = pairs_of(cells.col(column), cells.col(cells.cols() - 1));
  return is_monotone(pairs) && count_different(pairs, &Pair::second) > 1 &&
         count_different(pairs, &Pair::first) == count_different(pairs, std::identity());
}

Indices leaking_columns(const RowSample& sample, std::span<const Profile> columns, bool log_target) {
  using Eigen::all;
  if (sample.rows() == 0) return {};
  Matrix cells = cells_of(sample);
  const Index target = cells.cols() - 1;
  Indices in_use = index_range(0, target + 1);
  std::erase_if(in_use, [&](Index j) { return j < target && columns[j].left_out(); });
  cells = cells(different_rows(cells, in_use), all).eval();
  in_use.pop_back();
  const Vector y = log_target ? Vector(cells.col(target).array().exp()) : Vector(cells.col(target));
  for (const Index j : in_use) {
    if (columns[j].levels.empty() ? ranks_target(cells.col(j), y) : labels_target(cells.col(j), y)) return {j};
  }
  std::erase_if(in_use, [&](Index j) { return !columns[j].levels.empty(); });
  const Indices rows = keep_complete(cells, in_use);
  Indices found = exact_combination(cells(rows, in_use), y(rows));
  for (Index& position : found) position = in_use[position];
  std::ranges::sort(found);
  return found;
}

}  // namespace riata
