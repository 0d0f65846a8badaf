#include "model/json.hpp"

namespace riata::model_json {
namespace {

Indices terms_from_json(const Parsed& object, const char* key, std::vector<bool>& taken) {
  Indices terms;
  for (const Parsed& term : field(object, key, &Parsed::is_array)) {
    if (!term.is_number_unsigned() || term.get<std::size_t>() >= taken.size() || taken[term.get<std::size_t>()]) {
      damaged("'{}' must hold positions of terms, each once", key);
    }
    taken[term.get<std::size_t>()] = true;
    terms.push_back(term);
  }
  return terms;
}

}  // namespace

/// Matrices go column by column, and of the factor only the lower triangle.
Json precision_to_json(const CovarianceFactor& precision) {
  std::vector<double> lower;
  for (Index j = 0; j < precision.lower.cols(); ++j) {
    for (Index i = j; i < precision.lower.rows(); ++i) lower.push_back(precision.lower(i, j));
  }
  return {{"rows", precision.rows},
          {"weight", precision.weight},
          {"mse", precision.mse},
          {"basis", precision.basis},
          {"dependent", precision.dependent},
          {"lower", lower},
          {"combination", to_std(precision.combination.reshaped())},
          {"centre", to_std(precision.centre)},
          {"coefficients", to_std(precision.coefficients)}};
}

CovarianceFactor precision_from_json(const Parsed& object, Index terms) {
  std::vector<bool> taken(terms);
  CovarianceFactor precision{.rows = field(object, "rows", &Parsed::is_number_integer),
                             .weight = number(object, "weight"),
                             .mse = number(object, "mse"),
                             .basis = terms_from_json(object, "basis", taken),
                             .dependent = terms_from_json(object, "dependent", taken)};
  const Index rank = std::ssize(precision.basis);
  const Index dependent = std::ssize(precision.dependent);
  const std::vector<double> lower = numbers_from_json(object, "lower", rank * (rank + 1) / 2);
  precision.lower.setZero(rank, rank);
  for (Index j = 0, next = 0; j < rank; ++j) {
    for (Index i = j; i < rank; ++i) precision.lower(i, j) = lower[next++];
  }
  const std::vector<double> combination = numbers_from_json(object, "combination", rank * dependent);
  precision.combination = as_vector(combination).reshaped(rank, dependent);
  const auto all_or_none = [&](const char* key, Index count) -> Vector {
    if (!object.contains(key) || object[key].empty()) return {};
    return as_vector(numbers_from_json(object, key, count));
  };
  precision.centre = all_or_none("centre", terms);
  precision.coefficients = all_or_none("coefficients", terms + 1);
  if (precision.rows < 1 || precision.weight <= 0 || precision.mse < 0 ||
      (precision.lower.diagonal().array() == 0).any()) {
    damaged("'precision' is not that of any fit");
  }
  return precision;
}

}  // namespace riata::model_json
