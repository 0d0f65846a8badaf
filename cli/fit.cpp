#include <limits>

#include "descent_flags.hpp"
#include "engine_flags.hpp"
#include "input.hpp"
#include "model_choice.hpp"
#include "report.hpp"
#include "splits.hpp"
#include "term_values.hpp"
#include "test_set.hpp"

namespace riata::cli {

namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

class FitCommand : public Command {
 public:
  FitCommand();
  Exit run() override;

 private:
  void add_own_flags();
  void settle_options();
  [[nodiscard]] bool needs_rows() const;
  FileFit fit_data();
  [[nodiscard]] Summary::Section path_section(const FileFit& result) const;

  Input input_;
  Transforms transforms_;
  Options options_;
  ModelChoice model_;
  TermValues factors_{1};
  TermValues lower_{-unbounded};
  TermValues upper_{unbounded};
  TermValues start_{0};
  Streaming streaming_ = Streaming::automatic;
  std::string splits_file_;
  std::vector<std::string> test_files_;
  std::string output_;
  std::string report_;
  std::vector<std::string> cost_columns_;
  bool path_ = false;
  bool json_ = false;
  std::optional<Choice> choice_;  ///< Where a criterion other than cross-validation chose λ.
};

FitCommand::FitCommand() {
  name = "fit";
  purpose = "Fit a model to a table, choosing λ by cross-validation.";
  description =
      "Fits a lasso, ridge, elastic net or OLS model of one column. Text columns and missing cells need no "
      "preparation. "
      "Prints the chosen λ, the held-out error, the coefficients by importance and the duality gap that certifies "
      "them.";
  examples = {"riata fit houses.csv --target price --output model.json",
              "riata fit houses.csv --target price --model enet --l1-ratio 0.2,0.8 --select 1se",
              "riata fit train.csv --target price --log-target --drop notes --test test.csv",
              "riata fit houses.csv --target price --lower area=0 --penalty-factor district=0",
              "riata fit words.svm.gz --lambda 0.001 --json"};
  add_data_flags(flags, input_);
  model_.add_flags(flags, options_);
  add_json_flag(flags, json_);
  add_term_flags(flags, transforms_, options_);
  add_penalty_flags(flags, options_);
  add_validation_flags(flags, options_.validation);
  add_solver_flags(flags, options_.solver);
  add_descent_flags(flags, options_.descent);
  add_run_flags(flags, options_.run);
  add_own_flags();
  add_reading_flags(flags, input_);
}

void FitCommand::add_own_flags() {
  flags.group("Output");
  flags.output("--output", output_, "Save the model, for 'riata predict'.").letter = 'o';
  add_report_flag(flags, report_);
  flags.value("--cost-columns", "A,B", cost_columns_, "The report draws the cost in these two (default: the top two).");
  flags.input("--test", test_files_, "Score the model on this file, which has no part in the fit.");
  flags.toggle("--path", path_, "List every λ, with its errors, degrees of freedom, AIC and BIC.");
  flags.group("Penalty");
  flags.toggle("--lambda-total", options_.grid.of_sum_of_squares,
               "--lambda penalises the sum of squares and not its mean, as alpha does in scikit-learn's Ridge.");
  factors_.add_flag(flags, "--penalty-factor", "Multiply these columns' penalty. 0 leaves a column unpenalised.");
  lower_.add_flag(flags, "--lower",
                  "Least coefficient of these columns. A value without a name is for all the others.");
  upper_.add_flag(flags, "--upper", "Greatest coefficient, in the same form.");
  flags.group("Cross-validation");
  flags.input("--splits", splits_file_, R"(Your own folds, as JSON: [{"train": [0, 1, 2], "test": [3]}, ...].)");
  flags.group("Solver");
  start_.add_flag(flags, "--start", "Coefficients to start from (default 0).");
  flags.group("Running");
  flags.choice("--stream", streaming_,
               {{"auto", Streaming::automatic}, {"always", Streaming::always}, {"never", Streaming::never}},
               "Whether to fit without holding the rows in memory. By default large files are streamed.");
}

/// Does all that can be done, and refused, before the data is read.
void FitCommand::settle_options() {
  model_.apply(flags, options_);
  check_descent_flags(flags, options_);
  try {
    validate(options_, 1);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  options_.penalty.factors = factors_.common();
  options_.penalty.lower = lower_.common();
  options_.penalty.upper = upper_.common();
  options_.solver.start = start_.common();
  if (!splits_file_.empty()) options_.validation.splits = read_splits(splits_file_);
  if (report_.empty()) flags.refuse("--cost-columns", "without --report");
  if (!report_.empty() && streaming_ == Streaming::automatic) streaming_ = Streaming::last_resort;
  if (streaming_ == Streaming::always && needs_rows()) {
    throw UsageError("--stream always cannot serve --path, --criterion or values by column, which need the rows");
  }
}

bool FitCommand::needs_rows() const {
  const bool by_name = factors_.by_name() || lower_.by_name() || upper_.by_name() || start_.by_name();
  return by_name || path_ || model_.criterion != Criterion::cross_validation;
}

FileFit FitCommand::fit_data() {
  if (!needs_rows()) return fit_files(input_, transforms_, options_, streaming_);
  Data data = read_data(input_, transforms_, options_.run);
  options_.penalty.factors = factors_.resolve(data.dataset);
  options_.penalty.lower = lower_.resolve(data.dataset);
  options_.penalty.upper = upper_.resolve(data.dataset);
  options_.solver.start = start_.resolve(data.dataset);
  if (model_.criterion != Criterion::cross_validation) {
    choice_ = choose_lambda(data.dataset, model_.criterion, options_);
    options_.grid = {.lambdas = {choice_->lambda}};
    options_.validation.folds = 0;
  }
  return fit_in_memory(std::move(data), options_);
}

Summary::Section FitCommand::path_section(const FileFit& result) const {
  if (choice_) return choice_->path;
  const CrossValidation& validation = result.fit.validation;
  return summarize(validation, information_criteria(result.data->dataset, validation.path, options_)).sections.back();
}

Exit FitCommand::run() {
  settle_options();
  FileFit result = fit_data();
  result.fit.model.weights_column = input_.roles.weights;
  const Fit& fit = result.fit;
  show_notices(fit.notices);

  Summary summary = summarize(fit);
  const auto add_after_overview = [&](Summary::Section section) {
    summary.sections.insert(summary.sections.begin() + 1, std::move(section));
  };
  if (!test_files_.empty()) add_after_overview(score_test_set(input_, test_files_, fit.model, options_.run));
  if (choice_) add_after_overview(choice_->reason);
  if (path_) summary.sections.push_back(path_section(result));

  if (!output_.empty()) fit.model.save(output_);
  if (!report_.empty()) {
    const Dataset* data = result.data ? &result.data->dataset : nullptr;
    const FitReportOptions contents{.summary = summary, .cost_columns = cost_columns_, .first_row = 1};
    save_report(make_report(fit, data, options_, contents), input_, report_);
  }
  if (output_ != "/dev/stdout" && report_ != "/dev/stdout") show(summary, json_);
  return convergence_status(fit.validation.converged && fit.validation.path.converged() &&
                            (!choice_ || choice_->converged));
}

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<FitCommand>(); }

}  // namespace riata::cli
