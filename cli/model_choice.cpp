#include "model_choice.hpp"

#include <ranges>

namespace riata::cli {

void ModelChoice::add_flag(Flags& flags) {
  flags.group("Model");
  flags.choice("--model", kind,
               {{"lasso", Kind::lasso}, {"ridge", Kind::ridge}, {"enet", Kind::elastic_net}, {"ols", Kind::ols}},
               "The lasso (default), ridge, the elastic net or ordinary least squares.");
}

void ModelChoice::apply(const Flags& flags, Options& options) const {
  if (kind == Kind::ols) {
    const std::vector<double> no_penalty = {0};
    constexpr std::string_view context = "on OLS, which has no penalty";
    if (options.grid.lambdas != no_penalty) flags.refuse("--lambda", context);
    for (const char* flag : {"--lambda-count", "--lambda-min-ratio", "--penalty-factor"}) flags.refuse(flag, context);
    options.grid.lambdas = no_penalty;
  }
  std::vector<double>& mixes = options.validation.l1_ratios;
  if (kind == Kind::elastic_net) {
    // The mix is searched along with λ, but a given λ means something only for one mix.
    const bool search = options.grid.lambdas.empty() && options.validation.criterion == Criterion::cross_validation;
    if (mixes.empty()) mixes = search ? std::vector(std::from_range, default_mixes) : std::vector{0.5};
  } else if (flags.given("--model") || mixes.empty()) {
    const std::vector<double> own = {kind == Kind::ridge ? 0.0 : 1.0};
    if (mixes != own) flags.refuse("--l1-ratio", "on this --model; a mix of the two penalties is --model enet");
    mixes = own;
  }
  options.penalty.l1_ratio = mixes.front();
}

}  // namespace riata::cli
