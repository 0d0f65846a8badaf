#include <algorithm>

#include "riata/path.hpp"

namespace riata {

std::vector<Index> order_of_entry(const Path& path) {
  if (path.solutions.empty()) return {};
  std::vector<Index> knots_in_model(path.terms);
  const Index knots = std::ssize(path.solutions);
  for (Index back = 0; back < knots; ++back) {
    for (const Index term : path.solutions[knots - 1 - back].support) {
      if (knots_in_model[term] == back) ++knots_in_model[term];
    }
  }
  std::vector<Index> order = path.solutions.back().support;
  std::ranges::stable_sort(order, std::greater(), [&](Index term) { return knots_in_model[term]; });
  return order;
}

}  // namespace riata
