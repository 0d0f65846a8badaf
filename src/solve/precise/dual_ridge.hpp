#pragma once

#include <map>

#include "linalg/doubled.hpp"
#include "linalg/shifted_system.hpp"
#include "penalty/elastic_net.hpp"

namespace riata {

/// Ridge on the rows' side in doubled precision, for rows that are nearly dependent or columns of very uneven size.
///
/// The intercept, the unpenalised terms and those that would drown the rest of K form the matrix P, and are solved for
/// directly. With M = K + λ over the other terms, (PᵀM⁻¹P + W·D)·b = PᵀM⁻¹ỹ and α = M⁻¹(ỹ − P·b). The residual is λα.
class PreciseDualRidge {
 public:
  /// `unpenalised` are independent.
  PreciseDualRidge(Rows& rows, const ElasticNet& penalty, Indices unpenalised, Indices targets);

  struct Solved {
    bool resolved = true;               ///< False if even this precision cannot tell λ from 0.
    std::vector<DoubledVector> alpha;   ///< For each target.
    std::vector<DoubledVector> direct;  ///< b
    Vector slack;                       ///< If asked for: (1 − h)/λ for each row, where h is its leverage.
  };

  /// Solves at those λ where it has not yet, on all threads.
  void solve(const std::vector<double>& lambdas, bool with_leverages);
  [[nodiscard]] const Solved& at(double lambda) const { return solved_.at(lambda); }
  /// Writes a solution for each shift, whose column is a position among the targets.
  void deliver(std::span<const Shift> shifts, double tolerance, std::span<Solution* const> solutions);

 private:
  [[nodiscard]] Solved solve_at(double lambda, bool with_leverages) const;
  /// Calls `visit` with some terms of K at a time, and their columns.
  void for_each_batch(const std::function<void(IndexSpan, const DoubledMatrix&)>& visit);

  Rows& rows_;
  const ElasticNet& penalty_;
  Indices targets_;
  Indices direct_terms_;
  Indices kernel_terms_;
  Vector scale_;  ///< 1/√(W·D) for the terms of K.
  DoubledMatrix kernel_;
  DoubledMatrix direct_;  ///< P: the columns of `direct_terms_`, after √w if there is an intercept.
  DoubledMatrix y_;
  std::map<double, Solved> solved_;
};

}  // namespace riata
