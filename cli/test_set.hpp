#pragma once

#include <string>
#include <vector>

#include "input.hpp"
#include "riata/evaluate.hpp"

namespace riata::cli {

/// A model's errors on other files, which are read in the same way as the training ones.
Evaluation score_test_set(Input training, const std::vector<std::string>& files, const Model& model,
                          const RunOptions& run);

}  // namespace riata::cli
