#pragma once

#include "riata/model.hpp"

namespace riata::python {

/// Composes the accents (NFC) of names and levels, as the file readers do. They have ICU for it, and this has Python.
/// Spellings that a model has as they are stay so. The GIL need not be held.
void compose_accents(Table& table, const Model* model = nullptr);

}  // namespace riata::python
