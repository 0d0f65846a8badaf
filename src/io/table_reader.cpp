#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/folders.hpp"
#include "io/table_files.hpp"
#include "riata/io.hpp"
#include "table/cell/reading.hpp"

namespace riata {

class TableReader::State {
 public:
  explicit State(DataFiles files)
      : data_(std::move(files)), options_(data_.contents().options), files_(data_.contents().sources.size()) {
    const Run run(options());
    if (data_.sparse()) fail("{} is in svmlight format, which has no named columns", source_name(0));
    names_ = file(0).names;
    if (file(0).headerless && options_.expected.empty()) options_.headerless_width = static_cast<int>(names_.size());
    for (const Column& key : data_.contents().partitions) {
      if (!find_name(key.name, file(0).names)) names_.push_back(key.name);
    }
    std::vector<ColumnRequest> all;
    for (const std::string& name : names_) all.push_back({.name = name});
    select(std::move(all), false);
    add_notices(std::exchange(file(0).notices, {}));
  }

  [[nodiscard]] const RunOptions& options() const { return options_.run; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const Notices& notices() const { return notices_; }
  [[nodiscard]] const std::vector<std::vector<std::string>>& carried() const { return carried_; }
  void carry(std::vector<std::string> names) {
    carried_names_ = std::move(names);
    pending_.resize(carried_names_.size());
  }

  void select(std::vector<ColumnRequest> requests, bool every_row) {
    if (requests.empty()) fail("no column of {} was chosen to be read", source_name(0));
    selected_ = requests.size();
    // The rows must be counted even so.
    if (std::ranges::all_of(requests, [&](const ColumnRequest& request) { return partition(request.name) != nullptr; }))
      requests.push_back({.name = names_.front(), .kind = Column::Kind::text});
    columns_.clear();
    columns_.reserve(requests.size());
    own_columns_.clear();
    partitions_.clear();
    for (const ColumnRequest& request : requests) {
      io::ColumnBuilder& column =
          columns_.emplace_back(request, expected_notation(options_.expected, request.name), every_row && request.kind);
      if (const Column* key = partition(request.name)) {
        partitions_.emplace_back(io::read_partition(*key, request.kind, options_.cells()), &column);
      } else {
        own_columns_.push_back(&column);
      }
    }
    every_row_ = every_row;
  }

  [[nodiscard]] Conventions conventions() const {
    Conventions found{.missing = options_.missing,
                      .usual_missing = options_.usual_missing,
                      .headerless_width = options_.headerless_width};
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
    pending_.assign(carried_names_.size(), {});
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
  [[nodiscard]] Index rows() const { return own_columns_.front()->size(); }

  io::TableFile& file(std::size_t position) {
    const io::Source& source = data_.contents().sources[position];
    if (!files_[position]) {
      files_[position] = (source.format() == FileFormat::csv ? io::open_csv : io::open_columnar)(source, options_);
      add_notices(source.notices());
    }
    return *files_[position];
  }

  void add_notices(Notices more) {
    for (Notice& notice : more) {
      if (std::ranges::find(notices_, notice) == notices_.end()) notices_.push_back(std::move(notice));
    }
  }

  /// The column of this name, if the names of folders hold it and the first file does not.
  [[nodiscard]] const Column* partition(const std::string& name) const {
    const std::span keys = std::span(names_).subspan(files_.front()->names.size());
    const std::optional<std::size_t> found = find_name(name, keys);
    return found ? &*std::ranges::find(data_.contents().partitions, keys[*found], &Column::name) : nullptr;
  }

  /// Where these columns stand in the current file.
  std::vector<Index> positions(const std::vector<std::string>& names) {
    const std::vector<std::string>& present = file(current_).names;
    std::unordered_map<std::string_view, std::size_t> position_of(present.size());
    for (std::size_t j = 0; j < present.size(); ++j) position_of.emplace(present[j], j);
    std::vector<Index> found;
    std::vector<bool> taken(present.size());
    for (const std::string& name : names) {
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

  void start(io::TableFile& current) {
    if (current.names.size() > file(0).names.size() && !every_row_) {
      current.notices.push_back(
          {"extra_columns",
           fmt::format("{} has columns that {} lacks, which are left out", source_name(current_), source_name(0)),
           {{"file", source_name(current_)}}});
    }
    current.carried.clear();
    for (auto&& [name, cells] : std::views::zip(carried_names_, pending_)) {
      if (partition(name) == nullptr) current.carried.emplace(positions({name}).front(), &cells);
    }
    std::vector<std::string> names;
    for (const io::ColumnBuilder* column : own_columns_) names.push_back(column->request().name);
    current.start(positions(names), own_columns_, every_row_);
  }

  /// Gives the rows that have just been read the cells that the names of their folders hold.
  void add_partitions(Index count) {
    const auto row = static_cast<Index>(current_);
    for (const auto& [key, column] : partitions_) {
      column->add(io::repeated_cell(key, row, count), CellReader(options_.cells()),
                  {.file = source_name(current_), .stored = true});
    }
    for (auto&& [name, cells] : std::views::zip(carried_names_, pending_)) {
      if (const Column* key = partition(name))
        cells.insert(cells.end(), count, key->codes[row] == Column::missing_code ? "" : key->levels[key->codes[row]]);
    }
  }

  void advance() {
    io::TableFile& current = file(current_);
    if (!started_) start(current);
    const Index before = rows();
    started_ = current.read(own_columns_);
    add_partitions(rows() - before);
    add_notices(std::exchange(current.notices, {}));
    for (io::ColumnBuilder& column : columns_) add_notices(column.take_notices());
    if (started_ || ++current_ < files_.size()) return;
    for (io::ColumnBuilder& column : columns_) column.confirm_kind();
  }

  Table take() {
    Table table;
    for (io::ColumnBuilder& column : columns_) table.columns.push_back(column.take());
    table.columns.resize(selected_);
    carried_.clear();
    for (std::vector<std::string>& cells : pending_) carried_.push_back(std::exchange(cells, {}));
    return table;
  }

  DataFiles data_;
  ReadOptions options_;                                ///< With what the first file has shown.
  std::vector<std::unique_ptr<io::TableFile>> files_;  ///< Each is opened when its turn first comes.
  std::vector<std::string> names_;
  std::vector<io::ColumnBuilder> columns_;
  std::size_t selected_ = 0;                                       ///< How many of them were asked for.
  std::vector<io::ColumnBuilder*> own_columns_;                    ///< Those that the files hold.
  std::vector<std::pair<Column, io::ColumnBuilder*>> partitions_;  ///< The others, each with a row for each file.
  std::vector<std::string> carried_names_;
  std::vector<std::vector<std::string>> pending_;
  std::vector<std::vector<std::string>> carried_;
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
void TableReader::carry(std::vector<std::string> names) { state_->carry(std::move(names)); }
const std::vector<std::vector<std::string>>& TableReader::carried() const { return state_->carried(); }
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
