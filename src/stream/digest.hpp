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
  Terms terms;                            ///< With none incomplete.
  std::optional<Sums> sums;               ///< A set for each part. Absent where the terms are too many,
  std::vector<TermMoments> term_moments;  ///< and then each part has these.
  Indices part_rows;
  PassReader read;   ///< Null where the rows cannot be read again.
  Index passes = 1;  ///< That it took to make.
  Index rows = 0;
  Index rows_without_target = 0;
  double stored = 0;
  bool has_missing_numbers = false;
  Notices notices;
  std::vector<double> some_targets;

  Contents(const Survey& survey, Plan plan, const FoldAssignment& assignment);

  /// One of these two completes it. The second makes a pass, for the moments if there are no more terms than given.
  void set_sums(Sums parts);
  void reduce(Index most_summed);
  /// Before the second: takes on the family, with a pass if its folds are stratified.
  void settle_family(const Options& options, bool grouped);

  /// One pass, which also checks that the batches still hold the rows that they did.
  [[nodiscard]] std::vector<Answer> ask(std::vector<Request> requests) const;
  [[nodiscard]] Answer ask(Request request) const;
  /// Found on first use, from any thread.
  [[nodiscard]] const PartFactors& factors() const;
  [[nodiscard]] bool has_factors() const;

 private:
  std::unique_ptr<std::mutex> factoring_ = std::make_unique<std::mutex>();
  mutable std::shared_ptr<const PartFactors> factors_;
};

inline bool may_be_least_squares(Family family) { return family == Family::gaussian || family == Family::automatic; }

/// Why rows that came only once cannot give this.
std::string beyond_moments(std::string_view wanted);

}  // namespace riata
