#include "riata/accumulator.hpp"

#include <nanobind/stl/function.h>

#include "binding.hpp"
#include "frames.hpp"
#include "row_values.hpp"

namespace riata::python {
namespace {

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Computes without the GIL, and returns the result as bytes.
template <class Compute>
nb::bytes as_bytes(const Compute& compute) {
  std::string result;
  {
    const nb::gil_scoped_release released;
    result = compute();
  }
  return nb::bytes(result.data(), result.size());
}

/// The target is `labels` if there are any.
Arrays arrays_of(const BorrowedMatrix& x, const Borrowed<double>& y, const std::optional<Column>& labels,
                 const RowValues& values) {
  return with_roles({.x = x.view, .y = to_span(y), .labels = labels ? &*labels : nullptr}, values);
}

/// All of the stream or, if a batch is refused, none of it.
void add_stream(Accumulator& accumulator, const nb::capsule& capsule, const CellOptions& cells, const Roles& roles,
                const RunOptions& run) {
  const Batches next = import_batches(static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream")));
  const nb::gil_scoped_release released;
  Accumulator grown = accumulator;
  while (std::optional<Table> batch = next()) {
    compose_accents(*batch);
    batch->options = cells;
    grown.add(std::move(*batch), roles, run);
    if (run.progress && !run.progress("reading", 0)) throw Cancelled();
  }
  accumulator = grown;
}

void bind_accumulator(nb::module_& module) {
  nb::class_<Accumulator>(module, "Accumulator")
      .def(nb::init<const Options&, const Transforms&, Index>())
      .def(
          "add_arrays",
          [](Accumulator& self, const BorrowedMatrix& x, const Borrowed<double>& y, const std::optional<Column>& labels,
             const RowValues& values, const RunOptions& run) { self.add(arrays_of(x, y, labels, values), run); },
          nb::arg("x"), nb::arg("y"), nb::arg("labels").none(), nb::arg("values"), nb::arg("run"), ReleaseGil())
      .def(
          "add_table",
          [](Accumulator& self, Table& table, const Roles& roles, const RunOptions& run) {
            self.add(std::move(table), roles, run);
          },
          ReleaseGil())
      .def("add_stream", &add_stream)
      .def("merge", &Accumulator::merge, ReleaseGil())
      .def_prop_ro("rows", &Accumulator::rows)
      .def("digest", &Accumulator::digest, ReleaseGil())
      .def("serialize", [](const Accumulator& self) { return as_bytes([&] { return self.serialize(); }); })
      .def_static("deserialize", [](const nb::bytes& bytes) { return Accumulator::deserialize(view_of(bytes)); });
}

void bind_digest(nb::module_& module) {
  nb::class_<Digest>(module, "Digest")
      .def_prop_ro("rows", &Digest::rows)
      .def_prop_ro("terms", &Digest::terms)
      .def_prop_ro("notices", &Digest::notices)
      .def("terms_named", &Digest::terms_named)
      .def(
          "fit", [](const Digest& self, const Options& options) { return fit(self, options); }, ReleaseGil())
      .def(
          "fit_path", [](const Digest& self, const Options& options) { return fit_path(self, options); }, ReleaseGil())
      .def("suited_to", &Digest::suited_to, ReleaseGil())
      .def("family_notices", [](const Digest& self, const Options& options) { return family_notices(self, options); })
      .def("accuracy_notice", &accuracy_notice, ReleaseGil())
      .def("model", [](const Digest& self, const Path& path, const Options& options) {
        return make_model(self.encoding(), path, 0, options);
      });
}

void bind_cluster(nb::module_& module) {
  module.def(
      "digest_blocks",
      [](const std::function<nb::bytes(nb::bytes)>& ask, const Options& options, const Transforms& transforms) {
        const Cluster cluster = [ask](const std::string& request) {
          const nb::gil_scoped_acquire held;
          return std::string(view_of(ask(nb::bytes(request.data(), request.size()))));
        };
        return digest(cluster, options, transforms);
      },
      ReleaseGil());
  module.def(
      "answer_arrays",
      [](const nb::bytes& request, Index block, const BorrowedMatrix& x, const Borrowed<double>& y,
         const std::optional<Column>& labels, const RowValues& values, const RunOptions& run) {
        return as_bytes(
            [&, asked = view_of(request)] { return answer(asked, block, arrays_of(x, y, labels, values), run); });
      },
      nb::arg("request"), nb::arg("block"), nb::arg("x"), nb::arg("y"), nb::arg("labels").none(), nb::arg("values"),
      nb::arg("run"));
  module.def("answer_table", [](const nb::bytes& request, Index block, Table& table, const Roles& roles,
                                const RunOptions& run) {
    return as_bytes([&, asked = view_of(request)] { return answer(asked, block, std::move(table), roles, run); });
  });
  module.def("merge_answers", [](const std::vector<nb::bytes>& answers) {
    return as_bytes([views = collect(answers, view_of)] { return merge_answers(views); });
  });
}

const Feature feature([](nb::module_& module) {
  bind_accumulator(module);
  bind_digest(module);
  bind_cluster(module);
});

}  // namespace
}  // namespace riata::python
