// Kernels run on the default device, so these tests cover the GPU where there is one.
#include <hone/stream.h>

#include <complex>

#include "workspace.h"

namespace hone::testing {
namespace {

using Floats = std::vector<float>;

Value json(const char* text) { return Value::from_json(text); }

TEST_CASE("a run ends with the ranking, the gain, and why each config was rejected") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #pragma hone tune MODE = 0, 1, 2, 3
    #pragma hone grid 1
    #pragma hone block 1
    template <int MODE> __global__ void k(int* y) {
      static_assert(MODE != 2, "not this one");
      // A GPU's compiler would drop a loop whose result is unused, even with a volatile counter.
      unsigned state = 1;
      for (int i = 0; i < (MODE == 0 ? 100000 : 0); ++i) state ^= state << 7, state ^= state >> 9;
      *y = MODE == 3 || state == 0 ? 8 : 7;
    })");
  const Outcome outcome = workspace.hone("run k.cu k 'y=i32[1]'", "HONE_TUNE=background");
  for (const char* part : {"  config  Config(MODE=1)", " 1.00x ", "Config(MODE=0)  (the default)",
                           "times as fast as the default", "compile failed: k.cu:6", "not this one",
                           "wrong result: y[0] is 8"}) {
    CHECK_MESSAGE(contains(outcome.out, part), outcome.out);
  }
  const Value::Object again = workspace.hone("run k.cu k 'y=i32[1]' --json").json();
  CHECK(again.at("trials") == 0);
  CHECK(again.at("gain").as_double() > 1);
  REQUIRE(again.at("ranking").as_list().size() == 4);
  CHECK(again.at("ranking").as_list()[3].as_object().at("status") == "wrong result");
}

TEST_CASE("--specialize auto reports its facts, and a bundle carries them") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #pragma hone grid 1
    #pragma hone block 1
    __global__ void k(unsigned* y, unsigned zero) {
      unsigned state = *y + 1;
      for (int i = 0; i < 100000; ++i) state ^= (state >> 3) * zero;
      *y = state;
    })");
  const std::string run = "run k.cu k 'y=u32[1]' zero=0 --json";
  const Value::Object first = workspace.hone(run + " --specialize auto").json();
  CHECK(first.at("facts").as_list().at(0) == "zero = 0");
  CHECK(first.at("gain").as_double() > 1);
  CHECK(
      workspace.hone(run + " --specialize off", "HONE_SPECIALIZE=auto").json().at("facts").as_list().empty());
  workspace.hone(run + " --specialize on").check_failure(2, {"--specialize", "auto"});
  workspace.hone(run, "HONE_SPECIALIZE=on").check_failure(1, {"HONE_SPECIALIZE", "off, auto"});

  const Value::List rows = Value::from_json(workspace.hone("cache ls --kind facts --json").out).as_list();
  REQUIRE(rows.size() == 1);
  CHECK(contains(workspace.hone("cache show " + rows[0].as_object().at("key").as_string()).out,
                 "as fast: zero = 0"));
  for (const char* command : {"verify", "export --kernel k k.bundle", "clear", "import k.bundle"})
    REQUIRE(workspace.hone(std::string("cache ") + command).status == 0);
  const Value::Object shipped = workspace.hone(run, "HONE_SPECIALIZE=auto HONE_TUNE=cached-only").json();
  CHECK(shipped.at("facts") == first.at("facts"));
  CHECK(shipped.at("gain") == first.at("gain"));
}

TEST_CASE("structs, lists and packs are given by their members, and defaults are left out") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    struct Params { float2* z; int3 size; float scale = 2; };
    #pragma hone grid 1
    #pragma hone block 1
    template <class... T> __global__ void k(Params p, float2 a, int n = 100, const T*... x) {
      p.z->y += p.size.z * p.scale + a.y + n + (0 + ... + *x);
    })");
  workspace.save("z.npy", std::vector{std::complex(1.0F, 2.0F)});
  workspace.save("x.npy", Floats{1000});
  const std::string run = "run k.cu k p.z=@z.npy 'p.size=(1,2,3)' a=1+20j ";
  const Outcome outcome = workspace.hone(run + "'x[0]=@x.npy' --save p.z=out.npy");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(workspace.load<std::complex<float>>("out.npy")[0] == std::complex(1.0F, 1128.0F));
  workspace.hone(run + "'x[1]=@x.npy'").check_failure(2, {"'x[0]' is missing"});
  workspace.hone(run + "p=1").check_failure(2, {"both whole and as"});
  workspace.hone(run + "p.m=1").check_failure(1, {"no field 'm'"});
}

