// nvcc gives a kernel the same PTX from what hone keeps as from the whole program.
#include <regex>

#include "frontend/source/standard_macros.h"
#include "frontend/strip/device_source.h"
#include "support/testing.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

const fs::path programs = HONE_SOURCE_DIR "/tests/oracle/programs";

std::string ptx_of(const fs::path& file) {
  const TemporaryFolder output;
  const std::string command =
      fmt::format("'{}' -std=c++20 --expt-relaxed-constexpr -w -ptx -o '{}' '{}' 2>'{}'", HONE_NVCC,
                  (output / "k.ptx").string(), file.string(), (output / "log").string());
  REQUIRE_MESSAGE(std::system(command.c_str()) == 0, read_file(output / "log"));
  return read_file(output / "k.ptx");
}

/// Without the numbers in labels and names, which count a file's functions.
std::string kernel_in(const std::string& ptx) {
  const std::size_t begin = ptx.find(".entry k(");
  REQUIRE(begin != std::string::npos);
  return std::regex_replace(ptx.substr(begin, ptx.find("\n}\n", begin) - begin),
                            std::regex(R"((BB|depot|callseq )\d+)"), "$1");
}

void need_nvcc() {
  if (!std::string_view(HONE_NVCC).empty()) return;
  std::puts("skipped: nvcc is not installed");
  std::exit(77);
}

TEST_CASE("the macros that nvcc has unasked have the values and sizes that hone gives them") {
  need_nvcc();
  std::string text = "extern \"C\" __global__ void k(int* y) { *y = 0; }\n";
  for (const auto& [name, value] : frontend::implicit_macros()) {
    // Some are no numbers that compare, or differ with the host's processor. An older glibc lacks others.
    if (frontend::begins_with_any(name, {"NAN", "SNAN", "FP_ILOGB", "FP_LLOGB"}) || name.ends_with('l'))
      continue;
    text += fmt::format("#ifdef {0}\nstatic_assert({0} == {1} && sizeof({0}) == sizeof({1}));\n#endif\n",
                        name, value);
  }
  const TemporaryFolder folder;
  CHECK(contains(ptx_of(folder.write("macros.cu", text + "static_assert(PATH_MAX > 0);\n")), ".entry k("));
}

TEST_CASE("what is kept of a program compiles to the same PTX as all of it") {
  need_nvcc();
  int compared = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(programs)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".cu") continue;
    CAPTURE(path);
    frontend::SourceFile file(path, read_file(path));
    frontend::read_kernel(file, "k", {.folders = {programs}});
    // Each has this word in its host code alone.
    REQUIRE(contains(file.original, "dropped"));
    CHECK_FALSE(contains(file.text, "dropped"));

    const TemporaryFolder kept;
    fs::copy(programs, kept.path());
    for (const auto& [header, text] : file.stripped_headers) {
      CHECK_FALSE(contains(text, "dropped"));
      kept.write(fs::path(header).filename(), text);
    }
    CHECK(kernel_in(ptx_of(kept.write("kept.cu", file.text))) == kernel_in(ptx_of(path)));
    ++compared;
  }
  CHECK(compared >= 6);
}

}  // namespace
}  // namespace hone::testing
