#include "test_set.hpp"

#include "base/error.hpp"
#include "base/names.hpp"
#include "console.hpp"
#include "predict_files.hpp"

namespace riata::cli {

Evaluation score_test_set(Input training, const std::vector<std::string>& files, const Model& model,
                          const RunOptions& run) {
  if (const std::optional<std::string> file = shared_file(files, training.files)) {
    show_notices({{"test_set_was_fitted",
                   fmt::format("--test names {}, which the model was fitted to, so its scores flatter the model",
                               in_quotes(*file)),
                   {{"file", *file}}}});
  }
  training.files = files;
  return evaluate_files(training, model, run);
}

}  // namespace riata::cli
