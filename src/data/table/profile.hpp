#pragma once

#include <string>
#include <vector>

#include "data/table/encoding.hpp"
#include "data/table/observations.hpp"

namespace riata {

/// What decides the terms of a column, over the rows in use.
struct Profile {
  std::string name;
  Column::Kind kind = Column::Kind::number;
  Index observed = 0;
  Index missing = 0;
  bool binary = false;              ///< Numbers that are all 0 or 1.
  bool distinct = false;            ///< It may be an identifier by its kind and name, and no value comes twice.
  bool digits_as_text = false;      ///< Many levels, all of which spell numbers, and the user has not said so.
  std::vector<std::string> levels;  ///< Those in use, in any order. Empty for a column used as a number.
};

/// Throws for an infinite cell, and for a few stray cells of text among numbers.
Profile profile(const Candidate& candidate, const RowNumbers& rows);
std::vector<Profile> profiles(const Observations& observations);

/// Names such as id, customer_id or "Row No.", and the blank one that R and pandas put over row numbers.
bool is_identifier_name(std::string_view name);

struct Plan {
  Encoding encoding;
  std::vector<std::size_t> sources;  ///< The profile behind each of the encoding's inputs.
  std::vector<std::string> notices;
};

/// Leaves out identifiers and empty columns, and puts levels in order: numbers by value, then text by its bytes.
Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms);

}  // namespace riata
