#include "report/model_sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/names.hpp"
#include "loss/loss.hpp"
#include "model/model.hpp"
#include "report/text.hpp"

namespace riata {
namespace {

using Section = Summary::Section;

std::string name_of(const Model& model) {
  // In the order of `Family`.
  constexpr std::array names{"", "logistic", "multinomial", "Poisson", "Gamma", "Tweedie", "Huber", "Cox"};
  std::string penalty = model_name(model.lambda, model.l1_ratio);
  if (model.family == Family::gaussian) return penalty;
  const std::string family = names.at(std::to_underlying(model.family));
  return model.lambda == 0 ? family : family + " " + penalty;
}

void add_roles(Section& section, const Encoding& encoding) {
  const auto add = [&](const char* key, const char* label, const std::string& name, const std::string& remark = "") {
    section.facts.push_back({key, "", name});
    section.facts.push_back({"", label, name.empty() ? "given as values" : name, remark});
  };
  if (encoding.offset) add("offset", "Offset", *encoding.offset);
  if (encoding.exposure) add("exposure", "Exposure", *encoding.exposure);
  if (encoding.event) add("event", "Event", *encoding.event);
  if (encoding.strata)
    add("strata", "Strata", encoding.strata->name, fmt::format("({})", count_of(encoding.strata->width(), "level")));
}

Section class_section(const Model& model) {
  Section section = {.title = "Classes"};
  section.table = {.key = "classes",
                   .columns = {{"class", "Class"}, {"intercept", "Intercept"}, {"nonzero", "Non-zero"}}};
  for (Index k = 0; k < model.outputs(); ++k) {
    const Index nonzero = (coefficient_matrix(model).row(k).array() != 0).count();
    section.table.rows.push_back({class_name(model, k), model.intercepts[k], nonzero});
  }
  return section;
}

std::vector<Section> sections_of(std::string title, const Model& model, const std::vector<Effect>& effects,
                                 bool with_importance) {
  const Index terms = std::ssize(model.fills);
  const Index nonzero = terms - std::ranges::count(coefficient_sizes(model), 0.0);
  const bool several = model.outputs() > 1;
  Section section = {.title = std::move(title),
                     .facts = {{"nonzero", "Non-zero", nonzero, "of " + format_count(terms)}, {"terms", "", terms}},
                     .table = {.key = "coefficients", .columns = {{"term", "Term"}}}};
  if (!several && model.family != Family::cox)
    section.facts.push_back({"intercept", model.fit_intercept ? "Intercept" : "", model.intercept});
  if (several) section.table.columns.push_back({"class", "Class"});
  section.table.columns.push_back({"coefficient", "Coefficient"});
  if (with_importance) section.table.columns.push_back({"importance", "Effect"});
  for (const Effect& effect : effects) {
    std::vector<Summary::Value>& row = section.table.rows.emplace_back(1, effect.term);
    if (several) row.emplace_back(effect.label);
    row.emplace_back(effect.coefficient);
    if (with_importance) row.emplace_back(effect.importance);
  }
  if (model.certificate.status == Status::separated)
    section.notes.emplace_back("These are no estimates: the fit has no finite optimum, and this is where it stopped.");
  if (!several) return {section};
  return {class_section(model), section};
}

}  // namespace

std::string heading(const Model& model) {
  std::string title = name_of(model) + " model";
  title[0] = static_cast<char>(std::toupper(title[0]));
  if (model.target().empty()) return title;
  return model.transforms().log_target ? fmt::format("{} of log({})", title, model.target())
                                       : fmt::format("{} of {}", title, model.target());
}

void add_family(Section& section, Family family, const LossOptions& loss) {
  section.facts.push_back({"family", "", std::string(family_name(family))});
  if (family == Family::tweedie) section.facts.push_back({"power", "Tweedie power", loss.power});
  if (family == Family::cox) section.facts.push_back({"ties", "Ties", loss.ties == Ties::efron ? "efron" : "breslow"});
  if (family == Family::huber && loss.threshold)
    section.facts.push_back({"huber_threshold", "Huber threshold", *loss.threshold});
}

void add_model(Section& section, const Model& model, const std::string& how_chosen) {
  const double lambda = model.lambda;
  const double l1_ratio = model.l1_ratio;
  const bool mixed = lambda > 0 && l1_ratio > 0 && l1_ratio < 1;
  add_family(section, model.family, model.loss);
  if (const std::vector<std::string>& classes = model.classes();
      model.family == Family::binomial && classes.size() == 2) {
    section.facts.push_back({"event", "Probability of", classes[1], fmt::format("(against {})", classes[0])});
  }
  add_roles(section, *model.encoding);
  section.facts.push_back({"model", "", name_of(model)});
  section.facts.push_back({"lambda", lambda > 0 || !how_chosen.empty() ? "λ" : "", lambda, how_chosen});
  section.facts.push_back({"l1_ratio", mixed ? "L1 ratio" : "", l1_ratio});
}

void add_certificate(Section& section, const Certificate& certificate) {
  const bool gap = certificate.kind == Certificate::Kind::duality_gap;
  const std::string remark = "at an objective of " + format_number(certificate.objective);
  section.facts.push_back({"gap", gap ? "Duality gap" : "Optimality residual", certificate.gap, remark, gap_digits});
  section.facts.push_back({"certificate", "", gap ? "duality_gap" : "optimality_residual"});
  section.facts.push_back({"objective", "", certificate.objective});
}

std::vector<Section> coefficient_sections(const Model& model) {
  const Index outputs = model.outputs();
  std::vector<Effect> effects;
  for (const auto [k, coefficient] : std::views::enumerate(model.coefficients)) {
    if (coefficient == 0) continue;
    effects.push_back({.term = model.term_name(k / outputs),
                       .coefficient = coefficient,
                       .label = outputs > 1 ? class_name(model, k % outputs) : ""});
  }
  return sections_of("Coefficients", model, effects, /*with_importance=*/false);
}

std::vector<Section> effect_sections(const Fit& fit) {
  return sections_of("Coefficients, by effect over one standard deviation", fit.model, fit.effects,
                     /*with_importance=*/true);
}

}  // namespace riata
