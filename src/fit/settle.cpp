#include "fit/settle.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "fit/family_choice.hpp"
#include "fit/solve.hpp"
#include "loss/loss.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

constexpr Index most_fractional_classes = 20;  // Such as ratings in half stars. More are measurements.

std::string spelt(Family family) { return spell_option("family", family_name(family)); }

void check_roles(const Encoding& encoding, Family family) {
  if (family != Family::cox && (encoding.event || encoding.strata))
    fail("{} has no effect without {}", option_name(encoding.event ? "event" : "strata"), spelt(Family::cox));
  if (family == Family::multinomial && (encoding.offset || encoding.exposure)) {
    fail("{} cannot be used with {}: one number added to the score of every class changes no probability",
         option_name(encoding.offset ? "offset" : "exposure"), spelt(family));
  }
  const bool own_units = family == Family::gaussian || family == Family::huber;
  if (encoding.transforms.log_target && !own_units)
    fail("{} cannot be used with {}", option_name("log_target"), spelt(family));
  if (encoding.exposure && own_units && !encoding.transforms.log_target) {
    fail("{} multiplies the mean, so it needs a log link, as with {} or {}; to add a column to the mean, pass {}",
         option_name("exposure"), spelt(Family::poisson), spell_option("log_target"), spell_option("offset"));
  }
}

void check_classes(const Encoding& encoding, Family family) {
  const std::vector<std::string>& labels = encoding.classes.levels;
  const std::string target = target_label(encoding);
  if (labels.empty()) return;
  if (family != Family::binomial && family != Family::multinomial)
    fail("{} holds the classes {}, and {} needs numbers", target, name_list(labels), spelt(family));
  if (family == Family::binomial && labels.size() > 2) {
    fail("{} has {} different values, such as {}, {} and {}; {} takes two classes, or proportions from 0 to 1", target,
         labels.size(), in_quotes(labels[0]), in_quotes(labels[1]), in_quotes(labels[2]), spelt(family));
  }
  const auto is_fraction = [](const std::string& label) { return label.contains('.'); };
  if (encoding.classes.kind == Column::Kind::number &&
      std::ranges::count_if(labels, is_fraction) > most_fractional_classes) {
    fail("{} has {} different numbers, which look like measurements; {} needs classes", target, labels.size(),
         spelt(family));
  }
}

void require_events(const Dataset::Contents& data) {
  if (data.event.size() == 0) return;
  if ((data.weights.size() > 0 ? data.event.dot(data.weights) : data.event.sum()) > 0) return;
  const std::string source = data.encoding->event.value_or("");
  fail("no row has an event{}: every time is censored, which leaves nothing to fit",
       source.empty() ? "" : " by " + spell_option("event", source));
}

}  // namespace

Options settle(const Encoding& encoding, const Terms& terms, Options options, Notices& notices,
               std::span<const double> targets) {
  if (options.family == Family::automatic) options.family = choose_family(encoding, targets, notices);
  check_classes(encoding, options.family);
  check_roles(encoding, options.family);
  if (options.family == Family::multinomial && encoding.classes.categorical())
    options.loss.classes = std::ssize(encoding.classes.levels);
  if (options.family == Family::multinomial && options.loss.classes == 0)
    fail("{} needs data that was read with Transforms::classes = classes_for(family)", spelt(options.family));
  // The partial likelihood is the same at any level of η, so the terms may always be centred.
  if (options.family == Family::cox) options.fit_intercept = true;
  validate(options, terms);
  return options;
}

void check_spread(const Encoding& encoding, Family family) {
  if (encoding.classes.levels.size() == 1)
    fail("{} is the same in every row; {} needs at least two classes", target_label(encoding), spelt(family));
  const auto& [least, greatest] = encoding.target_range;
  if (least != greatest) return;
  if (family == Family::binomial && (least == 0 || least == 1))
    fail("{} is the same in every row; {} needs both classes", target_label(encoding), spelt(family));
  if ((family == Family::poisson || family == Family::tweedie) && least == 0)
    fail("{} is 0 in every row; {} needs some that are above 0", target_label(encoding), spelt(family));
}

void check_targets(const Dataset::Contents& batch, const Encoding& encoding, const Options& settled,
                   Index rows_before) {
  if (settled.family == Family::gaussian) return;
  const auto loss = make_loss(settled.family, settled.loss);
  const Sample used = Sample::of(batch.y.rows(), batch.weights);
  for (const auto target : batch.y.colwise()) {
    for (Index i = 0; i < used.size; ++i) {
      const Index row = used.row(i);
      const std::string_view rule = loss->broken_rule(target[row]);
      if (rule.empty()) continue;
      fail("{} is {} in row {} (counting from 1); with {} it must be {}", target_label(encoding), target[row],
           rows_before + (batch.input_rows.empty() ? row : batch.input_rows[row]) + 1, spelt(settled.family), rule);
    }
  }
}

void absorb_offset(Dataset::Contents& batch) {
  if (batch.offset.size() > 0) batch.y.colwise() -= std::exchange(batch.offset, {});
}

Settled settle(const Dataset& data, Options options) {
  const Dataset::Contents& rows = data.contents();
  Settled settled{.data = data, .notices = data.notices()};
  const std::vector<double> targets =
      options.family == Family::automatic ? targets_in_use(rows) : std::vector<double>();
  settled.options = settle(*rows.encoding, rows.terms, std::move(options), settled.notices, targets);
  check_targets(rows, *rows.encoding, settled.options);
  check_spread(*rows.encoding, settled.options.family);
  require_events(rows);
  if (settled.options.family == Family::gaussian && rows.offset.size() > 0) {
    Dataset::Contents shifted = rows;
    absorb_offset(shifted);
    settled.data = Dataset(std::move(shifted));
  }
  return settled;
}

}  // namespace riata
