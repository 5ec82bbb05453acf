// Sources past a limit are refused by the load itself. tests/bench/load has the times.
#include "frontend/strip/device_source.h"
#include "support/testing.h"

namespace hone::frontend {
namespace {

void load(const std::string& text, const HostInput& host = {}) {
  SourceFile file("f.cu", text + "\n__global__ void k() {}");
  read_kernel(file, "k", host);
}

TEST_CASE("a header that includes itself is refused by name") {
  for (const char* text : {"#include \"self.h\"", "#include \"self.h\"\n#include \"self.h\""})
    CHECK_ERROR(SourceError, load("#include \"self.h\"", {.headers = {{"self.h", text}}}), "self.h",
                "200 deep", "guard");
}

TEST_CASE("headers that double are refused") {
  HostInput host{.headers = {{"0.h", ""}}};
  for (int i = 1; i < 40; ++i)
    host.headers[fmt::format("{}.h", i)] = fmt::format("#include \"{0}.h\"\n#include \"{0}.h\"", i - 1);
  CHECK_ERROR(SourceError, load("#include \"39.h\"", host), "over 8000000 tokens", "guard");
}

TEST_CASE("too many tokens are refused") {
  CHECK_ERROR(SourceError, load(std::string(TokenBudget::limit, ';')), "f.cu", "over 8000000 tokens");
}

TEST_CASE("a macro that doubles is refused by name, also if it ends in nothing") {
  std::string text = "#define M0\n";
  for (int i = 1; i < 60; ++i) text += fmt::format("#define M{} M{} M{}\n", i, i - 1, i - 1);
  CHECK_ERROR(SourceError, load(text + "#if M59\n#endif"), "over 8000000 tokens", "'M59'");
}

}  // namespace
}  // namespace hone::frontend
