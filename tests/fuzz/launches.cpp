// A launch file, with the values, braces and expressions in its lines.
#include <hone/error.h>

#include "engine/cli/input/launch_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // So that it opens no file outside the folder that is not there.
  if (text.find_first_of("/~\\") != std::string_view::npos) return 0;
  try {
    hone::cli::parse_launch_file(text, "/nonexistent/launches.jsonl");
  } catch (const hone::Error& error) {
    if (!std::string_view(error.what()).starts_with("/nonexistent/launches.jsonl:")) __builtin_trap();
  }
  return 0;
}
