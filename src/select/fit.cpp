#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "select/validate.hpp"

namespace riata {
namespace {

Notice dependence_notice(const Model& model, const Indices& dependent) {
  constexpr std::size_t most_named = 12;
  std::vector<std::string> terms;
  for (const Index term : dependent) terms.push_back(model.term_name(term));
  std::string names;
  for (std::size_t k = 0; k < std::min(dependent.size(), most_named); ++k) {
    names += fmt::format("{}\"{}\"", k > 0 ? ", " : "", terms[k]);
  }
  if (dependent.size() > most_named) names += fmt::format(" and {} more", dependent.size() - most_named);
  return {"dependent_terms",
          fmt::format("constant, or a combination of other terms: {}; the least-squares answer of least norm is given",
                      names),
          {{"terms", terms}}};
}

}  // namespace

Fit make_fit(Model model, CrossValidation validation) {
  Fit result{.model = std::move(model), .validation = std::move(validation)};
  const Path& path = result.validation.path;
  const Solution& solution = result.validation.solution();
  result.notices = result.validation.notices;
  const Index outputs = solution.outputs();
  const std::vector<std::string>& classes = result.model.classes();
  for (const auto [k, coefficient] : std::views::enumerate(solution.coefficients)) {
    if (coefficient == 0) continue;
    const Index term = solution.support[k / outputs];
    Effect& effect = result.effects.emplace_back(result.model.term_name(term), coefficient,
                                                 coefficient * path.deviations[term], k % outputs);
    if (outputs > 1) effect.label = classes.empty() ? std::to_string(effect.output) : classes[effect.output];
  }
  std::ranges::stable_sort(result.effects, std::greater(),
                           [](const Effect& effect) { return std::abs(effect.importance); });
  if (solution.lambda == 0 && !path.dependent_terms.empty()) {
    result.notices.push_back(dependence_notice(result.model, path.dependent_terms));
  }
  return result;
}

}  // namespace riata
