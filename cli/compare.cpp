#include "riata/compare.hpp"

#include "engine_flags.hpp"
#include "input.hpp"
#include "report.hpp"
#include "riata/family.hpp"

namespace riata::cli {
namespace {

class CompareCommand : public Command {
 public:
  CompareCommand() {
    name = "compare";
    purpose = "Score no penalty, ridge, lasso and elastic net on the same folds.";
    description =
        "Nested cross-validation: each fold chooses λ and the mix on its own training rows, so no score is flattered "
        "by its tuning. Prints the errors by fold, the coefficients side by side and how often each column is "
        "selected.";
    examples = {"riata compare houses.csv --target price",
                "riata compare houses.csv --target price --log-target --groups district --folds 5",
                "riata compare mail.csv --target spam --family binomial --metric auc",
                "riata compare genes.csv --target yield --select 1se --repeats 3 --json"};
    add_data_flags(flags, input_);
    add_json_flag(flags, json_);
    add_report_flag(flags, report_);
    fit_.add_to(flags, "criterion");
    add_reading_flags(flags, input_);
  }

  Exit run() override {
    fit_.settle(flags);
    const Data data = read_data(input_, fit_.transforms, fit_.options.run);
    Notices early = data.dataset.notices();
    early.append_range(family_notices(data.dataset, fit_.options));
    show_notices(early);
    fit_.name_terms(data.dataset);
    const Comparison comparison = compare(data.dataset, fit_.options);
    show_notices({comparison.notices.begin() + std::ssize(early), comparison.notices.end()});
    if (!report_.empty()) save_report(make_report(comparison), input_, report_);
    if (report_ != "/dev/stdout") show(summarize(comparison), json_);
    return convergence_status(comparison.convergence);
  }

 private:
  Input input_;
  FitFlags fit_;
  std::string report_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace riata::cli
