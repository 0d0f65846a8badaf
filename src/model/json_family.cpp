#include <algorithm>
#include <functional>

#include "base/names.hpp"
#include "loss/loss.hpp"
#include "model/baseline.hpp"
#include "model/json.hpp"

namespace riata::model_json {
namespace {

Family family_named(const std::string& name) {
  const auto* found = std::ranges::find(family_names, name);
  if (found == family_names.end())
    fail("the model has the family {}, which this riata lacks; use a newer riata", in_quotes(name));
  return static_cast<Family>(found - family_names.begin());
}

double between(const Parsed& root, const char* key, double least, double greatest) {
  const double value = number(root, key);
  if (value <= least || value >= greatest) damaged("'{}' is {}", key, value);
  return value;
}

}  // namespace

void add_family(const Model& model, Json& root) {
  const LossOptions& loss = model.loss;
  root["family"] = family_name(model.family);
  if (model.family == Family::tweedie) root["power"] = loss.power;
  if (model.family == Family::cox) root["ties"] = loss.ties == Ties::efron ? "efron" : "breslow";
  if (model.family != Family::huber) return;
  root["huber_k"] = loss.huber_k;
  root["huber_joint_scale"] = loss.joint_scale;
  if (loss.threshold) root["huber_threshold"] = *loss.threshold;
}

void read_family(const Parsed& root, Model& model) {
  LossOptions& loss = model.loss;
  model.family = family_named(text_of(root, "family"));
  if (model.family == Family::tweedie) loss.power = between(root, "power", 1, 2);
  if (model.family == Family::cox) {
    const std::string ties = text_of(root, "ties");
    if (ties != "efron" && ties != "breslow") damaged("{} is no rule for ties", in_quotes(ties));
    loss.ties = ties == "efron" ? Ties::efron : Ties::breslow;
  }
  if (model.family != Family::huber) return;
  loss.huber_k = between(root, "huber_k", 0, infinity);
  loss.joint_scale = flag(root, "huber_joint_scale");
  if (root.contains("huber_threshold")) loss.threshold = number(root, "huber_threshold");
}

Json baseline_to_json(const BaselineHazard& baseline) {
  Json strata = Json::array();
  for (const BaselineHazard::Stratum& stratum : baseline.strata)
    strata.push_back({{"times", stratum.times}, {"log_cumulative_hazard", stratum.log_hazards}});
  return strata;
}

BaselineHazard baseline_from_json(const Parsed& strata) {
  BaselineHazard baseline;
  for (const Parsed& object : strata) {
    const Index events = std::ssize(field(object, "times", &Parsed::is_array));
    const BaselineHazard::Stratum& stratum = baseline.strata.emplace_back(
        numbers_from_json(object, "times", events), numbers_from_json(object, "log_cumulative_hazard", events));
    if (!std::ranges::is_sorted(stratum.times) || !std::ranges::is_sorted(stratum.log_hazards))
      damaged("the times and the hazard of 'baseline' must not fall");
  }
  return baseline;
}

}  // namespace riata::model_json
