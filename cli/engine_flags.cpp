#include "engine_flags.hpp"

#include "riata/fit.hpp"
#include "splits.hpp"

namespace riata::cli {
namespace {

/// Beyond the needs in the table, which every door has. Python lets these pass, since a program may vary one keyword
/// and keep the others.
void refuse_idle_flags(const Flags& flags, const Options& options) {
  const auto refuse = [&](std::initializer_list<std::string_view> names, std::string_view context) {
    for (const std::string_view name : names) flags.refuse(name, context);
  };
  if (flags.given("--lambda")) refuse({"--lambda-count", "--lambda-min-ratio"}, "with --lambda, which gives the grid");
  if (flags.given("--splits")) refuse({"--folds", "--repeats", "--fold-scheme"}, "with --splits");
  const DescentOptions& descent = options.descent;
  if (descent.optimizer == Optimizer::automatic || descent.optimizer == Optimizer::plain)
    refuse({"--momentum"}, "without --optimizer momentum, nesterov or adam");
  if (!descent.average) refuse({"--average-after"}, "without --average");
  if (descent.schedule != Schedule::decay) {
    refuse({"--decay-power"}, "without --schedule decay");
    if (options.family != Family::tweedie) refuse({"--power"}, "without --schedule decay");
  }
  if (options.loss.threshold) refuse({"--huber-k", "--huber-joint-scale"}, "with --huber-threshold");
  if (descent.start != Start::random) refuse({"--init-deviation"}, "without --init random");
  if (flags.given("--start")) refuse({"--init"}, "with --start");
  if (!descent.early_stopping && descent.schedule != Schedule::search)
    refuse({"--validation-fraction"}, "without --early-stopping or --schedule search");
}

}  // namespace

void FitFlags::add_to(Flags& flags, std::string_view except) {
  for (const OptionOf<Options>& option : options_of<Options>()) {
    if (option.flag.empty() || option.name == except) continue;
    if (option.name == "splits") {
      flags.input(option.flag, splits_file_, help_of(option));
      continue;
    }
    add_flag(flags, option, [this, &option](const OptionValue& value) {
      if (option.needs_terms(value)) {
        by_name_[option.name] = value;
      } else if (!option.otherwise.empty()) {
        ambiguous_[option.name] = value;
      } else {
        option.set(options, value);
      }
    });
  }
  add_options(flags, transforms);
  options.family = Family::automatic;
  options.run.progress = show_progress;
}

void FitFlags::settle(const Flags& flags) {
  for (const Option* option : all_options()) {
    const Option& meant = option->otherwise.empty() ? *option : meant_option(option_of<Options>(option->name), options);
    if (const auto unmet = unmet_need(meant, options)) flags.refuse(option->flag, *unmet);
  }
  refuse_idle_flags(flags, options);
  transforms.classes = classes_for(options.family);
  try {
    for (const auto& [name, value] : ambiguous_) meant_option(option_of<Options>(name), options).set(options, value);
    validate(options, 1);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  if (!splits_file_.empty()) options.validation.splits = read_splits(splits_file_);
}

void FitFlags::name_terms(const TermNames& terms) {
  for (const auto& [name, values] : by_name_) option_of<Options>(name).set(options, values, &terms);
}

void add_term_flags(Flags& flags, Transforms& transforms, Options& options) {
  add_options(flags, transforms);
  add_option(flags, options, "fit_intercept");
}

void add_json_flag(Flags& flags, bool& json) {
  flags.group("Output");
  flags.toggle("--json", json, "Print the results as JSON, with every digit and every row.");
}

Exit convergence_status(const Convergence& convergence) {
  for (const Notice& notice : convergence.notices()) tell("warning", notice);
  return convergence.failed() ? Exit::not_converged : Exit::success;
}

Model load_model(const std::string& file) {
  Model model = Model::load(file == "-" ? "/dev/stdin" : file);
  convergence_status(Convergence::of(model.certificate));
  return model;
}

}  // namespace riata::cli
