#include "bench/cpu/race.h"

#include <sched.h>

#include <ctime>
#include <fstream>
#include <thread>

namespace hone::bench {
namespace {

/// The seconds that this process's processors have spent on anything else.
double foreign_seconds() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 0;
  double busy = 0;
  std::ifstream lines("/proc/stat");
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("cpu") || line.starts_with("cpu ")) continue;
    int cpu = 0;
    double user = 0, nice = 0, system = 0;
    std::istringstream(line.substr(3)) >> cpu >> user >> nice >> system;
    if (CPU_ISSET(cpu, &allowed)) busy += user + nice + system;
  }
  return busy / static_cast<double>(sysconf(_SC_CLK_TCK)) -
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

std::vector<double> race(const std::vector<std::function<void()>>& rivals, int batch) {
  constexpr int rounds = 15;
  constexpr double round_seconds = 0.03;
  std::vector<std::vector<double>> medians(rivals.size());
  const auto start = std::chrono::steady_clock::now();
  const double foreign_before = foreign_seconds();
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
      medians[i].push_back(median(times));
    }
  }
  // OpenMP suffers most: a loop of microseconds then waits for a whole time slice.
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (const double cores = (foreign_seconds() - foreign_before) / elapsed.count(); cores > 0.25)
    fmt::print("  do not trust the next line: other programs kept {:.1f} of the cores busy\n", cores);
  std::vector<double> results;
  for (std::vector<double> ratios : medians) {
    std::ranges::transform(ratios, medians[0], ratios.begin(), std::divides());
    results.push_back(median(ratios) * median(medians[0]));
  }
  return results;
}

double report_race(const std::string& what, double ours, const std::string& rival, double theirs,
                   const std::string& note) {
  fmt::print("  {:<28}{:>10.2f} us  {:<16}{:>10.2f} us  speed {:>6.2f}{}\n", what, 1e6 * ours, rival,
             1e6 * theirs, theirs / ours, note.empty() ? "" : "  " + note);
  std::fflush(stdout);
  return theirs / ours;
}

}  // namespace hone::bench
