#include "riata/diagnose.hpp"

#include <array>

#include "csv_output.hpp"
#include "engine_flags.hpp"
#include "predict_files.hpp"
#include "report.hpp"

namespace riata::cli {
namespace {

constexpr std::array loss_options{"family", "power", "ties", "huber_k", "huber_threshold"};

/// The prefix also keeps a spreadsheet from taking a name for a formula.
std::string dfbetas_heading(const std::string& term) {
  std::string heading = ",\"dfbetas:";
  for (const char letter : term) heading.append(letter == '"' ? 2 : 1, letter);
  return heading + '"';
}

void write_row_measures(const Diagnosis& diagnosis, const Write& write) {
  const Diagnosis::Rows& rows = diagnosis.rows;
  std::vector<double> numbers;
  for (const Index position : rows.position) numbers.push_back(static_cast<double>(position + diagnosis.first_row));
  std::string header = "row,fitted,residual,standardized,studentized,leverage,cooks_distance,dffits";
  std::vector<std::span<const double>> columns{numbers,          rows.fitted,   rows.residual,       rows.standardized,
                                               rows.studentized, rows.leverage, rows.cooks_distance, rows.dffits};
  if (!rows.link.empty()) {
    header += ",link,deviance_residual";
    columns.insert(columns.end(), {rows.link, rows.deviance_residual});
  }
  const std::size_t terms = diagnosis.terms.size();
  for (std::size_t term = 0; term < rows.dfbetas.size() / numbers.size(); ++term) {
    const Diagnosis::Estimate& estimate = term < terms ? diagnosis.terms[term] : diagnosis.intercepts[term - terms];
    header += dfbetas_heading(diagnosis.classes.empty() ? estimate.term : estimate.label + ':' + estimate.term);
    columns.push_back(std::span(rows.dfbetas).subspan(term * numbers.size(), numbers.size()));
  }
  write(header + '\n');
  write_rows(columns, write);
}

class DiagnoseCommand : public Command {
 public:
  DiagnoseCommand();
  Exit run() override;

 private:
  void add_own_flags();
  Diagnosis diagnose_files();

  Input input_;
  Transforms transforms_;
  Options options_;
  DiagnoseOptions checks_{.dfbetas = false, .first_row = 1};
  std::string model_file_;
  std::string rows_file_;
  std::string report_;
  bool json_ = false;
};

DiagnoseCommand::DiagnoseCommand() {
  name = "diagnose";
  purpose = "Check whether an unpenalised fit or a saved model can be trusted.";
  description =
      "Prints findings in plain words, worst first, then the coefficients with their standard errors, tests of the "
      "assumptions and the most influential rows. Rows are numbered from 1, below the header.";
  examples = {"riata diagnose houses.csv --target price",
              "riata diagnose houses.csv --target price --log-target --covariance hc3",
              "riata diagnose pupils.csv --target score --groups school --rows rows.csv",
              "riata diagnose trial.csv --target days --family cox --event died",
              "riata diagnose houses.csv --from model.json"};
  add_data_flags(flags, input_);
  for (const std::string_view option : loss_options) add_option(flags, options_, option);
  options_.family = Family::automatic;
  add_own_flags();
  add_json_flag(flags, json_);
  add_term_flags(flags, transforms_, options_);
  add_option(flags, options_, "threads");
  options_.run.progress = show_progress;
  add_reading_flags(flags, input_);
}

void DiagnoseCommand::add_own_flags() {
  flags.group("Checks");
  flags.input("--from", model_file_, "Check this saved model and fit none. Only an unpenalised one has p-values.");
  add_options(flags, checks_);
  flags.group("Output");
  add_report_flag(flags, report_);
  flags.output("--rows", rows_file_,
               "Write each row's residuals, leverage, Cook's distance, DFFITS and any DFBETAS as CSV.");
}

Diagnosis DiagnoseCommand::diagnose_files() {
  for (const std::string_view name : loss_options) {
    const Option& option = option_of<Options>(name);
    if (!model_file_.empty()) flags.refuse(option.flag, "with --from, since the model has its own loss");
    if (const auto unmet = unmet_need(option, options_)) flags.refuse(option.flag, *unmet);
  }
  if (options_.loss.threshold) flags.refuse("--huber-k", "with --huber-threshold");
  transforms_.classes = classes_for(options_.family);
  if (model_file_.empty()) return diagnose(read_data(input_, transforms_, options_.run).dataset, options_, checks_);
  for (const char* flag : {"--log-target", "--squares", "--interactions", "--no-intercept"}) {
    flags.refuse(flag, "with --from, since the model has its own terms");
  }
  const Model model = load_model(model_file_);
  return diagnose(read_data(input_, model, options_.run).dataset, model, options_, checks_);
}

Exit DiagnoseCommand::run() {
  if (rows_file_.empty()) flags.refuse("--dfbetas", "without --rows");
  if (checks_.covariance == Covariance::clustered && input_.roles.groups.empty()) {
    throw UsageError("--covariance clustered needs --groups, the column that names each row's cluster");
  }
  const Diagnosis diagnosis = diagnose_files();
  show_notices(diagnosis.notices);
  if (!rows_file_.empty()) replace_file(rows_file_, [&](const Write& write) { write_row_measures(diagnosis, write); });
  if (!report_.empty()) save_report(make_report(diagnosis), input_, report_);
  if (rows_file_ != "/dev/stdout" && report_ != "/dev/stdout") show(summarize(diagnosis), json_);
  return Exit::success;
}

}  // namespace

std::unique_ptr<Command> diagnose_command() { return std::make_unique<DiagnoseCommand>(); }

}  // namespace riata::cli
