// The readings of a file's columns depend on all of its cells, yet most files are read once. The first rows suggest
// the readings, and a later cell that fits them could not have changed them. Only a cell that does not fit calls for a
// survey of the whole file, after which they are final.

#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/csv/parse.hpp"
#include "io/csv/rows.hpp"
#include "io/table_files.hpp"

namespace riata::io {
namespace {

constexpr Index head_cells = 20'000;  // Tallied in under a millisecond.
constexpr Index all_rows = std::numeric_limits<Index>::max();
constexpr Index shares_per_thread = 8;

/// How much of the file the tallies cover.
enum class Evidence : std::uint8_t { none, part, whole };

bool is_code(const CellGroup& cells) { return has_leading_zero(cells.shape, cells.example); }

class CsvFile final : public TableFile {
 public:
  CsvFile(const Source& source, const ReadOptions& options)
      : source_(source), options_(options), reader_(source), layout_(find_layout(*reader_, source, options)) {
    reader_->expect_cells(layout_.separator, layout_.most_width, layout_.row_bytes);
    names = std::move(layout_.names);
    headerless = layout_.headerless;
    notices = std::move(layout_.notices);
  }

  void start(std::vector<Index> positions, Builders columns, bool every_row) override {
    if (parser_) {
      reader_.emplace(reopen());
    } else {
      parser_.emplace(layout_, positions, source_.name(), options_, every_row);
    }
    footer_lines_ = options_.allow_totals ? options_.skip_footer.value_or(0) : options_.skip_footer;
    requests_.clear();
    for (const ColumnBuilder* column : columns) requests_.push_back(column->request());
    every_row_ = every_row;
    delivered_ = false;
  }

  bool read(Builders columns) override {
    const Index count = parse_batch();
    Index rows = 0;
    for (const ParsedBlock& block : std::span(parsed_).first(count)) rows += block.rows;
    const Index parts = task_count(work_per_cell * static_cast<double>(rows * std::ssize(columns)));
    // Text columns cost far more than the others, so the threads take the columns in small shares.
    parallel_ranges(std::ssize(columns), parts == 1 ? 1 : shares_per_thread * parts,
                    [&](Index, Index begin, Index end) {
                      for (Index column = begin; column < end; ++column) {
                        if (columns[column]->size() == 0) columns[column]->reserve(rows);
                        for (Index block = 0; block < count; ++block)
                          parser_->append(parsed_[block], column, *columns[column]);
                      }
                    });
    for (Index block = 0; block < count && !carried.empty(); ++block) carry(reader_->blocks()[block]);
    delivered_ = true;
    if (!reader_->stream().ended() || !reader_->peek(1).empty()) return true;
    finish();
    return false;
  }

  [[nodiscard]] Index position() const override { return reader_ ? reader_->stream().position() : source_.bytes(); }

 private:
  [[nodiscard]] BlockReader reopen() const {
    BlockReader reader(source_);
    reader.skip(layout_.data_start);
    reader.expect_cells(layout_.separator, layout_.most_width, layout_.row_bytes);
    return reader;
  }

  void carry(const Block& block) {
    for (RowCursor cursor(block, layout_, source_.name(), every_row_); cursor.next_row();) {
      Index width = 0;
      std::string_view cell;
      for (const auto& [position, cells] : carried) {
        for (; width <= layout_.positions[position]; ++width) cell = cursor.cell_as_written();
        cells->emplace_back(cell);
      }
      while (!cursor.row_ended()) cursor.cell();
    }
  }

  Index read_batch(BlockReader& reader, const std::function<void(Index)>& work) const {
    return reader.read_batch([&](Index position) {
      Block& block = reader.blocks()[position];
      if (block.last) trim_footer(block, layout_, source_.name(), footer_lines_);
      work(position);
    });
  }

  /// Fills `parsed_`, and returns the number of blocks.
  Index parse_batch() {
    parsed_.resize(reader_->batch_size());
    std::atomic<bool> fits = true;
    const auto parse = [&](Index block) {
      if (!parser_->parse(reader_->blocks()[block], parsed_[block])) fits = false;
    };
    const Index count = read_batch(*reader_, delivered_ ? std::function<void(Index)>(parse) : [](Index) {});
    if (count == 0) return 0;
    if (!delivered_) {
      if (evidence_ == Evidence::none) {
        tallies_ = parser_->tally(reader_->blocks()[0], 2 + head_cells / layout_.least_width);
        evidence_ = Evidence::part;
      }
      fits = try_to_decide();
      if (fits) parallel_for(count, parse);
    }
    if (fits) return count;
    reconsider(count);
    fits = true;
    parallel_for(count, parse);
    if (!fits) fail("{} has changed while it was being read", source_.name());
    return count;
  }

  std::vector<Reading> decide() const {
    return decide_readings(tallies_, requests_, layout_.separator, parser_->options());
  }

  /// What a part of the file leaves ambiguous or shows as stray, the rest may settle.
  bool try_to_decide() {
    try {
      parser_->set_readings(decide());
      return true;
    } catch (const Error&) {
      if (evidence_ == Evidence::whole) throw;
      return false;
    }
  }

