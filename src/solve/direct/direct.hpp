#pragma once

#include "linalg/shifted_system.hpp"
#include "solve/task.hpp"

namespace riata {

/// Tasks that share a penalty, with their paths.
struct Batch {
  /// Makes room for the solutions.
  Batch(Rows& rows, const ElasticNet& shared, std::vector<Task> given);

  [[nodiscard]] Indices targets() const;
  /// Every λ of every task, in order. Each one's column is the position of its task.
  [[nodiscard]] std::vector<Shift> shifts() const;
  /// In the same order.
  [[nodiscard]] std::vector<Solution*> solutions();
  /// Has the last word on the certificates of every path.
  void vouch(Rows& rows, const SolverOptions& options);

  const ElasticNet& penalty;
  std::vector<Task> tasks;
  std::vector<Path> paths;
};

/// OLS, for tasks whose one λ is 0.
void solve_least_squares(Rows& rows, const SolverOptions& options, Batch& batch);

/// Ridge by whichever side is smaller, or by iteration.
void solve_ridge(Rows& rows, const SolverOptions& options, Batch& batch);

/// The norm in which iteration finds the shortest of the least-squares answers.
enum class Shortest : std::uint8_t {
  in_own_units,
  when_scaled,  ///< Uneven units then do not slow it down.
};

/// OLS or ridge by conjugate gradients. With a finite `budget` of products with X they stand in for a factorisation:
/// they aim at its accuracy, and the result is false if they did not reach that.
bool solve_by_conjugate_gradients(Rows& rows, const SolverOptions& options, Batch& batch, double budget,
                                  Shortest shortest = Shortest::in_own_units);

/// Solves ridge at one λ again by the active set, starting from the solution that it replaces.
void finish_by_iteration(Rows& rows, SolverOptions options, const ElasticNet& penalty, Index target,
                         Solution& solution);

/// Past this condition number, a direct solve has fewer than nine digits.
inline constexpr double largest_sound_condition = 1e7;

inline bool is_sound(const ShiftedSolutions& solved) {
  return (solved.condition.array() <= largest_sound_condition).all();
}

}  // namespace riata
