// The only file that includes Boost.Math, which is slow to compile.
#include "infer/distributions.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "base/error.hpp"

namespace riata {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

/// NaN or infinity in place of an exception, and no detour through long double.
using Quiet = policies::policy<policies::domain_error<policies::ignore_error>,
                               policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;

template <class Distribution>
double upper_tail(const Distribution& distribution, double x) {
  return std::isinf(x) ? 0 : math::cdf(math::complement(distribution, x));
}

}  // namespace

double t_p_value(double t, double df) {
  return 2 * upper_tail(math::students_t_distribution<double, Quiet>(df), std::abs(t));
}

double t_critical(double p, double df) {
  return math::quantile(math::complement(math::students_t_distribution<double, Quiet>(df), p / 2));
}

double normal_quantile(double probability) {
  return math::quantile(math::normal_distribution<double, Quiet>(), probability);
}

Diagnosis::Test chi_squared_test(double statistic, double df) {
  if (!(df > 0) || std::isnan(statistic)) return {};
  statistic = std::max(statistic, 0.0);
  return {statistic, upper_tail(math::chi_squared_distribution<double, Quiet>(df), statistic), df};
}

Diagnosis::Test f_test(double statistic, double df, double df_denominator) {
  if (std::isinf(df_denominator)) return chi_squared_test(statistic * df, df);
  if (!(df > 0) || !(df_denominator > 0) || std::isnan(statistic)) return {};
  statistic = std::max(statistic, 0.0);
  const math::fisher_f_distribution<double, Quiet> distribution(df, df_denominator);
  return {statistic, upper_tail(distribution, statistic), df, df_denominator};
}

void check_confidence(double confidence) {
  if (std::isnan(confidence) || confidence <= 0 || confidence >= 1) {
    fail("{} is {}; it must be between 0 and 1, such as 0.95", option_name("confidence"), confidence);
  }
}

}  // namespace riata
