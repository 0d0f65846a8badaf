#pragma once

#include <cstdint>
#include <functional>

#include "riata/path.hpp"
#include "stream/sums.hpp"
#include "stream/survey.hpp"

namespace riata {

/// What all blocks must agree on to be read as one dataset.
struct Agreement {
  Encoding encoding;
  std::vector<std::size_t> sources;  ///< A table's predictor behind each input.
  Dealer dealer;
  Indices starts;  ///< On a cluster: the position of each block's first row in use, then the number of all.
};

/// One pass over rows in blocks. Each operation of a `Rows` is one.
struct Request {
  enum class Kind : std::uint8_t {
    survey,
    sizes,
    sums,
    fills,
    marginals,
    cross,
    correlations,
    errors,
    factor,
    part_factors,
    residual
  };

  Kind kind = Kind::survey;
  Agreement agreement;  ///< For a survey, the transforms alone.
  Parts parts;          ///< The rows concerned. Without them, sums are taken for each part.
  Vector fill;
  Vector centre;  ///< Of the terms, then of the target.
  Indices left;
  Indices right;
  Matrix b;
  double intercept = 0;
  Path path;
};

/// A block's share of the result. Each kind of request sets a few of the fields, and the others stay empty.
struct Answer {
  Indices block_rows;  ///< In use, for each block. Every answer has them.
  Survey survey;
  GroupSizes groups;
  Sums sums;
  Marginals marginals;
  Vector observed_mean;    ///< Of each term, over its cells that are not missing,
  Vector observed_weight;  ///< which weigh this much.
  Matrix total;
  std::vector<Matrix> factors;

  /// Takes in the answer of the blocks that follow.
  void add(Answer later);
};

/// Runs a request on every block and merges the answers. It may be called from several threads.
using Blocks = std::function<Answer(const Request&)>;

/// `first` is the position of the block's first row in use, among all that are.
Answer answer(const Request& request, Observations block, Index first);
Answer answer(const Request& request, const Arrays& block, Index first);

void fields(Archive& archive, Request& request);
void fields(Archive& archive, Answer& answer);

}  // namespace riata
