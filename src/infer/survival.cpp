// Cox's score residuals and the test of proportional hazards, after Therneau and Grambsch (2000).
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/run.hpp"
#include "infer/distributions.hpp"
#include "infer/family_fit.hpp"
#include "linalg/product.hpp"
#include "loss/cox.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

/// Σ weights·a·aᵀ over the rows of a matrix.
Matrix weighted_gram(const Matrix& a, const Vector& weights) {
  const Vector roots = weights.cwiseSqrt();
  Operand scaled = Operand::of(a);
  scaled.rows.scale = roots.data();
  return gram(scaled);
}

/// Some terms at each event, in the order of the risk sets. Weights are shares of W, as in the response.
struct Events {
  Events(const FamilyFit& fit, const Indices& terms)
      : likelihood(fit.response, fit.eta.col(0), fit.loss->options().ties), x(fit.eta.rows(), terms.size()) {
    const Sample& sample = fit.view.sample();
    const RiskSets& sets = *fit.response.risk_sets;
    if (!terms.empty())
      fit.view.design().read_columns({sample.size, sample.rows, {}}, fit.view.statistics().centre, terms, x);
    means = likelihood.risk_means(x);
    schoenfeld.resize(sets.events, x.cols());
    mean_weights.resize(sets.events);
    for (const RiskSets::Time& time : sets.times) {
      const Index first = std::ssize(rows);
      const Index count = time.end - time.events;
      const IndexSpan own = IndexSpan(sets.order).subspan(time.events, count);
      rows.append_range(own);
      schoenfeld.middleRows(first, count) =
          x(own, Eigen::all).rowwise() - means.middleRows(first, count).colwise().mean().eval();
      mean_weights.segment(first, count).setConstant(time.weight / static_cast<double>(count));
    }
  }

  /// The sum over the events of g times the covariance of the terms among those at risk. No g is negative.
  [[nodiscard]] Matrix information(const Vector& g) const {
    return weighted_gram(x, likelihood.risk_shares(g)) - weighted_gram(means, mean_weights.cwiseProduct(g));
  }

  PartialLikelihood likelihood;
  Matrix x;  ///< Centred, for every row.
  Indices rows;
  Matrix means;         ///< Over the event's denominator.
  Matrix schoenfeld;    ///< The row's own terms, less their mean over the denominators of its time.
  Vector mean_weights;  ///< Of the events at that time.
};

/// For each row, the share that has had its event before the row's time, by Kaplan and Meier, over all strata.
Vector share_failed(const Response& response) {
  Indices order = index_range(0, response.y.rows());
  std::ranges::sort(order, {}, [&](Index row) { return response.y(row, 0); });
  Vector shares(response.y.rows());
  double surviving = 1;
  double at_risk = response.weights.sum();
  for (auto first = order.begin(); first != order.end();) {
    const auto last =
        std::find_if(first, order.end(), [&](Index row) { return response.y(row, 0) != response.y(*first, 0); });
    double events = 0;
    double leaving = 0;
    for (; first != last; ++first) {
      shares[*first] = 1 - surviving;
      leaving += response.weights[*first];
      events += response.event.size() == 0 || response.event[*first] != 0 ? response.weights[*first] : 0;
    }
    surviving *= at_risk > events ? 1 - events / at_risk : 0;
    at_risk -= leaving;
  }
  return shares;
}

