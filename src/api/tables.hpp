#pragma once

#include <vector>

#include "riata/diagnose.hpp"
#include "riata/io.hpp"
#include "riata/option_table.hpp"

namespace riata {

template <class Owner>
std::vector<OptionOf<Owner>> make_table();

template <>
std::vector<OptionOf<Roles>> make_table();
template <>
std::vector<OptionOf<Transforms>> make_table();
template <>
std::vector<OptionOf<Options>> make_table();
template <>
std::vector<OptionOf<ReadOptions>> make_table();
template <>
std::vector<OptionOf<LarsOptions>> make_table();
template <>
std::vector<OptionOf<DiagnoseOptions>> make_table();

}  // namespace riata
