#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riata/cross_validation.hpp"
#include "riata/model.hpp"
#include "riata/notice.hpp"

namespace riata {

/// A non-zero coefficient, with the change in the linear predictor over one standard deviation of its term.
struct Effect {
  std::string term;
  double coefficient = 0;
  double importance = 0;
  Index output = 0;   ///< Of a multinomial model, the position of the class that it bears on,
  std::string label;  ///< and that class. Else empty.
};

/// How a criterion without folds chose λ. A vector has a value for each λ of the path, or is empty.
struct Choice {
  Criterion criterion = Criterion::aic;
  std::vector<double> scores;      ///< The criterion's own. The least was taken.
  std::vector<Criteria> criteria;  ///< With AIC or BIC.
  LeaveOneOut leave_one_out;       ///< With one of the other two. It has no path of its own.
};

/// The outcome of the main job.
struct Fit {
  Model model;
  CrossValidation validation;   ///< Its `curves` are empty where nothing was validated.
  std::vector<Effect> effects;  ///< By falling size of importance.
  Index rows = 0;
  Index rows_without_target = 0;
  Notices notices;
  std::optional<Choice> choice;
};

/// The `Transforms::classes` with which to make a Dataset for this family.
Classes classes_for(Family family);

/// Chooses λ and the mix by cross-validation, or by another `Criterion`, and fits all rows. A grid of one λ is scored,
/// not chosen.
Fit fit(const Dataset& data, const Options& options = {});

}  // namespace riata
