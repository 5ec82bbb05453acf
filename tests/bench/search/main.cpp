// Scores the searches on exhaustively measured spaces. A score is a space's best time over the best found:
// the mean over seeds, then over spaces. Each budget is a tuning of its own.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <future>
#include <numeric>
#include <thread>

#include "replay.h"

namespace hone::bench {
namespace {

constexpr std::size_t seeds = 20;
constexpr std::array<std::size_t, 4> budgets{25, 50, 100, 200};
constexpr std::size_t warm_budget = 25;

/// For each space, a replay for each seed.
using Replays = std::vector<std::vector<Replay>>;

std::vector<Table> read_folder(const std::filesystem::path& folder) {
  if (!is_directory(folder)) throw std::runtime_error(fmt::format("{}: no such folder", folder.string()));
  std::vector<Table> tables;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") tables.push_back(Table::read(entry.path()));
  }
  if (tables.empty()) throw std::runtime_error(fmt::format("{}: holds no .csv file", folder.string()));
  std::ranges::sort(tables, {}, &Table::name);
  return tables;
}

/// Calls `run(space, seed)` for each pair, on all cores.
Replays replay_all(std::size_t spaces, const std::function<Replay(std::size_t, std::size_t)>& run) {
  Replays replays(spaces, std::vector<Replay>(seeds));
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < spaces * seeds; i = next++)
        replays[i / seeds][i % seeds] = run(i / seeds, i % seeds);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
  return replays;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// For each space, the mean over seeds.
std::vector<double> scores(const Replays& replays) {
  std::vector<double> means;
  for (const std::vector<Replay>& space : replays) {
    double sum = 0;
    for (const Replay& one : space) sum += one.score;
    means.push_back(sum / seeds);
  }
  return means;
}

class Report {
 public:
  Report(std::vector<Table> tables, std::uint64_t first_seed)
      : tables_(std::move(tables)), first_seed_(first_seed) {}

  void print() const {
    std::array<Replays, budgets.size()> model;
    std::ranges::transform(budgets, model.begin(), [&](auto trials) { return cold(Search::model, trials); });

    fmt::print("{:<32}{:>8}", "space", "configs");
    for (const std::size_t trials : budgets) fmt::print("{:>7}", trials);
    fmt::print("  warm {}\n", warm_budget);
    std::vector<double> warm_scores;
    for (std::size_t space = 0; space < tables_.size(); ++space) {
      fmt::print("{:<32}{:>8}", tables_[space].name, tables_[space].times.size());
      for (const Replays& replays : model) fmt::print("{:>7.3f}", scores(replays)[space]);
      const std::optional<double> score = warm(tables_[space], model.back());
      if (score) warm_scores.push_back(*score);
      fmt::print("{:>9}\n", score ? fmt::format("{:.3f}", *score) : "-");
    }

    fmt::print("\n");
    for (std::size_t i = 0; i < budgets.size(); ++i)
      fmt::print("trials={} score={:.3f}\n", budgets[i], mean(scores(model[i])));
    if (!warm_scores.empty()) fmt::print("warm trials={} score={:.3f}\n", warm_budget, mean(warm_scores));
    fmt::print("\n");
    print_baseline("random", Search::random);
    print_baseline("pattern", Search::pattern);
    print_cost(model.back());
  }

 private:
  Replays cold(const Search::Factory& search, std::size_t trials) const {
    return replay_all(tables_.size(), [&](std::size_t space, std::size_t seed) {
      return replay(tables_[space], search, trials, first_seed_ + seed);
    });
  }

  /// The mean over starts from the record of each other table with the same parameters.
  std::optional<double> warm(const Table& table, const Replays& records) const {
    std::vector<std::size_t> partners;
    for (std::size_t other = 0; other < tables_.size(); ++other) {
      if (&tables_[other] != &table && table.has_parameters_of(tables_[other])) partners.push_back(other);
    }
    if (partners.empty()) return std::nullopt;
    return mean(scores(replay_all(partners.size(), [&](std::size_t partner, std::size_t seed) {
      std::vector<Search::Point> ranking;
      for (const Search::Point& point : records[partners[partner]][seed].ranking) {
        if (auto own = table.translate(tables_[partners[partner]], point)) ranking.push_back(std::move(*own));
      }
      return replay(table, Search::model, warm_budget, first_seed_ + seeds + seed, {ranking});
    })));
  }

  void print_baseline(const char* name, const Search::Factory& search) const {
    fmt::print("{:<8}", name);
    for (const std::size_t trials : budgets)
      fmt::print("  {:.3f} at {}", mean(scores(cold(search, trials))), trials);
    fmt::print("\n");
  }

  static void print_cost(const Replays& replays) {
    std::vector<double> seconds;
    for (const std::vector<Replay>& space : replays) {
      for (const Replay& one : space)
        seconds.insert(seconds.end(), one.batch_seconds.begin(), one.batch_seconds.end());
    }
    if (seconds.empty()) return;
    std::ranges::sort(seconds);
    fmt::print("\nthe model's time for a batch, over {} trials: mean {:.2f} ms, 99th percentile {:.2f} ms\n",
               budgets.back(), 1e3 * mean(seconds), 1e3 * seconds[seconds.size() * 99 / 100]);
  }

  std::vector<Table> tables_;
  std::uint64_t first_seed_;
};

}  // namespace
}  // namespace hone::bench

int main(int argc, char** argv) try {
  const std::string_view seed = argc == 3 ? argv[2] : "0";
  std::uint64_t first_seed = 0;
  const auto [end, error] = std::from_chars(seed.begin(), seed.end(), first_seed);
  if (argc < 2 || argc > 3 || error != std::errc() || end != seed.end()) {
    std::fputs("usage: bench-search DIR [FIRST_SEED]\nDIR holds a CSV file for each measured space.\n",
               stderr);
    return 2;
  }
  hone::bench::Report(hone::bench::read_folder(argv[1]), first_seed).print();
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-search: %s\n", error.what());
  return 1;
}
