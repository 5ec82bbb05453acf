// What the benchmarks share: clocks, other programs, and one way to print a figure beside its baseline.
#pragma once

#include <fmt/format.h>
#include <hone/hone.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace hone::bench {

template <class Action>
double seconds_of(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

inline std::string quote(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

inline std::string this_program() { return quote(std::filesystem::read_symlink("/proc/self/exe")); }

/// What a shell command prints.
inline std::string output_of(const std::string& command) {
  std::fflush(stdout);
  std::string output;
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  pclose(pipe);
  return output;
}

/// The same for a command whose lines are a name and a number.
inline std::map<std::string, double> figures_of(const std::string& command) {
  std::istringstream lines(output_of(command));
  std::map<std::string, double> figures;
  std::string name;
  for (double value = 0; lines >> name >> value;) figures[name] = value;
  return figures;
}

inline void report(const std::string& what, double ours, const std::string& baseline, double theirs,
                   const std::string& unit, const std::string& goal = "") {
  fmt::print("  {:<44}{:>9.2f} {:<5}{:<24}{:>9.2f}  ratio {:.3f}{}\n", what, ours, unit, baseline, theirs,
             ours / theirs, goal.empty() ? "" : "  (goal: " + goal + ")");
  std::fflush(stdout);
}

/// A folder for a cache that starts empty, removed at the end.
struct ScratchFolder {
  explicit ScratchFolder(const std::string& name)
      : path(std::filesystem::temp_directory_path() / fmt::format("hone-bench-{}-{}", name, getpid())) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

inline Kernel load_axpy(const Engine& engine, const LoadOptions& options = {}) {
  return engine.load(HONE_SOURCE_DIR "/examples/axpy/axpy.cu", "axpy", options);
}

}  // namespace hone::bench
