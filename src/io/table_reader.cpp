#include <algorithm>
#include <unordered_map>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/table_files.hpp"
#include "riata/io.hpp"
#include "table/cell/reading.hpp"

namespace riata {

class TableReader::State {
 public:
  explicit State(DataFiles files) : data_(std::move(files)), files_(data_.contents().sources.size()) {
    const Run run(options());
    if (data_.sparse()) fail("{} is in svmlight format, which has no named columns", source_name(0));
    std::vector<ColumnRequest> all;
    for (const std::string& name : file(0).names) all.push_back({.name = name});
    select(std::move(all), false);
    add_notices(std::exchange(file(0).notices, {}));
  }

  [[nodiscard]] const RunOptions& options() const { return data_.contents().options.run; }
  [[nodiscard]] const std::vector<std::string>& names() const { return files_.front()->names; }
  [[nodiscard]] const Notices& notices() const { return notices_; }

  void select(std::vector<ColumnRequest> columns, bool every_row) {
    if (columns.empty()) fail("no column of {} was chosen to be read", source_name(0));
    columns_.clear();
    columns_.reserve(columns.size());
    for (ColumnRequest& column : columns) {
      const Notation* expected = expected_notation(data_.contents().options.expected, column.name);
      const bool batches_may_differ = every_row && column.kind;
      columns_.emplace_back(std::move(column), expected, batches_may_differ);
    }
    every_row_ = every_row;
  }

  [[nodiscard]] Conventions conventions() const {
    const ReadOptions& given = data_.contents().options;
    Conventions found{.missing = given.missing, .usual_missing = given.usual_missing};
    for (const io::ColumnBuilder& column : columns_) {
      if (column.notation() != Notation{}) found.notations.emplace(column.request().name, column.notation());
    }
    return found;
  }

  [[nodiscard]] double progress() const {
    if (current_ == files_.size()) return 1;
    return data_.contents().share(current_, started_ ? files_[current_]->position() : 0);
  }

  void rewind() {
    current_ = 0;
    started_ = false;
    for (io::ColumnBuilder& column : columns_) column.rewind();
  }

  std::optional<Table> next() {
    while (rows() == 0 && current_ < files_.size()) advance();
    return rows() > 0 ? std::optional(take()) : std::nullopt;
  }

  Table read_rest() {
    const Stage stage("reading", 1);
    bool reserved = false;
    for (double done = 0; current_ < files_.size();) {
      advance();
      stage.advance(progress() - done);
      done = progress();
      if (reserved || rows() == 0) continue;
      for (io::ColumnBuilder& column : columns_) column.reserve(io::expected_total(rows(), done));
      reserved = true;
    }
    return take();
  }

 private:
  [[nodiscard]] const std::string& source_name(std::size_t position) const {
    return data_.contents().sources[position].name();
  }
  [[nodiscard]] Index rows() const { return columns_.front().size(); }

  io::TableFile& file(std::size_t position) {
    const io::Source& source = data_.contents().sources[position];
    if (!files_[position]) {
      files_[position] = source.format() == FileFormat::csv ? io::open_csv(source, data_.contents().options)
                                                            : io::open_columnar(source, data_.contents().options);
    }
    return *files_[position];
  }

  void add_notices(Notices more) {
    for (Notice& notice : more) {
      if (std::ranges::find(notices_, notice) == notices_.end()) notices_.push_back(std::move(notice));
    }
  }

  /// Where the chosen columns stand in the current file.
  std::vector<Index> positions() {
    const std::vector<std::string>& present = file(current_).names;
    std::unordered_map<std::string_view, std::size_t> position_of(present.size());
    for (std::size_t j = 0; j < present.size(); ++j) position_of.emplace(present[j], j);
    std::vector<Index> found;
    std::vector<bool> taken(present.size());
    for (const io::ColumnBuilder& column : columns_) {
      const std::string& name = column.request().name;
      const auto exact = position_of.find(name);
      const std::optional<std::size_t> position = exact != position_of.end() ? exact->second : find_name(name, present);
      if (!position || taken[*position]) {
        fail("{} has no column {}; its nearest is {}", source_name(current_), in_quotes(name),
             in_quotes(nearest_name(name, present)));
      }
      taken[*position] = true;
      found.push_back(static_cast<Index>(*position));
    }
    return found;
  }

  void advance() {
    io::TableFile& current = file(current_);
    if (!started_) {
      if (current.names.size() > names().size() && !every_row_) {
        current.notices.push_back(
            {"extra_columns",
             fmt::format("{} has columns that {} lacks, which are left out", source_name(current_), source_name(0)),
             {{"file", source_name(current_)}}});
      }
      current.start(positions(), columns_, every_row_);
    }
    started_ = current.read(columns_);
    add_notices(std::exchange(current.notices, {}));
    for (io::ColumnBuilder& column : columns_) add_notices(column.take_notices());
    if (started_ || ++current_ < files_.size()) return;
    for (io::ColumnBuilder& column : columns_) column.confirm_kind();
  }

  Table take() {
    Table table;
    table.columns.reserve(columns_.size());
    for (io::ColumnBuilder& column : columns_) table.columns.push_back(column.take());
    return table;
  }

  DataFiles data_;
  std::vector<std::unique_ptr<io::TableFile>> files_;  ///< Each is opened when its turn first comes.
  std::vector<io::ColumnBuilder> columns_;
  Notices notices_;
  std::size_t current_ = 0;
  bool started_ = false;
  bool every_row_ = false;
};

TableReader::TableReader(const DataFiles& files) : state_(std::make_unique<State>(files)) {}
TableReader::TableReader(TableReader&&) noexcept = default;
TableReader& TableReader::operator=(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const std::vector<std::string>& TableReader::names() const { return state_->names(); }
void TableReader::select(std::vector<ColumnRequest> columns, bool every_row) {
  state_->select(std::move(columns), every_row);
}
void TableReader::rewind() { state_->rewind(); }
Conventions TableReader::conventions() const { return state_->conventions(); }
double TableReader::progress() const { return state_->progress(); }
const Notices& TableReader::notices() const { return state_->notices(); }

std::optional<Table> TableReader::next() {
  const Run run(state_->options());
  return state_->next();
}

Table TableReader::read_all() {
  const Run run(state_->options());
  return until_settled([&] {
    state_->rewind();
    return state_->read_rest();
  });
}

}  // namespace riata
