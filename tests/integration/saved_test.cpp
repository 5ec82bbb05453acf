// Files as people save them give what clean ones do, or a message that names the cause.
#include <random>
#include <regex>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

const std::string header = R"(#ifndef SCALE_H
#define SCALE_H
#define SCALE ( x ) ( 3 * ( x ) )
#endif
)";

// Each space may become any white space or comment.
const std::string source = R"(#include "scale.h"
#pragma hone tune BLOCK = 32 , 64
#pragma hone option OFFSET = 5
#pragma hone block BLOCK
#pragma hone grid ceil_div ( n , BLOCK )
template < int BLOCK , int OFFSET , class T >
__global__ void k ( T * y , const T * __restrict__ x , int n ) {
const int i = blockIdx . x * BLOCK + threadIdx . x ;
if ( i < n ) y [ i ] = SCALE ( x [ i ] ) + OFFSET ;
}
)";

std::string replaced(const std::string& text, const char* pattern, const char* by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

struct Saved : Fixture {
  /// Saves both files as `save` has them, and checks all that a launch of them does.
  void check(const std::function<std::string(std::string)>& save, const std::string& place = "plain") {
    folder.write(place + "/scale.h", replaced(save(header), "define([^(]*)SCALE[^(]*", "define$1SCALE"));
    const Kernel k = engine.load(folder.write(place + "/k.cu", save(source)), "k").with(TuneMode::off);
    Buffer<int> y(device(), 70);
    k(y, counting<int>(70), 70);
    CHECK_RESULT(y.to_vector()[69] == 3 * 69 + 5);
    CHECK(k.parameters() == std::vector<std::string>{"y", "x", "n"});
    CHECK(k.prepare(y, y, 70).grid().x == 3);
  }
};

TEST_CASE_FIXTURE(Saved, "sources and headers, however they were saved") {
  const std::vector<std::pair<const char*, const char*>> edits = {
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"^", "\xEF\xBB\xBF"},
      {" ", "\t"},
      {" ", " \\\n "},
      {" ", " \\\r\n "},
      {"pragma", "pra\\\ngma"},
      {" ", " /* a, b) */ "},
      {" ", " /*\n*/ "},
      {"\n", " // caf\xE9 \xFF\n"},
      {"\n", " // \xE6\xBC\xA2\xE5\xAD\x97 #pragma hone grid 0\n"},
      {"\n", "  \n\n\f\n"},
      {"#", "  #  "},
      {"\n$", ""},
  };
  for (std::size_t i = 0; i < edits.size(); ++i) {
    CAPTURE(i);
    check([&](const std::string& text) { return replaced(text, edits[i].first, edits[i].second); });
  }
  check([](const std::string& text) { return text; },
        "mes donn\xC3\xA9"
        "es \xE6\xBC\xA2 (1)");
  check([](const std::string& text) { return text; }, "latin \xE9");
}

TEST_CASE_FIXTURE(Saved, "any mixture of white space and comments") {
  const std::vector<std::string> gaps = {" ",           " ", "\t", "  ", " \\\n", "/**/", " /* \" ' < */ ",
                                         "/* \xE9\n */"};
  const std::vector<std::string> ends = {"\n",   "\r\n",       " \n", " // \xE6\xBC\xA2 */ \"\n",
                                         "\n\n", " /* // */\n"};
  std::mt19937 random;
  for (int round = 0; round < (kernels_run() ? 20 : 3); ++round) {
    CAPTURE(round);
    check([&](const std::string& text) {
      std::string mixed;
      for (const char c : text)
        mixed += c == ' '    ? gaps[random() % gaps.size()]
                 : c == '\n' ? ends[random() % ends.size()]
                             : std::string(1, c);
      return mixed;
    });
  }
}

TEST_CASE_FIXTURE(Saved, "what cannot be read as it is names its cause") {
  std::string wide = "\xFF\xFE";
  for (const char c : source) wide += {c, '\0'};
  CHECK_ERROR(SourceError, engine.load(folder.write("wide.cu", wide), "k"), "wide.cu", "UTF-16");
  folder.write("scale.h", wide);
  CHECK_ERROR(SourceError, engine.load(folder.write("k.cu", source), "k"), "scale.h", "UTF-16");
  CHECK_ERROR(SourceError,
              load("#pragma hone grid\xC2\xA0"
                   "1\n__global__ void k() {}"),
              "U+00A0");
  CHECK_ERROR(SourceError, load("#pragma hone\xC2\xA0require 0\n__global__ void k() {}"), "U+00A0");
  CHECK_ERROR(SourceError, load("#pragma hone option A = \xE2\x80\x9Cx\xE2\x80\x9D\n__global__ void k() {}"),
              "U+201C");
}

TEST_CASE_FIXTURE(Fixture, "config files, however they were saved") {
  const Config clean{{"block_sizes", Value::List{8, 16}}, {"pid_type", "xyz"}};
  const std::string text = "{\n \"block_sizes\": [8, 16],\n \"pid_type\": \"xyz\"\n}\n";
  for (const std::string& saved :
       {replaced(text, "\n", "\r\n"), "\xEF\xBB\xBF" + text, replaced(text, " ", "\t"),
        replaced(text, "\n", " // caf\xE9\n"), replaced(text, " ", " /* \xE6\xBC\xA2 */ ")}) {
    CHECK(Config::load(folder.write("r\xC3\xA9glages 1.json", saved)) == clean);
  }
  CHECK_ERROR(ConfigError, Config::load(folder.write("comma.json", "{\n\"A\": 1,\n}")), "comma.json",
              "line 3");
  CHECK_ERROR(ConfigError, Config::load(folder.write("wide.json", std::string("\xFF\xFE{\0}\0", 6))),
              "UTF-16");
}

TEST_CASE_FIXTURE(Fixture, "headers in memory are found as those in folders are") {
  const std::map<std::string, std::string> headers = {
      {"src/a.h", "#pragma once\r\n#include \"../lib/b.h\"\r\nconstexpr int a = b + 1;"},
      {"lib/b.h",
       "#ifndef B\n#define B\n#include <c.h>\n#include \"b.h\"\nconstexpr int b = c + 10;\n#endif"},
      {"./c.h", "#if V == 1\nconstexpr int c = 100;\n#else\noops\n#endif"}};
  const std::string text = "#include \"a.h\"\n#include \"a.h\"\n" + one_thread +
                           "#pragma hone option macro V = 1\n__global__ void k(int* y) { *y = a; }";
  const Kernel k = engine.load(Source{"src/k.cu", text, headers}, "k");
  Buffer<int> y(device(), 1);
  k(y);
  CHECK_RESULT(y.to_vector()[0] == 111);
  CHECK_ERROR(CompileError, k.with("V", 2)(y), "c.h", "oops");
  auto edited = headers;
  edited["./c.h"] = "constexpr int c = 200 * V;";
  engine.load(Source{"src/k.cu", text, edited}, "k")(y);
  CHECK_RESULT(y.to_vector()[0] == 211);
  CHECK_ERROR(SourceError, engine.load(Source{"k.cu", "#if __has_include(<c.h>)\n#endif", headers}, "k"),
              "<c.h>", "in memory");
}

}  // namespace
}  // namespace hone::testing
