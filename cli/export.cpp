#include "riata/export.hpp"

#include "base/files.hpp"
#include "engine_flags.hpp"
#include "predict_files.hpp"

namespace riata::cli {
namespace {

enum class Language : std::uint8_t { c, sql };

class ExportCommand : public Command {
 public:
  ExportCommand() {
    name = "export";
    purpose = "Write a model as a C header or a SQL query";
    description =
        "Writes code that predicts as 'riata predict' does, text columns and missing cells included, from the "
        "model's non-zero terms alone. The header needs only the C standard library.";
    examples = {"riata export model.json --to c --name price --output price.h",
                "riata export model.json --to sql --table houses | sqlite3 houses.db",
                "riata export model.json --to sql --dialect postgresql --table houses --keys id | psql"};
    flags.input("MODEL", model_, "A model saved by 'riata fit --output'");
    flags.choice("--to", language_, {{"c", Language::c}, {"sql", Language::sql}}, "The language").required = true;
    flags.value("--name", "NAME", name_, "For C: the start of each name that the header defines (default: model)");
    flags.value("--table", "TABLE", table_, "For SQL: the table that the query reads (default: data)");
    flags.choice("--dialect", sql_.dialect,
                 {{"sqlite", SqlDialect::sqlite},
                  {"duckdb", SqlDialect::duckdb},
                  {"postgresql", SqlDialect::postgresql},
                  {"mariadb", SqlDialect::mariadb}},
                 "For SQL: the database that runs the query (default: sqlite)");
    flags.value("--keys", "COL,...", sql_.keys, "For SQL: columns to give unchanged, before the prediction");
    flags.choice("--kind", sql_.kind, prediction_kinds(), "For SQL: what to predict (default: mean)");
    flags.value("--offset", "COL", sql_.offset, "For SQL: the column of offsets (default: as in the fit)");
    flags.value("--exposure", "COL", sql_.exposure, "For SQL: the column of exposures (default: as in the fit)");
    flags.output("--output", output_, "Write to this file, not to standard output").letter = 'o';
  }

  Exit run() override {
    if (language_ == Language::c) {
      for (const char* flag : {"--table", "--dialect", "--keys", "--kind", "--offset", "--exposure"})
        flags.refuse(flag, "with --to c");
    }
    if (language_ == Language::sql) flags.refuse("--name", "with --to sql");
    const Model model = load_model(model_);
    const std::string code = language_ == Language::c ? export_c(model, name_) : export_sql(model, table_, sql_);
    if (output_.empty()) {
      print(code);
    } else {
      replace_file(output_, code);
    }
    return Exit::success;
  }

 private:
  std::string model_;
  Language language_ = Language::c;
  std::string name_ = "model";
  std::string table_ = "data";
  SqlOptions sql_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace riata::cli
