// CUDA kernels on the CPU beside PoCL and g++, and their compiles beside Clang's.
#include "bench/cpu/race.h"

namespace hone::bench {
namespace {

struct Part {
  std::string name;
  std::string title;
  std::vector<Entry> entries;
  /// Why there are no entries.
  std::string absence;
};

Entry compile_entry() {
  return {"compile", [] {
            std::fflush(stdout);
            if (std::system((this_program() + "-compile").c_str()) != 0)
              throw std::runtime_error("bench-cpu-compile failed");
            return std::vector<double>();
          }};
}

std::vector<Part> all_parts() {
  std::vector<Part> parts{
      {"barriers", "Kernels with barriers (goal: a mean speed of 1.5, and none below 0.9)"},
      {"loops", "Tuned kernels without barriers (goal: no speed below 0.9)", loop_entries()},
      {"one-block", "A launch of one block (goal: a speed of 20)"},
      {"compile", "From a miss to a loaded kernel (goal: a ratio of at most 2)", {compile_entry()}}};
#if HONE_HAS_OPENCL
  parts[0].entries = barrier_entries();
  parts[2].entries = one_block_entries();
#else
  parts[0].absence = parts[2].absence =
      "this was built without OpenCL; on Debian, install ocl-icd-opencl-dev and pocl-opencl-icd";
#endif
  return parts;
}

void check_names(const std::vector<Part>& parts, const std::vector<std::string>& words) {
  std::vector<std::string> names;
  std::string usage = "usage: bench cpu [PART | KERNEL]...";
  for (const Part& part : parts) {
    names.push_back(part.name);
    usage += fmt::format("\n  {:<12}", part.name);
    for (const Entry& entry : part.entries) {
      names.push_back(entry.name);
      if (entry.name != part.name) usage += " " + entry.name;
    }
  }
  for (const std::string& word : words) {
    if (std::ranges::count(names, word) == 0) throw std::runtime_error(usage);
  }
}

/// Returns whether all that ran gave right results.
bool run_part(const Part& part, const std::vector<std::string>& words) {
  const bool is_whole = words.empty() || std::ranges::count(words, part.name) > 0;
  std::vector<Entry> entries = part.entries;
  std::erase_if(entries,
                [&](const Entry& each) { return !is_whole && !std::ranges::count(words, each.name); });
  if (!is_whole && entries.empty()) return true;

  fmt::print("{}\n", part.title);
  if (!part.absence.empty()) fmt::print("  skipped: {}\n", part.absence);
  std::vector<double> speeds;
  bool is_sound = true;
  for (const Entry& entry : entries) {
    try {
      std::ranges::copy(entry.run(), std::back_inserter(speeds));
    } catch (const std::exception& error) {
      fmt::print("  {} failed: {}\n", entry.name, error.what());
      is_sound = false;
    }
  }
  if (is_sound && speeds.size() > 2) {
    double logarithms = 0;
    for (const double speed : speeds) logarithms += std::log(speed);
    fmt::print("  geometric mean {:.2f}, least {:.2f}\n",
               std::exp(logarithms / static_cast<double>(speeds.size())), std::ranges::min(speeds));
  }
  return is_sound;
}

}  // namespace
}  // namespace hone::bench

int main(int argc, char** argv) try {
  using namespace hone::bench;
  if (!HONE_HAS_CPU) throw std::runtime_error("this build has no CPU back end");
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::vector<Part> parts = all_parts();
  check_names(parts, words);

  const ScratchFolder cache("cpu");
  setenv("HONE_CACHE_DIR", cache.path.c_str(), 1);
  bool is_sound = true;
  for (const Part& part : parts) is_sound &= run_part(part, words);
  return is_sound ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
