#pragma once

#include <string_view>

#include "riata/notice.hpp"
#include "riata/path.hpp"

namespace riata {

/// The name of its enumerator, by which files and programs know it.
std::string_view status_name(Status status);

/// How some fits ended: a count for each `Status`. A fit is one λ on one set of rows.
struct Convergence {
  Index fits = 0;
  Index iteration_limit = 0;
  Index precision_limit = 0;
  Index stopped = 0;
  Index separated = 0;
  bool by_descent = false;  ///< A fit that ran out of iterations was one by gradient descent.
  std::vector<std::string> separating_terms;

  static Convergence of(const Certificate& certificate);
  static Convergence of(const Path& path);
  Convergence& operator+=(const Convergence& other);

  [[nodiscard]] bool converged() const { return status() == Status::converged; }
  /// Some have not converged, and not because a stopping rule of the caller's came first. That calls for a warning.
  [[nodiscard]] bool failed() const { return iteration_limit + precision_limit + separated > 0; }
  /// The worst of them, which is `separated` or else `precision_limit`: more iterations cannot mend those.
  [[nodiscard]] Status status() const;
  /// One for each reason why fits have failed, with its remedy. The code is the name of the `Status`.
  [[nodiscard]] Notices notices() const;
};

}  // namespace riata
