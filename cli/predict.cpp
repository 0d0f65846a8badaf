#include <array>
#include <charconv>

#include "base/files.hpp"
#include "base/run.hpp"
#include "command.hpp"
#include "engine_flags.hpp"
#include "predict_files.hpp"

namespace riata::cli {
namespace {

constexpr double work_per_number = 100;

/// A line for each row, with the fewest digits that read back as the same numbers.
std::string csv_lines(std::span<const std::span<const double>> columns, Index begin, Index end) {
  std::string text;
  std::array<char, 32> digits{};
  for (Index row = begin; row < end; ++row) {
    for (const std::span<const double> column : columns) {
      text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), column[row]).ptr);
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

void write_rows(std::span<const std::span<const double>> columns, const Write& write) {
  const Index rows = std::ssize(columns.front());
  std::vector<std::string> parts(task_count(work_per_number * static_cast<double>(rows)));
  parallel_ranges(rows, std::ssize(parts),
                  [&](Index part, Index begin, Index end) { parts[part] = csv_lines(columns, begin, end); });
  for (const std::string& part : parts) write(part);
}

class PredictCommand : public Command {
 public:
  PredictCommand() {
    name = "predict";
    purpose = "Apply a saved model to new rows.";
    description =
        "Writes CSV with the column \"prediction\" and a row for each row of the data, in the same order. Columns are "
        "matched by name, and those that the model does not use may be absent. A file of any size takes little memory.";
    examples = {"riata predict model.json new.csv",
                "riata predict model.json january.parquet february.parquet --output predictions.csv",
                "zcat new.csv.gz | riata predict model.json -"};
    flags.group("Files");
    flags.input("MODEL", model_file_, "A model saved by 'riata fit --output' or from Python.");
    flags.input("DATA", input_.files, "Files in any format that 'riata fit' reads; - is standard input.");
    flags.output("--output", output_, "Write to this file, whole or not at all, and not to standard output.").letter =
        'o';
    flags.value("--threads", "N", run_.threads, "How many cores to use; by default all.");
    add_reading_flags(flags, input_);
    input_.read.spool = false;
    run_.progress = show_progress;
  }

  Exit run() override {
    const Model model = Model::load(model_file_);
    FilePredictor predictor(input_, model, run_);
    const auto produce = [&](const Write& write) {
      // The header waits for the first rows, so that an error in a small file leaves no output at all.
      std::string header = "prediction\n";
      predictor.predict({}, [&](const Table&, std::span<const double> predictions) {
        write(std::exchange(header, {}));
        write_rows({&predictions, 1}, write);
      });
      write(header);
    };
    if (output_.empty()) {
      produce(print);
    } else {
      replace_file(output_, produce);
    }
    return Exit::success;
  }

 private:
  std::string model_file_;
  std::string output_;
  Input input_;
  RunOptions run_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace riata::cli
