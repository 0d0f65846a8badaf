#pragma once

#include "solve/task.hpp"

namespace riata {

/// As the public one, with the terms' names in its messages.
void validate(const Options& options, const Terms& terms);

/// Refuses any other family than the Gaussian, naming the job.
void require_least_squares(Family family, std::string_view job);

/// The options' loss, with Huber's threshold found from these rows unless it was given.
LossOptions settled_loss(Rows& rows, Index target, const Options& options);

/// Makes the first pass: for the Gram matrix if that is preferred, so that the statistics need none of their own.
void prepare(Rows& rows, const Options& options, Index fits);

/// Picks a method for each task by counted work, and solves. `options.grid.lambdas` is not used.
std::vector<Path> solve(Rows& rows, std::span<const Task> tasks, const Options& options);

}  // namespace riata
