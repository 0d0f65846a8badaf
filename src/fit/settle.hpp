#pragma once

// Where data meets options: the family is chosen, and whatever does not suit it is refused.

#include <span>

#include "riata/options.hpp"
#include "table/dataset.hpp"

namespace riata {

struct Settled {
  Dataset data;  ///< With least squares the offset has moved into the target, though the encoding still names it.
  Options options;
  Notices notices;  ///< Those of the data, then those of the choice of family.
};

/// Every entry point starts with this. The result is valid, its family is not `automatic`, and settling it again
/// changes nothing.
Settled settle(const Dataset& data, Options options);

/// The part of that which needs no rows. `targets` are those of the rows in use, or a sample of them, or none.
/// A multinomial target without classes holds positions among `loss.classes`.
Options settle(const Encoding& encoding, const Terms& terms, Options options, Notices& notices,
               std::span<const double> targets = {});

/// Throws if the target is the same in all the encoding's rows, so that the family has no finite fit.
void check_spread(const Encoding& encoding, Family family);

/// For one batch: throws at the first target that is outside the family's range.
void check_targets(const Dataset::Contents& batch, const Encoding& encoding, const Options& settled,
                   Index rows_before = 0);

/// Least squares of y with an offset is that of y − offset, which keeps every route by moments open.
void absorb_offset(Dataset::Contents& batch);

}  // namespace riata
