#pragma once

#include <memory>
#include <mutex>

#include "riata/accumulator.hpp"
#include "riata/notice.hpp"
#include "stream/request.hpp"

namespace riata {

class PartFactors;

struct Digest::Contents {
  Agreement agreement;
  std::shared_ptr<const Encoding> encoding;
  Terms terms;               ///< With none incomplete.
  std::optional<Sums> sums;  ///< A set for each part. Absent where the terms are too many.
  Indices part_rows;
  Blocks blocks;  ///< Null where the rows cannot be read again.
  Index rows = 0;
  Index rows_without_target = 0;
  double stored = 0;
  bool has_missing_numbers = false;
  Notices notices;

  Contents(const Survey& survey, Plan plan, const Dealer& dealer);

  /// One of these two completes it.
  void set_sums(Sums parts);
  void count_parts();

  /// Fills in the agreement, and checks that the blocks still hold the rows that they did.
  [[nodiscard]] Answer ask(Request request) const;
  /// Found on first use, from any thread.
  [[nodiscard]] const PartFactors& factors() const;

 private:
  std::unique_ptr<std::mutex> factoring_ = std::make_unique<std::mutex>();
  mutable std::shared_ptr<const PartFactors> factors_;
};

/// Surveys the blocks. The result has neither sums nor `part_rows` yet.
Digest::Contents survey_blocks(const Blocks& blocks, const Options& options, const Transforms& transforms);

Blocks blocks_of(const ArraySource& source);

}  // namespace riata
