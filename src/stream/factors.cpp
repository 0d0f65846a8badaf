#include "stream/factors.hpp"

#include <utility>

#include "linalg/lapack.hpp"

namespace riata {

PartFactors::PartFactors(const Digest::Contents& digest)
    : terms_(digest.sums->terms),
      centres_(Matrix::Zero(terms_.count + std::ssize(terms_.incomplete) + 2, std::ssize(digest.part_rows))) {
  for (const auto& [part, moments] : digest.sums->sets) {
    centres_.col(static_cast<Index>(part)).head(moments.columns()) = moments.mean;
  }
  Request request{.kind = Request::Kind::part_factors, .b = centres_};
  for (const Terms::Incomplete& incomplete : terms_.incomplete) request.left.push_back(incomplete.term);
  factors_ = digest.ask(std::move(request)).factors;
}

Matrix PartFactors::root(const Parts& parts, const Vector& fill, const Vector& centre) const {
  Matrix root;
  for (const int part : parts) {
    if (factors_[part].size() > 0) stack_triangular(root, moved(part, fill, centre));
  }
  return root;
}

Matrix PartFactors::moved(int part, const Vector& fill, const Vector& centre) const {
  const Matrix& r = factors_[part];
  const auto own = centres_.col(part);
  const Index count = terms_.count;
  const Index target = own.size() - 2;
  const auto ones = r.col(target + 1);
  Matrix rows(r.rows(), count + 2);
  for (Index term = 0; term < count; ++term) rows.col(term) = r.col(term) + (own[term] - centre[term]) * ones;
  Index indicator = count;
  for (const Terms::Incomplete& incomplete : terms_.incomplete) {
    // One step moves the missing cells and another the observed ones. A part that lacks either kind skips its step.
    const Index term = incomplete.term;
    const Vector missing = r.col(indicator) + own[indicator] * ones;
    const Vector observed = (1 - own[indicator]) * ones - r.col(indicator);
    rows.col(term) = r.col(term) + (own[term] - centre[term]) * observed + (fill[term] - centre[term]) * missing;
    ++indicator;
  }
  rows.col(count) = r.col(target) + (own[target] - centre[count]) * ones;
  rows.col(count + 1) = ones;
  return rows;
}

}  // namespace riata
