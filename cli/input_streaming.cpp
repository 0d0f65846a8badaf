#include "input_files.hpp"

namespace riata::cli {

FileFit fit_files(const Input& input, const Transforms& transforms, const Options& options, Streaming /*streaming*/) {
  Data data = read_data(input, transforms, options.run);
  return {.fit = fit(data.dataset, options), .data = std::move(data)};
}

}  // namespace riata::cli
