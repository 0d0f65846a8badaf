#include "riata/diagnose.hpp"

#include "binding.hpp"
#include "riata/intervals.hpp"

namespace riata::python {
namespace {

using Estimate = Diagnosis::Estimate;

void bind_options(nb::module_& module) {
  nb::enum_<Covariance>(module, "Covariance")
      .value("auto", Covariance::automatic)
      .value("classical", Covariance::classical)
      .value("HC0", Covariance::hc0)
      .value("HC1", Covariance::hc1)
      .value("HC2", Covariance::hc2)
      .value("HC3", Covariance::hc3)
      .value("clustered", Covariance::clustered);

  record<DiagnoseOptions>(module, "DiagnoseOptions")
      .def_rw("covariance", &DiagnoseOptions::covariance)
      .def_rw("confidence", &DiagnoseOptions::confidence)
      .def_rw("white", &DiagnoseOptions::white)
      .def_rw("dfbetas", &DiagnoseOptions::dfbetas)
      .def_rw("reference_class", &DiagnoseOptions::reference_class);
}

void bind_terms(nb::module_& module) {
  nb::enum_<Diagnosis::Standing>(module, "Standing")
      .value("estimated", Diagnosis::Standing::estimated)
      .value("reference", Diagnosis::Standing::reference)
      .value("constant", Diagnosis::Standing::constant)
      .value("dependent", Diagnosis::Standing::dependent)
      .value("single_row", Diagnosis::Standing::single_row)
      .value("unused", Diagnosis::Standing::unused)
      .value("separated", Diagnosis::Standing::separated)
      .value("uninformed", Diagnosis::Standing::uninformed);

  record<Estimate>(module, "Estimate")
      .def_rw("term", &Estimate::term)
      .def_rw("standing", &Estimate::standing)
      .def_rw("coefficient", &Estimate::coefficient)
      .def_rw("std_error", &Estimate::std_error)
      .def_rw("t", &Estimate::t)
      .def_rw("p_value", &Estimate::p_value)
      .def_rw("lower", &Estimate::lower)
      .def_rw("upper", &Estimate::upper)
      .def_rw("vif", &Estimate::vif)
      .def_rw("ratio", &Estimate::ratio)
      .def_rw("ratio_lower", &Estimate::ratio_lower)
      .def_rw("ratio_upper", &Estimate::ratio_upper)
      .def_rw("label", &Estimate::label);

  record<Diagnosis::Test>(module, "Test")
      .def_rw("statistic", &Diagnosis::Test::statistic)
      .def_rw("p_value", &Diagnosis::Test::p_value)
      .def_rw("df", &Diagnosis::Test::df)
      .def_rw("df_denominator", &Diagnosis::Test::df_denominator);

  record<Diagnosis::ColumnTest>(module, "ColumnTest")
      .def_rw("column", &Diagnosis::ColumnTest::column)
      .def_rw("begin", &Diagnosis::ColumnTest::begin)
      .def_rw("end", &Diagnosis::ColumnTest::end)
      .def_rw("test", &Diagnosis::ColumnTest::test);
}

void bind_rows_and_findings(nb::module_& module) {
  record<Diagnosis::Rows>(module, "DiagnosisRows")
      .def_rw("position", &Diagnosis::Rows::position)
      .def_rw("fitted", &Diagnosis::Rows::fitted)
      .def_rw("residual", &Diagnosis::Rows::residual)
      .def_rw("standardized", &Diagnosis::Rows::standardized)
      .def_rw("studentized", &Diagnosis::Rows::studentized)
      .def_rw("leverage", &Diagnosis::Rows::leverage)
      .def_rw("cooks_distance", &Diagnosis::Rows::cooks_distance)
      .def_rw("dffits", &Diagnosis::Rows::dffits)
      .def_rw("dfbetas", &Diagnosis::Rows::dfbetas)
      .def_rw("link", &Diagnosis::Rows::link)
      .def_rw("deviance_residual", &Diagnosis::Rows::deviance_residual);

  record<Diagnosis::Schoenfeld>(module, "Schoenfeld")
      .def_rw("term", &Diagnosis::Schoenfeld::term)
      .def_rw("time", &Diagnosis::Schoenfeld::time)
      .def_rw("effect", &Diagnosis::Schoenfeld::effect);

  nb::enum_<Diagnosis::Severity>(module, "Severity")
      .value("serious", Diagnosis::Severity::serious)
      .value("warning", Diagnosis::Severity::warning)
      .value("note", Diagnosis::Severity::note);

  record<Diagnosis::Finding>(module, "Finding")
      .def_rw("severity", &Diagnosis::Finding::severity)
      .def_rw("kind", &Diagnosis::Finding::kind)
      .def_rw("problem", &Diagnosis::Finding::problem)
      .def_rw("remedy", &Diagnosis::Finding::remedy);
}

void bind_diagnosis(nb::module_& module) {
  record<Diagnosis>(module, "Diagnosis")
      .def_rw("model", &Diagnosis::model)
      .def_rw("target", &Diagnosis::target)
      .def_rw("log_target", &Diagnosis::log_target)
      .def_rw("family", &Diagnosis::family)
      .def_rw("has_std_errors", &Diagnosis::has_std_errors)
      .def_rw("least_squares", &Diagnosis::least_squares)
      .def_rw("covariance", &Diagnosis::covariance)
      .def_rw("confidence", &Diagnosis::confidence)
      .def_rw("rows_without_target", &Diagnosis::rows_without_target)
      .def_rw("rows_incomplete", &Diagnosis::rows_incomplete)
      .def_rw("clusters", &Diagnosis::clusters)
      .def_rw("reference_class", &Diagnosis::reference_class)
      .def_rw("classes", &Diagnosis::classes)
      .def_rw("intercepts", &Diagnosis::intercepts)
      .def_rw("terms", &Diagnosis::terms)
      .def_rw("text_columns", &Diagnosis::text_columns)
      .def_rw("parameters", &Diagnosis::parameters)
      .def_rw("residual_df", &Diagnosis::residual_df)
      .def_rw("sigma", &Diagnosis::sigma)
      .def_rw("r2", &Diagnosis::r2)
      .def_rw("adjusted_r2", &Diagnosis::adjusted_r2)
      .def_rw("log_likelihood", &Diagnosis::log_likelihood)
      .def_rw("aic", &Diagnosis::aic)
      .def_rw("bic", &Diagnosis::bic)
      .def_rw("f_test", &Diagnosis::f_test)
      .def_rw("likelihood_ratio", &Diagnosis::likelihood_ratio)
      .def_rw("deviance", &Diagnosis::deviance)
      .def_rw("null_deviance", &Diagnosis::null_deviance)
      .def_rw("dispersion", &Diagnosis::dispersion)
      .def_rw("events", &Diagnosis::events)
      .def_rw("rows", &Diagnosis::rows)
      .def_rw("leverage_one", &Diagnosis::leverage_one)
      .def_rw("breusch_pagan", &Diagnosis::breusch_pagan)
      .def_rw("variance_trend", &Diagnosis::variance_trend)
      .def_rw("white", &Diagnosis::white)
      .def_rw("jarque_bera", &Diagnosis::jarque_bera)
      .def_rw("reset", &Diagnosis::reset)
      .def_rw("overdispersion", &Diagnosis::overdispersion)
      .def_rw("excess_zeros", &Diagnosis::excess_zeros)
      .def_rw("proportional_hazards", &Diagnosis::proportional_hazards)
      .def_rw("hazard_tests", &Diagnosis::hazard_tests)
      .def_rw("schoenfeld", &Diagnosis::schoenfeld)
      .def_rw("durbin_watson", &Diagnosis::durbin_watson)
      .def_rw("skewness", &Diagnosis::skewness)
      .def_rw("kurtosis", &Diagnosis::kurtosis)
      .def_rw("condition_number", &Diagnosis::condition_number)
      .def_rw("dependencies", &Diagnosis::dependencies)
      .def_rw("findings", &Diagnosis::findings)
      .def_rw("notices", &Diagnosis::notices)
      .def("summarize", [](const Diagnosis& diagnosis) { return summarize(diagnosis); });
}

void bind_functions(nb::module_& module) {
  module.def("diagnose", nb::overload_cast<const Dataset&, const Options&, const DiagnoseOptions&>(&diagnose),
             ReleaseGil());
  module.def("diagnose_model",
             nb::overload_cast<const Dataset&, const Model&, const Options&, const DiagnoseOptions&>(&diagnose),
             ReleaseGil());
  module.def("model_of", [](const Dataset& data, std::vector<double> coefficients, std::vector<double> intercepts,
                            Options options, bool of_summed_loss) {
    options.grid.per_total_weight = of_summed_loss;
    return model_of(data, std::move(coefficients), std::move(intercepts), options);
  });
  module.def(
      "model_dataset_of_table",
      [](const Model& model, Table& table, const Roles& roles) { return model.dataset(std::move(table), roles); },
      ReleaseGil());
}

void bind_intervals(nb::module_& module) {
  nb::enum_<Interval>(module, "Interval")
      .value("confidence", Interval::confidence)
      .value("prediction", Interval::prediction);

  nb::class_<Intervals>(module, "Intervals").def_ro("lower", &Intervals::lower).def_ro("upper", &Intervals::upper);

  nb::class_<IntervalPredictor>(module, "IntervalPredictor")
      .def("__init__", [](IntervalPredictor* self, const Model& model, Interval kind, double confidence,
                          const Roles& roles) { new (self) IntervalPredictor(model, {kind, confidence, roles}); })
      .def(
          "predict_table",
          [](IntervalPredictor& self, const Table& table, const Borrowed<double>& weights, const RunOptions& run) {
            return self.predict(table, to_span(weights), run);
          },
          ReleaseGil())
      .def(
          "predict_matrix",
          [](IntervalPredictor& self, const BorrowedMatrix& x, const Borrowed<double>& weights, const RunOptions& run) {
            return self.predict(x.view, to_span(weights), run);
          },
          ReleaseGil())
      .def("notices", &IntervalPredictor::notices);
}

const Feature feature([](nb::module_& module) {
  bind_options(module);
  bind_terms(module);
  bind_rows_and_findings(module);
  bind_diagnosis(module);
  bind_functions(module);
  bind_intervals(module);
});

}  // namespace
}  // namespace riata::python
