// The rows of `Options`. To add an option, give it a field and a row here, and run docs/make_reference.py.
#include "api/table_builder.hpp"
#include "api/tables.hpp"

namespace riata {
namespace {

using Owner = Options;
using Builder = TableBuilder<Owner>;
constexpr Option::Type term_values = Option::Type::term_values;

void add_model(Builder& table) {
  table.group("Model");
  table.add(RIATA_FIELD(family),
            {.name = "family",
             .usual = "auto",
             .help = "The loss. auto is binomial or multinomial for a target of text labels, and else gaussian, which "
                     "is least squares and the default in C++."},
            {{"auto", Family::automatic},
             {"gaussian", Family::gaussian},
             {"binomial", Family::binomial},
             {"multinomial", Family::multinomial},
             {"poisson", Family::poisson},
             {"gamma", Family::gamma},
             {"tweedie", Family::tweedie},
             {"huber", Family::huber},
             {"cox", Family::cox}});
  table.add(RIATA_FIELD(grid.lambdas),
            {.name = "lambdas",
             .flag = "--lambda",
             .value_name = "L,...",
             .limits = non_negative,
             .usual = "an automatic grid",
             .help = "The penalty's strength λ, or a grid to choose from, in any order. 0 is no penalty."});
  table.group("Terms");
  table.add(RIATA_FIELD(fit_intercept),
            {.name = "fit_intercept", .flag = "--no-intercept", .help = "Fit an intercept."});
}

void add_loss(Builder& table) {
  table.group("Loss");
  table.add(RIATA_FIELD(loss.power),
            {.name = "power",
             .value_name = "P",
             .limits = {1, 2, true, true},
             .need = {"family", {"tweedie"}},
             .otherwise = "decay_power",
             .help = "Tweedie's variance goes with the mean to this power. In a descent of another family, it is the "
                     "power of the decay schedule."});
  table.add(RIATA_FIELD(loss.ties),
            {.name = "ties", .need = {"family", {"cox"}}, .help = "How Cox's likelihood treats events at one time."},
            {{"efron", Ties::efron}, {"breslow", Ties::breslow}});
  table.group("Loss", {"family", {"huber"}});
  table.add(RIATA_FIELD(loss.huber_k), {.name = "huber_k",
                                        .value_name = "K",
                                        .limits = positive,
                                        .help = "Huber's threshold, in robust scales of the residuals."});
  table.add(RIATA_FIELD(loss.threshold), {.name = "huber_threshold",
                                          .value_name = "T",
                                          .limits = positive,
                                          .usual = "K scales",
                                          .help = "That threshold in the target's units."});
  table.add(RIATA_FIELD(loss.joint_scale),
            {.name = "huber_joint_scale",
             .help = "Minimise over the scale too, as scikit-learn's HuberRegressor does. It takes one λ."});
}

void add_penalty(Builder& table) {
  table.group("Penalty");
  table.add(RIATA_FIELD(penalty.l1_ratio), {.name = "l1_ratio",
                                            .flag = absent,
                                            .limits = fraction,
                                            .help = "The elastic net's mix: 0 is ridge and 1 is the lasso."});
  auto& mixes = table.add(RIATA_FIELD(validation.l1_ratios),
                          {.name = "l1_ratios",
                           .flag = "--l1-ratio",
                           .keyword = "l1_ratio",
                           .value_name = "A,...",
                           .limits = fraction,
                           .help = "One mix of ridge (0) and the lasso (1), or several for cross-validation to try."});
  mixes.put = [put = mixes.put](Options& options, const OptionValue& value) {
    put(options, value);
    options.penalty.l1_ratio = options.validation.l1_ratios.front();
  };
  table.add(RIATA_FIELD(grid.count), {.name = "n_lambdas",
                                      .flag = "--lambda-count",
                                      .limits = {1, GridOptions::most_lambdas},
                                      .help = "Size of the automatic grid of λ."});
  table.add(RIATA_FIELD(grid.min_ratio), {.name = "lambda_min_ratio",
                                          .value_name = "R",
                                          .limits = {.least = 0, .most = 1, .open_below = true},
                                          .usual = "by the data's shape",
                                          .help = "The automatic grid's smallest λ over its largest."});
  table.add(RIATA_FIELD(grid.of_sum_of_squares),
            {.name = "lambda_total",
             .need = {"lambdas"},
             .help = "The given λ and mix a are those of RSS + λ(a‖β‖₁ + (1 − a)‖β‖²), so that ridge's λ is the alpha "
                     "of scikit-learn's Ridge. Results show those of riata's own objective."});
  table.add(RIATA_FIELD(standardize),
            {.name = "standardize",
             .help = "Standardise the columns for the penalty. Coefficients are in the data's own units either way."});
  table.add(RIATA_FIELD(penalty.factors), {.name = "penalty_factor",
                                           .limits = non_negative,
                                           .fallback = 1,
                                           .usual = "1",
                                           .help = "Multiplies a column's penalty. 0 leaves it unpenalised.",
                                           .type = term_values});
  table.add(RIATA_FIELD(penalty.lower), {.name = "lower",
                                         .fallback = -no_limit,
                                         .help = "Least coefficient of a column, in the data's own units.",
                                         .type = term_values});
  table.add(RIATA_FIELD(penalty.upper), {.name = "upper",
                                         .fallback = no_limit,
                                         .help = "Greatest coefficient of a column, in the data's own units.",
                                         .type = term_values});
}

void add_validation(Builder& table) {
  constexpr int most_repeats = 10'000;
  table.group("Choosing λ");
  table.add(RIATA_FIELD(validation.criterion),
            {.name = "criterion",
             .help = "What chooses λ: cross-validation, AIC, BIC or, for ridge, closed-form leave-one-out or "
                     "generalised cross-validation."},
            {{"cv", Criterion::cross_validation},
             {"aic", Criterion::aic},
             {"bic", Criterion::bic},
             {"loo", Criterion::leave_one_out},
             {"gcv", Criterion::gcv}});
  table.group("Choosing λ", {"criterion", {"cv"}});
  table.add(RIATA_FIELD(validation.folds), {.name = "folds",
                                            .value_name = "K",
                                            .limits = {.least = 2, .or_zero = true},
                                            .help = "Number of folds. 0 fits one given λ without validation."});
  table.add(RIATA_FIELD(validation.repeats),
            {.name = "repeats", .limits = {1, most_repeats}, .help = "Deal the folds this many times, and average."});
  table.add(RIATA_FIELD(validation.scheme),
            {.name = "scheme",
             .flag = "--fold-scheme",
             .help = "How rows are dealt to folds. auto is grouped if there are groups, time if there are times, "
                     "stratified by class or event if there is one, and else shuffled."},
            {{"auto", FoldScheme::automatic},
             {"shuffled", FoldScheme::shuffled},
             {"contiguous", FoldScheme::contiguous},
             {"grouped", FoldScheme::grouped},
             {"time", FoldScheme::time_ordered},
             {"stratified", FoldScheme::stratified}});
  table.add(RIATA_FIELD(validation.metric), {.name = "metric", .help = "What held-out rows are scored by."},
            {{"deviance", Metric::deviance},
             {"mse", Metric::mse},
             {"mae", Metric::mae},
             {"error_rate", Metric::error_rate},
             {"auc", Metric::auc},
             {"concordance", Metric::concordance}});
  table.add(
      RIATA_FIELD(validation.rule),
      {.name = "select", .help = "Take the λ of least held-out error, or the largest within one standard error of it."},
      {{"min", Rule::minimum}, {"1se", Rule::one_standard_error}});
  table.describe(RIATA_FIELD(validation.splits),
                 {.name = "splits",
                  .value_name = "FILE",
                  .help = "Your own folds: pairs of training and held-out rows, counted from 0. In a file they are "
                          R"(JSON: [{"train": [0, 1, 2], "test": [3]}, ...].)"});
}

void add_solver(Builder& table) {
  table.group("Solver");
  table.add(RIATA_FIELD(solver.method),
            {.name = "solver",
             .help = "The fastest exact method, coordinate descent, least angle regression, or gradient descent on all "
                     "rows, on mini-batches or on single rows."},
            {{"auto", Solver::automatic},
             {"cd", Solver::coordinate_descent},
             {"lars", Solver::lars},
             {"gd", Solver::gradient_descent},
             {"minibatch", Solver::minibatch},
             {"sgd", Solver::sgd}});
  table.add(RIATA_FIELD(solver.tolerance), {.name = "tol",
                                            .value_name = "T",
                                            .limits = {0},
                                            .help = "Stop at a duality gap of this share of the objective."});
  table.add(RIATA_FIELD(solver.max_iterations),
            {.name = "max_iter", .limits = {1}, .help = "Most iterations, or epochs, at each λ."});
  table.add(RIATA_FIELD(solver.start), {.name = "start",
                                        .limits = finite,
                                        .each_term = true,
                                        .usual = "0",
                                        .help = "Coefficients to start from.",
                                        .type = term_values});
}

void add_steps(Builder& table) {
  table.add(RIATA_FIELD(descent.batch_size),
            {.name = "batch_size", .limits = {1}, .need = {"solver", {"minibatch"}}, .help = "Rows in a step."});
  table.add(RIATA_FIELD(descent.shuffle), {.name = "shuffle", .help = "Visit the rows in a new order in each epoch."});
  table.add(RIATA_FIELD(descent.optimizer),
            {.name = "optimizer", .help = "The update. auto is FISTA with restarts for a full batch, else plain."},
            {{"auto", Optimizer::automatic},
             {"plain", Optimizer::plain},
             {"momentum", Optimizer::momentum},
             {"nesterov", Optimizer::nesterov},
             {"adam", Optimizer::adam}});
  table.add(RIATA_FIELD(descent.momentum),
            {.name = "momentum",
             .value_name = "M",
             .limits = {.least = 0, .most = 1, .open_above = true},
             .help = "Share of a step that is carried into the next. Also the decay of Adam's first moment."});
  table.add(RIATA_FIELD(descent.average), {.name = "average", .help = "Return the mean of the steps' coefficients."});
  table.add(RIATA_FIELD(descent.average_after),
            {.name = "average_after", .limits = {0}, .help = "Start that mean once this many rows have been visited."});
  table.add(RIATA_FIELD(descent.subgradient),
            {.name = "subgradient",
             .help = "Follow the L1 term's subgradient, and not the proximal step that gives exact zeros."});
}

void add_rates(Builder& table) {
  table.add(RIATA_FIELD(descent.learning_rate), {.name = "learning_rate",
                                                 .value_name = "R",
                                                 .limits = positive,
                                                 .usual = "by their largest eigenvalue",
                                                 .help = "The first rate R, on scaled columns."});
  table.add(RIATA_FIELD(descent.schedule),
            {.name = "schedule",
             .help = "How the rate changes. auto cancels the noise of the steps, or is constant if a rate is given. "
                     "search tries a grid of rates on held-out rows."},
            {{"auto", Schedule::automatic},
             {"constant", Schedule::constant},
             {"decay", Schedule::decay},
             {"adaptive", Schedule::adaptive},
             {"search", Schedule::search}});
  table.add(RIATA_FIELD(descent.decay), {.name = "decay",
                                         .value_name = "G",
                                         .limits = non_negative,
                                         .usual = "R/20",
                                         .help = "On the decay schedule, the rate at step t is R/(1 + G t)^P."});
  table.add(
      RIATA_FIELD(descent.power),
      {.name = "decay_power", .value_name = "P", .limits = non_negative, .help = "The power P of that schedule."});
  table.add(RIATA_FIELD(descent.search_rates), {.name = "search_rates",
                                                .value_name = "R,...",
                                                .limits = positive,
                                                .usual = "around the automatic rate",
                                                .help = "The grid of the search schedule."});
}

void add_starts_and_stops(Builder& table) {
  table.add(RIATA_FIELD(descent.start),
            {.name = "init", .keyword = "start", .help = "Where to start, unless the coefficients are given."},
            {{"zeros", Start::zeros},
             {"random", Start::random},
             {"ridge", Start::ridge},
             {"ols", Start::ols},
             {"auto", Start::automatic}});
  table.add(RIATA_FIELD(descent.start_deviation), {.name = "start_deviation",
                                                   .flag = "--init-deviation",
                                                   .value_name = "S",
                                                   .limits = non_negative,
                                                   .help = "Spread of a random start, on scaled columns."});
  table.add(RIATA_FIELD(descent.epochs),
            {.name = "epochs", .limits = {1}, .help = "Run this many, whatever the training loss does."});
  table.add(RIATA_FIELD(descent.early_stopping),
            {.name = "early_stopping",
             .help = "Stop when the loss on held-out training rows no longer falls, and keep the best coefficients."});
  table.add(RIATA_FIELD(descent.validation_fraction), {.name = "validation_fraction",
                                                       .value_name = "F",
                                                       .limits = inner_fraction,
                                                       .help = "Share of the training rows that is held out."});
  table.add(RIATA_FIELD(descent.patience),
            {.name = "patience", .limits = {1}, .help = "Epochs without progress before a stop."});
  table.add(RIATA_FIELD(descent.until_certified),
            {.name = "until_certified",
             .flag = absent,
             .keyword = absent,
             .help = "Go on while the gap falls, though the objective has stalled."});
  table.add(RIATA_FIELD(descent.keep_coefficients),
            {.name = "keep_coefficients", .flag = absent, .help = "Keep every epoch's coefficients in the history."});
}

void add_running(Builder& table) {
  table.group("Running");
  table.add(RIATA_FIELD(run.seed), {.name = "seed", .limits = {0}, .help = "Seed for folds and for descent."});
  table.add(RIATA_FIELD(run.threads),
            {.name = "threads", .keyword = "n_jobs", .usual = "all cores", .help = "Most threads to use."});
  table.describe(RIATA_FIELD(run.progress),
                 {.name = "progress",
                  .flag = absent,
                  .help = "Called now and then with the name of the stage and the share of it that is done."});
}

}  // namespace

template <>
std::vector<OptionOf<Options>> make_table() {
  Builder table("Options");
  add_model(table);
  add_loss(table);
  add_penalty(table);
  add_validation(table);
  add_solver(table);
  table.group("Gradient descent", {"solver", {"gd", "minibatch", "sgd"}});
  add_steps(table);
  add_rates(table);
  add_starts_and_stops(table);
  add_running(table);
  return table.finish();
}

}  // namespace riata
