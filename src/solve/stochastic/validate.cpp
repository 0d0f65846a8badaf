#include <cmath>

#include "base/error.hpp"
#include "solve/stochastic/descend.hpp"

namespace riata {
namespace {

void require_count(const char* name, Index value, Index least) {
  if (value < least) fail("{} is {}; it must be at least {}", name, value, least);
}

void require_non_negative(const char* name, double value) {
  if (!std::isfinite(value) || value < 0) fail("{} is {}; it must be finite and not negative", name, value);
}

void require_rate(const char* name, double value) {
  if (!std::isfinite(value) || value <= 0) fail("{} is {}; it must be finite and above 0", name, value);
}

}  // namespace

void validate(const DescentOptions& options) {
  require_count("batch_size", options.batch_size, 1);
  require_count("average_after", options.average_after, 0);
  require_count("epochs", options.epochs.value_or(1), 1);
  require_count("patience", options.patience, 1);
  require_non_negative("decay", options.decay.value_or(0));
  require_non_negative("power", options.power);
  require_non_negative("start_deviation", options.start_deviation);
  if (std::isnan(options.momentum) || options.momentum < 0 || options.momentum >= 1) {
    fail("momentum is {}; it must be at least 0 and below 1", options.momentum);
  }
  if (const double share = options.validation_fraction; std::isnan(share) || share <= 0 || share >= 1) {
    fail("validation_fraction is {}; it must be above 0 and below 1", share);
  }
  for (const double rate : options.search_rates) require_rate("a rate of search_rates", rate);
  if (!options.search_rates.empty() && options.schedule != Schedule::search) {
    fail("search_rates are given, but only the search schedule uses them; choose that schedule");
  }
  if (options.decay && options.schedule != Schedule::decay) {
    fail("decay is {}, but only the decay schedule uses it; choose that schedule", *options.decay);
  }
  if (!options.learning_rate) return;
  require_rate("learning_rate", *options.learning_rate);
  if (options.schedule == Schedule::search) fail("a search chooses the learning rate, so none can be given");
}

}  // namespace riata
