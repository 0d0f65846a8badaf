#include "stream/factors.hpp"

#include "linalg/lapack.hpp"

namespace riata {

PartFactors::PartFactors(const Digest::Contents& digest) : terms_(digest.sums->terms) {
  const Vector mean = digest.sums->total(digest.agreement.dealer.all_parts()).mean;
  centre_.resize(mean.size() + 1);
  centre_ << mean, 0;
  Request request{.kind = Request::Kind::part_factors, .fill = mean.head(terms_.count), .centre = centre_};
  for (const Terms::Incomplete& incomplete : terms_.incomplete) request.left.push_back(incomplete.term);
  factors_ = digest.ask(std::move(request)).factors;
}

Matrix PartFactors::root(const Parts& parts, const Vector& fill, const Vector& centre) const {
  Matrix r;
  for (const int part : parts) stack_triangular(r, factors_[part]);
  const Index count = terms_.count;
  const Index target = centre_.size() - 2;
  const auto ones = r.col(target + 1);
  Matrix root(r.rows(), count + 2);
  for (Index term = 0; term < count; ++term) root.col(term) = r.col(term) + (centre_[term] - centre[term]) * ones;
  Index indicator = count;
  for (const Terms::Incomplete& incomplete : terms_.incomplete) {
    const Index term = incomplete.term;
    root.col(term) += (fill[term] - centre_[term]) * (r.col(indicator) + centre_[indicator] * ones);
    ++indicator;
  }
  root.col(count) = r.col(target) + (centre_[target] - centre[count]) * ones;
  root.col(count + 1) = ones;
  return root;
}

}  // namespace riata
