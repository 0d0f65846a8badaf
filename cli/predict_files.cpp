#include "predict_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "model/new_roles.hpp"
#include "table/roles.hpp"

namespace riata::cli {
namespace {

/// Leaves out the values past this many columns, and returns how many there were.
Index narrow(SparseRows& rows, Index cols) {
  const bool wider = rows.cols > cols;
  rows.cols = cols;
  Index count = 0;
  for (std::size_t k = 0; wider && k < rows.indices.size(); ++k) {
    if (rows.indices[k] < cols) continue;
    rows.indices[k] = 0;
    rows.values[k] = 0;
    ++count;
  }
  return count;
}

void refuse_named_columns(const Model& model) {
  if (!model.has_names()) return;
  fail("the model needs columns by name, such as {}, and an svmlight file has none",
       in_quotes(model.columns().front().name));
}

/// What the flags and the files themselves leave open is read as it was in training.
DataFiles open_for(const Model& model, const Input& input, const RunOptions& run) {
  ReadOptions options = input.read;
  const Conventions& training = model.conventions;
  options.run = run;
  options.missing.insert(options.missing.end(), training.missing.begin(), training.missing.end());
  options.usual_missing = options.usual_missing && training.usual_missing;
  options.expected = training.notations;
  options.headerless_width = training.headerless_width;
  options.target = model.target();
  if (model.has_names()) {
    for (const ModelColumn& column : model.columns()) options.expected.try_emplace(column.name);
    if (!model.target().empty()) options.expected.try_emplace(model.target());
  }
  return DataFiles({input.files.begin(), input.files.end()}, options);
}

/// Takes the target and the weights from the model, and tells where the rows are judged otherwise than in training.
Roles roles_for(const Model& model, Roles roles, const std::vector<std::string>& names) {
  if (roles.target.empty()) roles.target = model.target();
  if (const auto own = find_name(model.target(), names); own && own == find_name(roles.target, names)) {
    roles.target = model.target();
  } else if (!model.target().empty() && roles.target != model.target()) {
    show_notices({{"other_target", fmt::format("the model predicts {}, but is checked against {}",
                                               in_quotes(model.target()), in_quotes(roles.target))}});
  }
  const std::string& weights = model.weights_column;
  if (!roles.weights.empty() || weights.empty()) return roles;
  if (find_name(weights, names) && !find_name(weights, roles.drop)) {
    roles.weights = weights;
    show_notices(
        {{"model_weights", fmt::format("the rows are weighted by {}, as in the model's fit", in_quotes(weights))}});
  } else {
    show_notices(
        {{"unweighted_rows",
          fmt::format(
              "the model was fitted with the weights {}, but these rows are not weighted; --weights names a column",
              in_quotes(weights))}});
  }
  return roles;
}

/// By position among the names, a request for each column that has a role.
std::vector<std::optional<ColumnRequest>> role_requests(const std::vector<std::string>& names, const Roles& roles) {
  const RoleColumns found = find_roles(names, roles);
  std::vector<std::optional<ColumnRequest>> requests(names.size());
  for (const RoleField& field : role_fields) {
    if (const std::optional<std::size_t> position = found[field.role])
      requests[*position] = {.name = field.role == Role::event ? names[*position] : roles.*field.name};
  }
  return requests;
}

std::vector<ColumnRequest> those_made(const std::vector<std::optional<ColumnRequest>>& requests) {
  std::vector<ColumnRequest> columns;
  for (const std::optional<ColumnRequest>& request : requests) {
    if (request) columns.push_back(*request);
  }
  return columns;
}

Data read_table(const DataFiles& files, const Roles& given, const Model& model) {
  TableInput table(files);
  const std::vector<std::string>& names = table.reader.names();
  const Roles roles = outcome_roles(model, roles_for(model, given, names));
  table.select(roles);
  std::vector<std::optional<ColumnRequest>> requests = role_requests(names, roles);
  // Each column is read as the kind that it had in training, whatever these rows alone would suggest.
  for (const ModelColumn& column : model.columns()) {
    const auto found = find_name(column.name, names);
    // A column that is there under its exact name does not stand in for one that differs in letter case.
    if (found && (!requests[*found] || requests[*found]->name != names[*found] || column.name == names[*found]))
      requests[*found] = {.name = column.name, .kind = column.kind};
  }
  table.reader.select(those_made(requests));
  return {.dataset = model.dataset(table.reader.read_all(), roles)};
}

}  // namespace

Data read_data(const Input& input, const Model& model, const RunOptions& run) {
  refuse_repeats(input.files);
  const DataFiles files = open_for(model, input, run);
  if (!files.sparse()) return read_table(files, input.roles, model);
  refuse_roles(input.roles);
  refuse_named_columns(model);
  SparseReader reader(files, input.first_index ? input.first_index : model.first_index());
  const auto rows = std::make_shared<SparseRows>(reader.read_all());
  narrow(*rows, std::ssize(model.columns()));
  return {.storage = rows, .dataset = model.dataset(arrays_of(*rows, reader.first_index()))};
}

std::vector<std::pair<std::string, PredictionKind>> prediction_kinds() {
  return {{"mean", PredictionKind::mean}, {"link", PredictionKind::link}, {"class", PredictionKind::label}};
}

FilePredictor::FilePredictor(const Input& input, const Model& model, const PredictOptions& options,
                             const RunOptions& run)
    : predictor_(model, options),
      roles_(prediction_roles(model, options)),
      columns_(model.columns()),
      run_(run),
      files_(open_for(model, input, run)),
      first_index_(input.first_index ? input.first_index : model.first_index()) {
  if (!files_.sparse()) {
    table_.emplace(files_);
  } else {
    refuse_named_columns(model);
  }
}

void FilePredictor::carry(const std::vector<std::string>& keys) {
  if (!table_) throw UsageError("an svmlight file has no named columns for --keys");
  table_->reader.carry(keys);
}

std::span<const std::vector<std::string>> FilePredictor::carried() const {
  if (!table_) return {};
  return table_->reader.carried();
}

std::vector<ColumnRequest> FilePredictor::columns_of(const Roles& roles) const {
  if (!table_) return {{.name = roles.target}};
  return those_made(role_requests(table_->reader.names(), roles));
}

bool FilePredictor::has_column(const std::string& name) const {
  return table_ && find_name(name, table_->reader.names());
}

Notices FilePredictor::predict(std::vector<ColumnRequest> extra, const Visitor& visit) {
  const Run run(run_);
  const Stage stage("predicting", 1);
  double done = 0;
  const auto report = [&](double progress) { stage.advance(progress - std::exchange(done, progress)); };
  if (table_) return predict_table(std::move(extra), visit, report);
  return predict_sparse(extra.empty() ? "" : extra.front().name, visit, report);
}

Notices FilePredictor::predict_table(std::vector<ColumnRequest> columns, const Visitor& visit, const Report& report) {
  TableReader& reader = table_->reader;
  const std::size_t extra = columns.size();
  for (const ModelColumn& column : columns_) {
    if (column.needed && std::ranges::find(std::span(columns).first(extra), column.name, &ColumnRequest::name) ==
                             std::span(columns).first(extra).end()) {
      columns.push_back({.name = column.name, .kind = column.kind});
    }
  }
  for (const std::string& name : {roles_.offset, roles_.exposure, roles_.strata}) {
    // One that the file lacks is for the predictor to ask for.
    if (!name.empty() && has_column(name) && !std::ranges::contains(columns, name, &ColumnRequest::name))
      columns.push_back({.name = name});
  }
  // A model of the intercept alone still has to count the rows.
  if (columns.empty()) columns.push_back({.name = reader.names().front(), .kind = Column::Kind::text});
  reader.select(std::move(columns), /*every_row=*/true);
  while (const std::optional<Table> batch = reader.next()) {
    visit(*batch, nullptr, predictor_.predict(*batch));
    report(reader.progress());
  }
  return predictor_.notices();
}

Notices FilePredictor::predict_sparse(const std::string& label, const Visitor& visit, const Report& report) {
  SparseReader reader(files_, first_index_);
  Index unknown = 0;
  while (std::optional<SparseRows> batch = reader.next()) {
    unknown += narrow(*batch, std::ssize(columns_));
    const MatrixView matrix = batch->matrix();
    const std::vector<double> predictions = predictor_.predict(matrix);
    visit(Table{.columns = {Column{.name = label, .numbers = std::move(batch->labels)}}}, &matrix, predictions);
    report(reader.progress());
  }
  Notices notices = predictor_.notices();
  if (!first_index_)
    notices.push_back({"guessed_first_index",
                       fmt::format("index {} is taken as the model's first column ({} overrides this)",
                                   reader.first_index(), spell_option("first_index")),
                       {{"index", reader.first_index()}}});
  if (unknown > 0)
    notices.push_back({"unknown_indices",
                       fmt::format("indices past the model's last column add nothing ({})", count_of(unknown, "value")),
                       {{"cells", unknown}}});
  return notices;
}

Evaluation evaluate_files(const Input& input, const Model& model, const RunOptions& run) {
  FilePredictor predictor(input, model, {.kind = PredictionKind::link}, run);
  Roles roles{.target = model.target().empty() ? input.roles.target : model.target()};
  if (roles.target.empty()) roles.target = "label";  // That of an svmlight file.
  if (const std::string& weights = input.roles.weights; !weights.empty() && predictor.has_column(weights)) {
    roles.weights = weights;
  } else if (!weights.empty()) {
    show_notices({{"unweighted_rows",
                   fmt::format("the test set has no column {}, so its rows are not weighted", in_quotes(weights))}});
  }
  Evaluator evaluator(model, roles);
  const auto visit = [&](const Table& batch, const MatrixView*, std::span<const double> links) {
    evaluator.add(batch, links);
  };
  Notices notices = predictor.predict(predictor.columns_of(outcome_roles(model, roles)), visit);
  for (Notice& notice : notices) notice.insert(0, "in the test set: ");
  show_notices(notices);
  return evaluator.result();
}

}  // namespace riata::cli
