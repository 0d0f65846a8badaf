// The rows of the structs beside `Options`. After a change, run docs/make_reference.py.
#include "api/table_builder.hpp"
#include "api/tables.hpp"

namespace riata {

template <>
std::vector<OptionOf<Roles>> make_table() {
  using Owner = Roles;
  TableBuilder<Owner> table("Roles");
  const Option::Need on_folds{"criterion", {"cv"}};
  table.group("Data");
  table.add(RIATA_FIELD(target),
            {.name = "target", .keyword = "y", .help = "The column to predict. An svmlight file needs none."});
  table.add(RIATA_FIELD(drop), {.name = "drop", .help = "Columns to leave out."});
  table.add(RIATA_FIELD(keep), {.name = "keep", .help = "Columns to use although they look like identifiers."});
  table.add(RIATA_FIELD(categorical),
            {.name = "categorical", .help = "Columns of digits or dates to treat as categories."});
  table.add(RIATA_FIELD(weights),
            {.name = "sample_weight", .flag = "--weights", .help = "Row weights. A row of weight 0 is absent."});
  table.add(RIATA_FIELD(groups),
            {.name = "groups", .need = on_folds, .help = "Rows with the same value here stay in one fold."});
  table.add(RIATA_FIELD(time), {.name = "time",
                                .need = on_folds,
                                .help = "Order the rows by this, and predict each period from those before it."});
  table.add(RIATA_FIELD(offset), {.name = "offset", .help = "Added to the linear predictor, with a coefficient of 1."});
  table.add(
      RIATA_FIELD(exposure),
      {.name = "exposure", .help = "The mean is in proportion to this, as to years at risk. It must be above 0."});
  const Option::Need of_cox{"family", {"cox"}};
  table.add(RIATA_FIELD(event),
            {.name = "event",
             .value_name = "COL[=V]",
             .usual = "every row has one",
             .need = of_cox,
             .help = "Whether the time is that of an event, and not of censoring: 1 or true, or else the value V."});
  table.add(RIATA_FIELD(strata),
            {.name = "strata", .need = of_cox, .help = "Rows with the same value here share a baseline hazard."});
  return table.finish();
}

template <>
std::vector<OptionOf<Transforms>> make_table() {
  using Owner = Transforms;
  TableBuilder<Owner> table("Transforms");
  table.group("Terms");
  table.add(RIATA_FIELD(log_target),
            {.name = "log_target", .help = "Fit the logarithm of the target. Predictions come back in its own units."});
  table.add(RIATA_FIELD(squares), {.name = "squares", .help = "Add the square of each numeric column."});
  table.add(RIATA_FIELD(interactions),
            {.name = "interactions", .help = "Add the product of each pair of numeric columns."});
  return table.finish();
}

/// Python reads no files, so it has only the keywords for the cells of a table.
template <>
std::vector<OptionOf<ReadOptions>> make_table() {
  using Owner = ReadOptions;
  TableBuilder<Owner> table("ReadOptions");
  table.group("Reading (each is found from the data unless given)");
  table.add(RIATA_FIELD(format),
            {.name = "format", .keyword = absent, .help = "The kind of file; csv covers any separator."},
            {{"auto", FileFormat::automatic},
             {"csv", FileFormat::csv},
             {"svmlight", FileFormat::svmlight},
             {"parquet", FileFormat::parquet},
             {"feather", FileFormat::feather}});
  table.add(RIATA_FIELD(encoding), {.name = "encoding",
                                    .keyword = absent,
                                    .value_name = "NAME",
                                    .help = "Such as UTF-8, UTF-16LE or windows-1252."});
  table.add(RIATA_FIELD(sheet), {.name = "sheet",
                                 .keyword = absent,
                                 .value_name = "NAME",
                                 .help = "Of an Excel workbook; by default the first that has the target."});
  table.add(RIATA_FIELD(value_labels),
            {.name = "value_labels",
             .keyword = absent,
             .help = "Read the labels of Stata's and SPSS's values, and not the numbers behind them."});
  table.describe(RIATA_FIELD(separator),
                 {.name = "separator",
                  .keyword = absent,
                  .value_name = "CHAR",
                  .help = "A character, or comma, semicolon, tab, bar, or space for any run of blanks."});
  table.add(
      RIATA_FIELD(decimal),
      {.name = "decimal", .value_name = "point|comma", .help = "The decimal mark; the other one may group thousands."},
      {{"auto", std::nullopt}, {"point", '.'}, {"comma", ','}, {".", '.'}, {",", ','}});
  table.add(RIATA_FIELD(date_order), {.name = "date_order", .help = "How to read dates such as 01/02/2024."},
            {{"auto", DateOrder::automatic},
             {"dmy", DateOrder::day_month_year},
             {"mdy", DateOrder::month_day_year},
             {"ymd", DateOrder::year_month_day}});
  table.add(RIATA_FIELD(missing), {.name = "missing",
                                   .value_name = "TEXT",
                                   .help = "Another spelling of a missing cell, such as -999. There may be several.",
                                   .type = Option::Type::texts});
  table.add(RIATA_FIELD(usual_missing), {.name = "usual_missing", .help = "Read NA, null, ? and the like as missing."});
  table.add(RIATA_FIELD(skip_lines),
            {.name = "skip_lines", .keyword = absent, .limits = {0}, .help = "Lines above the header."});
  table.add(RIATA_FIELD(header_rows),
            {.name = "header_rows",
             .keyword = absent,
             .limits = {0},
             .help = "Rows of the header, names first; with 0 the columns are V1, V2 and so on."});
  table.add(RIATA_FIELD(skip_footer),
            {.name = "skip_footer", .keyword = absent, .limits = {0}, .help = "Lines below the data, such as totals."});
  return table.finish();
}

template <>
std::vector<OptionOf<LarsOptions>> make_table() {
  using Owner = LarsOptions;
  TableBuilder<Owner> table("LarsOptions");
  table.group("The path of LARS");
  table.add(RIATA_FIELD(method),
            {.name = "method",
             .flag = absent,
             .help = "lasso drops a term whose coefficient reaches zero; lar, least angle regression, never does."},
            {{"lasso", LarsMethod::lasso}, {"lar", LarsMethod::least_angle}});
  table.add(RIATA_FIELD(min_lambda),
            {.name = "min_lambda", .flag = absent, .limits = non_negative, .help = "The path ends at this λ."});
  table.add(RIATA_FIELD(max_terms), {.name = "max_terms",
                                     .flag = absent,
                                     .usual = "no limit",
                                     .help = "The path ends with this many terms in the model."});
  table.add(RIATA_FIELD(max_steps),
            {.name = "max_steps", .flag = absent, .usual = "no limit", .help = "The path ends after this many knots."});
  return table.finish();
}

template <>
std::vector<OptionOf<DiagnoseOptions>> make_table() {
  using Owner = DiagnoseOptions;
  TableBuilder<Owner> table("DiagnoseOptions");
  table.group("Checks");
  table.add(RIATA_FIELD(covariance),
            {.name = "covariance",
             .help = "The kind of standard errors. auto is clustered if there are groups, else classical."},
            {{"auto", Covariance::automatic},
             {"classical", Covariance::classical},
             {"hc0", Covariance::hc0},
             {"hc1", Covariance::hc1},
             {"hc2", Covariance::hc2},
             {"hc3", Covariance::hc3},
             {"clustered", Covariance::clustered}});
  table.add(RIATA_FIELD(confidence), {.name = "confidence",
                                      .value_name = "P",
                                      .limits = inner_fraction,
                                      .help = "The level of the coefficients' intervals."});
  table.add(RIATA_FIELD(white), {.name = "white", .help = "Run White's test also where it is costly."});
  table.add(RIATA_FIELD(dfbetas),
            {.name = "dfbetas", .help = "Compute DFBETAS, a value for each row and term, also where they are costly."});
  table.add(RIATA_FIELD(reference_class),
            {.name = "reference_class",
             .value_name = "LABEL",
             .help = "The class that multinomial coefficients are measured from. By default the first."});
  return table.finish();
}

}  // namespace riata
