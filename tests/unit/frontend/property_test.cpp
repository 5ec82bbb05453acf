// Properties over seeded random inputs, and inputs that are too large.
#include <random>

#include "frontend/directives/load.h"
#include "frontend/specialize/generator.h"
#include "support/testing.h"

namespace hone::frontend {
namespace {

__extension__ using Wide = __int128;

/// An expression, and its value unless it overflows or divides by zero.
struct Sample {
  std::string text;
  std::optional<Wide> value;
};

std::optional<Wide> apply(const std::string& op, std::optional<Wide> left, std::optional<Wide> right) {
  if (left && ((op == "&&" && *left == 0) || (op == "||" && *left != 0))) return op == "||";
  if (!left || !right || ((op == "/" || op == "%") && *right == 0)) return std::nullopt;
  const Wide a = *left, b = *right;
  if (op == "%" && a == INT64_MIN && b == -1) return std::nullopt;
  const Wide result = op == "+"    ? a + b
                      : op == "-"  ? a - b
                      : op == "*"  ? a * b
                      : op == "/"  ? a / b
                      : op == "%"  ? a % b
                      : op == "^"  ? a ^ b
                      : op == "<"  ? a < b
                      : op == "==" ? a == b
                                   : b != 0;
  return result >= INT64_MIN && result <= INT64_MAX ? std::optional(result) : std::nullopt;
}

Sample sample(std::mt19937_64& random, std::int64_t n, int depth) {
  if (depth == 0 || random() % 8 == 0) {
    const auto number = static_cast<std::int64_t>(random() >> (random() % 3 == 0 ? 1 + random() % 63 : 61));
    return random() % 3 == 0 ? Sample{"n", n} : Sample{std::to_string(number), number};
  }
  const Sample left = sample(random, n, depth - 1), right = sample(random, n, depth - 1);
  if (random() % 10 == 0) {
    const Sample test = sample(random, n, depth - 1);
    return {"(" + test.text + " ? " + left.text + " : " + right.text + ")", !test.value        ? std::nullopt
                                                                            : *test.value != 0 ? left.value
                                                                                               : right.value};
  }
  const std::array ops = {"+", "-", "*", "/", "%", "^", "<", "==", "&&", "||"};
  const std::string op = ops[random() % ops.size()];
  return {"(" + left.text + op + right.text + ")", apply(op, left.value, right.value)};
}

Definition define(const std::string& directive, const std::string& text = "") {
  return load_definition({"f.cu", text + "__global__ void k(long n) {}"}, "k", {{}, {directive}});
}

TEST_CASE("an expression has the value of exact arithmetic, or is an error where that leaves 64 bits") {
  std::mt19937_64 random;
  int errors = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto n = static_cast<std::int64_t>(random()) >> random() % 64;
    const Sample expected = sample(random, n, 4);
    std::optional<Wide> value;
    try {
      const Definition definition = define("grid " + expected.text);
      const ArgumentData argument{{ArgumentKind::number, DType::i64}, static_cast<std::uint64_t>(n)};
      value = evaluate(Scope{&definition}.with({}).bind(definition.grid[0]), {&argument});
    } catch (const Error&) {
      ++errors;
    }
    CHECK_MESSAGE(bool(value == expected.value), expected.text, " with n = ", n);
  }
  CHECK(errors > 300);
  CHECK(errors < 2700);
}

Value any_value(std::mt19937_64& random, int depth) {
  switch (random() % (depth > 0 ? 8 : 6)) {
    case 0: return nullptr;
    case 1: return random() % 2 == 0;
    case 2: return static_cast<std::int64_t>(random()) >> random() % 64;
    case 3: return random();
    case 4:
      return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())), int(random() % 1800) - 900);
    case 5:
      return std::string(random() % 3, static_cast<char>(random() % 128)) + (random() % 2 != 0 ? "é漢" : "");
    case 6: return Value::List{any_value(random, depth - 1), any_value(random, depth - 1)};
    default: return Value::Object{{std::to_string(random() % 9), any_value(random, depth - 1)}};
  }
}

TEST_CASE("a config comes back from JSON equal, and configs are equal only if their JSON is") {
  std::mt19937_64 random;
  Config previous;
  for (int round = 0; round < 3000; ++round) {
    const Config config{{"A", any_value(random, 3)}};
    const Config again = Config::from_json(config.to_json());
    CHECK((again == config && again.hash() == config.hash()));
    CHECK((config == previous) == (config.to_json() == previous.to_json()));
    CHECK((config < previous) == (previous > config));
    previous = config;
  }
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("what is too large or too deep is refused, and overflows no stack") {
  constexpr int many = 200'000;
  CHECK_ERROR(SourceError, define("grid " + repeat("(", 65) + "1" + repeat(")", 65)), "64");
  CHECK_ERROR(SourceError, define("grid 1" + repeat("+1", many)), "1024");
  CHECK_ERROR(SourceError, define("option A = " + repeat("[", many) + repeat("]", many)), "deep");
  CHECK_ERROR(SourceError, define("grid 1", repeat("#pragma hone require 1\n", 513)), "512");
  CHECK_ERROR(SourceError, define("grid 1", repeat(" ", 17 << 20)), "16 MiB");
  CHECK_ERROR(ConfigError, Config::from_json(repeat("{\"a\":", many)), "deep");
  std::string doubling = "#pragma hone let A0 = n\n";
  for (int i = 1; i < 60; ++i) doubling += fmt::format("#pragma hone let A{} = A{} + A{}\n", i, i - 1, i - 1);
  CHECK_ERROR(SourceError, define("grid A59", doubling), "A");
  for (const char* opening : {"(", "a<", "namespace a {", "#if __CUDA_ARCH__\n", "template <", "F("})
    CHECK_ERROR(SourceError, define("grid 1", "#define F(x) x\n" + repeat(opening, many)),
                "more than 1024 deep");
}

TEST_CASE("the uses of a let share its value, and count towards the limits") {
  const auto chain = [](int length, const char* step) {
    std::string lets = "#pragma hone let A0 = n + 1\n";
    for (int i = 1; i < length; ++i)
      lets += fmt::format("#pragma hone let A{} = {}\n", i, fmt::format(fmt::runtime(step), i - 1));
    return define(fmt::format("grid A{}", length - 1), lets);
  };
  const auto unchanged = [](const Expression&) { return std::nullopt; };
  const Expression product = substitute(chain(3, "A{0} * A{0}").grid[0], unchanged);
  CHECK(product.operands[0].operands.begin() == product.operands[1].operands.begin());
  CHECK_NOTHROW(chain(32, "A{} + 1"));
  CHECK_ERROR(SourceError, chain(33, "A{} + 1"), "nests at most 32");
  CHECK_ERROR(SourceError, chain(20, "A{0} * A{0}"), "grow too large");
}

}  // namespace
}  // namespace hone::frontend
