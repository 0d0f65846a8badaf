#pragma once

#include <string_view>

namespace riata {

/// The files that every report carries.
std::string_view plotly_script();
std::string_view page_script();
std::string_view page_style();

}  // namespace riata
