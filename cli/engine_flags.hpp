#pragma once

#include <map>
#include <string>
#include <string_view>

#include "command.hpp"
#include "option_flags.hpp"
#include "riata/convergence.hpp"
#include "riata/model.hpp"

namespace riata::cli {

/// The flags of the commands that choose λ, and what they set.
class FitFlags {
 public:
  /// A flag for each row of `Options` and `Transforms`, but for the one of this name.
  void add_to(Flags& flags, std::string_view except = {});

  /// Does all that can be done before the data is read. Throws `UsageError` for a flag that would have no effect.
  void settle(const Flags& flags);

  /// Whether some values wait for `name_terms`.
  [[nodiscard]] bool names_terms() const { return !by_name_.empty(); }
  void name_terms(const TermNames& terms);

  Options options;
  Transforms transforms;

 private:
  std::map<std::string, OptionValue> by_name_;
  std::map<std::string, OptionValue> ambiguous_;  ///< Those of rows that may stand for another.
  std::string splits_file_;
};

/// --log-target, --squares, --interactions and --no-intercept.
void add_term_flags(Flags& flags, Transforms& transforms, Options& options);

/// --json.
void add_json_flag(Flags& flags, bool& json);

/// Warns of the fits that have not converged, and gives the exit status to match.
Exit convergence_status(const Convergence& convergence);

/// Warns if the model's fit had not converged.
Model load_model(const std::string& file);

}  // namespace riata::cli
