#pragma once

// The event of a survival model: whether a row's time is that of its event, or the last at which it had none.

#include <optional>
#include <string>
#include <vector>

#include "table/observations.hpp"

namespace riata {

/// 1 for an event, 0 for a censored time and NaN for a missing cell. An event is a cell that holds `marker`. Without
/// one the cells must say so themselves: 1 and 2 do not, since data sets differ in which of them is the event.
std::vector<double> event_flags(const Column& cells, const std::optional<std::string>& marker, const RowNumbers& rows);

/// Leaves out the columns that an event which was given apart from the table was taken from.
Notices leave_out_event(Observations& rows);

}  // namespace riata
