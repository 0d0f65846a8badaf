#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "riata/summary.hpp"

namespace riata {

/// How the covariance of the coefficients is estimated. The HC forms are those of MacKinnon and White (1985).
enum class Covariance : std::uint8_t {
  automatic,  ///< Clustered if the data has groups, else classical.
  classical,
  hc0,
  hc1,
  hc2,
  hc3,
  clustered,  ///< By the data's G groups, with the factor G/(G − 1), and for least squares (n − 1)/(n − k) too.
};

struct DiagnoseOptions {
  Covariance covariance = Covariance::automatic;
  double confidence = 0.95;
  std::optional<bool> white;  ///< By default each of these two runs where it is cheap.
  std::optional<bool> dfbetas;
  Index first_row = 0;          ///< The number that findings and summaries give to the input's first row.
  std::string reference_class;  ///< What multinomial coefficients are measured from. By default the first class.
};

/// The checks of one fit. A figure that is undefined, or was not computed, is NaN.
struct Diagnosis {
  static constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

  struct Test {
    double statistic = undefined;
    double p_value = undefined;
    double df = undefined;
    double df_denominator = undefined;  ///< Of an F test.
  };

  enum class Standing : std::uint8_t {
    estimated,
    reference,   ///< The level that the others of its text column are measured from.
    constant,    ///< The same in all rows.
    dependent,   ///< Part of an exact linear dependence, so that the data cannot tell its coefficient.
    single_row,  ///< Rests on a row of leverage 1, whose noise robust standard errors cannot see.
    unused,      ///< A given model has it at zero.
    separated,   ///< The fit improves for ever as it grows, or it rests on rows that others separate.
    uninformed,  ///< The loss does not depend on it, as with a term that is constant within each of Cox's strata.
  };

  struct Estimate {
    std::string term;
    Standing standing = Standing::estimated;
    double coefficient = 0;
    double std_error = undefined;
    double t = undefined;  ///< It is z for the binomial, multinomial, Poisson and Cox families.
    double p_value = undefined;
    double lower = undefined;
    double upper = undefined;
    double vif = undefined;
    double ratio = undefined;  ///< exp(coefficient), the odds, rate, mean or hazard ratio. Not for Gaussian or Huber.
    double ratio_lower = undefined;
    double ratio_upper = undefined;
    std::string label;  ///< Its class, in a multinomial fit.
  };

  /// A test of a column, whose terms are [begin, end).
  struct ColumnTest {
    std::string column;
    Index begin = 0;
    Index end = 0;
    Test test;
  };

  /// A value for each row in use. With a log target, all are on the scale of log y.
  struct Rows {
    std::vector<Index> position;  ///< In the input, from 0.
    /// The mean. For Cox it is the expected number of events, and for classes the probability of the row's own.
    std::vector<double> fitted;
    std::vector<double> residual;      ///< y − fitted, without the weight. For Cox, the martingale residual.
    std::vector<double> standardized;  ///< Pearson's residual over σ·√(1 − leverage).
    std::vector<double> studentized;   ///< The same, with σ estimated from the other rows. Only OLS has it.
    std::vector<double> leverage;
    std::vector<double> cooks_distance;
    std::vector<double> dffits;
    std::vector<double> dfbetas;  ///< Empty, or for each of `terms` in turn, and then of `intercepts`.
    std::vector<double> link;     ///< η, with the offset. It and the next are empty for the Gaussian family.
    std::vector<double> deviance_residual;
  };

  /// A term's scaled Schoenfeld residuals plus its coefficient. Their trend is its effect over time.
  struct Schoenfeld {
    std::string term;
    std::vector<double> time;  ///< Of each event.
    std::vector<double> effect;
  };

  enum class Severity : std::uint8_t { serious, warning, note };

  struct Finding {
    Severity severity = Severity::note;
    std::string kind;  ///< A fixed name for programs, such as "unequal_variance".
    std::string problem;
    std::string remedy;
  };

