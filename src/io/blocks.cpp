#include "io/blocks.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <mutex>

#include "base/run.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/escapes.hpp"

namespace riata::io {
namespace {

// Sizes count cells, each of which becomes a double. A block and its numbers stay in a core's own cache.
constexpr Index least_block_cells = 1 << 15;
constexpr Index batch_cells = 1 << 20;
constexpr Index rows_in_a_wide_block = 8;  // The cost of handling a column is spread over them.
constexpr Index most_cell_bytes = 8;       // With longer cells the text is what takes the room.
constexpr Index least_blocks_per_thread = 2;
constexpr auto none = std::string_view::npos;

Index count_byte(std::string_view text, char wanted) {
  // Counters of one byte fill a vector register with eight times as many as std::count's do.
  constexpr std::size_t stretch = 240;
  Index total = 0;
  for (; text.size() >= stretch; text.remove_prefix(stretch)) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < stretch; ++i) count += text[i] == wanted ? 1 : 0;
    total += count;
  }
  return total + std::ranges::count(text, wanted);
}

/// As `whole_lines`, for rows, in which a quoted cell may hold line ends.
std::size_t whole_rows(std::string_view text, char separator) {
  std::size_t end = whole_lines(text);
  std::vector<std::pair<std::size_t, std::size_t>> quoted;
  for (std::size_t open = text.find('"'); open < end; open = text.find('"', open + 1)) {
    if (!starts_cell(text, open, separator)) continue;
    const std::size_t close = closing_quote(text, open);
    quoted.emplace_back(open, close);
    if (close == none) break;
    open = close;
  }
  for (; !quoted.empty() && quoted.back().second >= end; quoted.pop_back()) {
    if (quoted.back().first < end) end = whole_lines(text.substr(0, quoted.back().first));
  }
  return end;
}

}  // namespace

std::size_t whole_lines(std::string_view text) {
  return text.rend() - std::find_if(text.rbegin(), text.rend(), is_line_end);
}

Index count_lines(std::string_view text) {
  Index lines = count_byte(text, '\n');
  for (std::size_t at = text.find('\r'); at != none; at = text.find('\r', at + 1)) {
    if (at + 1 == text.size() || text[at + 1] != '\n') ++lines;
  }
  return lines;
}

BlockReader::BlockReader(const Source& source)
    : file_(source.name()), stream_(source), block_cells_(least_block_cells), cell_bytes_(most_cell_bytes) {}

void BlockReader::fill(std::string& text, std::size_t bytes) {
  while (text.size() < bytes && !stream_.ended()) {
    stream_.append_to(text, std::max(bytes - text.size(), tail_bytes));
    if (!stream_.fault().empty()) fail_at(file_, line_ + count_lines(text), "{}", stream_.fault());
    if (stream_.ended() && !text.empty() && !is_line_end(text.back())) text += '\n';
  }
}

std::string_view BlockReader::peek(std::size_t bytes) {
  fill(ahead_, bytes);
  return ahead_;
}

void BlockReader::skip(std::size_t bytes) {
  line_ += count_lines(peek(bytes + tail_bytes).substr(0, bytes));
  ahead_.erase(0, bytes);
}

void BlockReader::expect_cells(char separator, Index width, Index row_bytes) {
  separator_ = separator;
  block_cells_ = std::clamp(rows_in_a_wide_block * width, least_block_cells, batch_cells);
  cell_bytes_ = std::clamp<Index>(row_bytes / width, 1, most_cell_bytes);
}

bool BlockReader::read_block(Block& block) {
  std::string& text = block.text;
  text = ahead_;
  std::size_t end = 0;
  for (std::size_t wanted = block_cells_ * cell_bytes_; end == 0; wanted = 2 * text.size()) {
    if (wanted > 2 * longest_line) {
      fail_at(file_, line_, "the row is longer than the limit of {} MB{}", longest_line >> 20U,
              count_lines(text) > 0 ? "; a quote in it is never closed" : "");
    }
    fill(text, std::min(wanted, longest_line) + tail_bytes);
    if (separator_) double_escaped_quotes(text, *separator_);
    if (stream_.ended()) {
      end = text.size();
      break;
    }
    const std::string_view front = std::string_view(text).substr(0, text.size() - tail_bytes);
    end = separator_ ? whole_rows(front, *separator_) : whole_lines(front);
    if (end > 0 && text[end - 1] == '\r' && text[end] == '\n') ++end;
  }
  ahead_.assign(text, end);
  text.resize(end);
  block.first_line = line_;
  block.lines = count_lines(text);
  block.last = stream_.ended();
  line_ += block.lines;
  return end > 0;
}

Index BlockReader::batch_size() const {
  return std::max(batch_cells / block_cells_, least_blocks_per_thread * thread_count());
}

Index BlockReader::read_batch(const std::function<void(Index)>& work) {
  const Index most = batch_size();
  blocks_.resize(most);
  std::vector<std::exception_ptr> failures(most);
  std::mutex reading;
  Index count = 0;
  bool stopped = false;
  // One thread reads and decompresses while the others parse, each the block that it has just brought into its cache.
  parallel_for(stream_.ended() ? 1 : most, [&](Index) {
    std::unique_lock lock(reading);
    if (stopped) return;
    const Index position = count;
    try {
      stopped = true;
      if (!read_block(blocks_[position])) return;
      stopped = false;
      ++count;
      lock.unlock();
      checkpoint();
      work(position);
    } catch (...) {
      failures[position] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return count;
}

}  // namespace riata::io
