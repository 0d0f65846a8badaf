#include "base/error.hpp"
#include "solve/stochastic/descend.hpp"

namespace riata {

void validate(const DescentOptions& options) {
  if (!options.search_rates.empty() && options.schedule != Schedule::search) {
    fail("{} has no effect without {}", option_name("search_rates"), spell_option("schedule", "search"));
  }
  if (options.decay && options.schedule != Schedule::decay) {
    fail("{} is {}, but only the decay schedule uses it; choose {}", option_name("decay"), *options.decay,
         spell_option("schedule", "decay"));
  }
  if (options.learning_rate && options.schedule == Schedule::search) {
    fail("a search chooses the learning rate, so {} cannot be given", option_name("learning_rate"));
  }
}

}  // namespace riata
