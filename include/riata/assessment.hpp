#pragma once

#include <string>
#include <vector>

#include "riata/fit.hpp"

namespace riata {

/// How predictions bear out on rows that had no part in them. All is weighted, and rows with equal predictions stay
/// together. A curve of many points is thinned. What does not suit the family is empty.
struct Assessment {
  /// One class against the rest, or a target of numbers.
  struct Outcome {
    std::string label;  ///< Of the class.
    double mean = 0;    ///< The class's share of the rows, or the target's mean.
    double auc = 0;     ///< NaN without classes, or where no row has this one.

    /// As rows are taken by falling prediction, from none to all: their share of the weight, of the outcome (which
    /// for a class is the true positive rate) and of the other classes. With a log link and an offset, rows are taken
    /// by their predicted rate, and `taken` is their share of the exposure.
    std::vector<double> taken;
    std::vector<double> gain;
    std::vector<double> false_positive_rate;

    /// The means in each tenth of the rows, by rising prediction.
    std::vector<double> predicted;
    std::vector<double> observed;
  };

  /// Kaplan and Meier's estimate for a third of the rows, from time 0 to the last at which one is seen.
  struct RiskGroup {
    std::vector<double> times;
    std::vector<double> survival;  ///< From each time until the next.
  };

  Family family = Family::gaussian;
  bool out_of_fold = false;  ///< The rows are the folds' held-out ones together, and not a test set.
  Index rows = 0;
  std::vector<Outcome> outcomes;       ///< One for each class of a multinomial model, and else one.
  std::vector<std::string> classes;    ///< Their labels, in order.
  std::vector<double> confusion;       ///< [a * classes + p]: the weight of class a for which p is the likeliest.
  std::vector<RiskGroup> risk_groups;  ///< By rising predicted risk.
};

/// Whether `assess` has folds to use: those that chose λ, or the options' own where another criterion did.
bool has_folds(const Fit& fit, const Options& options);

/// Each row as predicted by the fold that held it out, at the chosen λ and mix. It fits those folds again, and with
/// repeats only the first round. `data` and `options` are those of the fit. A test set's is in its `Evaluation`.
Assessment assess(const Fit& fit, const Dataset& data, const Options& options = {});

}  // namespace riata
