#include "report/descent_section.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace riata {
namespace {

struct StopWords {
  const char* name;
  const char* reason;
};

/// In the order of `StopReason`.
constexpr auto stop_words = std::to_array<StopWords>({{"none", ""},
                                                      {"tolerance", "the tolerance was met"},
                                                      {"no_progress", "the objective stopped falling"},
                                                      {"early_stopping", "the validation loss stopped falling"},
                                                      {"epochs", "the epochs that were asked for were done"},
                                                      {"iteration_limit", "the limit on iterations was reached"},
                                                      {"end_of_batch", "the batch ended"}});

}  // namespace

std::string stop_name(StopReason stop) { return stop_words.at(std::to_underlying(stop)).name; }

Summary::Section descent_section(const DescentHistory& history) {
  const Index epochs = std::ssize(history.objective);
  Summary::Section section{.title = "Gradient descent"};
  const std::string kept = history.best_epoch < epochs ? fmt::format("(epoch {} was kept)", history.best_epoch) : "";
  section.facts.push_back({.key = "epochs", .label = "Epochs", .value = epochs, .remark = kept});
  section.facts.push_back({.key = "best_epoch", .value = history.best_epoch});
  section.facts.push_back({.key = "stop", .value = stop_name(history.stop)});
  section.facts.push_back({.key = "stop_reason",
                           .label = "Stopped because",
                           .value = std::string(stop_words.at(std::to_underlying(history.stop)).reason)});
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
