#include "fit/family_choice.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/names.hpp"
#include "loss/loss.hpp"
#include "riata/family.hpp"
#include "riata/fit.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

constexpr Index most_guessed_classes = 100;   // More labels are likelier to be names or free text,
constexpr Index few_classes = 10;             // and so are more than this, if they have under two rows each.
constexpr Index least_judged_rows = 20;       // Fewer show no shape.
constexpr double least_count_skewness = 0.5;  // That of Poisson counts with a mean of 4. Ratings have less.
constexpr double least_share_of_zeros = 0.2;
constexpr double least_amount_skewness = 2;  // That of exponential amounts, whose spread equals their mean.

struct Advice {
  Family family;
  std::string_view sign;
};

double skewness(const Eigen::ArrayXd& y) {
  const Eigen::ArrayXd centred = y - y.mean();
  return centred.cube().mean() / std::pow(centred.square().mean(), 1.5);
}

std::optional<Advice> advice_for(const Eigen::ArrayXd& y) {
  const Index zeros = (y == 0).count();
  const Index ones = (y == 1).count();
  if (zeros > 0 && ones > 0 && zeros + ones == y.size()) return Advice{Family::binomial, "holds only 0 and 1"};
  const double skew = skewness(y);
  if (zeros == 0 && skew > least_amount_skewness) return Advice{Family::gamma, "is positive, with a long tail"};
  if (zeros == 0 || !(skew > least_count_skewness)) return std::nullopt;
  if (ones > 0 && (y == y.floor()).all()) return Advice{Family::poisson, "looks like counts"};
  if (static_cast<double>(zeros) < least_share_of_zeros * static_cast<double>(y.size())) return std::nullopt;
  return Advice{Family::tweedie, "is often 0, and else a positive amount"};
}

Notice advice_notice(const Encoding& encoding, const Advice& advice) {
  const std::string name(family_name(advice.family));
  return {"other_family",
          fmt::format("Least squares is fitted, but {} {}, which {} may suit better. {} confirms least squares.",
                      target_label(encoding), advice.sign, spell_option("family", name),
                      spell_option("family", "gaussian")),
          {{"family", name}}};
}

Family family_of_labels(const Encoding& encoding, Index rows, Notices& notices) {
  const std::vector<std::string>& labels = encoding.classes.levels;
  const Index count = std::ssize(labels);
  if (count > most_guessed_classes || (count > few_classes && rows > 0 && rows < 2 * count)) {
    fail("{} is text with {} different values: {}; if they are all classes, pass {}", target_label(encoding), count,
         name_list(labels), spell_option("family", "multinomial"));
  }
  const Family family = count > 2 ? Family::multinomial : Family::binomial;
  if (count == 1) return family;  // Which refuses it.
  const std::string name(family_name(family));
  notices.push_back(
      {"chosen_family",
       fmt::format("The {} family is fitted, since {} has {} labels: {}.{}", name, target_label(encoding), count,
                   name_list(labels),
                   count == 2 ? fmt::format(" The model gives the chance of {}.", in_quotes(labels[1])) : ""),
       {{"family", name}, {"classes", labels}}});
  return family;
}

}  // namespace

std::string target_label(const Encoding& encoding) {
  return encoding.target.empty() ? "the target" : "the target " + in_quotes(encoding.target);
}

std::vector<double> targets_in_use(const Dataset::Contents& data) {
  if (data.y.cols() > 1) return {};
  const Sample used = Sample::of(data.y.rows(), data.weights);
  std::vector<double> targets(used.size);
  for (Index i = 0; i < used.size; ++i) targets[i] = data.y(used.row(i), 0);
  return targets;
}

Family choose_family(const Encoding& encoding, std::span<const double> targets, Notices& notices) {
  if (encoding.classes.categorical()) return family_of_labels(encoding, std::ssize(targets), notices);
  if (std::ssize(targets) >= least_judged_rows && encoding.target_range.least >= 0 && !encoding.transforms.log_target) {
    if (const auto advice = advice_for(as_vector(targets))) notices.push_back(advice_notice(encoding, *advice));
  }
  return Family::gaussian;
}

Notices family_notices(const Dataset& data, const Options& options) {
  Notices notices;
  if (options.family == Family::automatic)
    choose_family(*data.contents().encoding, targets_in_use(data.contents()), notices);
  return notices;
}

Classes classes_for(Family family) {
  switch (family) {
    case Family::automatic:
      return Classes::if_text;
    case Family::binomial:
      return Classes::unless_proportions;
    case Family::multinomial:
      return Classes::always;
    default:
      return Classes::never;
  }
}

std::vector<double> inverse_link(Family family, std::span<const double> predictors, Index outputs) {
  if (family == Family::automatic) fail("the family must be that of a fit, and not {}", family_name(family));
  const auto loss = make_loss(family, {.classes = outputs});
  if (outputs < 1 || outputs != loss->outputs() || std::ssize(predictors) % outputs != 0)
    fail("{} predictors of the {} family are not rows of {}", predictors.size(), family_name(family), outputs);
  const Matrix means = loss->inverse_link(as_vector(predictors).reshaped(Eigen::AutoSize, outputs));
  return {means.data(), means.data() + means.size()};
}

}  // namespace riata
