#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riata/dataset.hpp"
#include "table/extent.hpp"

namespace riata {

/// A predictor column and the terms that it becomes.
struct Input {
  std::string name;
  Column::Kind kind = Column::Kind::number;  ///< As it was read, also where numbers stand for categories.
  std::vector<std::string> levels;           ///< Empty for a column that is used as a number.
  bool missing_level = false;                ///< A missing cell is a level of its own, after the others.
  Index first_term = 0;

  [[nodiscard]] bool categorical() const { return !levels.empty(); }
  [[nodiscard]] Index width() const { return categorical() ? std::ssize(levels) + (missing_level ? 1 : 0) : 1; }
  bool operator==(const Input&) const = default;
};

/// A square or an interaction of numeric columns, by their positions. It is missing where either of them is.
struct Product {
  Index left = 0;
  Index right = 0;

  bool operator==(const Product&) const = default;
};

/// The terms are those of each column in turn, then the products.
struct Encoding {
  std::vector<Input> inputs;
  Index unnamed = 0;               ///< In place of `inputs`: this many numeric columns, which go by x0, x1, ...
  std::optional<int> first_index;  ///< The number in the first of those names, where the data said what it is.
  std::vector<Product> products;
  std::string target;
  Transforms transforms;
  std::vector<std::string> term_names;  ///< All different. Empty for unnamed columns.
  Input classes;                        ///< Its levels are the target's classes. It has none for a target of numbers.
  Extent target_range;         ///< Over the training rows, in the target's own units. Empty if unknown, or of classes.
  std::vector<Extent> ranges;  ///< The same for each input. There are none for arrays.
  Conventions conventions;     ///< By which a frame's cells were read. A model starts with them.
  /// The columns that had these roles. Each is absent if the fit had none, and has no name if its values came apart.
  std::optional<std::string> offset;
  std::optional<std::string> exposure;
  std::optional<std::string> event;
  std::optional<Input> strata;

  [[nodiscard]] Index columns() const { return inputs.empty() ? unnamed : std::ssize(inputs); }
  [[nodiscard]] Index first_product() const {
    return inputs.empty() ? unnamed : inputs.back().first_term + inputs.back().width();
  }
  [[nodiscard]] Index terms() const { return first_product() + std::ssize(products); }
  [[nodiscard]] std::string column_name(Index column) const;
  [[nodiscard]] std::string term_name(Index term) const;
  /// The terms of the column with this name, or else the term with it. Throws with the nearest name.
  [[nodiscard]] std::vector<Index> terms_named(const std::string& name) const;

  /// Adds the products that `transforms` asks for. A 0/1 column gets no square, which would be itself.
  void add_products(const std::vector<bool>& is_binary);
  /// Numbers and names the terms. It is the last step of making an encoding.
  void name_terms();
  /// The same encoding with an `Input` for each column.
  [[nodiscard]] Encoding spelled_out() const;
  /// Whether each column has a part in a term whose coefficient is not zero.
  [[nodiscard]] std::vector<bool> needed_columns(std::span<const double> coefficients) const;
};

/// For `Terms::name`.
std::function<std::string(Index)> term_namer(std::shared_ptr<const Encoding> encoding);

}  // namespace riata
