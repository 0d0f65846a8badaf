#pragma once

#include "table/dataset.hpp"
#include "table/encoding.hpp"

namespace riata {

/// Checks arrays, and gives them their terms. The target is coded by `classes` if they are given, and else by those
/// that it holds.
Dataset::Contents array_contents(const Arrays& arrays, const Transforms& transforms, const Input* classes = nullptr);

}  // namespace riata
