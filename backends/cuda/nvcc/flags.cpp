#include "backends/cuda/nvcc/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "backends/cuda/compiler/options.h"
#include "frontend/types/macro_flags.h"

namespace hone::backend::cuda {
namespace {

const char* objection_for_nvcc(std::string_view flag) {
  const std::string_view name = option_name(flag);
  if (is_any_of(name, {"gencode", "generate-code", "code", "gpu-code"}))
    return "hone compiles for the GPU of the launch";
  if (is_any_of(name, {"ccbin", "compiler-bindir"})) return "set NVCC_CCBIN to choose the host compiler";
  if (is_any_of(name, {"isystem", "system-include"})) return "give folders in LoadOptions::includes";
  if (is_any_of(name, {"optf", "options-file"})) return "give the flags themselves";
  if (is_any_of(name, {"o", "output-file", "odir", "output-directory", "dryrun", "run", "x"}))
    return "hone decides what nvcc reads and writes";
  const bool is_plain = std::ranges::all_of(flag, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view(" _=+.,:/-").find(c) != std::string_view::npos;
  });
  return is_plain
             ? nullptr
             : "nvcc would give it to a shell, so it may hold only letters, digits and the marks _=+.,:/-";
}

}  // namespace

NvccFlags flags_for_nvcc(const std::vector<std::string>& flags) {
  // The first two only let more compile, and most projects have them.
  NvccFlags result{
      .for_nvcc = {"--expt-relaxed-constexpr", "--extended-lambda", "-Wno-deprecated-gpu-targets"},
      .for_preprocessor = {"-DHONE_NVCC=1"}};
  if (optimizes_less(flags)) result.for_preprocessor.emplace_back("-DHONE_LESS_OPTIMIZED");
  for (std::size_t i = 0; i < flags.size() && result.objection.empty(); ++i) {
    if (const auto macro = detail::take_macro_flag(flags, i)) {
      result.for_preprocessor.push_back((macro->defines ? "-D" : "-U") + macro->text);
      continue;
    }
    // These ask NVRTC for what nvcc does anyway.
    if (is_any_of(option_name(flags[i]), {"device-int128", "device-float128", "minimal", "no-cache"}))
      continue;
    result.sets_standard |= option_name(flags[i]) == "std";
    std::istringstream words(flags[i]);
    for (std::string word; words >> word;) {
      if (const char* objection = objection_for_nvcc(word))
        result.objection = fmt::format("error: leave out the flag '{}': {}\n", flags[i], objection);
      result.for_nvcc.push_back(word);
    }
  }
  return result;
}

std::string response_file(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    text += '"';
    for (const char c : argument) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    text += "\"\n";
  }
  return text;
}

}  // namespace hone::backend::cuda
