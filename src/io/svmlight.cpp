// Each line is "[label] [qid:N] index:value ... [# comment]".

#include "io/svmlight.hpp"

#include <algorithm>
#include <limits>

#include "base/memory.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "io/blocks.hpp"
#include "table/cell/cell.hpp"
#include "table/cell/decimal.hpp"

namespace riata {
namespace io {
namespace {

// The widest public data sets have 55 million. Every column costs memory in a fit, used or not.
constexpr Index largest_index = 100'000'000;
constexpr std::string_view query_prefix = "qid:";

constexpr bool is_space(char byte) { return byte == ' ' || byte == '\t'; }
constexpr bool ends_line(char byte) { return is_line_end(byte) || byte == '#'; }
constexpr bool ends_token(char byte) { return is_space(byte) || ends_line(byte); }

std::string_view token_at(const char* start) {
  const char* stop = start;
  while (!ends_token(*stop)) ++stop;
  return {start, stop};
}

/// Returns the end of the token if the rest of it is a finite number.
const char* scan_value(const char* at, const char* end, double& value) {
  const char* stop = scan_decimal(*at == '+' && at[1] != '-' ? at + 1 : at, end, '.', value);
  return stop != nullptr && ends_token(*stop) ? stop : nullptr;
}

/// Parses one block into rows whose indices are the file's own.
class LineParser {
 public:
  LineParser(const std::string& file, Index least_index, SparseRows& rows)
      : file_(file), least_index_(least_index), rows_(rows) {}

  void parse(const Block& block) {
    rows_.cols = 0;
    rows_.labels.clear();
    rows_.offsets = {0};
    rows_.indices.clear();
    rows_.values.clear();
    end_ = block.text.data() + block.text.size();
    line_ = block.first_line;
    for (at_ = block.text.data(); at_ != end_; ++line_) {
      if (skip_spaces()) parse_row();
      at_ = std::find_if(at_, end_, is_line_end);
      at_ += at_[0] == '\r' && at_[1] == '\n' ? 2 : 1;
    }
  }

 private:
  /// Whether a token follows.
  bool skip_spaces() {
    while (is_space(*at_)) ++at_;
    return !ends_line(*at_);
  }

  void parse_row() {
    double label = std::numeric_limits<double>::quiet_NaN();
    if (const std::string_view token = token_at(at_); !token.contains(':')) {
      if (scan_value(at_, end_, label) == nullptr)
        fail_at(file_, line_, "the label {} is not one finite number", in_quotes(token));
      at_ += token.size();
    }
    if (skip_spaces() && token_at(at_).starts_with(query_prefix)) at_ += token_at(at_).size();
    const std::size_t first = rows_.indices.size();
    while (skip_spaces()) parse_pair();
    if (const std::span row = std::span(rows_.indices).subspan(first);
        std::ranges::adjacent_find(row, std::greater_equal()) != row.end()) {
      refuse_repeats({row.begin(), row.end()});
    }
    rows_.labels.push_back(label);
    rows_.offsets.push_back(std::ssize(rows_.indices));
  }

  void parse_pair() {
    const char* colon = at_;
    Index index = 0;
    for (; is_digit(*colon); ++colon) index = std::min(10 * index + (*colon - '0'), largest_index + 1);
    double value = 0;
    const char* stop = colon != at_ && *colon == ':' ? scan_value(colon + 1, end_, value) : nullptr;
    if (stop == nullptr) fail_at(file_, line_, "{} is not index:value, with a finite value", in_quotes(token_at(at_)));
    if (index > largest_index)
      fail_at(file_, line_, "the index of {} is above the limit of {}; number the features without gaps",
              in_quotes(token_at(at_)), largest_index);
    if (index < least_index_)
      fail_at(file_, line_, "{} has index 0, but indices start at 1 here; see {}", in_quotes(token_at(at_)),
              spell_option("first_index"));
    rows_.cols = std::max(rows_.cols, index + 1);
    rows_.indices.push_back(static_cast<std::int32_t>(index));
    rows_.values.push_back(value);
    at_ = stop;
  }

  void refuse_repeats(std::vector<std::int32_t> indices) const {
    std::ranges::sort(indices);
    if (const auto repeat = std::ranges::adjacent_find(indices); repeat != indices.end())
      fail_at(file_, line_, "index {} comes twice", *repeat);
  }