TEST_CASE("--signature declares a kernel whose parameters only the compiler can see") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    __global__ void k(int* y,
    #ifdef HONE_CPU
                      long n
    #else
                      int n
    #endif
    ) { *y = n; })");
  const std::string command = "run k.cu k 'y=i32[1]' n=7 --directive 'grid 1' --directive 'block 1' ";
  workspace.hone(command).check_failure(1, {"k.cu:3", "signature"});
  CHECK(workspace.hone(command + "--signature 'void k(int* y, int n)' --save y=y.npy").status == 0);
  CHECK(workspace.load<int>("y.npy") == std::vector{7});
}

TEST_CASE("the first run compiles and tunes; a second process does neither") {
  const Workspace workspace;
  Floats x, expected;
  for (int i = 0; i < 1000; ++i) {
    x.push_back(static_cast<float>(i));
    expected.push_back(2.5F * x.back() + 1);
  }
  workspace.save("x.npy", x);
  workspace.save("y.npy", Floats(1000, 1));
  const std::string command = "run axpy.cu axpy n=1000 a=2.5 x=@x.npy y=@y.npy --json --save y=";

  const Outcome outcome = workspace.hone(command + "first.npy");
  const Value::Object first = outcome.json();
  CHECK(outcome.err.empty());
  CHECK(first.at("kernel") == "axpy");
  CHECK(first.at("device") == (cuda_device_count() > 0 ? "cuda:0" : "cpu"));
  CHECK(first.at("types") == json(R"({"y": "f32", "x": "f32", "a": "f32", "n": "i32"})"));
  CHECK(first.at("compiles") == 2);
  CHECK(first.at("trials") == 2);
  CHECK(first.at("time_us").as_double() > 0);
  const std::int64_t block = first.at("config").as_object().at("BLOCK").as_int();
  CHECK(first.at("block") == Value::List{block, 1, 1});
  CHECK(first.at("grid") == Value::List{(1000 + block - 1) / block, 1, 1});
  CHECK(first.at("shared") == 0);
  CHECK(workspace.load<float>("first.npy") == expected);
  CHECK(workspace.load<float>("y.npy") == Floats(1000, 1));

  const Value::Object second = workspace.hone(command + "y.npy").json();
  CHECK(second.at("compiles") == 0);
  CHECK(second.at("trials") == 0);
  CHECK(second.at("disk_hits").as_int() > 0);
  CHECK(second.at("config") == first.at("config"));
  CHECK(workspace.load<float>("y.npy") == expected);

  const Outcome summary = workspace.hone("run axpy.cu axpy n=1000 a=2.5 x=@x.npy y=@y.npy");
  CHECK(contains(summary.out, "axpy(y: f32, x: f32, a: f32, n: i32) on "));
  CHECK(contains(summary.out, "compiles 0, trials 0"));
}

TEST_CASE("random tensors repeat across runs, differ between arguments, and round-trip as bf16") {
  const Workspace workspace;
  workspace
      .hone("run axpy.cu axpy 'y=bf16[4,8]' 'x=bf16[4,8]' a=0 n=32 --save x=x.npy --save y=y.npy --json",
            "HONE_TUNE=off")
      .json();
  CHECK(cli::read_npy(workspace / "x.npy", DType::bf16).shape == cli::Shape{4, 8});
  CHECK(read_file(workspace / "x.npy") != read_file(workspace / "y.npy"));
  // The file comes through a pipe, and cancels the same tensor made again.
  workspace
      .hone("run axpy.cu axpy y=bf16@/dev/stdin 'x=bf16[4,8]' a=-1 n=32 --save y=zero.npy --json",
            "cat x.npy | HONE_TUNE=off")
      .json();
  const std::vector<bf16> zeros = workspace.load<bf16>("zero.npy");
  CHECK(Floats(zeros.begin(), zeros.end()) == Floats(32, 0));
}

