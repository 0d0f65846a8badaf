#include "rows/memory_rows.hpp"
#include "solve/direct/dual_ridge.hpp"
#include "solve/direct/primal_ridge.hpp"

namespace riata {
namespace {

/// Iterates where a direct solve is out of reach. Sparse data is often well conditioned, so there iteration also gets
/// as much work as the direct solve would take.
bool solved_by_iteration(MemoryRows& rows, const SolverOptions& options, Batch& batch) {
  const bool dual = DualRidge::applies(rows, batch.penalty);
  const Index p = batch.penalty.size();
  if (!can_factorise(rows, batch.penalty) || (!dual && p > 2 * rows.shape().rows + 2000)) {
    return solve_by_conjugate_gradients(rows, options, batch, infinity);
  }
  constexpr double usual_steps = 20;
  const std::vector<Shift> shifts = batch.shifts();
  const double budget = products_per_direct_solve(rows, dual ? rows.shape().rows : p, std::ssize(by_lambda(shifts)));
  return rows.design().is_sparse() && budget > usual_steps * static_cast<double>(shifts.size()) &&
         solve_by_conjugate_gradients(rows, options, batch, budget);
}

}  // namespace

void solve_ridge(Rows& rows, const SolverOptions& options, Batch& batch) {
  MemoryRows* held = rows.has_gram() ? nullptr : rows.view();
  if (held != nullptr && solved_by_iteration(*held, options, batch)) return;
  if (DualRidge::applies(rows, batch.penalty)) {
    DualRidge ridge(*rows.view(), batch);
    return ridge.deliver(ridge.solve(batch), options, batch);
  }
  PrimalRidge ridge(rows, batch);
  ShiftedSolutions solved = solve_shifted(ridge.matrix(), ridge.diagonal, ridge.right_sides, batch.shifts());
  ridge.improve(solved, batch);
  ridge.deliver(solved, options, batch);
}

}  // namespace riata
