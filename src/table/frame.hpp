#pragma once

// A data frame's way into a fit: its columns are read, and the model remembers how.

#include <optional>

#include "riata/dataset.hpp"
#include "table/cell/stored.hpp"
#include "table/plan.hpp"

namespace riata {

/// Reads, as the next batch, the `unread` columns that these roles use. A dropped one is never looked at.
void read_frame(Table& table, const Roles& roles, StoredReader& reader);

/// The same for a block that can be visited again. Without an agreed reader it adds what it shows to `evidence`, and
/// returns false, leaving the block unread, if the others may have a say in its reading.
bool read_block(Table& table, const Roles& roles, const std::optional<StoredReader>& agreed, StoredReader& evidence);

/// Gives the plan the reader's conventions and notices.
void record_reading(const StoredReader& reader, Plan& plan);

/// Lists among the labels each level that a reader would trim or take for missing, so that it still matches. A table
/// that was made in C++ may have such levels, and so may a model of format 1.
void protect_levels(const Encoding& encoding, Conventions& conventions);

}  // namespace riata
