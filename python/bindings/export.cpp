#include "riata/export.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  module.def("export_c", &export_c, ReleaseGil());
  nb::enum_<SqlDialect>(module, "SqlDialect")
      .value("sqlite", SqlDialect::sqlite)
      .value("duckdb", SqlDialect::duckdb)
      .value("postgresql", SqlDialect::postgresql)
      .value("mariadb", SqlDialect::mariadb);
  module.def(
      "export_sql",
      [](const Model& model, std::string_view table, SqlDialect dialect, std::vector<std::string> keys,
         PredictionKind kind, std::string offset, std::string exposure) {
        return export_sql(model, table,
                          {.dialect = dialect,
                           .keys = std::move(keys),
                           .kind = kind,
                           .offset = std::move(offset),
                           .exposure = std::move(exposure)});
      },
      ReleaseGil());
});

}  // namespace
}  // namespace riata::python
