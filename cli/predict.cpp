#include "base/error.hpp"
#include "base/names.hpp"
#include "command.hpp"
#include "csv_output.hpp"
#include "engine_flags.hpp"
#include "model/model.hpp"
#include "predict_files.hpp"
#include "riata/export.hpp"
#include "riata/intervals.hpp"
#include "table/cells.hpp"

namespace riata::cli {
namespace {

/// A number in place of a column's name is the value of every row.
void take_constant(std::string& name, std::optional<Column>& values) {
  const std::optional<double> number = parse_cell(name, Column::Kind::number);
  if (!number) return;
  values = Column{.numbers = {*number}};
  name.clear();
}

void write_labels(const Model& model, std::span<const double> positions, std::span<const std::vector<std::string>> keys,
                  const Write& write) {
  std::vector<std::vector<std::string>> texts(std::from_range, keys);
  std::vector<std::string>& labels = texts.emplace_back();
  for (const double position : positions) labels.push_back(class_name(model, static_cast<Index>(position)));
  write_rows({}, write, texts);
}

class PredictCommand : public Command {
 public:
  PredictCommand() {
    name = "predict";
    purpose = "Apply a saved model to new rows.";
    description =
        "Writes CSV with a row for each row of the data, in the same order. It has the column \"prediction\", or one "
        "for each class of a multinomial model. Columns are matched by name, and those that the model does not use may "
        "be absent. A file of any size takes little memory.";
    examples = {"riata predict model.json new.csv",
                "riata predict model.json january.parquet february.parquet --output predictions.csv",
                "riata predict species.json new.csv --kind class",
                "riata predict cox.json patients.csv --survival 30,365",
                "riata predict ols.json new.csv --interval prediction",
                "zcat new.csv.gz | riata predict model.json -"};
    flags.group("Files");
    flags.input("MODEL", model_file_, "A model saved by 'riata fit --output' or from Python.");
    flags.input("DATA", input_.files, "Files in any format that 'riata fit' reads; - is standard input.");
    flags.output("--output", output_, "Write to this file, whole or not at all, and not to standard output.").letter =
        'o';
    flags.value("--keys", "COL,...", keys_, "Columns to give unchanged, before the prediction.");
    flags.value("--threads", "N", run_.threads, "How many cores to use; by default all.");
    flags.group("What to predict");
    flags.choice(
        "--kind", options_.kind, prediction_kinds(),
        "The expected value, probability or relative risk (default); the linear predictor; the likeliest class.");
    flags.value("--survival", "T,...", options_.times, "For a Cox model: the probability of no event up to each time.");
    flags.value("--offset", "COL", options_.roles.offset,
                "Its column, or one number for all rows (default: as in the fit).");
    flags.value("--exposure", "COL", options_.roles.exposure, "The same; 1 gives rates.");
    flags.value("--strata", "COL", options_.roles.strata, "Their column, for --survival (default: as in the fit).");
    flags.group("Intervals, for an unpenalised model");
    flags.choice("--interval", interval_.kind,
                 {{"confidence", Interval::confidence}, {"prediction", Interval::prediction}},
                 "Add the columns lower and upper: bounds on the target's mean, or on one new value of it.");
    flags.value("--confidence", "P", interval_.confidence, "Their level (default 0.95).");
    flags.value("--weights", "COL", weights_, "The new rows' weights, if the fit had weights (default 1).");
    add_reading_flags(flags, input_);
    input_.read.spool = false;
    input_.read.allow_totals = true;
    run_.progress = show_progress;
  }

  Exit run() override {
    settle_options();
    const Model model = load_model(model_file_);
    if (flags.given("--interval")) bounds_.emplace(model, interval_);
    FilePredictor predictor(input_, model, options_, run_);
    if (!keys_.empty()) predictor.carry(keys_);
    if (bounds_) predictor.use_columns(bounds_->columns());
    if (output_.empty()) {
      write_predictions(model, predictor, print);
    } else {
      replace_file(output_, [&](const Write& write) { write_predictions(model, predictor, write); });
    }
    if (bounds_) show_notices(bounds_->notices());
    return Exit::success;
  }

 private:
  void settle_options() {
    if (flags.given("--interval")) {
      for (const char* flag : {"--kind", "--survival"}) flags.refuse(flag, "with --interval");
    } else {
      flags.refuse("--confidence", "without --interval");
    }
    if (!flags.given("--interval") || interval_.kind != Interval::prediction) {
      flags.refuse("--weights", "without --interval prediction");
    }
    if (flags.given("--survival")) {
      flags.refuse("--kind", "with --survival");
      options_.kind = PredictionKind::survival;
    } else {
      flags.refuse("--strata", "without --survival");
    }
    take_constant(options_.roles.offset, options_.roles.offset_values);
    take_constant(options_.roles.exposure, options_.roles.exposure_values);
    interval_.roles = options_.roles;
  }

  void write_predictions(const Model& model, FilePredictor& predictor, const Write& write) {
    std::vector<ColumnRequest> extra;
    if (!weights_.empty()) {
      if (!predictor.has_column(weights_))
        fail("--weights names the column {}, but there is none", in_quotes(weights_));
      extra.push_back({.name = weights_, .kind = Column::Kind::number});
    }
    // The header waits for the first rows, so that an error in a small file leaves no output at all.
    std::vector<std::string> names = predictor.names();
    const Index width = std::ssize(names);
    if (bounds_) names.insert(names.end(), {"lower", "upper"});
    check_keys(keys_, names);
    names.insert_range(names.begin(), keys_);
    std::string header = csv_header(names);
    const auto visit = [&](const Table& batch, const MatrixView* matrix, std::span<const double> predictions) {
      const Index rows = std::ssize(predictions) / width;
      const Matrix by_column = as_vector(predictions).reshaped(width, rows).transpose();
      std::vector<std::span<const double>> columns;
      for (Index k = 0; k < width; ++k) columns.emplace_back(by_column.data() + k * rows, rows);
      Intervals intervals;
      if (bounds_) {
        intervals = matrix != nullptr ? bounds_->predict(*matrix) : bounds_->predict(batch, weights_of(batch));
        columns.insert(columns.end(), {intervals.lower, intervals.upper});
      }
      write(std::exchange(header, {}));
      if (options_.kind == PredictionKind::label) {
        write_labels(model, predictions, predictor.carried(), write);
      } else {
        write_rows(columns, write, predictor.carried());
      }
    };
    show_notices(predictor.predict(extra, visit));
    write(header);
  }

  [[nodiscard]] std::span<const double> weights_of(const Table& batch) const {
    if (weights_.empty()) return {};
    if (!batch.columns[0].unreadable.empty()) throw Error(batch.columns[0].unreadable);
    return batch.columns[0].numbers;
  }

  PredictOptions options_;
  IntervalOptions interval_;
  std::optional<IntervalPredictor> bounds_;
  std::vector<std::string> keys_;
  std::string weights_;
  std::string model_file_;
  std::string output_;
  Input input_;
  RunOptions run_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace riata::cli
