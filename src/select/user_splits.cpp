#include <algorithm>

#include "base/error.hpp"
#include "select/folds.hpp"

namespace riata {
namespace {

/// Builds partitions from the user's splits: rows share a part while every split so far treats them alike.
class Refiner {
 public:
  Refiner(const Dataset::Contents& data, const Sample& used) : used_(used), design_rows_(data.design->rows()) {
    const Index inputs = data.input_rows.empty() ? design_rows_ : data.input_rows.back() + 1;
    complete_ = data.input_rows.empty();
    position_of_input_.assign(inputs, -1);
    for (Index i = 0; i < used.size; ++i)
      position_of_input_[complete_ ? used.row(i) : data.input_rows[used.row(i)]] = i;
  }

  std::vector<Partition> run(const std::vector<Split>& splits) {
    for (std::size_t s = 0; s < splits.size(); ++s) {
      std::vector<Role> roles(used_.size);
      count(splits[s].train, s, "training", roles, &Role::first);
      count(splits[s].test, s, "test", roles, &Role::second);
      if (parts_.empty() || !refine(roles)) {
        close();
        parts_.assign(used_.size, 0);
        history_.assign(1, {});
        refine(roles);
      }
    }
    close();
    return std::move(done_);
  }

 private:
  using Role = std::pair<int, int>;  ///< How often a split has a row in its training and its test rows.

  void count(const Indices& rows, std::size_t split, const char* side, std::vector<Role>& roles,
             int Role::* tally) const {
    bool any = false;
    for (const Index row : rows) {
      // A table's last rows may have been left out, so its length is not known here.
      if (row < 0 || (complete_ && row >= design_rows_)) {
        fail("split {} has the {} row {}; rows are counted from 0 to {}", split, side, row,
             position_of_input_.size() - 1);
      }
      if (row >= std::ssize(position_of_input_) || position_of_input_[row] < 0) continue;
      ++(roles[position_of_input_[row]].*tally);
      any = true;
    }
    if (!any) fail("split {} has no {} rows of positive weight", split, side);
  }

  /// False, with nothing changed, if the parts would grow many more than the folds that they serve.
  bool refine(const std::vector<Role>& roles) {
    std::vector<std::vector<std::pair<Role, int>>> children(history_.size());
    std::vector<std::pair<int, Role>> origins;
    std::vector<int> parts(used_.size);
    for (Index i = 0; i < used_.size; ++i) {
      auto& known = children[parts_[i]];
      auto child = std::ranges::find(known, roles[i], &std::pair<Role, int>::first);
      if (child == known.end()) {
        child = known.emplace(known.end(), roles[i], static_cast<int>(origins.size()));
        origins.emplace_back(parts_[i], roles[i]);
      }
      parts[i] = child->second;
    }
    constexpr std::size_t most_splits_together = 128;
    const std::size_t splits = history_[0].size();
    if (splits > 0 && (origins.size() > 2 * splits + 2 || splits == most_splits_together)) return false;
    std::vector<std::vector<Role>> history;
    for (const auto& [parent, role] : origins) history.emplace_back(history_[parent]).push_back(role);
    history_ = std::move(history);
    parts_ = std::move(parts);
    return true;
  }

  void close() {
    if (parts_.empty()) return;
    Partition& partition = done_.emplace_back(Partition{
        std::vector<int>(design_rows_, -1), static_cast<int>(history_.size()), std::vector<Fold>(history_[0].size())});
    for (Index i = 0; i < used_.size; ++i) partition.part_of_row[used_.row(i)] = parts_[i];
    for (int part = 0; part < partition.parts; ++part) {
      for (std::size_t s = 0; s < partition.folds.size(); ++s) {
        Fold& fold = partition.folds[s];
        fold.train.insert(fold.train.end(), history_[part][s].first, part);
        fold.test.insert(fold.test.end(), history_[part][s].second, part);
      }
    }
  }

  const Sample& used_;
  Index design_rows_;
  bool complete_;
  Indices position_of_input_;
  std::vector<int> parts_;
  std::vector<std::vector<Role>> history_;  ///< Each part's role in each split of the open partition.
  std::vector<Partition> done_;
};

}  // namespace

std::vector<Partition> partitions_of_splits(const Dataset::Contents& data, const Sample& used,
                                            const std::vector<Split>& splits) {
  return Refiner(data, used).run(splits);
}

}  // namespace riata
