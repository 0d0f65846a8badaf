#pragma once

#include "loss/loss.hpp"
#include "riata/assessment.hpp"

namespace riata {

/// Of some rows at η, which includes the offset. `weight` is the sum of their weights as they were given, and
/// `labels` are those of the model's classes, if it has any.
Assessment assess(const Loss& loss, const Response& response, const ConstMatrixRef& eta, double weight,
                  const std::vector<std::string>& labels);

}  // namespace riata
