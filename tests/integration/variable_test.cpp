// Each binary has its own copy of a source's variables, so a kernel that counts on more is refused.
#include "integration/fixture.h"

namespace hone::testing {
namespace {

TEST_CASE_FIXTURE(Fixture, "a variable that only host code fills asks for a global") {
  const std::string kernel =
      "namespace filter { __constant__ float taps[2] = {}; }\n"
      "__global__ void k(double* y) { *y = filter::taps[1]; }\n";
  for (const char* host_code :
       {"void set(CUmodule module) { cuModuleGetGlobal(0, 0, module, \"taps\"); }",
        "TEST(Filter, Taps) { cudaMemcpyToSymbol(filter::taps, 0, 8); }",
        "#ifndef __CUDACC_RTC__\nvoid set() { cudaMemcpyToSymbol(filter::taps, 0, 8); }\n#endif",
        "void set(const float* values) { cudaMemcpyToSymbol(filter::taps, values, 8); }",
        "void upload(auto& to) { cudaMemcpyToSymbol(to, 0, 8); } int main() { upload(filter::taps); }",
        "using filter::taps; struct Filter { Filter() { cudaGetSymbolAddress(&p, taps); } void* p; };"}) {
    CHECK_ERROR(SourceError, load_single(kernel + host_code), "test.cu:1", "host code fills",
                "'global taps = values'");
    const double tap = first_of(
        load_single(kernel + host_code, {.directives = {"param values", "global filter::taps = values"}}),
        counting<float>(2));
    CHECK_RESULT(tap == 1);
  }
  CHECK_ERROR(SourceError, load_single("__constant__ float c;\n__global__ void k(double* y) { *y = c; }"),
              "nothing fills");
  CHECK_ERROR(
      SourceError,
      load_single("__managed__ int n = 1;\n__global__ void k(double* y) { *y = n; }\nint main() { n = 2; }"),
      "host code fills");
}

TEST_CASE_FIXTURE(Fixture, "a variable that only another file could fill asks for a global") {
  const auto reading = [&](const std::string& variable, const std::string& value = "v") {
    return load_single(variable + "\n__global__ void k(double* y) { *y = " + value + " + 1; }");
  };
  for (const char* variable :
       {"__device__ float v;", "__managed__ int v;", "namespace n { __device__ int v; } using n::v;"})
    CHECK_ERROR(SourceError, reading(variable), "test.cu:1", "nothing fills", "'global v = values'",
                "give it an initializer");
  CHECK_ERROR(SourceError, reading("struct S { int a; }; __device__ S v[2];", "v[1].a"), "nothing fills");
  const std::vector<double> results{first_of(reading("__device__ float v = 0;")),
                                    first_of(reading("static __device__ float v;")),
                                    first_of(reading("namespace { __device__ float v; }")),
                                    first_of(reading("__device__ int v; __device__ void set() { v = 1; }")),
                                    first_of(reading("struct S { int a = 0; }; __device__ S v;", "v.a"))};
  CHECK_RESULT(results == std::vector<double>(5, 1));
}

TEST_CASE_FIXTURE(Fixture, "a variable that another kernel writes is an error") {
  const std::string variables =
      "struct S { float a[2]; __device__ void add() { a[0] += 1; } }; __device__ S s{};\n"
      "__device__ void put(float* to) { *to = 1; } __device__ void bump(int, S& s) { s.add(); }\n"
      "__device__ float& get() { return s.a[0]; }\n"
      "__global__ void k(double* y) { *y = s.a[0]; }\n";
  for (const char* write :
       {"s.a[0] = 1;", "++s.a[0];", "s.a[1] *= 2;", "atomicAdd(&s.a[0], 1);", "s.add();", "bump(1, s);",
        "put(&::s.a[0]);", "auto& r = s; r.a[0] = 1;", "put(s.a);", "(s.a[0]) = 1;", "++(s).a[0];",
        "float* const p = s.a; *p = 1;", "get() = 1;", "auto set = [](float& to) { to = 1; }; set(s.a[0]);",
        "asm(\"\" : \"=f\"(s.a[0]));"}) {
    CAPTURE(std::string_view(write));
    CHECK_ERROR(SourceError, load_single(variables + "__global__ void set() { " + write + " }"), "test.cu:1",
                "'s'", "another kernel");
  }
}

TEST_CASE_FIXTURE(Fixture, "variables that carry nothing between kernels are no error") {
  const Kernel k = load_single(R"(
    __constant__ float scale;
    __device__ float table[2] = {3, 4}, result;
    static __device__ float zero;
    __device__ float pick(float* from, int i) { return from[i]; }
    struct Scaler { __device__ float get() const { return scale; } float scale; };
    __global__ void k(double* y, float scale) { result = *y = pick(table, 1) * Scaler{scale}.get() + __ldg(&table[0]) + zero; }
    __global__ void other(float* y) { const float* p = table; result = *y = scale * p[0] * pick(table, 0); }
    int main() { float got; cudaMemcpyFromSymbol(&got, table, sizeof table); cudaMemcpyToSymbol(scale, &got, 4); })");
  const double result = first_of(k, 2);
  CHECK_RESULT(result == 11);
}

TEST_CASE_FIXTURE(Fixture, "the compiler judges whether a variable that nothing here fills is read") {
  const Kernel k = load_single(R"(
    namespace physics { __constant__ float dt; }
    struct Particle {
      __device__ void step() { x += physics::dt; }
      float x;
    };
    #define STEP(particle) particle.step(), particle.x += physics::dt
    template <bool MOVES> __global__ void k(double* y) {
      Particle particle{3};
      if constexpr (MOVES) STEP(particle);
      *y = particle.x;
    }
    int main() { cudaMemcpyToSymbol(physics::dt, 0, 4); })",
                               {.directives = {"option MOVES = false"}});
  const double x = first_of(k);
  CHECK_RESULT(x == 3);
  CHECK_ERROR(CompileError, first_of(k.with("MOVES", true)), "test.cu:2", "host code fills",
              "'global dt = values'");
}

TEST_CASE_FIXTURE(Fixture, "a count in a variable goes on in one binary, and is refused in a second") {
  for (const char* text :
       {"__device__ int calls;\ntemplate <class I> __global__ void k(double* y, I) { *y = ++calls; }",
        "template <class I> __global__ void k(double* y, I) { static int calls; *y = ++calls; }"}) {
    const Kernel k = load_single(text);
    first_of(k, 1);
    for (int attempt = 0; attempt < 2; ++attempt)
      CHECK_ERROR(SourceError, first_of(load_single(text), std::int64_t{1} << 31), "test.cu:1", "'calls'",
                  "tensor");
    const double calls = first_of(k, 2);
    CHECK_RESULT(calls == 2);
  }
}

TEST_CASE_FIXTURE(Fixture, "a kernel that carries a value is not tuned, and so keeps one binary") {
  const Kernel k = load_single(
      "__device__ int calls;\ntemplate <int STEP> __global__ void k(double* y) { *y = calls += STEP; }",
      {.directives = {"tune STEP = 1, 0"}});
  first_of(k);
  const double calls = first_of(k);
  CHECK_RESULT(calls == 2);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "'calls'"));
}