  void add_tallies(const Block& block) {
    const std::vector<CellTally> more = parser_->tally(block, all_rows);
    const std::scoped_lock lock(merging_);
    for (std::size_t column = 0; column < more.size(); ++column) tallies_[column].merge(more[column]);
  }

  void survey() {
    tallies_.assign(requests_.size(), {});
    BlockReader reader = reopen();
    while (read_batch(reader, [&](Index block) { add_tallies(reader.blocks()[block]); }) > 0) checkpoint();
    evidence_ = Evidence::whole;
  }

  /// Finds readings that also fit the present batch.
  void reconsider(Index count) {
    if (evidence_ == Evidence::whole) return;
    if (!delivered_ || !source_.repeatable()) {
      if (!delivered_) tallies_.assign(requests_.size(), {});
      parallel_for(count, [&](Index block) { add_tallies(reader_->blocks()[block]); });
      if (!delivered_ && try_to_decide()) return;
    }
    if (source_.repeatable()) survey();
    const std::vector<Reading> before = parser_->readings();
    parser_->set_readings(decide());
    if (delivered_) check_earlier_rows(before);
  }

  /// A change of kind shows in the builder. A change of decimal mark or date order would not.
  void check_earlier_rows(std::span<const Reading> before) const {
    for (std::size_t column = 0; column < before.size(); ++column) {
      const Reading& old = before[column];
      const Reading& now = parser_->readings()[column];
      const CellTally& tally = tallies_[column];
      const bool is_date = now.kind == Column::Kind::date;
      const bool turned = old.convention != Convention::unknown &&
                          (is_date ? old.convention != now.convention : old.mark() != now.mark());
      const Index ambiguous =
          tally.count(Shape::point_or_group) + tally.count(Shape::comma_or_group) + tally.count(Shape::either_first);
      const bool harmless = evidence_ == Evidence::whole ? !turned || ambiguous == 0 : !turned && old.unit == now.unit;
      if (old.kind != now.kind || harmless) continue;
      throw Reread(fmt::format(
          "column {} of {} is written in another way from line {} on than its first rows suggested; pass {}",
          in_quotes(requests_[column].name), source_.name(), reader_->blocks()[0].first_line,
          spell_option(is_date ? "date_order" : "decimal")));
    }
  }

  void finish() {
    if (const std::string& encoding = reader_->stream().encoding();
        options_.encoding.empty() && !encoding.empty() && !encoding.starts_with("UTF")) {
      notices.push_back(
          {"guessed_encoding",
           fmt::format("{} is read as {} text ({} overrides this)", source_.name(), encoding, spell_option("encoding")),
           {{"file", source_.name()}, {"encoding", encoding}}});
    }
    std::vector<std::string> with_units;
    std::vector<std::string> with_zeros;
    std::vector<std::string> as_model;
    for (std::size_t column = 0; column < parser_->readings().size(); ++column) {
      const Reading& reading = parser_->readings()[column];
      if (!reading.unit.empty()) with_units.push_back(requests_[column].name);
      // Only 1.234 with a decimal point is read as it would be without the model.
      if (reading.inherited && reading.ambiguous &&
          (reading.mark() == ',' || tallies_[column].count(Shape::comma_or_group) > 0)) {
        as_model.push_back(requests_[column].name);
      }
      if (!requests_[column].kind && reading.kind == Column::Kind::number &&
          tallies_[column].first(is_code) != nullptr) {
        with_zeros.push_back(requests_[column].name);
      }
    }
    if (!with_units.empty()) notices.push_back(units_notice(with_units));
    if (!as_model.empty()) {
      notices.push_back(
          {"assumed_decimal",
           fmt::format("{} does not show its decimal mark in {}, so it is taken to be that of the model's "
                       "training file ({} overrides this)",
                       source_.name(), name_list(as_model), spell_option("decimal")),
           {{"file", source_.name()}, {"columns", as_model}}});
    }
    if (!with_zeros.empty()) {
      notices.push_back({"leading_zeros",
                         fmt::format("digits with leading zeros are read as numbers in {}; pass {} for codes",
                                     name_list(with_zeros), spell_option("categorical")),
                         {{"columns", with_zeros}}});
    }
    reader_.reset();
    parsed_ = {};
  }

  const Source& source_;
  const ReadOptions& options_;
  std::optional<BlockReader> reader_;
  Layout layout_;
  std::optional<int> footer_lines_;
  std::optional<BlockParser> parser_;
  std::vector<ColumnRequest> requests_;
  std::vector<ParsedBlock> parsed_;
  std::vector<CellTally> tallies_;
  std::mutex merging_;
  Evidence evidence_ = Evidence::none;
  bool every_row_ = false;
  bool delivered_ = false;  ///< Rows of this pass have gone to the builders.
};

}  // namespace

std::unique_ptr<TableFile> open_csv(const Source& source, const ReadOptions& options) {
  return std::make_unique<CsvFile>(source, options);
}

}  // namespace riata::io
