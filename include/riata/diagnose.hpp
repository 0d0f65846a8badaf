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
  clustered,  ///< By the data's groups, with the factor G/(G − 1)·(n − 1)/(n − k) and t on G − 1 degrees of freedom.
};

struct DiagnoseOptions {
  Covariance covariance = Covariance::automatic;
  double confidence = 0.95;
  std::optional<bool> white;  ///< By default each of these two runs where it is cheap.
  std::optional<bool> dfbetas;
  Index first_row = 0;  ///< The number that findings and summaries give to the input's first row.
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
  };

  struct Estimate {
    std::string term;
    Standing standing = Standing::estimated;
    double coefficient = 0;
    double std_error = undefined;
    double t = undefined;
    double p_value = undefined;
    double lower = undefined;
    double upper = undefined;
    double vif = undefined;
  };

  /// The F test that a text column, whose levels are the terms [begin, end), adds nothing to the others.
  struct ColumnTest {
    std::string column;
    Index begin = 0;
    Index end = 0;
    Test test;
  };

  /// A value for each row in use. With a log target, all are on the scale of log y.
  struct Rows {
    std::vector<Index> position;  ///< In the input, from 0.
    std::vector<double> fitted;
    std::vector<double> residual;      ///< y − fitted, without the weight.
    std::vector<double> standardized;  ///< √w·residual / (σ·√(1 − leverage))
    std::vector<double> studentized;   ///< The same, with σ estimated from the other rows.
    std::vector<double> leverage;
    std::vector<double> cooks_distance;
    std::vector<double> dffits;
    std::vector<double> dfbetas;  ///< Empty, or term after term, and then the intercept if there is one.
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
  /// The coefficients are the least-squares ones of these rows. Otherwise they have no standard errors or p-values.
  bool least_squares = true;
  Covariance covariance = Covariance::classical;
  double confidence = 0.95;
  Index first_row = 0;
  Index rows_without_target = 0;
  Index rows_incomplete = 0;  ///< Left out of a least-squares fit for a missing cell.
  Index clusters = 0;

  std::optional<Estimate> intercept;
  std::vector<Estimate> terms;
  std::vector<ColumnTest> text_columns;

  double parameters = undefined;  ///< The sum of the leverages: the rank, for least squares. Cook's distance uses it.
  double residual_df = undefined;
  double sigma = undefined;  ///< The standard deviation of the noise in a row of weight 1.
  double r2 = undefined;
  double adjusted_r2 = undefined;
  double log_likelihood = undefined;
  double aic = undefined;  ///< −2·log-likelihood + 2·parameters
  double bic = undefined;
  Test f_test;  ///< That all slopes are zero.

  Rows rows;
  std::vector<Index> leverage_one;  ///< Positions in the input of the rows that the fit must pass through.

  Test breusch_pagan;   ///< Koenker's form, against the model's terms.
  Test variance_trend;  ///< The same, against the fitted values.
  std::optional<Test> white;
  Test jarque_bera;
  Test reset;  ///< Ramsey's, with the squares and cubes of the fitted values.
  double durbin_watson = undefined;
  double skewness = undefined;
  double kurtosis = undefined;          ///< 3 for normal residuals.
  double condition_number = undefined;  ///< Of the model's terms, standardised.
  /// Sets of terms of which the first is a linear combination of the others.
  std::vector<std::vector<Index>> dependencies;

  std::vector<Finding> findings;  ///< Worst first.
  Notices notices;
};

/// Fits OLS to the complete rows and checks it. Of the options, `fit_intercept` and `run` are used.
Diagnosis diagnose(const Dataset& data, const Options& options = {}, const DiagnoseOptions& checks = {});

/// Checks a model as it is. The data has the model's terms: it is what the model was fitted to, or comes from
/// `Model::dataset`. Of the options, only `run` is used.
Diagnosis diagnose(const Dataset& data, const Model& model, const Options& options = {},
                   const DiagnoseOptions& checks = {});

/// The findings (always the first section), the fit, the coefficients, the tests and the most influential rows.
Summary summarize(const Diagnosis& diagnosis);

}  // namespace riata
