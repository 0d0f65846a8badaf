#pragma once

#include <span>
#include <string>
#include <vector>

#include "riata/options.hpp"
#include "table/dataset.hpp"

namespace riata {

/// What `Family::automatic` stands for. `targets` are those of the rows in use, or a sample of them, or none.
Family choose_family(const Encoding& encoding, std::span<const double> targets, Notices& notices);

/// The target of each row in use. Empty if there are several targets.
std::vector<double> targets_in_use(const Dataset::Contents& data);

/// For a message: "the target 'price'".
std::string target_label(const Encoding& encoding);

}  // namespace riata
