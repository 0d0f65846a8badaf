#include "riata/convergence.hpp"

#include <fmt/core.h>

#include <string>

namespace riata {

std::string_view status_name(Status status) {
  if (status == Status::converged) return "converged";
  if (status == Status::stopped) return "stopped";
  return status == Status::iteration_limit ? "iteration_limit" : "precision_limit";
}

Convergence Convergence::of(const Certificate& certificate) {
  return {.fits = 1,
          .iteration_limit = certificate.status == Status::iteration_limit ? 1 : 0,
          .precision_limit = certificate.status == Status::precision_limit ? 1 : 0,
          .stopped = certificate.status == Status::stopped ? 1 : 0};
}

Convergence Convergence::of(const Path& path) {
  Convergence all;
  for (const Solution& solution : path.solutions) {
    Convergence one = of(solution.certificate);
    one.by_descent = one.iteration_limit > 0 && !solution.history.objective.empty();
    all += one;
  }
  return all;
}

Convergence& Convergence::operator+=(const Convergence& other) {
  fits += other.fits;
  iteration_limit += other.iteration_limit;
  precision_limit += other.precision_limit;
  stopped += other.stopped;
  by_descent = by_descent || other.by_descent;
  return *this;
}

Status Convergence::status() const {
  if (precision_limit > 0) return Status::precision_limit;
  if (iteration_limit > 0) return Status::iteration_limit;
  return stopped > 0 ? Status::stopped : Status::converged;
}

Notices Convergence::notices() const {
  Notices found;
  const auto add = [&](Status status, Index count, const std::string& reason) {
    if (count == 0) return;
    const std::string subject = fits == 1 ? "the fit" : fmt::format("{} of {} fits", count, fits);
    found.emplace_back(std::string(status_name(status)), fmt::format("{} did not converge: {}", subject, reason),
                       Notice::Facts{{"count", count}, {"fits", fits}});
  };
  add(Status::iteration_limit, iteration_limit,
      fmt::format("the iterations ran out, or stopped helping, short of the tolerance, so the result is approximate; "
                  "raise {} or {}, or use {}",
                  option_name("max_iter"), option_name(by_descent ? "epochs" : "tol"),
                  by_descent ? "an exact solver" : "a larger penalty"));
  add(Status::precision_limit, precision_limit,
      "rounding hides whether the tolerance is met, so the result cannot be vouched for, and more iterations will not "
      "help; some terms are nearly combinations of others, so drop one, use their difference, or use a larger penalty");
  return found;
}

}  // namespace riata
