#include "engine_flags.hpp"
#include "input.hpp"
#include "model_choice.hpp"
#include "report.hpp"
#include "test_set.hpp"

namespace riata::cli {

namespace {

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
  FitFlags fit_;
  ModelChoice model_;
  Streaming streaming_ = Streaming::automatic;
  std::vector<std::string> test_files_;
  std::string output_;
  std::string report_;
  std::vector<std::string> cost_columns_;
  bool path_ = false;
  bool json_ = false;
};

FitCommand::FitCommand() {
  name = "fit";
  purpose = "Fit a model to a table, choosing λ by cross-validation.";
  description =
      "Fits a lasso, ridge, elastic net or unpenalised model of one column: of numbers, classes, counts, costs or "
      "survival times. Text columns and missing cells need no preparation. "
      "Prints the chosen λ, the held-out error, the coefficients by importance and the duality gap that certifies "
      "them.";
  examples = {"riata fit houses.csv --target price --output model.json",
              "riata fit houses.csv --target price --model enet --l1-ratio 0.2,0.8 --select 1se",
              "riata fit train.csv --target price --log-target --drop notes --test test.csv",
              "riata fit houses.csv --target price --lower area=0 --penalty-factor district=0",
              "riata fit mail.csv --target spam --family binomial",
              "riata fit policies.csv --target claims --family poisson --exposure years",
              "riata fit trial.csv --target days --family cox --event status=dead --strata clinic",
              "riata fit words.svm.gz --lambda 0.001 --json"};
  add_data_flags(flags, input_);
  model_.add_flag(flags);
  add_json_flag(flags, json_);
  fit_.add_to(flags);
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
  flags.group("Running");
  flags.choice("--stream", streaming_,
               {{"auto", Streaming::automatic}, {"always", Streaming::always}, {"never", Streaming::never}},
               "Whether to fit without holding the rows in memory. By default large files are streamed.");
}

/// Does all that can be done, and refused, before the data is read.
void FitCommand::settle_options() {
  model_.apply(flags, fit_.options);
  fit_.settle(flags);
  if (report_.empty()) flags.refuse("--cost-columns", "without --report");
  if (!report_.empty() && streaming_ == Streaming::automatic) streaming_ = Streaming::last_resort;
  if (streaming_ == Streaming::always && needs_rows()) {
    throw UsageError("--stream always cannot serve --path, --criterion or values by column, which need the rows");
  }
}

bool FitCommand::needs_rows() const {
  return fit_.names_terms() || path_ || fit_.options.validation.criterion != Criterion::cross_validation;
}

FileFit FitCommand::fit_data() {
  if (!needs_rows()) return fit_files(input_, fit_.transforms, fit_.options, streaming_);
  Data data = read_data(input_, fit_.transforms, fit_.options.run);
  fit_.name_terms(data.dataset);
  return fit_in_memory(std::move(data), fit_.options);
}

Summary::Section FitCommand::path_section(const FileFit& result) const {
  const Fit& fit = result.fit;
  std::vector<Criteria> criteria;
  if (!fit.choice) criteria = information_criteria(result.data->dataset, fit.validation.path, fit_.options);
  return summarize_path(fit, criteria).sections.back();
}

Exit FitCommand::run() {
  settle_options();
  FileFit result = fit_data();
  result.fit.model.weights_column = input_.roles.weights;
  const Fit& fit = result.fit;
  show_notices(fit.notices);

  Summary summary = summarize(fit);
  std::optional<Assessment> test;
  if (!test_files_.empty()) {
    const Evaluation evaluation = score_test_set(input_, test_files_, fit.model, fit_.options.run);
    summary.sections.insert(summary.sections.begin() + (fit.choice ? 2 : 1), summarize(evaluation).sections.front());
    test = evaluation.assessment;
  }
  if (path_) summary.sections.push_back(path_section(result));

  if (!output_.empty()) fit.model.save(output_);
  if (!report_.empty()) {
    const Dataset* data = result.data ? &result.data->dataset : nullptr;
    const FitReportOptions contents{.summary = summary, .cost_columns = cost_columns_, .first_row = 1, .test = test};
    save_report(make_report(fit, data, fit_.options, contents), input_, report_);
  }
  if (output_ != "/dev/stdout" && report_ != "/dev/stdout") show(summary, json_);
  return convergence_status(fit.validation.convergence);
}

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<FitCommand>(); }

}  // namespace riata::cli
