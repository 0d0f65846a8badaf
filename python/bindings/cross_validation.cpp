#include "riata/cross_validation.hpp"

#include "binding.hpp"
#include "riata/fit.hpp"

namespace riata::python {
namespace {

auto along_curve(double Score::* field) {
  return [field](const Curve& curve) { return collect(curve.scores, field); };
}

/// The folds' values at the first λ, then at the second, and so on.
auto along_curve(std::vector<double> Score::* field) {
  return [field](const Curve& curve) {
    std::vector<double> values;
    for (const Score& score : curve.scores) values.insert(values.end(), (score.*field).begin(), (score.*field).end());
    return values;
  };
}

void bind_scores(nb::module_& module) {
  nb::enum_<Metric>(module, "Metric")
      .value("deviance", Metric::deviance)
      .value("mse", Metric::mse)
      .value("mae", Metric::mae)
      .value("error_rate", Metric::error_rate)
      .value("auc", Metric::auc)
      .value("concordance", Metric::concordance);

  record<Score>(module, "Score")
      .def_rw("lambda_", &Score::lambda)
      .def_rw("fold_mse", &Score::fold_mse)
      .def_rw("fold_r2", &Score::fold_r2)
      .def_rw("mse", &Score::mse)
      .def_rw("standard_error", &Score::standard_error)
      .def_rw("r2", &Score::r2)
      .def_rw("training_mse", &Score::training_mse)
      .def_rw("fold_deviance", &Score::fold_deviance)
      .def_rw("deviance", &Score::deviance)
      .def_rw("fold_metric", &Score::fold_metric)
      .def_rw("metric", &Score::metric);

  record<Curve>(module, "Curve")
      .def_rw("l1_ratio", &Curve::l1_ratio)
      .def_rw("scores", &Curve::scores)
      .def("lambdas", along_curve(&Score::lambda))
      .def("fold_mse", along_curve(&Score::fold_mse))
      .def("fold_r2", along_curve(&Score::fold_r2))
      .def("fold_deviance", along_curve(&Score::fold_deviance))
      .def("deviance", along_curve(&Score::deviance))
      .def("fold_metric", along_curve(&Score::fold_metric))
      .def("metric", along_curve(&Score::metric))
      .def("mse", along_curve(&Score::mse))
      .def("standard_error", along_curve(&Score::standard_error))
      .def("r2", along_curve(&Score::r2))
      .def("training_mse", along_curve(&Score::training_mse));

  record<CrossValidation>(module, "CrossValidation")
      .def_rw("curves", &CrossValidation::curves)
      .def_rw("best_curve", &CrossValidation::best_curve)
      .def_rw("minimum", &CrossValidation::minimum)
      .def_rw("one_standard_error", &CrossValidation::one_standard_error)
      .def_rw("chosen", &CrossValidation::chosen)
      .def_rw("path", &CrossValidation::path)
      .def_rw("converged", &CrossValidation::converged)
      .def_rw("convergence", &CrossValidation::convergence)
      .def_rw("metric", &CrossValidation::metric)
      .def_rw("notices", &CrossValidation::notices);

  module.def("cross_validate", &cross_validate, ReleaseGil());
  module.def("make_splits", &make_splits, ReleaseGil());
}

const Feature feature([](nb::module_& module) {
  bind_scores(module);

  record<LeaveOneOut>(module, "LeaveOneOut")
      .def_rw("path", &LeaveOneOut::path)
      .def_rw("mse", &LeaveOneOut::mse)
      .def_rw("gcv", &LeaveOneOut::gcv)
      .def_rw("degrees_of_freedom", &LeaveOneOut::degrees_of_freedom)
      .def_rw("residuals", &LeaveOneOut::residuals)
      .def_rw("approximate", &LeaveOneOut::approximate);
  module.def(
      "ridge_leave_one_out",
      [](const Dataset& data, const Options& options, bool keep_residuals) {
        return ridge_leave_one_out(data, options, keep_residuals);
      },
      ReleaseGil());

  nb::enum_<Criterion>(module, "Criterion")
      .value("cv", Criterion::cross_validation)
      .value("aic", Criterion::aic)
      .value("bic", Criterion::bic)
      .value("loo", Criterion::leave_one_out)
      .value("gcv", Criterion::gcv);
  record<Choice>(module, "Choice")
      .def_rw("criterion", &Choice::criterion)
      .def_rw("scores", &Choice::scores)
      .def_rw("criteria", &Choice::criteria)
      .def_rw("leave_one_out", &Choice::leave_one_out);

  record<Effect>(module, "Effect")
      .def_rw("term", &Effect::term)
      .def_rw("coefficient", &Effect::coefficient)
      .def_rw("importance", &Effect::importance)
      .def_rw("output", &Effect::output)
      .def_rw("label", &Effect::label);

  record<Fit>(module, "Fit")
      .def_rw("model", &Fit::model)
      .def_rw("validation", &Fit::validation)
      .def_rw("effects", &Fit::effects)
      .def_rw("rows", &Fit::rows)
      .def_rw("rows_without_target", &Fit::rows_without_target)
      .def_rw("notices", &Fit::notices)
      .def_rw("choice", &Fit::choice, nb::for_setter(nb::arg("value").none()));
  module.def("fit", &fit, ReleaseGil());
});

}  // namespace
}  // namespace riata::python