  const std::string& file_;
  Index least_index_;
  SparseRows& rows_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Index line_ = 0;
};

}  // namespace

bool looks_like_svmlight(std::string_view text) {
  const std::string ended = std::string(text) + '\n';
  const char* const end = ended.data() + ended.size();
  for (const char* at = ended.data(); at != end; ++at) {
    while (is_space(*at)) ++at;
    double number = 0;
    if (const char* stop = scan_value(at, end, number)) at = stop;
    while (is_space(*at)) ++at;
    if (!ends_line(*at)) {
      const std::string_view token = token_at(at);
      const std::size_t colon = token.find_first_not_of("0123456789");
      return token.starts_with(query_prefix) || (colon > 0 && colon < token.size() && token[colon] == ':' &&
                                                 scan_value(at + colon + 1, end, number) != nullptr);
    }
    while (!is_line_end(*at)) ++at;
  }
  return false;
}

}  // namespace io

SparseMatrix SparseRows::matrix() const {
  return {.order = SparseMatrix::Order::csr,
          .rows = rows(),
          .cols = cols,
          .offsets = std::span(offsets),
          .indices = std::span(indices),
          .values = std::span(values)};
}

class SparseReader::State {
 public:
  State(DataFiles files, std::optional<int> first_index)
      : data_(std::move(files)), first_index_(first_index.value_or(1)), is_guess_(!first_index) {
    if (!data_.sparse()) fail("{} is not in svmlight format", data_.contents().sources.front().name());
    if (first_index_ != 0 && first_index_ != 1) fail("the first index is {}; it must be 0 or 1", first_index_);
  }

  [[nodiscard]] const RunOptions& options() const { return data_.contents().options.run; }
  [[nodiscard]] int first_index() const { return first_index_; }
  [[nodiscard]] bool at_end() const { return current_ == data_.contents().sources.size(); }
  [[nodiscard]] double progress() const {
    return data_.contents().share(current_, reader_ ? reader_->stream().position() : 0);
  }

  void rewind() {
    current_ = 0;
    reader_.reset();
    cols_ = 0;
  }

  /// Adds the next batch, which may be empty.
  void append_to(SparseRows& rows) {
    const io::Source& source = data_.contents().sources[current_];
    if (!reader_) reader_.emplace(source);
    parsed_.resize(reader_->batch_size());
    const Index count = reader_->read_batch([&](Index block) {
      io::LineParser(source.name(), is_guess_ ? 0 : first_index_, parsed_[block]).parse(reader_->blocks()[block]);
    });
    const std::span pieces = std::span(parsed_).first(count);
    const auto has_zero = [](const SparseRows& piece) { return std::ranges::count(piece.indices, 0) > 0; };
    if (first_index_ == 1 && is_guess_ && std::ranges::any_of(pieces, has_zero)) {
      first_index_ = 0;
      if (cols_ > 0)
        throw Reread(fmt::format("{} uses index 0, unlike the rows before; pass {}", source.name(),
                                 spell_option("first_index", 0)));
    }
    for (const SparseRows& piece : pieces) {
      const Index stored = std::ssize(rows.indices);
      std::ranges::transform(std::span(piece.offsets).subspan(1), std::back_inserter(rows.offsets),
                             [&](Index offset) { return stored + offset; });
      rows.labels.insert(rows.labels.end(), piece.labels.begin(), piece.labels.end());
      rows.values.insert(rows.values.end(), piece.values.begin(), piece.values.end());
      rows.indices.insert(rows.indices.end(), piece.indices.begin(), piece.indices.end());
      for (std::int32_t& index : std::span(rows.indices).subspan(stored)) index -= first_index_;
      cols_ = std::max(cols_, piece.cols - first_index_);
    }
    rows.cols = cols_;
    if (count > 0) return;
    reader_.reset();
    ++current_;
  }

 private:
  DataFiles data_;
  int first_index_;
  bool is_guess_;
  std::size_t current_ = 0;
  std::optional<io::BlockReader> reader_;
  std::vector<SparseRows> parsed_;
  Index cols_ = 0;
};

SparseReader::SparseReader(const DataFiles& files, std::optional<int> first_index)
    : state_(std::make_unique<State>(files, first_index)) {}
SparseReader::SparseReader(SparseReader&&) noexcept = default;
SparseReader& SparseReader::operator=(SparseReader&&) noexcept = default;
SparseReader::~SparseReader() = default;

void SparseReader::rewind() { state_->rewind(); }
int SparseReader::first_index() const { return state_->first_index(); }
double SparseReader::progress() const { return state_->progress(); }

std::optional<SparseRows> SparseReader::next() {
  const Run run(state_->options());
  SparseRows rows;
  while (rows.rows() == 0 && !state_->at_end()) state_->append_to(rows);
  if (rows.rows() == 0) return std::nullopt;
  return rows;
}

SparseRows SparseReader::read_all() {
  const Run run(state_->options());
  return until_settled([&] {
    const Stage stage("reading", 1);
    state_->rewind();
    SparseRows rows;
    for (double done = 0; !state_->at_end(); done = state_->progress()) {
      state_->append_to(rows);
      stage.advance(state_->progress() - done);
      if (done > 0) continue;
      const Index stored = io::expected_total(std::ssize(rows.values), state_->progress());
      reserve_large(rows.values, stored);
      reserve_large(rows.indices, stored);
    }
    return rows;
  });
}

}  // namespace riata
