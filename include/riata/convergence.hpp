#pragma once

#include "riata/notice.hpp"
#include "riata/path.hpp"

namespace riata {

/// How some fits ended: a count for each `Status`. A fit is one λ on one set of rows.
struct Convergence {
  Index fits = 0;
  Index iteration_limit = 0;
  Index precision_limit = 0;
  bool by_descent = false;  ///< A fit that ran out of iterations was one by gradient descent.

  static Convergence of(const Certificate& certificate);
  static Convergence of(const Path& path);
  Convergence& operator+=(const Convergence& other);

  [[nodiscard]] bool converged() const { return iteration_limit + precision_limit == 0; }
  /// One for each reason why fits have not converged, with its remedy. The code is the name of the `Status`.
  [[nodiscard]] Notices notices() const;
};

}  // namespace riata
