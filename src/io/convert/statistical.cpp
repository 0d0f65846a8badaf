// Stata, SPSS and SAS, through ReadStat, which calls back with each variable, each value and each value label.

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/table_builder.h>
#include <readstat.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/arrow_status.hpp"
#include "io/convert/convert.hpp"
#include "io/convert/time_formats.hpp"
#include "table/cells.hpp"

namespace riata::io {
namespace {

constexpr Index batch_cells = 1 << 20;
constexpr std::size_t most_labels =
    1U << 16U;                          // Stata's limit. A column with more values than this is not a set of codes.
constexpr double latest_time = 2.5e14;  // In milliseconds: the year 9999.

struct Package {
  std::string_view name;
  readstat_error_t (*parse)(readstat_parser_t*, const char* path, void* context);
  Clock (*clock)(std::string_view format);
};

class Converter {
 public:
  Converter(Conversion& file, const Package& package) : file_(file), package_(package) {}

  void convert() {
    const std::unique_ptr<readstat_parser_t, decltype(&readstat_parser_free)> parser(readstat_parser_init(),
                                                                                     readstat_parser_free);
    readstat_set_variable_handler(parser.get(), [](int, readstat_variable_t* variable, const char* labels, void* self) {
      return call(self, &Converter::add_variable, variable, labels);
    });
    readstat_set_value_handler(parser.get(),
                               [](int, readstat_variable_t* variable, readstat_value_t value, void* self) {
                                 return call(self, &Converter::add_value, variable, value);
                               });
    readstat_set_value_label_handler(parser.get(),
                                     [](const char* labels, readstat_value_t value, const char* name, void* self) {
                                       return call(self, &Converter::add_label, labels, value, name);
                                     });
    if (!file_.options.encoding.empty())
      readstat_set_file_character_encoding(parser.get(), file_.options.encoding.c_str());
    const readstat_error_t status = package_.parse(parser.get(), file_.path.c_str(), this);
    guard_.rethrow();
    if (status != READSTAT_OK)
      fail("cannot read {} as {} file: {}", file_.name, package_.name, readstat_error_message(status));
    if (!rows_) start();
    flush();
    check(writer_->Close(), file_.name);
    settle_labels();
  }

 private:
  struct Variable {
    Clock clock = nullptr;
    std::string label_set;
    std::set<double> values;  ///< If it has labels.
  };

  static int call(void* self, auto member, auto... arguments) {
    auto* converter = static_cast<Converter*>(self);
    return converter->guard_.run([&] { (converter->*member)(arguments...); }) ? READSTAT_HANDLER_OK
                                                                              : READSTAT_HANDLER_ABORT;
  }

  void add_variable(const readstat_variable_t* variable, const char* labels) {
    const bool is_text = readstat_variable_get_type_class(variable) == READSTAT_TYPE_CLASS_STRING;
    const char* format = readstat_variable_get_format(variable);
    const char* name = readstat_variable_get_name(variable);
    const Clock clock = is_text || format == nullptr ? nullptr : package_.clock(format);
    auto type = readstat_variable_get_type(variable) == READSTAT_TYPE_FLOAT ? arrow::float32() : arrow::float64();
    if (is_text || clock != nullptr) type = is_text ? arrow::utf8() : arrow::timestamp(arrow::TimeUnit::MILLI);
    fields_.push_back(arrow::field(name == nullptr ? "" : name, type));
    variables_.push_back({.clock = clock, .label_set = labels == nullptr || is_text ? "" : labels});
  }

  void add_label(const char* labels, readstat_value_t value, const char* name) {
    const double code = readstat_double_value(value);
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_NUMERIC && !std::isnan(code) && name != nullptr)
      label_sets_[labels][code] = name;
  }

  void add_value(readstat_variable_t* stored, readstat_value_t value) {
    if (!rows_) start();
    const int position = readstat_variable_get_index(stored);
    check(append(variables_.at(position), *rows_->GetField(position), value,
                 readstat_value_is_missing(value, stored) != 0),
          file_.name);
    if (++cells_ >= batch_cells && position + 1 == rows_->num_fields()) flush();
  }

