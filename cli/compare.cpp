#include "riata/compare.hpp"

#include "engine_flags.hpp"
#include "input.hpp"
#include "report.hpp"
#include "splits.hpp"

namespace riata::cli {
namespace {

class CompareCommand : public Command {
 public:
  CompareCommand() {
    name = "compare";
    purpose = "Score OLS, ridge, lasso and elastic net on the same folds.";
    description =
        "Nested cross-validation: each fold chooses λ and the mix on its own training rows, so no score is flattered "
        "by its tuning. Prints the errors by fold, the coefficients side by side and how often each column is "
        "selected.";
    examples = {"riata compare houses.csv --target price",
                "riata compare houses.csv --target price --log-target --groups district --folds 5",
                "riata compare genes.csv --target yield --select 1se --repeats 3 --json"};
    add_data_flags(flags, input_);
    add_json_flag(flags, json_);
    add_report_flag(flags, report_);
    add_term_flags(flags, transforms_, options_);
    add_penalty_flags(flags, options_);
    add_validation_flags(flags, options_.validation);
    flags.input("--splits", splits_file_,
                R"(Your own outer folds, as JSON: [{"train": [0, 1, 2], "test": [3]}, ...].)");
    add_solver_flags(flags, options_.solver);
    add_run_flags(flags, options_.run);
    add_reading_flags(flags, input_);
  }

  Exit run() override {
    if (!splits_file_.empty()) {
      for (const char* flag : {"--folds", "--repeats"}) flags.refuse(flag, "with --splits");
      options_.validation.splits = read_splits(splits_file_);
    }
    const Data data = read_data(input_, transforms_, options_.run);
    show_notices(data.dataset.notices());
    const Comparison comparison = compare(data.dataset, options_);
    if (!report_.empty()) save_report(make_report(comparison), input_, report_);
    if (report_ != "/dev/stdout") show(summarize(comparison), json_);
    return convergence_status(comparison.converged);
  }

 private:
  Input input_;
  Transforms transforms_;
  Options options_;
  std::string splits_file_;
  std::string report_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace riata::cli