TEST_CASE_FIXTURE(Fixture,
                  "scratch, locks and counts that nothing reads serve every binary and every kernel") {
  const auto twice = [&](const std::string& body) {
    const Kernel k = load_single("__device__ int v[2], lock, table[2] = {1, 2};\n#define BODY " + body +
                                 "\n__global__ void other(double* y, int n) { BODY }\n"
                                 "template <class I> __global__ void k(double* y, I n) { BODY }");
    return first_of(k, 1) + first_of(k, std::int64_t{1} << 31);
  };
  for (const char* body :
       {"if (threadIdx.x == 0) { v[0] = 2; } *y = v[0];", "atomicAdd(&v[0], 1); v[1] += 1; ++lock; *y = 2;",
        "while (atomicCAS(&lock, 0, 1)) {} *y = 2; atomicExch(&lock, 0);", "int* p = table; *y = p[1];",
        "for (auto& one : table) *y = one;", "*y = reinterpret_cast<int2*>(table)->y;"}) {
    const double sum = twice(body);
    CHECK_RESULT(sum == 4);
  }
  for (const char* body : {"if (n == 1) v[0] = 2; *y = v[0];", "v[n % 2] = 1; *y = v[0];",
                           "v[0] = v[0] + 1; *y = v[0];", "*y = atomicAdd(&v[0], 1);",
                           "if (atomicCAS(&lock, 0, 1) == 0) *y = 1;", "int* p = table; *y = ++p[1];"}) {
    CHECK_ERROR(Error, twice(body), "another kernel");
  }
}

TEST_CASE_FIXTURE(Fixture, "a counter that the last block resets serves every binary") {
  const Kernel k = load(R"(
    __device__ unsigned done = 0;
    template <class I> __global__ void k(double* y, I) {
      __threadfence();
      if (atomicAdd(&done, 1) != gridDim.x - 1) return;
      *y = 1;
      done = 0;
    })")
                       .grid(3)
                       .block(1);
  const double sum = first_of(k, 1) + first_of(k, std::int64_t{1} << 31);
  CHECK_RESULT(sum == 2);
}

}  // namespace
}  // namespace hone::testing
