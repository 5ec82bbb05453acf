#include "bench/cpu/race.h"

#include <thread>

namespace hone::bench {

std::vector<double> race(const std::vector<std::function<void()>>& rivals, int batch) {
  constexpr int rounds = 7;
  constexpr double round_seconds = 0.03;
  std::vector<double> best(rivals.size(), INFINITY);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      // The last rival's threads spin for a while before they sleep: OpenMP's for up to 15 ms.
      std::this_thread::sleep_for(std::chrono::milliseconds(40));
      std::vector<double> times;
      for (double spent = 0; spent < round_seconds || times.size() < 3;) {
        const double seconds = seconds_of([&] {
          for (int call = 0; call < batch; ++call) rivals[i]();
        });
        spent += seconds;
        times.push_back(seconds / batch);
      }
      best[i] = std::min(best[i], median(times));
    }
  }
  return best;
}

double report_race(const std::string& what, double ours, const std::string& rival, double theirs,
                   const std::string& note) {
  fmt::print("  {:<28}{:>10.2f} us  {:<16}{:>10.2f} us  speed {:>6.2f}{}\n", what, 1e6 * ours, rival,
             1e6 * theirs, theirs / ours, note.empty() ? "" : "  " + note);
  std::fflush(stdout);
  return theirs / ours;
}

}  // namespace hone::bench
