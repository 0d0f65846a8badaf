#pragma once

#include "riata/table.hpp"

namespace riata::python {

/// Composes the accents (NFC) of names and levels, as the file readers do. They have ICU for it, and this has Python.
/// The GIL need not be held.
void compose_accents(Table& table);

}  // namespace riata::python
