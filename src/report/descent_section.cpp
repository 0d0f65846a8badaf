#include "report/descent_section.hpp"

#include <fmt/core.h>

namespace riata {

Summary::Section descent_section(const DescentHistory& history) {
  const Index epochs = std::ssize(history.objective);
  Summary::Section section{.title = "Gradient descent"};
  const std::string kept = history.best_epoch < epochs ? fmt::format("(epoch {} was kept)", history.best_epoch) : "";
  section.facts.push_back({.key = "epochs", .label = "Epochs", .value = epochs, .remark = kept});
  section.facts.push_back({.key = "best_epoch", .value = history.best_epoch});
  if (epochs > 0) section.facts.push_back({"learning_rate", "Learning rate", history.learning_rate.back()});

  section.table.key = "history";
  section.table.columns = {{"epoch"}, {"training_loss"}, {"validation_loss"}, {"objective"}, {"learning_rate"}};
  for (Index k = 0; k < epochs; ++k) {
    Summary::Value validation;
    if (!history.validation_loss.empty()) validation = history.validation_loss[k];
    section.table.rows.push_back(
        {k + 1, history.training_loss[k], validation, history.objective[k], history.learning_rate[k]});
  }
  return section;
}

}  // namespace riata
