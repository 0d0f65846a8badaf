#pragma once

#include "solve/penalty.hpp"

namespace riata {

/// One target and mix of a fit, with the λ values to solve at (in any order).
struct Task {
  Index target = 0;
  double l1_ratio = 1;
  std::vector<double> lambdas;
};

/// The side of the largest square matrix that a fit will hold: 3.2 GB.
inline constexpr Index most_gram_terms = 20'000;

/// Refuses a larger one, naming what would have needed it.
void check_gram_size(Index side, std::string_view what);

/// As the public one, with the terms' names in its messages.
void validate(const Options& options, const Terms& terms);

/// Calls body(0) ... body(count − 1): in parallel where they only read the source's Gram matrix.
void for_each_fit(const Source& source, Index count, const std::function<void(Index)>& body);

bool is_descent(Solver method);

/// Whether to begin with the Gram matrix of all terms, when this many fits will share it.
bool prefers_gram(const Source::Shape& shape, Index terms, const Options& options, Index fits);

/// Makes the first pass: for the Gram matrix if that is preferred, so that the statistics need none of their own.
void prepare(Source& source, const Options& options, Index fits);

/// Picks a method for each task by counted work, and solves. `options.grid.lambdas` is not used.
std::vector<Path> solve(Source& source, std::span<const Task> tasks, const Options& options);

/// A Path with the figures that come from the data, and no solutions yet.
Path empty_path(Source& source, Index target, double l1_ratio);

}  // namespace riata
