#include "stream/passes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/run.hpp"
#include "solve/cost_model.hpp"
#include "stream/lockstep.hpp"

namespace riata {
namespace {

constexpr Index most_abreast = 64;      // Each takes a thread.
constexpr double vectors_of_fit = 24;   // Of all terms: its statistics, penalty and screen.
constexpr double copies_of_answer = 4;  // A batch's share, the total, and what the fit makes of it: a store, a factor.

/// Doubles that a fit holds once it has the answer. One that asks for cross-products keeps those of all of `left`.
double cells_for(const Request& request, const Digest::Contents& digest) {
  const auto terms = static_cast<double>(digest.terms.count);
  switch (request.kind) {
    case Request::Kind::sums:
      return copies_of_answer * terms * terms;
    case Request::Kind::factor:
      return copies_of_answer * terms * std::min(terms, static_cast<double>(digest.rows));
    case Request::Kind::cross:
      return copies_of_answer * std::pow(static_cast<double>(request.left.size()), 2);
    case Request::Kind::products:
      return 2 * copies_of_answer * std::pow(static_cast<double>(request.left.size()), 2);
    case Request::Kind::hessian:
      return copies_of_answer * std::pow(static_cast<double>(request.right.size()), 2);
    default:
      return 2 * terms * static_cast<double>(request.b.cols());
  }
}

}  // namespace

void SharedPasses::for_each(Index fits, const std::function<void(Index)>& fit) {
  if (!digest_.read || fits == 1) return parallel_for(fits, fit);
  const auto terms = static_cast<double>(digest_.terms.count + 1);
  const double cells = terms * (vectors_of_fit + (digest_.sums ? terms : 0));
  const Index abreast = std::clamp<Index>(std::llround(cost::most_streaming_cells / cells), 1, most_abreast);
  in_lockstep(fits, abreast, fit, [this] { serve(); });
}

Answer SharedPasses::ask(Request request) {
  const Index fit = current_job();
  if (fit < 0) {
    ++count_;
    return digest_.ask(std::move(request));
  }
  std::unique_lock lock(mutex_);
  const auto own = pending_.insert_or_assign(fit, Pending{.request = std::move(request)}).first;
  lock.unlock();
  while (!own->second.answer) wait_to_be_served();
  lock.lock();
  return std::move(*pending_.extract(own).mapped().answer);
}

const PartFactors& SharedPasses::factors() {
  if (!digest_.has_factors()) {
    if (!wants_factors_.exchange(true)) ++count_;
    if (current_job() >= 0) wait_to_be_served();
  }
  return digest_.factors();
}

/// The first fits come first. Those whose answers would pass the limit on memory wait for a later pass.
void SharedPasses::serve() {
  if (wants_factors_) static_cast<void>(digest_.factors());
  std::vector<Pending*> served;
  std::vector<Request> requests;
  double cells = 0;
  for (auto& [fit, pending] : pending_) {
    const double more = cells_for(pending.request, digest_);
    if (!served.empty() && cells + more > cost::most_streaming_cells) continue;
    cells += more;
    served.push_back(&pending);
    requests.push_back(std::move(pending.request));
  }
  if (served.empty()) return;
  ++count_;
  std::vector<Answer> answers = digest_.ask(std::move(requests));
  for (std::size_t k = 0; k < served.size(); ++k) served[k]->answer = std::move(answers[k]);
}

}  // namespace riata
