#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "riata/path.hpp"
#include "riata/table.hpp"

namespace riata {

/// How columns become terms. It is learnt with a Dataset and saved with a Model.
struct Encoding;

struct Predictions {
  std::vector<double> values;        ///< One per input row, in the target's own units.
  std::vector<std::string> notices;  ///< Unseen levels and filled cells, in words for the user.
};

/// A fitted model with all that prediction needs.
struct Model {
  std::shared_ptr<const Encoding> encoding;
  double lambda = 0;
  double l1_ratio = 1;
  bool fit_intercept = true;
  bool standardize = true;
  double intercept = 0;
  std::vector<double> coefficients;  ///< One per term.
  std::vector<double> fills;         ///< One per term: what stands in for a missing cell.
  Certificate certificate;

  [[nodiscard]] std::string term_name(Index term) const;

  /// Matches columns by name; other columns are ignored.
  [[nodiscard]] Predictions predict(const Table& table) const;
  /// Matches columns by position.
  [[nodiscard]] Predictions predict(const MatrixView& x) const;

  [[nodiscard]] std::string to_json() const;
  static Model from_json(std::string_view text);
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& file) const;
  static Model load(const std::filesystem::path& file);
};

/// The model at one position of a path that was fitted to this data with these options.
Model make_model(const Dataset& data, const Path& path, std::size_t position, const Options& options = {});

/// b + x·β for each row and each of `intercepts`. Coefficients and results are laid out model after model.
std::vector<double> predict(const MatrixView& x, std::span<const double> coefficients,
                            std::span<const double> intercepts, const RunOptions& run = {});

}  // namespace riata
