#pragma once

#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "table/encoding.hpp"
#include "table/profile.hpp"
#include "table/screening.hpp"

namespace riata {

struct Plan {
  Encoding encoding;
  std::vector<std::size_t> sources;  ///< The profile behind each of the encoding's inputs.
  Notices notices;
};

/// Leaves out identifiers and empty columns, and puts levels in order: numbers by value, then text by its bytes.
Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms);

/// The same once all rows have been seen, with ranges and notices, and without a column that the target was taken from.
/// Throws for a few stray cells of text among numbers, and if no column is left.
Plan final_plan(std::vector<Profile> profiles, const Screening& screening, std::string target,
                const Transforms& transforms);

}  // namespace riata
