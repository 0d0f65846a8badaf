#pragma once

// The parts of a summary that describe a model.

#include <string>
#include <vector>

#include "riata/summary.hpp"

namespace riata {

inline constexpr int gap_digits = 2;  // Only its order of magnitude matters.

/// Such as "Poisson lasso model of claims".
std::string heading(const Model& model);

/// The family's name and settings.
void add_family(Summary::Section& section, Family family, const LossOptions& loss);
/// Those, the roles that the model remembers, and its penalty. People see only what the heading leaves open.
void add_model(Summary::Section& section, const Model& model, const std::string& how_chosen);
void add_certificate(Summary::Section& section, const Certificate& certificate);

/// The coefficients that are not zero, in the order of the terms. A multinomial model's classes come before them.
std::vector<Summary::Section> coefficient_sections(const Model& model);
/// The same by falling importance.
std::vector<Summary::Section> effect_sections(const Fit& fit);

}  // namespace riata
