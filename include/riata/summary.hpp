#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "riata/fit.hpp"

namespace riata {

/// A result as data. It is built once, and rendered for a terminal, a page or a program.
///
/// Each item has a `key`, its name in JSON, and a `label` for people. An item without a key is left out of JSON, and
/// one without a label appears only there. Text is escaped by the renderers, never by the caller.
struct Summary {
  /// NaN reads "undefined"; it and `std::monostate`, an empty cell, are null in JSON.
  using Value = std::variant<std::monostate, bool, Index, double, std::string>;

  /// A key figure.
  struct Fact {
    std::string key;
    std::string label;
    Value value;
    std::string remark;  ///< Follows the value, for people.
    int digits = 4;      ///< Significant digits for people. JSON keeps them all.
  };

  struct Heading {
    std::string key;
    std::string label;
    int digits = 4;
  };

  /// In JSON, an array with an object for each row.
  struct Table {
    std::string key;
    std::vector<Heading> columns;
    std::vector<std::vector<Value>> rows;  ///< Each has a value for every column.
    std::size_t rows_shown = 20;           ///< People see this many and a count of the rest. JSON has all.
  };

  /// Shown in this order: title, facts, table, notes. Any of them may be empty.
  struct Section {
    std::string title;
    std::vector<Fact> facts;
    Table table;
    std::vector<std::string> notes;  ///< Paragraphs.
    std::string notes_key;           ///< Their name in JSON, where they are an array.
  };

  std::string title;
  std::vector<Section> sections;
  std::optional<Notices> notices;  ///< For JSON alone, which gives each one's code, message and facts.

  /// Aligned columns, with notes wrapped at `width`.
  [[nodiscard]] std::string to_text(int width = 100) const;
  /// One `<div class="riata">` with no style or script: an h2, then a `<section>` for each section.
  [[nodiscard]] std::string to_html() const;
  /// One flat object: the keys of all sections stand side by side.
  [[nodiscard]] std::string to_json() const;
};

/// "OLS", "ridge", "lasso" or "elastic net".
std::string model_name(double lambda, double l1_ratio);

/// Rows used, the chosen λ, held-out error, coefficients by importance and the certificate.
Summary summarize(const Fit& fit);

/// The path of a fit, with the figures that its λ was chosen by. `criteria` is as below.
Summary summarize_path(const Fit& fit, std::span<const Criteria> criteria = {});

/// A row for each λ. `criteria` is empty or has an entry for each.
Summary summarize(const Path& path, std::span<const Criteria> criteria = {});

/// The same, with the held-out error of the best mix and both rules' choices.
Summary summarize(const CrossValidation& validation, std::span<const Criteria> criteria = {});

/// The same, with the leave-one-out and generalised cross-validation errors.
Summary summarize(const LeaveOneOut& validation);

/// The penalty, the non-zero coefficients and the certificate.
Summary summarize(const Model& model);

}  // namespace riata
