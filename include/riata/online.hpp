#pragma once

#include <memory>
#include <span>
#include <vector>

#include "riata/path.hpp"

namespace riata {

/// Gradient descent on rows that arrive in batches. Its memory grows with the terms, and not with the rows.
/// Centres and scales are those of all the rows so far.
class OnlineDescent {
 public:
  OnlineDescent();
  /// Carries on from the last solution of a path, which was fitted to this many rows of this total weight.
  OnlineDescent(const Path& fitted, bool fit_intercept, Index rows, double weight);
  ~OnlineDescent();
  OnlineDescent(OnlineDescent&&) noexcept;
  OnlineDescent& operator=(OnlineDescent&&) noexcept;

  /// One pass over a batch, which has the same terms as those before it and one target. The grid must hold one λ.
  /// A solver other than `gradient_descent` and `sgd` means mini-batches. If it throws, nothing has changed.
  /// Any family but Cox's will do, and it stays the same. Classes are the numbers 0, 1, ..., and `loss.classes` gives
  /// their count for the multinomial family. Huber's needs `loss.threshold`.
  void update(const Dataset& batch, const Options& options);

  [[nodiscard]] Index rows() const;
  /// The one solution so far. No gap can be had without the rows, so it is NaN; the objective and the training error
  /// are those of the last batch. The history has an entry for each of the last thousand batches, in which the
  /// validation loss is the batch's before it was learnt from.
  [[nodiscard]] Path path() const;

  /// The whole state. A descent that is loaded from it goes on to the same bits.
  [[nodiscard]] std::vector<double> save() const;
  static OnlineDescent load(std::span<const double> saved);

  /// For the engine's own use.
  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace riata
