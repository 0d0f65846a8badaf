#include "riata/model.hpp"

#include <nanobind/stl/filesystem.h>

#include "binding.hpp"

namespace riata::python {
namespace {

std::vector<std::string> term_names(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.fills.size());
  for (Index term = 0; term < std::ssize(model.fills); ++term) names.push_back(model.term_name(term));
  return names;
}

/// The model at a position of the path that `sibling` came from. It needs no data.
Model along_path(const Model& sibling, const Path& path, std::size_t position) {
  const Options options{
      .fit_intercept = sibling.fit_intercept,
      .standardize = sibling.standardize,
      .penalty = {.factors = sibling.penalty_factors, .lower = sibling.lower, .upper = sibling.upper}};
  return make_model(sibling.encoding, path, position, options);
}

const Feature feature([](nb::module_& module) {
  nb::enum_<PredictionKind>(module, "PredictionKind")
      .value("mean", PredictionKind::mean)
      .value("link", PredictionKind::link)
      .value("label", PredictionKind::label)
      .value("survival", PredictionKind::survival);

  nb::enum_<Column::Kind>(module, "ColumnKind")
      .value("number", Column::Kind::number)
      .value("boolean", Column::Kind::boolean)
      .value("date", Column::Kind::date)
      .value("text", Column::Kind::text);

  record<PredictOptions>(module, "PredictOptions")
      .def_rw("kind", &PredictOptions::kind)
      .def_rw("times", &PredictOptions::times)
      .def_rw("roles", &PredictOptions::roles);

  nb::class_<Predictions>(module, "Predictions")
      .def_ro("values", &Predictions::values)
      .def_ro("columns", &Predictions::columns)
      .def_ro("notices", &Predictions::notices);

  nb::class_<Model>(module, "Model")
      .def_ro("lambda_", &Model::lambda)
      .def_ro("l1_ratio", &Model::l1_ratio)
      .def_ro("intercept", &Model::intercept)
      .def_ro("intercepts", &Model::intercepts)
      .def_prop_ro("outputs", &Model::outputs)
      .def_prop_ro("class_kind", &Model::class_kind)
      .def_ro("coefficients", &Model::coefficients)
      .def_ro("certificate", &Model::certificate)
      .def_ro("family", &Model::family)
      .def("classes", &Model::classes)
      .def("term_names", &term_names)
      .def("matrix_columns", &Model::matrix_columns)
      .def("along_path", &along_path)
      .def(
          "predict_table",
          [](const Model& model, const Table& table, const PredictOptions& options, const RunOptions& run) {
            return model.predict(table, options, run);
          },
          ReleaseGil())
      .def(
          "predict_matrix",
          [](const Model& model, const BorrowedMatrix& x, const PredictOptions& options, const RunOptions& run) {
            return model.predict(x.view, options, run);
          },
          ReleaseGil())
      .def("to_json", &Model::to_json, ReleaseGil())
      .def_static("from_json", &Model::from_json, ReleaseGil())
      .def("save", &Model::save, ReleaseGil())
      .def_static("load", &Model::load, ReleaseGil())
      .def("__getstate__", &Model::to_json)
      .def("__setstate__", [](Model& model, std::string_view text) { new (&model) Model(Model::from_json(text)); });

  module.def("make_model", nb::overload_cast<const Dataset&, const Path&, std::size_t, const Options&>(&make_model),
             ReleaseGil());
});

}  // namespace
}  // namespace riata::python
