#pragma once

// Other programs' files are converted once, to a temporary file that one of the two table readers takes: a sheet to
// text, since people lay it out as they do CSV, and a statistical package's table to Feather, since it has types.

#include <exception>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/temporary_file.hpp"
#include "riata/io.hpp"

namespace riata::io {

/// The names that a statistical package gives to the numbers of one column.
struct ValueLabels {
  std::map<double, std::string> names;
  bool complete = false;  ///< Each value in the file has one.

  /// Turns the numbers into levels, unless they are asked for, or are the target, or some have no label.
  void apply(Column& column, const ColumnRequest& request, const ReadOptions& options,
             std::set<std::string>& numbered) const;
  /// Of the columns that `apply` has put in `numbered`, since only some of their values have labels.
  static Notice notice(const std::vector<std::string>& numbered);
};

struct Conversion {
  std::string path;  ///< Of the original.
  std::string name;  ///< For messages.
  const ReadOptions& options;
  TemporaryFile output;
  std::vector<ValueLabels> labels;  ///< By column.
  Notices notices;
};

inline constexpr char sheet_separator = '\t';

void convert_xlsx(Conversion& file);
void convert_xls(Conversion& file);
void convert_stata(Conversion& file);
void convert_spss(Conversion& file);
void convert_spss_portable(Conversion& file);
void convert_sas(Conversion& file);
void convert_sas_transport(Conversion& file);

/// Carries an exception past the C library that called back.
class CallbackGuard {
 public:
  /// Returns whether all calls so far went well.
  bool run(const auto& work) noexcept {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace riata::io
