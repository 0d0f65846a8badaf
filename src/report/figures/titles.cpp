#include "report/figures/titles.hpp"

#include <fmt/format.h>

#include <cctype>

#include "loss/metrics.hpp"

namespace riata {

std::string metric_title(Metric metric, Family family) {
  std::string label(metric_label(metric, family));
  if (label == "MSE") return "Mean squared error";
  if (label == "MAE") return "Mean absolute error";
  if (metric == Metric::deviance) return "Mean deviance";
  label[0] = static_cast<char>(std::toupper(label[0]));
  return label;
}

std::string with_class(std::string_view term, std::string_view label) { return fmt::format("{} → {}", term, label); }

std::string coefficient_name(const TermName& name, std::span<const std::string> classes, Index outputs,
                             Index coefficient) {
  if (outputs == 1) return name(coefficient);
  const Index k = coefficient % outputs;
  return with_class(name(coefficient / outputs), k < std::ssize(classes) ? classes[k] : std::to_string(k));
}

}  // namespace riata
