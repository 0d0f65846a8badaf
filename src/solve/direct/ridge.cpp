#include "solve/direct/dual_ridge.hpp"
#include "solve/direct/primal_ridge.hpp"

namespace riata {

void solve_ridge(Rows& rows, const SolverOptions& options, Batch& batch) {
  const std::vector<Shift> shifts = batch.shifts();
  const double budget =
      cost::ridge_iteration_budget(rows, batch.penalty, std::ssize(shifts), std::ssize(by_lambda(shifts)));
  if (budget > 0 && solve_by_conjugate_gradients(rows, options, batch, budget)) return batch.vouch(rows, options);
  if (cost::ridge_is_dual(rows, batch.penalty)) {
    DualRidge ridge(rows, batch);
    return ridge.deliver(ridge.solve(batch), options, batch);
  }
  PrimalRidge ridge(rows, batch);
  ShiftedSolutions solved = solve_shifted(ridge.matrix(), ridge.diagonal, ridge.right_sides, shifts);
  ridge.improve(solved, batch);
  ridge.deliver(solved, options, batch);
}

}  // namespace riata
