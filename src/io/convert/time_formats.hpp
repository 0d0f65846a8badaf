#pragma once

#include <string_view>

namespace riata::io {

/// Gives the milliseconds since 1970 that a stored number stands for.
using Clock = double (*)(double stored);

/// A statistical package stores a date as a number, and only its display format tells. Null for any other format,
/// also that of a time of day or a duration.
Clock stata_clock(std::string_view format);
Clock spss_clock(std::string_view format);
Clock sas_clock(std::string_view format);

}  // namespace riata::io
