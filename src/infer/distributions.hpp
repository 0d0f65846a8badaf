#pragma once

#include "riata/diagnose.hpp"

/// Each result is NaN where an argument is, or where there are no degrees of freedom. With infinitely many, t is z.
namespace riata {

/// P(|T| > |t|)
double t_p_value(double t, double df);
/// The t whose two-sided p-value is `p`.
double t_critical(double p, double df);
double normal_quantile(double probability);

Diagnosis::Test chi_squared_test(double statistic, double df);
/// With an infinite denominator it is the χ² test of df times the statistic.
Diagnosis::Test f_test(double statistic, double df, double df_denominator);

/// Throws unless it is strictly between 0 and 1.
void check_confidence(double confidence);

}  // namespace riata
