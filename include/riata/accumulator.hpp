#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/error.hpp"
#include "riata/fit.hpp"
#include "riata/notice.hpp"

/// Fits to rows that are never in memory together.
namespace riata {

/// An accumulator's rows make more terms than can be summed into moments.
class TooManyTerms : public Error {
 public:
  using Error::Error;
};

/// Rows reduced to what a fit needs, as a `Dataset` is for rows in memory. Immutable and cheap to copy.
class Digest {
 public:
  struct Contents;

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index terms() const;
  [[nodiscard]] std::string term_name(Index term) const;
  [[nodiscard]] std::vector<Index> terms_named(const std::string& name) const;
  [[nodiscard]] const Notices& notices() const;
  /// For `make_model`.
  [[nodiscard]] std::shared_ptr<const Encoding> encoding() const;

  /// Rows are reduced for one family. This gives those for the options' family, reading them again if it is another.
  /// Every fit starts with it. The rows of an accumulator serve only least squares.
  [[nodiscard]] Digest suited_to(const Options& options) const;

  /// For the engine's own use.
  explicit Digest(Contents&& contents);
  [[nodiscard]] const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

/// As for a `Dataset`, on the folds that the digest was made with. Where the rows cannot be read again and moments
/// alone give fewer than nine digits, a notice says how many they give.
Fit fit(const Digest& digest, const Options& options = {});
Path fit_path(const Digest& digest, const Options& options = {});
/// Those that `fit` gives of its choice of an automatic family.
Notices family_notices(const Digest& digest, const Options& options);
/// The notice of digits, for one solution of such a path.
std::optional<Notice> accuracy_notice(const Digest& digest, const Path& path, std::size_t position,
                                      const Options& options = {});

/// Sums batches of rows into moments for each fold, for least squares. Its memory grows with the square of the terms,
/// not with the rows.
class Accumulator {
 public:
  /// Of the options only the folds, repeats and seed count. Rows get the folds that they would in memory at the
  /// positions from `first_row` on, counted among the rows in use.
  explicit Accumulator(const Options& options = {}, const Transforms& transforms = {}, Index first_row = 0);
  Accumulator(const Accumulator& other);
  Accumulator& operator=(const Accumulator& other);
  ~Accumulator();

  /// A batch that is refused changes nothing.
  void add(const Arrays& batch, const RunOptions& run = {});
  void add(Table batch, const Roles& roles, const RunOptions& run = {});
  /// Adds the rows of another with the same folds, seed and transforms.
  void merge(const Accumulator& other);

  [[nodiscard]] Index rows() const;
  /// Of the rows so far. More may be added afterwards.
  [[nodiscard]] Digest digest(const RunOptions& run = {}) const;

  /// Bytes that the same version of riata can read back, on any machine.
  [[nodiscard]] std::string serialize() const;
  static Accumulator deserialize(std::string_view bytes);

 private:
  std::unique_ptr<struct Accumulation> state_;
};

/// A batch's memory must last until the next call. Sparse batches may differ in their number of columns.
using ArrayBatches = std::function<std::optional<Arrays>()>;

/// Each call starts again at the first row. A digest keeps its source, for fits that need further passes.
using TableSource = std::function<Batches()>;
using ArraySource = std::function<ArrayBatches()>;

/// False where the fit needs all rows at hand: time order, contiguous folds, splits, descent, Cox's loss.
bool can_stream(const Roles& roles, const Options& options);

/// The moments of each fold or, for another family than least squares and where the terms are too many, only what a
/// working set starts from. Such a digest is fitted by further passes, which all folds share.
Digest digest(const TableSource& source, const Roles& roles, const Options& options = {},
              const Transforms& transforms = {});
Digest digest(const ArraySource& source, const Options& options = {}, const Transforms& transforms = {});

/// The same, but empty as soon as moments are known not to serve.
std::optional<Digest> summed_digest(const TableSource& source, const Roles& roles, const Options& options = {},
                                    const Transforms& transforms = {});

/// Fits the source's digest. A descent solver needs the rows at hand, so it gives way to the exact one, with a notice.
Fit fit(const ArraySource& source, const Options& options = {}, const Transforms& transforms = {});

/// Rows in blocks on other machines. It has `answer` run on every block and returns all their answers, merged.
using Cluster = std::function<std::string(const std::string& request)>;

/// Too many terms for moments are fitted by rounds of requests, so the digest keeps the cluster.
Digest digest(const Cluster& cluster, const Options& options = {}, const Transforms& transforms = {});

/// A worker's part, for the block at this position among the blocks.
std::string answer(std::string_view request, Index block, const Arrays& rows, const RunOptions& run = {});
std::string answer(std::string_view request, Index block, Table rows, const Roles& roles, const RunOptions& run = {});
/// Of consecutive blocks, in their order. The result can be merged again.
std::string merge_answers(std::span<const std::string_view> answers);

}  // namespace riata
