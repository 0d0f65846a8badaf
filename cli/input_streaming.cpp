// The choice between fitting in memory and streaming. Both give the same model.

#include "base/error.hpp"
#include "base/run.hpp"
#include "input_files.hpp"
#include "input_memory.hpp"
#include "riata/accumulator.hpp"

namespace riata::cli {
namespace {

// Past this, summing each batch while it is in the cache beats filling fresh memory and reading it back.
constexpr double least_streamed_bytes = 64e6;

/// Why `can_stream` is false.
std::string obstacle_to_streaming(const Roles& roles, const Options& options) {
  if (!roles.time.empty()) return "--time needs all rows in memory";
  if (options.family == Family::cox) return "--family cox needs all rows in memory";
  if (!can_stream({}, {.solver = options.solver})) return "this --solver needs all rows of a table in memory";
  if (!options.validation.splits.empty()) return "--splits needs all rows in memory";
  if (!can_stream({}, {.validation = {.scheme = options.validation.scheme}}))
    return "this --fold-scheme needs all rows in memory";
  return "so many --folds and --repeats need all rows in memory";
}

/// A pass over the reader from its first row, with a progress bar.
template <class Reader>
auto pass_over(Reader& reader) {
  reader.rewind();
  return [&reader, stage = std::make_shared<Stage>("reading", 1), done = 0.0]() mutable {
    auto batch = reader.next();
    if (stage) stage->advance(reader.progress() - std::exchange(done, reader.progress()));
    if (!batch) stage.reset();
    return batch;
  };
}

bool streaming_pays(const Footprint& rows, const Options& options) {
  const double moments =
      sizeof(double) * rows.terms * rows.terms * (options.validation.folds + 1) * options.validation.repeats;
  return rows.bytes > least_streamed_bytes && moments < rows.bytes;
}

FileFit fit_table(const DataFiles& files, const Roles& given, const Transforms& transforms, const Options& options,
                  Streaming streaming) {
  TableInput table(files);
  const Roles roles = table.select(given);
  const bool possible = streaming != Streaming::never && can_stream(roles, options);
  if (streaming == Streaming::always && !possible)
    throw UsageError(fmt::format("--stream always cannot be met: {}", obstacle_to_streaming(roles, options)));
  const Footprint rows = streaming == Streaming::always ? Footprint{} : footprint(files, table.reader);
  const bool pays = streaming == Streaming::automatic && streaming_pays(rows, options);
  const bool needed = streaming == Streaming::always || !rows.fits();
  if (possible && (needed || pays)) {
    const TableSource source = [&] { return pass_over(table.reader); };
    std::optional<Fit> result = until_settled([&] {
      // Another loss, or too many terms for moments, takes many passes, which only a lack of memory is worth.
      const std::optional<Digest> reduced =
          needed ? digest(source, roles, options, transforms) : summed_digest(source, roles, options, transforms);
      return reduced.transform([&](const Digest& each) { return fit(each, options); });
    });
    if (result) {
      result->model.conventions = table.reader.conventions();
      return {.fit = std::move(*result)};
    }
  }
  rows.refuse_if_hopeless(can_stream(roles, options) ? "--stream auto would not hold them"
                                                     : obstacle_to_streaming(roles, options));
  return fit_in_memory(read_data(table, roles, transforms), options);
}

/// Sparse rows take little room and at least two passes, so streaming them is a last resort.
FileFit fit_sparse(const DataFiles& files, const Input& input, const Transforms& transforms, const Options& options,
                   Streaming streaming) {
  refuse_roles(input.roles);
  SparseReader reader(files, input.first_index);
  if (streaming != Streaming::always) {
    const Footprint rows = footprint(files, reader);
    if (streaming == Streaming::never || rows.fits()) {
      rows.refuse_if_hopeless("--stream auto would not hold them");
      return fit_in_memory(read_data(reader, transforms), options);
    }
    show_notices(
        {{"streamed", "the rows may not fit in memory, so they are streamed (--stream never overrides this)"}});
  }
  const ArraySource source = [&]() -> ArrayBatches {
    return [&, next = pass_over(reader), batch = std::optional<SparseRows>()]() mutable -> std::optional<Arrays> {
      batch = next();
      return batch ? std::optional(arrays_of(*batch, reader.first_index())) : std::nullopt;
    };
  };
  return {.fit = until_settled([&] { return fit(source, options, transforms); })};
}

}  // namespace

FileFit fit_in_memory(Data data, const Options& options) {
  Fit result = fit(data.dataset, options);
  result.model.conventions = data.conventions;
  return {.fit = std::move(result), .data = std::move(data)};
}

FileFit fit_files(const Input& input, const Transforms& transforms, const Options& options, Streaming streaming) {
  const Run run(options.run);
  const DataFiles files = open_files(input, options.run);
  if (files.sparse()) return fit_sparse(files, input, transforms, options, streaming);
  return fit_table(files, input.roles, transforms, options, streaming);
}

}  // namespace riata::cli
