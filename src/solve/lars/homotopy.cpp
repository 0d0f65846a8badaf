#include "solve/lars/homotopy.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/task.hpp"

namespace riata {

Homotopy::Homotopy(Rows& rows, Index target, const ElasticNet& penalty, double ridge_lambda, bool drops)
    : rows_(rows),
      penalty_(penalty),
      ridge_lambda_(ridge_lambda),
      drops_(drops),
      xy_(rows.statistics().correlations.col(target)),
      deviations_(rows.statistics().curvature.cwiseSqrt()),
      y_deviation_(std::sqrt(rows.statistics().y_squares[target])),
      waiting_(penalty.free_terms()),
      level_(xy_(waiting_)),
      slope_(Vector::Zero(level_.size())),
      dependent_(penalty.size()) {
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, 1);
    const auto allowed = [&](double bound) {
      return std::isinf(bound) || (bound == 0 && (term.l1 > 0 || penalty.is_held(j)));
    };
    if (!allowed(term.lower) || !allowed(term.upper)) {
      fail(
          "term {} is kept within [{}, {}]; LARS can only fix the sign of a term whose penalty factor is above 0, so "
          "use {}",
          rows.terms().label(j), term.lower, term.upper, spell_option("solver", "auto"));
    }
  }
  for (const Index j : penalty.free_terms()) {
    if (penalty.l1()[j] == 0) enter(j, 0);
  }
}

bool Homotopy::is_sound() const {
  constexpr double largest_condition = 3e4;  // Its square leaves some seven digits.
  if (least_pivot_ * largest_condition < 1) return false;
  if (active().empty()) return true;
  const Vector sizes = (deviations_(active()).cwiseAbs2() + as_vector(factor_.shifts())).cwiseSqrt();
  return lower_condition(factor_.lower(), sizes) <= largest_condition;
}

bool Homotopy::apply(const Event<double>& event) {
  if (event.sign != 0) return enter(event.term, event.sign);
  leave(event.term);
  return true;
}

Vector Homotopy::gram_column(Index term) {
  const Index p = penalty_.size();
  if (rows_.has_gram() || cost::lars_turns_to_gram(rows_)) return rows_.gram().col(term).head(p);
  constexpr double most_cells = 1e9;
  if (static_cast<double>(p) * static_cast<double>(active().size()) > most_cells) {
    fail("LARS has {} of {} terms active, which is past its memory limit; end the path sooner or use another solver",
         active().size(), p);
  }
  if (!foreseen_.contains(term)) {
    // A pass over X costs about the same for several columns, so fetch those that would enter next as well.
    constexpr Index at_once = 12;
    std::vector<std::pair<double, Index>> entries;
    for (Index k = 0; k < std::ssize(waiting_); ++k) {
      const Index j = waiting_[k];
      const double room = penalty_.l1()[j] - (level_[k] > 0 ? slope_[k] : -slope_[k]);
      if (j != term && room > 0) entries.emplace_back(std::abs(level_[k]) / room, j);
    }
    const Index likely = std::min(2 * at_once, std::ssize(entries));
    std::ranges::partial_sort(entries, entries.begin() + likely, std::greater());
    Indices wanted{term};
    std::unordered_map<Index, Vector> kept;
    for (Index k = 0; k < likely; ++k) {
      if (auto known = foreseen_.extract(entries[k].second)) {
        kept.insert(std::move(known));
      } else if (std::ssize(wanted) < at_once) {
        wanted.push_back(entries[k].second);
      }
    }
    foreseen_ = std::move(kept);
    const Matrix block = rows_.cross(index_range(0, p), wanted);
    for (Index k = 0; k < block.cols(); ++k) foreseen_[wanted[k]] = block.col(k);
  }
  return std::move(foreseen_.extract(term).mapped());
}

Vector Homotopy::waiting_times(const Vector& v) const {
  std::vector<const double*> columns(crossing_.size());
  std::ranges::transform(crossing_, columns.begin(), [](const Vector& column) { return column.data(); });
  Vector result = Vector::Zero(std::ssize(waiting_));
  add_combination(columns, v.data(), result);
  return result;
}

bool Homotopy::enter(Index term, double sign) {
  const Vector column = gram_column(term);
  const Index size = std::ssize(active());
  const double ridge = penalty_.at(term, ridge_lambda_).l2;
  const auto entries = [&](IndexSpan rows, IndexSpan) -> Matrix { return column(rows); };
  if (!factor_.append(entries, {&term, 1}, {&ridge, 1}).empty()) {
    dependent_[term] = true;
    least_pivot_ = 0;
    return false;
  }

  const Index place = std::ranges::find(waiting_, term) - waiting_.begin();
  const Index last = std::ssize(waiting_) - 1;
  const double pivot = factor_.lower()(size, size);
  least_pivot_ = std::min(least_pivot_, pivot / deviations_[term]);
  const double base_step = level_[place] / pivot;
  const double direction_step = (sign * penalty_.l1()[term] - slope_[place]) / pivot;
  waiting_[place] = waiting_[last];
  level_[place] = level_[last];
  slope_[place] = slope_[last];
  for (Vector& crossing : crossing_) crossing[place] = crossing[last];
  waiting_.pop_back();
  signs_.push_back(sign);
  base_.push_back(0);
  direction_.push_back(0);
  crossing_.emplace_back(level_.size()).head(last) = column(IndexSpan(waiting_));

  // Both solutions change along the same vector, L⁻ᵀe.
  Vector change = Vector::Unit(size + 1, size);
  factor_.backward(change.data());
  for (Index k = 0; k <= size; ++k) {
    base_[k] += base_step * change[k];
    direction_[k] += direction_step * change[k];
  }
  const Vector image = waiting_times(change);
  level_.head(last) -= base_step * image;
  slope_.head(last) += direction_step * image;
  return true;
}

void Homotopy::leave(Index term) {
  const Index place = std::ranges::find(active(), term) - active().begin();
  factor_.remove({&place, 1});
  signs_.erase(signs_.begin() + place);
  crossing_.erase(crossing_.begin() + place);
  const Vector row = rows_.cross(active(), {&term, 1});
  for (Index k = 0; k < row.size(); ++k) crossing_[k][std::ssize(waiting_)] = row[k];
  waiting_.push_back(term);
  dependent_.assign(dependent_.size(), false);

  base_ = to_std(xy_(IndexSpan(active())));
  direction_ = to_std(penalty_.l1()(IndexSpan(active())).cwiseProduct(as_vector(signs_)));
  factor_.solve(base_.data());
  factor_.solve(direction_.data());
  level_.head(std::ssize(waiting_)) = xy_(waiting_) - waiting_times(as_vector(base_));
  slope_.head(std::ssize(waiting_)) = waiting_times(as_vector(direction_));
}

}  // namespace riata
