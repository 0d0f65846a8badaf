#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "riata/path.hpp"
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
};

/// Something to be summed over all batches. Each operation of a `Rows` is one.
struct Request {
  enum class Kind : std::uint8_t {
    survey,        ///< `left` are the columns whose levels must be kept, however many.
    part_sums,     ///< The moments of each part,
    part_terms,    ///< or only their `TermMoments`,
    part_factors,  ///< or their factors: about a column of `b` each, with indicators for the terms in `left`.
    sums,
    cross,
    gradients,
    errors,
    factor,
    residual,
    products
  };

  Kind kind = Kind::survey;
  Parts parts;  ///< The rows concerned, from `sums` on.
  Vector fill;
  Vector centre;  ///< Of the terms, then of the target.
  Indices left;
  Indices right;
  Matrix b;
  double intercept = 0;
  Path path;
};

/// One reading of the rows. A survey has a pass to itself, and of the agreement only the transforms.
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

  /// Takes in the answer of the batches that follow.
  void add(Answer later);
};

/// Some consecutive batches' share of a pass.
struct Answers {
  Indices batch_rows;        ///< In use, for each batch.
  std::vector<Answer> each;  ///< For each request.
  StoredReader cells;        ///< What the strings showed, until there is an agreement on them.
  bool deferred = false;     ///< A batch has not answered, since its reading depends on the others.

  void add(Answers later);
  /// Answers the pass for the next batch. `first` is the position of its first row in use, among all that are.
  void add(const Pass& pass, Table table, const Roles& roles, Index rows_before, Index first);
  void add(const Pass& pass, const Arrays& batch, Index first);
};

/// Makes a pass over all batches. It may be called from several threads.
using PassReader = std::function<Answers(const Pass&)>;

}  // namespace riata
