// Any bytes give an Error or a well-formed CSR matrix.

#include <algorithm>
#include <cmath>

#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace riata;
  using namespace riata::fuzz;
  SparseRows rows;
  try {
    rows = SparseReader(as_file(as_text(data, size), {.format = FileFormat::svmlight})).read_all();
  } catch (const Error&) {
    return 0;
  }
  require(std::ssize(rows.offsets) == rows.rows() + 1 && std::ranges::is_sorted(rows.offsets), "offsets rise");
  require(rows.offsets.back() == std::ssize(rows.values) && rows.values.size() == rows.indices.size(), "sizes agree");
  require(std::ranges::all_of(rows.indices, [&](Index j) { return j >= 0 && j < rows.cols; }), "indices are columns");
  require(std::ranges::all_of(rows.values, [](double x) { return std::isfinite(x); }), "values are finite");
  return 0;
}
