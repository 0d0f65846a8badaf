#include "model_choice.hpp"

#include "base/error.hpp"

namespace riata::cli {

namespace {

using Family = ModelChoice::Family;

void refuse(const Flags& flags, std::initializer_list<std::string_view> names, std::string_view context) {
  for (const std::string_view name : names) flags.refuse(name, context);
}

/// The elastic net's mix is searched along with λ, but a given λ means something only for one mix.
std::vector<double> default_mixes(bool search) {
  return search ? std::vector{0.1, 0.3, 0.5, 0.7, 0.9} : std::vector{0.5};
}

void set_mixes(const ModelChoice& choice, const Flags& flags, Options& options) {
  std::vector<double>& mixes = options.validation.l1_ratios;
  if (choice.family == Family::elastic_net) {
    const bool search = options.grid.lambdas.empty() && choice.criterion == Criterion::cross_validation;
    if (mixes.empty()) mixes = default_mixes(search);
  } else if (flags.given("--model") || mixes.empty()) {
    const std::vector<double> own = {choice.family == Family::ridge ? 0.0 : 1.0};
    if (mixes != own) flags.refuse("--l1-ratio", "on this --model; a mix of the two penalties is --model enet");
    mixes = own;
  }
  options.penalty.l1_ratio = mixes.front();
  if (mixes.size() == 1) mixes.clear();
}

void check_criterion(Criterion criterion, const Flags& flags, const Options& options) {
  if (criterion == Criterion::cross_validation) return;
  refuse(flags, {"--folds", "--repeats", "--fold-scheme", "--select", "--splits", "--groups", "--time"},
         "with this --criterion, which uses no folds and takes rows to be independent");
  if (!options.validation.l1_ratios.empty()) throw UsageError("only --criterion cv chooses among several --l1-ratio");
  const bool for_ridge = criterion == Criterion::leave_one_out || criterion == Criterion::gcv;
  if (for_ridge && options.penalty.l1_ratio != 0) throw UsageError("--criterion loo and gcv need --model ridge");
}

/// "0,5" is more likely a half than a grid of OLS and 5.
void add_lambdas(const std::string& list, std::vector<double>& lambdas) {
  const bool digits_follow = list.size() > 2 && list.find_first_not_of("0123456789", 2) == std::string::npos;
  if (list.starts_with("0,") && digits_follow) {
    fail("'{0}' may hold a decimal comma; write 0.{1} for one value, or 0.0,{1} for two", list, list.substr(2));
  }
  parse(list, lambdas);
}

}  // namespace

void ModelChoice::add_flags(Flags& flags, Options& options) {
  flags.group("Model");
  flags.choice(
      "--model", family,
      {{"lasso", Family::lasso}, {"ridge", Family::ridge}, {"enet", Family::elastic_net}, {"ols", Family::ols}},
      "The lasso (default), ridge, the elastic net or ordinary least squares.");
  const auto set_lambdas = [&options](const std::string& list) { add_lambdas(list, options.grid.lambdas); };
  flags
      .custom("--lambda", "L,...", set_lambdas,
              "The penalty's strength, or a grid to choose from (default: automatic).")
      .repeats = true;
  flags.choice("--criterion", criterion,
               {{"cv", Criterion::cross_validation},
                {"aic", Criterion::aic},
                {"bic", Criterion::bic},
                {"loo", Criterion::leave_one_out},
                {"gcv", Criterion::gcv}},
               "What chooses λ: cross-validation (default), AIC, BIC or, for ridge, closed-form leave-one-out or "
               "generalised cross-validation.");
}

void ModelChoice::apply(const Flags& flags, Options& options) const {
  if (family == Family::ols) {
    const std::vector<double> no_penalty = {0};
    if (options.grid.lambdas != no_penalty) flags.refuse("--lambda", "on OLS, which has no penalty");
    refuse(flags, {"--lambda-count", "--lambda-min-ratio", "--penalty-factor"}, "on OLS, which has no penalty");
    options.grid.lambdas = no_penalty;
  }
  if (flags.given("--lambda")) {
    refuse(flags, {"--lambda-count", "--lambda-min-ratio"}, "with --lambda, which gives the grid");
  } else {
    flags.refuse("--lambda-total", "without --lambda");
  }
  if (flags.given("--splits")) refuse(flags, {"--folds", "--repeats", "--fold-scheme"}, "with --splits");
  set_mixes(*this, flags, options);
  check_criterion(criterion, flags, options);
}

}  // namespace riata::cli
