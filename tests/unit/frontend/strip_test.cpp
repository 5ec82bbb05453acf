// Whatever is done to a program, stripping it ends, and in a text or a SourceError.
#include <random>

#include "frontend/strip/device_source.h"
#include "support/testing.h"

namespace hone::frontend {
namespace {

const std::filesystem::path programs = HONE_SOURCE_DIR "/tests/oracle/programs";

/// Drops, repeats or swaps some of the pieces, each a token with the space before it.
std::string mangle(std::vector<std::string> pieces, std::mt19937& random) {
  for (auto changes = 1 + random() % 6; changes > 0; --changes) {
    std::string& piece = pieces[random() % pieces.size()];
    std::string& other = pieces[random() % pieces.size()];
    switch (random() % 4) {
      case 0: piece.clear(); break;
      case 1: piece += std::string(other); break;
      case 2: std::swap(piece, other); break;
      default:
        piece += "\n#if __CUDA_ARCH__ > 800\n", other += random() % 2 == 0 ? "\n#else\n" : "\n#endif\n";
    }
  }
  std::string text;
  for (const std::string& piece : pieces) text += piece;
  return text;
}

TEST_CASE("a mangled program is stripped or refused, and its key holds all of it") {
  const char* wanted = std::getenv("HONE_TEST_ROUNDS");
  const int rounds = wanted != nullptr ? std::stoi(wanted) : 100;
  int stripped = 0;
  for (const char* name :
       {"declarators.cu", "headers.cu", "layout.cu", "lookup.cu", "macros.cu", "templates.cu"}) {
    const std::string original =
        "__device__ int count; __global__ void other() { count += 1; }\n" +
        testing::read_file(programs / name) +
        "__device__ int operator+(S, S) { static int n[2]; return atomicAdd(&count, ++n[1]); }";
    std::vector<std::string> pieces;
    std::size_t end = 0;
    for (const Token& token : tokenize(original))
      pieces.push_back(original.substr(end, token.end - end)), end = token.end;
    std::mt19937 random(1);
    for (int round = 0; round < rounds; ++round) {
      SourceFile file(name, mangle(pieces, random));
      CAPTURE(file.original);
      try {
        read_kernel(file, "k", {.directives = {"tune width = 1"}, .folders = {programs}});
      } catch (const SourceError&) {
        continue;
      }
      CHECK(file.whole == file.original);
      stripped += file.text != file.original ? 1 : 0;
    }
  }
  CHECK(stripped > 3 * rounds);
}

// Tokens are marked in words of 64 bits, so one of these lengths shows a sanitizer any step past the last.
TEST_CASE("host code that is cut short at the end of the file keeps its declaration") {
  for (const auto& [ending, kept] : {std::pair("void last(int", "void last(int"),
                                     std::pair("struct last { std::vector<int> rows;", "struct last")}) {
    for (std::size_t padding = 0; padding < 64; ++padding) {
      SourceFile file("f.cu",
                      "int main() {} __global__ void k() { last(); }" + std::string(padding, ';') + ending);
      read_kernel(file, "k", {});
      CHECK(file.text.find(kept) != std::string::npos);
      CHECK(file.text.find("main") == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace hone::frontend