TEST_CASE("each kind of scalar reaches the kernel") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
#pragma hone grid 1
#pragma hone block 1
template <class A, class B, class C, class D>
__global__ void k(unsigned char* right, A a, B b, C c, D d, const float* none) {
  right[0] = a == -2147483649LL;
  right[1] = b == ~0ULL;
  right[2] = c == 0.1;
  right[3] = d;
  right[4] = none == nullptr;
})");
  const Value::Object report = workspace
                                   .hone(
                                       "run k.cu k 'right=u8[5]' a=-2147483649 b=0xFFFFFFFFFFFFFFFF c=0.1 "
                                       "d=true none=null --save right=r.npy --json")
                                   .json();
  CHECK(report.at("types") ==
        json(R"({"right": "u8", "a": "i64", "b": "u64", "c": "f64", "d": "bool", "none": "f32"})"));
  CHECK(workspace.load<std::uint8_t>("r.npy") == std::vector<std::uint8_t>(5, 1));
}

TEST_CASE("--set, --directive, -I and -D, with arguments between them") {
  const Workspace workspace;
  workspace.write("one/one.h", "#define ONE 1\n");
  workspace.write("two words/two.h", "#define TWO 20\n");
  workspace.write("k.cu", R"(
#include <one.h>
#include <two.h>
enum class Mode { plain, twice };
#pragma hone option OFFSET = 0
#pragma hone option MODE = Mode::plain
template <int OFFSET, Mode MODE>
__global__ void k(int* y, int n) { *y = (ONE + TWO + THREE + FOUR + OFFSET + n) * (MODE == Mode::twice ? 2 : 1); }
)");
  workspace
      .hone(
          "run -Ione k.cu -I 'two words' k -DTHREE=300 -D FOUR=4000 'y=i32[]' --set OFFSET=50000 n=600000 "
          "--set MODE=Mode::twice --directive 'grid 1' --directive 'block 1, 1' --save y=y.npy --json")
      .json();
  CHECK(workspace.load<int>("y.npy") == std::vector{2 * 654321});
}

TEST_CASE("--config pins, and --device chooses") {
  const Workspace workspace;
  workspace.write("best.json", R"({"BLOCK": 128})");
  const std::string device = HONE_HAS_CPU ? "cpu" : "cuda:0";
  const Value::Object report =
      workspace
          .hone("run axpy.cu axpy 'y=f64[9]' 'x=f64[9]' a=1 n=9 --config best.json --json --device " + device)
          .json();
  CHECK(report.at("config") == json(R"({"BLOCK": 128})"));
  CHECK(report.at("compiles") == 1);
  CHECK(report.at("trials") == 0);
  CHECK(report.at("device") == device);
}

TEST_CASE("empty tensors are saved") {
  const Workspace workspace;
  const Value::Object report =
      workspace.hone("run axpy.cu axpy 'y=f32[0,3]' 'x=f32[0]' a=1 n=0 --save y=y.npy --json").json();
  CHECK(report.at("trials") == 0);
  CHECK(cli::read_npy(workspace / "y.npy").shape == cli::Shape{0, 3});
}

TEST_CASE("what a kernel prints does not spoil the JSON") {
  const Workspace workspace;
  workspace.write(
      "k.cu",
      "#pragma hone grid 1\n#pragma hone block 1\n__global__ void k(int n) { printf(\"n is %d\\n\", n); }");
  const Outcome outcome = workspace.hone("run k.cu k n=7 --json");
  CHECK(outcome.json().at("kernel") == "k");
  CHECK(contains(outcome.err, "n is 7"));
  const Outcome plain = workspace.hone("run k.cu k n=7");
  CHECK(plain.out.starts_with("n is 7\nk(n: i32)"));
}

TEST_CASE("--help and --version") {
  const Workspace workspace;
  CHECK(workspace.hone("--version").out == "hone " HONE_VERSION "\n");
  for (const char* arguments : {"--help", "run --help"}) {
    const Outcome outcome = workspace.hone(arguments);
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.out, "hone run axpy.cu axpy"));
  }
}

}  // namespace
}  // namespace hone::testing
