#pragma once

#include <string>
#include <vector>

namespace riata {

/// Settings of the three gradient descent solvers.
struct DescentOptions {
  int batch_size = 256;
};

/// What happened in each epoch of a descent.
struct DescentHistory {
  std::vector<double> training_loss;
  std::vector<double> validation_loss;  ///< Empty without early stopping.
  std::vector<double> learning_rate;
  std::string advice;  ///< One line, or empty when all went well.
};

}  // namespace riata