  static arrow::Status append(Variable& variable, arrow::ArrayBuilder& column, readstat_value_t value, bool missing) {
    const arrow::Type::type type = column.type()->id();
    if (type == arrow::Type::STRING) {
      const char* text = readstat_string_value(value);
      if (missing || text == nullptr || *text == '\0') return column.AppendNull();
      return dynamic_cast<arrow::StringBuilder&>(column).Append(std::string_view(text));
    }
    const double number = readstat_double_value(value);
    if (missing || std::isnan(number)) return column.AppendNull();
    if (variable.clock != nullptr) {
      const double time = variable.clock(number);
      if (!(std::abs(time) < latest_time)) return arrow::Status::Invalid("the date ", number, " is out of range");
      return dynamic_cast<arrow::TimestampBuilder&>(column).Append(std::llround(time));
    }
    if (!variable.label_set.empty() && variable.values.size() <= most_labels) variable.values.insert(number);
    if (type == arrow::Type::FLOAT)
      return dynamic_cast<arrow::FloatBuilder&>(column).Append(static_cast<float>(number));
    return dynamic_cast<arrow::DoubleBuilder&>(column).Append(number);
  }

  void start() {
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = arrow::system_memory_pool();
    rows_ = checked(arrow::RecordBatchBuilder::Make(arrow::schema(fields_), options.memory_pool, 0), file_.name);
    writer_ = checked(arrow::ipc::MakeFileWriter(file_.output.stream(), rows_->schema(), options), file_.name);
  }

  void flush() {
    checkpoint();
    check(writer_->WriteRecordBatch(*checked(rows_->Flush(), file_.name)), file_.name);
    cells_ = 0;
  }

  void settle_labels() {
    for (const Variable& variable : variables_) {
      ValueLabels& labels = file_.labels.emplace_back();
      const auto& names = label_sets_[variable.label_set];
      const auto has_name = [&](double value) { return names.contains(value); };
      if (std::ranges::none_of(variable.values, has_name)) continue;
      labels = {.names = names, .complete = std::ranges::all_of(variable.values, has_name)};
      // Codes that share a label stay apart.
      std::set<std::string> taken;
      for (auto& [code, name] : labels.names) {
        if (!taken.insert(name).second) name += fmt::format(" ({})", code);
      }
    }
  }

  Conversion& file_;
  Package package_;
  CallbackGuard guard_;
  arrow::FieldVector fields_;
  std::vector<Variable> variables_;
  std::map<std::string, std::map<double, std::string>> label_sets_;
  std::unique_ptr<arrow::RecordBatchBuilder> rows_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
  Index cells_ = 0;
};

}  // namespace

Notice ValueLabels::notice(const std::vector<std::string>& numbered) {
  return {"labelled_numbers",
          fmt::format("only some values have labels in {}, so they are read as numbers; see {} and {}",
                      name_list(numbered), spell_option("categorical"), spell_option("missing")),
          {{"columns", numbered}}};
}

void ValueLabels::apply(Column& column, const ColumnRequest& request, const ReadOptions& options,
                        std::set<std::string>& numbered) const {
  if (names.empty() || !options.value_labels) return;
  if (!request.kind && !complete) numbered.insert(request.name);
  const bool is_target = lower_case(request.name) == lower_case(options.target);
  if (request.kind ? request.kind != Column::Kind::text : !complete || is_target) return;
  column = to_text(column);
  column.categorical = true;
  for (std::string& level : column.levels) {
    const auto name = names.find(parse_cell(level, Column::Kind::number).value_or(0));
    if (name != names.end() && !std::ranges::contains(options.missing, level)) level = name->second;
  }
}

void convert_stata(Conversion& file) { Converter(file, {"a Stata", readstat_parse_dta, stata_clock}).convert(); }
void convert_spss(Conversion& file) { Converter(file, {"an SPSS", readstat_parse_sav, spss_clock}).convert(); }
void convert_spss_portable(Conversion& file) { Converter(file, {"an SPSS", readstat_parse_por, spss_clock}).convert(); }
void convert_sas(Conversion& file) { Converter(file, {"a SAS", readstat_parse_sas7bdat, sas_clock}).convert(); }

void convert_sas_transport(Conversion& file) {
  // It does not say how many rows it has, but it is made of whole cards.
  constexpr std::uintmax_t card_bytes = 80;
  if (std::error_code error; std::filesystem::file_size(file.path, error) % card_bytes != 0)
    fail("cannot read {} as a SAS file: it is cut short", file.name);
  Converter(file, {"a SAS", readstat_parse_xport, sas_clock}).convert();
}

}  // namespace riata::io
