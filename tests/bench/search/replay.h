// One tuning by the shipped tuner, with times that are looked up instead of measured.
#pragma once

#include "table.h"

namespace hone::bench {

struct Replay {
  /// The table's best time over that of the winner; 0 if every trial failed.
  double score = 0;
  /// The points that did not fail, the fastest first.
  std::vector<Search::Point> ranking;
  /// The processor time of each of the search's proposals.
  std::vector<double> batch_seconds;
};

/// The default config is the first allowed point. It counts as a trial, and so does each failure.
Replay replay(const Table& table, const Search::Factory& search, std::size_t trials, std::uint64_t seed,
              std::vector<std::vector<Search::Point>> related = {});

}  // namespace hone::bench
