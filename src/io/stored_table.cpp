#include "io/stored_table.hpp"

#include <ranges>

#include "base/run.hpp"

namespace riata::io {

StoredTable::StoredTable(const ReadOptions& options, std::string_view file)
    : file_(file), reader_{.options = options.cells(), .finds_labels = false}, cells_(reader_.options) {}

void StoredTable::add(std::vector<Column> pieces, std::span<ColumnBuilder> builders) {
  std::vector<Piece> wanted;
  for (auto&& [piece, builder] : std::views::zip(pieces, builders)) {
    piece.name = builder.request().name;
    wanted.push_back({.column = &piece, .kind = builder.request().kind});
  }
  reader_.survey(wanted, {.before = reader_.rows}, file_);
  reader_.decide();
  reader_.convert(wanted);
  const Index count = std::ssize(pieces);
  parallel_ranges(count, task_count(work_per_cell * static_cast<double>(count * pieces.front().size())),
                  [&](Index, Index begin, Index end) {
                    for (Index j = begin; j < end; ++j)
                      builders[j].add(pieces[j], cells_,
                                      {.file = file_,
                                       .stored = true,
                                       .notation = reader_.notation(pieces[j].name),
                                       .precision = pieces[j].precision});
                  });
}

}  // namespace riata::io
