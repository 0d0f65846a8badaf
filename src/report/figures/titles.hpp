#pragma once

#include <span>
#include <string>

#include "riata/report.hpp"

namespace riata {

/// For an axis: "Mean squared error" or "AUC".
std::string metric_title(Metric metric, Family family);

/// Names the coefficient of a term for one class.
std::string with_class(std::string_view term, std::string_view label);

/// Of the coefficient at j·K + k: term j's name, and with several outputs the label of class k.
std::string coefficient_name(const TermName& name, std::span<const std::string> classes, Index outputs,
                             Index coefficient);

}  // namespace riata
