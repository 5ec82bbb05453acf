#include "frontend/directives/load.h"
#include "frontend/specialize/generator.h"
#include "support/testing.h"

namespace hone::frontend {
namespace {

/// Each of `lines` is a directive, the first on line 1.
Definition define(const std::vector<std::string>& lines, const std::vector<std::string>& from_host = {}) {
  std::string text;
  for (const std::string& line : lines) text += "#pragma hone " + line + "\n";
  return load_definition(
      {"f.cu", text + "template <int A = 1, int B = A + 1, class T> __global__ void k(T* x, long n) {}"}, "k",
      {{}, from_host});
}

/// With x of f32 and shape [3, 5], and n as given.
std::int64_t value_of(const std::string& expression, std::int64_t n = 10) {
  const Definition definition = define({"grid " + expression, "option NAME = \"fast\"",
                                        "option LIST = [4, 8]", "require NAME == NAME && LIST[0]"});
  const std::int64_t shape[] = {3, 5};
  const ArgumentData arguments[] = {
      {{ArgumentKind::tensor, DType::f32, 2, false, {}, 4}, 0x1040, 15, shape, nullptr},
      {{ArgumentKind::number, DType::i64}, static_cast<std::uint64_t>(n)}};
  const Scope scope = Scope{&definition, default_options(definition)}.with({});
  return evaluate(scope.bind(definition.grid[0]), {arguments});
}

TEST_CASE("expressions agree with C") {
  const long n = 10;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#define SAME_AS_C(...) CHECK_MESSAGE(value_of(#__VA_ARGS__) == (__VA_ARGS__), #__VA_ARGS__)
  SAME_AS_C(1 + n * 3 - 4 / 2 % 5);
  SAME_AS_C(n - 3 - 2);
  SAME_AS_C(-n / 3 * 10 + -n % 3);
  SAME_AS_C(n << 2 >> 1 | 64 ^ 3 & 6);
  SAME_AS_C(n >= 10 && n <= 10 || n > 11);
  SAME_AS_C(!n + ~n + (n != 3) + (n < 3));
  SAME_AS_C(n < 5 ? 1 : n < 15 ? 2 : 3);
  SAME_AS_C(0x10 + 010 + 0b11 + 1'000LL + true);
  SAME_AS_C(sizeof(double) + sizeof(unsigned short));
#pragma GCC diagnostic pop
}

TEST_CASE("functions, tensors and names") {
  CHECK(value_of("min(n, 7, 9) * 100 + max(n, 7)") == 710);
  CHECK(value_of("ceil_div(n, 4)") == 3);
  CHECK(value_of("ceil_div(n, 4)", -5) == -1);
  CHECK(value_of("ceil_div(n, -4)", -5) == 2);
  CHECK(value_of("ceil_div(n, 2)", INT64_MAX) == std::int64_t{1} << 62);
  CHECK(value_of("next_pow2(n) + next_pow2(16) + next_pow2(0)") == 33);
  CHECK(value_of("x.size * 1000 + x.shape[0] * 100 + x.stride[0] * 10 + x.shape[-1]") == 15355);
  CHECK(value_of("aligned(x, 64) * 2 + aligned(x, 128)") == 2);
  CHECK(value_of("sizeof(T) + sizeof(float4)") == 20);
  CHECK(value_of("B * num_warps") == 8);
  CHECK(value_of("(NAME == \"fast\") + (NAME != \"slow\") + LIST[1] + LIST[n % 2]") == 14);
}

TEST_CASE("arithmetic that fails is an error, but only where it is evaluated") {
  CHECK(value_of("n == 0 || 1 / n", 0) == 1);
  CHECK(value_of("n > 0 ? 5 : 1 / 0") == 5);
  for (const char* expression : {"1 / n", "1 % n", "ceil_div(1, n)"}) {
    CHECK_ERROR(ArgumentError, value_of(expression, 0), "f.cu:1", "division by zero", expression);
  }
  for (const char* expression :
       {"n + 1", "n * 2", "-n - 2", "-(-n - 1)", "(-n - 1) / -1", "n << 1", "next_pow2(n)"}) {
    CHECK_ERROR(ArgumentError, value_of(expression, INT64_MAX), "overflow");
  }
  CHECK_ERROR(ArgumentError, value_of("1 << n", 64), "shift by 64");
  CHECK_ERROR(ArgumentError, value_of("x + 1"), "'x' must be an integer");
  CHECK_ERROR(ArgumentError, value_of("n.size"), "'n' must be a tensor");
  CHECK_ERROR(ArgumentError, value_of("LIST[n]"), "no element 10");
  CHECK_ERROR(ArgumentError, value_of("n * 1.5"), "1.5 is not an integer");
  CHECK_ERROR(ArgumentError, value_of("block_sizes[0]"), "block_sizes");
}

TEST_CASE("values of every sort are read, and written as C++") {
  const Definition definition = define(
      {R"(tune V = -3, 0xFFFFFFFFFFFFFFFF, true, 1e-3f, 2.0, null, "a\"b", [1, [0]], Tile<16, 8>, unsigned int)",
       "require V != 0"});
  std::string text;
  for (const Literal& literal : definition.tunables[0].values) text += to_cpp(literal) + "; ";
  CHECK(
      text ==
      R"(-3; 18446744073709551615ULL; true; 0.001f; 2.0; nullptr; "a\"b"; {1, {0}}; Tile<16, 8>; unsigned int; )");
}

TEST_CASE("a bad directive is refused with its line and its cause") {
  const std::pair<const char*, const char*> cases[] = {
      {"tnue A = 1", "'tnue' is not a directive"},
      {"tune A 1", "write 'tune [macro] NAME = a, b, ...'"},
      {"tune A = 1 2", "'1 2' is not a value"},
      {"tune A = 1,", "a value is missing"},
      {"tune A = 1, 0x1", "listed twice"},
      {"tune A = 99999999999999999999", "does not fit"},
      {"tune BLOKC = 1", "nothing uses 'BLOKC'"},
      {"tune n = 1", "is a function parameter"},
      {"tune macro A = 1", "cannot be a macro"},
      {"tune A[0] = 1", "not one of Config's lists"},
      {"tune block_sizes[1] = 1", "block_sizes[0]"},
      {"tune pid_type = flat, round", "round"},
      {"option A = 1, 2", "option [macro] NAME = default"},
      {"let A = A + 1", "in terms of itself"},
      {"grid m", "'m' is unknown"},
      {"grid 1, 1, 1, 1", "grid x[, y[, z]]"},
      {"grid (n + 1", "expected ')' at the end"},
      {"grid n +", "expected a value"},
      {"grid ceil_div(n)", "ceil_div(a, b)"},
      {"grid floor(n)", "'floor' is not a function"},
      {"grid x.length", "x.shape[i]"},
      {"grid device.cores", "device.processors"},
      {"grid sizeof(Widget)", "size of 'Widget'"},
      {"block 64", "same subject"},
      {"output z", "not a parameter of k(x, n)"},
      {"tune num_stages = 1, 2", "nothing uses 'num_stages'"},
      {"tune num_warps = 1, 2", "nothing uses 'num_warps'"},
      {"output n", "needs a pointer"},
      {"arg x = 1", "needs an integer"},
      {"specialize n always", "value | multiple N | unit | none"},
      {"tolerance atol = -1", "negative"},
      {"tolerance x atol = 1, atol = 2", "tolerance [parameter]"},
  };
  for (const auto& [directive, message] : cases) {
    CAPTURE(directive);
    const std::string line = directive;
    const std::string cause = message;
    CHECK_ERROR(SourceError, define({"block 1", line}), "f.cu:2", cause);
  }
  CHECK_ERROR(SourceError, define({"grid " + std::string(100, '(') + "1" + std::string(100, ')')}),
              "nests at most");
  CHECK_ERROR(SourceError, define({}, {"grid m"}), "directive 'grid m'", "unknown");
  CHECK_ERROR(SourceError, load_definition({"f.cu", "template <int N> __global__ void k() {}"}, "k", {}),
              "f.cu:1", "'tune N = ...'");
}

TEST_CASE("an output cannot be const") {
  const auto declare = [](const std::string& parameter) {
    return load_definition({"f.cu", "__global__ void k(" + parameter + ") {}"}, "k", {{}, {"output y"}});
  };
  for (const std::string parameter : {"const float* y", "float const y[]", "float* const* y"})
    CHECK_ERROR(SourceError, declare(parameter), parameter, "cannot be an output");
  for (const char* parameter : {"float* const y", "const float** y", "Pair<const int*>* y"})
    CHECK(declare(parameter).rules[0].output);
}

TEST_CASE("the host's directives add to the file's, and replace those on the same subject in place") {
  const Definition definition =
      define({"tune A = 1, 2", "tune B = 3", "require A < 9", "grid 1", "tolerance rtol = 0.5"},
             {"tune A = 7", "require n\n#pragma hone grid 2, 3", "tolerance x atol = 2"});
  CHECK(config_at(definition, {0, 0}) == Config{{"A", 7}, {"B", 3}});
  CHECK(definition.tunables[0].subject == "A");
  CHECK(definition.requirements.size() == 2);
  CHECK(definition.grid.size() == 2);
  CHECK(definition.rules[0].tolerance.atol == 2);
  CHECK_FALSE(definition.rules[0].tolerance.rtol.has_value());
  CHECK(define({"tune A = 1, 2"}, {"option A = 5"}).tunables.empty());
}

TEST_CASE("a config maps to a point only if all its values were declared") {
  const Definition definition = define({"tune block_sizes[0] = 8, 16", "tune num_stages = null, 2",
                                        "tune block_sizes[1] = 4, 2", "grid block_sizes[0], num_stages"});
  CHECK(config_at(definition, {1, 0, 1}) == Config{{"block_sizes", std::vector{16, 2}}});
  for (const Point& point : {Point{1, 0, 1}, Point{0, 1, 0}})
    CHECK(point_of(definition, config_at(definition, point)) == point);
  CHECK_FALSE(point_of(definition, {{"block_sizes", std::vector{16, 3}}}).has_value());
  CHECK_FALSE(point_of(definition, {{"block_sizes", std::vector{16}}}).has_value());
}

TEST_CASE("generated source holds no folder, so that it hashes alike wherever the file lies") {
  const auto source_at = [](const std::string& path) {
    const Definition definition =
        load_definition({path, "#pragma hone grid 1\n__global__ void k() {}"}, "k", {});
    return generate(definition, {}).source;
  };
  CHECK(source_at("/one/place/f.cu") == source_at("elsewhere/f.cu"));
  CHECK_FALSE(testing::contains(source_at("f.cu"), "pragma hone"));
}

}  // namespace
}  // namespace hone::frontend