/// The terms of each column of the data, as positions in `terms`, beside a test that is not made yet.
std::vector<std::pair<Diagnosis::ColumnTest, Indices>> by_column(const Encoding& encoding, const Indices& terms) {
  std::map<Index, std::pair<Diagnosis::ColumnTest, Indices>> columns;
  for (Index k = 0; k < std::ssize(terms); ++k) {
    Diagnosis::ColumnTest column{encoding.term_name(terms[k]), terms[k], terms[k] + 1};
    if (!encoding.inputs.empty() && terms[k] < encoding.first_product()) {
      const Input& input = *std::prev(std::ranges::upper_bound(encoding.inputs, terms[k], {}, &Input::first_term));
      column = {input.name, input.first_term, input.first_term + input.width()};
    }
    columns.try_emplace(column.begin, column, Indices()).first->second.second.push_back(k);
  }
  return columns | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace

Equations cox_equations(const FamilyFit& fit, const Indices& terms, const Information& information) {
  // A row's score is its Schoenfeld residual, less its expected share of x − x̄ at every event for which it is at risk.
  Events events(fit, terms);
  const Vector weights = fit.response.weights(events.rows);
  parallel_for(events.x.cols(), [&](Index j) {
    auto x = events.x.col(j);
    x = events.likelihood.risk_shares(events.means.col(j)) - events.likelihood.diagonal.cwiseProduct(x);
    x(events.rows) += weights.cwiseProduct(events.schoenfeld.col(j));
  });
  const auto scores = std::make_shared<const Matrix>(std::move(events.x));
  const auto at = [scores,
                   map = Matrix(fit.weight() * information.whitening.topRows(terms.size()))](IndexSpan positions) {
    const Index count = std::ssize(positions);
    return Scores{inner_product(map, Matrix((*scores)(positions, Eigen::all).transpose())), Vector::Ones(count),
                  Vector::Constant(count, undefined)};
  };
  return {information.whitening, at, scores->rows()};
}

/// The score test of letting each coefficient drift as β + θ·g(t), where g is `share_failed`.
void test_hazards(const FamilyFit& fit, const Indices& terms, Diagnosis& diagnosis, Evidence& evidence) {
  constexpr Index least_events_per_term = 3;  // With fewer, the statistics are far from χ².
  if (terms.empty() || fit.response.risk_sets->events < least_events_per_term * std::ssize(terms)) return;
  const Events events(fit, terms);
  const Vector g = share_failed(fit.response)(events.rows);
  const Vector weights = fit.response.weights(events.rows);
  const Vector deviations = fit.view.statistics().curvature(terms).cwiseSqrt();
  const Indices all = index_range(0, std::ssize(terms));
  const auto whiten = [&](const Matrix& information, const Indices& some) {
    return Information(information(some, some), Vector::Zero(std::ssize(some)), some, deviations).whitening;
  };
  // The score and information of θ, less what β accounts for. A penalty leaves β a score of its own.
  const Matrix root = whiten(events.information(Vector::Ones(g.size())), all);
  const Matrix shared = product(events.information(g), root);
  const Vector score = inner_product(events.schoenfeld, Vector(weights.cwiseProduct(g))) -
                       product(shared, inner_product(root, inner_product(events.schoenfeld, weights)));
  const Matrix information = events.information(g.cwiseAbs2()) - gram(Operand::of(shared).transposed());
  const auto test = [&](const Indices& some) {
    const Vector z = inner_product(whiten(information, some), score);
    return chi_squared_test(fit.weight() * z.squaredNorm(), static_cast<double>(z.size()));
  };

  diagnosis.proportional_hazards = test(all);
  for (auto& [column, positions] : by_column(*fit.view.data().encoding, terms)) {
    column.test = test(positions);
    diagnosis.hazard_tests.push_back(std::move(column));
  }
  const Index worst = std::ranges::max(all, {}, [&](Index k) { return std::fmax(test({k}).statistic, -1); });
  if (std::isnan(test({worst}).statistic)) return;
  const double spread = std::sqrt((g.array() - g.mean()).square().mean());
  evidence.hazard_drift = std::abs(score[worst]) / information(worst, worst) * deviations[worst] * spread;
  const Vector scaled = weights.sum() * product(events.schoenfeld, product(root, root.row(worst).transpose()));
  diagnosis.schoenfeld = {diagnosis.terms[terms[worst]].term, to_std(Vector(fit.response.y.col(0)(events.rows))),
                          to_std(Vector(scaled.array() + fit.beta(terms[worst], 0)))};
}

}  // namespace riata
