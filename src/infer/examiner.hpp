#pragma once

#include "infer/regression.hpp"

namespace riata {

/// Turns figures into advice. A finding needs both strong evidence and an effect that is large enough to matter.
/// Each check adds at most one, however many rows or terms it concerns.
class Examiner {
 public:
  Examiner(const Regression& fit, const Diagnosis& found, const Evidence& evidence)
      : fit_(fit), found_(found), evidence_(evidence), encoding_(*fit.view.data().encoding) {}

  /// Worst first.
  std::vector<Diagnosis::Finding> examine() &&;

 private:
  using Severity = Diagnosis::Severity;
  using Standing = Diagnosis::Standing;

  static constexpr double alarm_level = 0.001;  // So that all the tests together rarely cry wolf.

  /// Whether the residuals say nothing, so that no other check of them applies.
  bool check_degenerate();
  void check_bias();
  void check_size();
  void check_curvature();
  void check_variance();
  void check_independence();
  void check_influence();
  void check_outliers();
  void check_leverage_one();
  void check_normality();
  void check_dependence();
  void check_constants();
  void check_collinearity();

  /// Whether there is any. These are in family_findings.cpp.
  bool check_separation();
  void check_uninformed();
  void check_events();
  void check_counts();
  void check_dispersion();
  void check_zeros();
  void check_hazards();

  void add(Severity severity, std::string kind, std::string problem, std::string remedy) {
    findings_.push_back({severity, std::move(kind), std::move(problem), std::move(remedy)});
  }
  [[nodiscard]] bool log_may_help() const;
  [[nodiscard]] bool follows_leverage() const;
  [[nodiscard]] bool classical() const { return found_.has_std_errors && found_.covariance == Covariance::classical; }
  [[nodiscard]] bool additive() const { return is_additive(found_.family); }
  [[nodiscard]] double excess_dispersion() const;
  [[nodiscard]] double deviance_spread() const;
  [[nodiscard]] std::string use_robust_errors() const;
  [[nodiscard]] std::string cure_for_variance(bool grows) const;
  [[nodiscard]] std::string name_rows(const Indices& positions) const;
  [[nodiscard]] std::string name_terms(IndexSpan terms) const;
  /// Those that have it for any output.
  [[nodiscard]] Indices terms_with(Standing standing) const;
  [[nodiscard]] Indices rows_beyond(const std::vector<double>& values, double limit) const;
  static std::string p_text(double p);

  const Regression& fit_;
  const Diagnosis& found_;
  const Evidence& evidence_;
  const Encoding& encoding_;
  Indices influential_;
  std::vector<Diagnosis::Finding> findings_;
};

}  // namespace riata