  std::string model;   ///< Its kind, in words.
  std::string target;  ///< Empty for arrays.
  bool log_target = false;
  Family family = Family::gaussian;
  /// The coefficients are the unpenalised ones of these rows. Otherwise they have no standard errors or p-values.
  bool has_std_errors = true;
  bool least_squares = true;  ///< That, and the family is the Gaussian.
  Covariance covariance = Covariance::classical;
  double confidence = 0.95;
  Index first_row = 0;
  Index rows_without_target = 0;
  Index rows_incomplete = 0;  ///< Left out of an unpenalised fit for a missing cell.
  Index clusters = 0;

  std::string reference_class;
  std::vector<std::string> classes;      ///< The others of a multinomial fit. Each has its own estimates.
  std::vector<Estimate> intercepts;      ///< None, one, or one for each of `classes`.
  std::optional<Estimate> intercept;     ///< The first of those.
  std::vector<Estimate> terms;           ///< With `classes`, all the terms for one class after another.
  std::vector<ColumnTest> text_columns;  ///< Wald's tests that each adds nothing to the other terms.

  double parameters = undefined;  ///< The sum of the leverages: the rank, for least squares. Cook's distance uses it.
  double residual_df = undefined;
  double sigma = undefined;  ///< The standard deviation of the noise in a row of weight 1.
  double r2 = undefined;     ///< For the other families, the share of the null deviance that the terms explain.
  double adjusted_r2 = undefined;
  double log_likelihood = undefined;
  double aic = undefined;  ///< −2·log-likelihood + 2·parameters
  double bic = undefined;
  Test f_test;            ///< That all slopes are zero: Wald's, with the chosen covariance. It is χ² where t is z.
  Test likelihood_ratio;  ///< The same by the fall in deviance, which needs the family's variance to be right.
  double deviance = undefined;  ///< Summed over the rows, with their weights.
  double null_deviance = undefined;
  double dispersion = undefined;  ///< Pearson's χ² over `residual_df`. Only Gamma and Tweedie errors are scaled by it.
  double events = undefined;      ///< The weight of the events, or of the rarest class.

  Rows rows;
  std::vector<Index> leverage_one;  ///< Positions in the input of the rows that the fit must pass through.

  Test breusch_pagan;   ///< Koenker's form, against the model's terms.
  Test variance_trend;  ///< The same, against the fitted values.
  std::optional<Test> white;
  Test jarque_bera;
  Test reset;                 ///< Ramsey's, with the squares and cubes of the fitted values.
  Test overdispersion;        ///< Pearson's χ², with Farrington's correction for small counts.
  Test excess_zeros;          ///< A one-sided z test of the number of zeros against what Poisson counts would have.
  Test proportional_hazards;  ///< Grambsch and Therneau's, of all terms together,
  std::vector<ColumnTest> hazard_tests;  ///< and of each column.
  Schoenfeld schoenfeld;                 ///< Of the term whose effect changes most surely.
  double durbin_watson = undefined;
  double skewness = undefined;
  double kurtosis = undefined;          ///< 3 for normal residuals.
  double condition_number = undefined;  ///< Of the model's terms, standardised.
  /// Sets of terms of which the first is a linear combination of the others.
  std::vector<std::vector<Index>> dependencies;

  std::vector<Finding> findings;  ///< Worst first.
  Notices notices;
};

/// Fits the complete rows with no penalty, and checks that. Of the options, `family`, `loss`, `fit_intercept` and `run`
/// are used.
Diagnosis diagnose(const Dataset& data, const Options& options = {}, const DiagnoseOptions& checks = {});

/// Checks a model as it is. The data has the model's terms: it is what the model was fitted to, or comes from
/// `Model::dataset`. Of the options, only `run` is used.
Diagnosis diagnose(const Dataset& data, const Model& model, const Options& options = {},
                   const DiagnoseOptions& checks = {});

/// Coefficients that were found elsewhere, laid out as a `Model`'s, with an intercept for each output. The options
/// say what they minimise, and have one λ.
Model model_of(const Dataset& data, std::vector<double> coefficients, std::vector<double> intercepts,
               const Options& options);

/// The findings (always the first section), the fit, the coefficients, the tests and the most influential rows.
Summary summarize(const Diagnosis& diagnosis);

}  // namespace riata
