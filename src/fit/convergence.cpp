#include "riata/convergence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <string>

namespace riata {

std::string_view status_name(Status status) {
  if (status == Status::converged) return "converged";
  if (status == Status::stopped) return "stopped";
  if (status == Status::separated) return "separated";
  return status == Status::iteration_limit ? "iteration_limit" : "precision_limit";
}

Convergence Convergence::of(const Certificate& certificate) {
  return {.fits = 1,
          .iteration_limit = certificate.status == Status::iteration_limit ? 1 : 0,
          .precision_limit = certificate.status == Status::precision_limit ? 1 : 0,
          .stopped = certificate.status == Status::stopped ? 1 : 0,
          .separated = certificate.status == Status::separated ? 1 : 0};
}

Convergence Convergence::of(const Path& path) {
  Convergence all{.separating_terms = path.separating_terms};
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
  separated += other.separated;
  for (const std::string& term : other.separating_terms) {
    if (!std::ranges::contains(separating_terms, term)) separating_terms.push_back(term);
  }
  by_descent = by_descent || other.by_descent;
  return *this;
}

Status Convergence::status() const {
  if (separated > 0) return Status::separated;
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
  constexpr Index most_named = 12;
  const Index unnamed = std::ssize(separating_terms) - most_named;
  const std::string terms = fmt::format("{}{}", fmt::join(separating_terms | std::views::take(most_named), ", "),
                                        unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
  add(Status::separated, separated,
      fmt::format(
          "the outcome of some rows is perfectly separated{}, so the likelihood has no maximum and the "
          "coefficients grow without limit; use a penalty, or drop or merge those terms",
          terms.empty() ? "" : fmt::format(" by the term{} {}", separating_terms.size() > 1 ? "s" : "", terms)));
  return found;
}

}  // namespace riata
