#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "riata/path.hpp"
#include "stream/loss_sums.hpp"
#include "stream/sums.hpp"
#include "stream/survey.hpp"
#include "stream/term_moments.hpp"
#include "table/cell/stored.hpp"

namespace riata {

/// What all batches must agree on to be read as one dataset.
struct Agreement {
  Encoding encoding;
  std::vector<std::size_t> sources;  ///< A table's predictor behind each input.
  FoldAssignment assignment;
  std::optional<StoredReader> cells;  ///< How a frame's strings are read. The first survey is to find out.
  Indices starts;  ///< On a cluster: the position of each batch's first row in use, then the number of all.
  std::vector<Indices> class_starts;  ///< And, for stratified folds, the rows of each class before each batch.
  std::optional<Input> classes;       ///< The target's, if it has any. Until this is set, each batch finds its own.
  Family family = Family::gaussian;   ///< It decides the folds, the range of the target and the place of the offset.
  LossOptions loss;
};

/// Where a batch stands among all.
struct BatchStart {
  Index rows_before = 0;  ///< In use or not. It is 0 where the batch is named in errors instead.
  Index first = 0;        ///< The position of its first row in use, among all that are.
  Indices class_rows;     ///< In use before it, for stratified folds.
};

/// Something to be summed over all batches. Each operation of a `Rows` is one.
struct Request {
  enum class Kind : std::uint8_t {
    survey,        ///< `left` are the columns whose levels must be kept, however many.
    census,        ///< The rows of each class in each batch.
    part_sums,     ///< The moments of each part,
    part_terms,    ///< or only their `TermMoments`,
    part_factors,  ///< or their factors: about a column of `b` each, with indicators for the terms in `left`.
    sums,
    cross,
    gradients,
    errors,
    factor,
    residual,
    products,
    evaluation,  ///< Of a loss, at the predictors of `left`, `b` and `levels`.
    hessian,     ///< There, over the coefficients in `right`.
  };

  Kind kind = Kind::survey;
  Parts parts;  ///< The rows concerned, from `sums` on.
  Vector fill;
  Vector centre;  ///< Of the terms, then of the target.
  Indices left;
  Indices right;
  Matrix b;
  double intercept = 0;
  Path path;  ///< Its family and loss are those of the last two kinds too.
  Metric metric = Metric::deviance;
  Vector levels;
  Vector curvature;  ///< Of the terms.
  double share = 1;
};

/// One reading of the rows. A survey has a pass to itself, and of the agreement only the transforms and classes.
struct Pass {
  Agreement agreement;
  std::vector<Request> requests;

  [[nodiscard]] bool is_survey() const { return requests.front().kind == Request::Kind::survey; }
};

/// Some batches' share of a request. Each kind sets one or two of the fields, and the others stay empty.
struct Answer {
  Survey survey;
  GroupSizes groups;
  Sums sums;
  std::vector<TermMoments> term_moments;
  Matrix total;
  Matrix rounding;  ///< Of `total`, where that is summed in doubled precision.
  std::vector<Matrix> factors;
  std::vector<Rows::Evaluation> evaluations;  ///< Times the weight.
  ErrorSums errors;

  /// Takes in the answer of the batches that follow.
  void add(Answer later);
};

/// Some consecutive batches' share of a pass.
struct Answers {
  Indices batch_rows;               ///< In use, for each batch.
  std::vector<Indices> class_rows;  ///< The same by class, in a census and for stratified folds.
  std::vector<Answer> each;         ///< For each request.
  StoredReader cells;               ///< What the strings showed, until there is an agreement on them.
  bool deferred = false;            ///< A batch has not answered, since its reading depends on the others.

  void add(Answers later);
  /// Answers the pass for the next batch.
  void add(const Pass& pass, Table table, const Roles& roles, const BatchStart& start);
  void add(const Pass& pass, const Arrays& batch, const BatchStart& start);

 private:
  void add_encoded(const Pass& pass, Dataset::Contents batch, const BatchStart& start);
};

/// Adds the counts of some classes to those of as many or fewer.
void add_counts(Indices& counts, IndexSpan more);

/// Makes a pass over all batches. It may be called from several threads.
using PassReader = std::function<Answers(const Pass&)>;

}  // namespace riata
