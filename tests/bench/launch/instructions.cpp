// Counts the instructions of a warm launch with callgrind: the caller's loop and all that hone does,
// apart from and beside those of the back end's own launch.
#include <hone/c.h>

#include <fstream>

#include "bench/bench.h"
#include "bench/launch/launch.h"

namespace hone::bench {
namespace {

constexpr int launches = 10'000;

/// Callgrind counts only within this function. `n` varies, so that nothing can be remembered.
template <class Launch>
[[gnu::noinline]] void counted_launches(const Launch& launch) {
  for (int i = 0; i < launches; ++i) launch(std::int64_t{33} + (i & 31));
}

double instructions_per_launch(const std::string& form, bool with_back_end) {
  const ScratchFolder folder("callgrind");
  std::filesystem::create_directory(folder.path);
  const std::string file = folder.path / "counts";
  output_of(
      fmt::format("valgrind -q --tool=callgrind --callgrind-out-file={} "
                  "--toggle-collect='*counted_launches*' {} {} --count {}",
                  quote(file), with_back_end ? "" : "--toggle-collect='hone::backend::*::launch(*'",
                  this_program(), form));
  std::ifstream counts(file);
  for (std::string line; std::getline(counts, line);) {
    if (line.starts_with("totals: ")) return std::stod(line.substr(8)) / launches;
  }
  throw DeviceError("callgrind did not run");
}

void check(hone_status status) {
  if (status != HONE_OK) throw DeviceError(hone_error_message());
}

/// The same launches through <hone/c.h>. The process ends with its handles.
void launch_from_c(const std::string& form, const std::vector<std::string>& directives) {
  std::vector<hone_load_option> options;
  options.reserve(directives.size());
  for (const std::string& directive : directives) options.push_back({HONE_LOAD_DIRECTIVE, directive.c_str()});
  hone_engine* engine = nullptr;
  hone_kernel* axpy = nullptr;
  hone_buffer *y = nullptr, *x = nullptr;
  check(hone_engine_create(nullptr, &engine));
  check(hone_load(engine, HONE_SOURCE_DIR "/examples/axpy/axpy.cu", "axpy", options.data(), options.size(),
                  &axpy));
  check(hone_buffer_create(hone_cpu(), HONE_F32, 64, &y));
  check(hone_buffer_create(hone_cpu(), HONE_F32, 64, &x));
  const hone_tensor y_vector = *hone_buffer_tensor(y), x_vector = *hone_buffer_tensor(x);
  const std::int64_t shape[] = {8, 8};
  const hone_tensor y_view = hone_make_tensor(y_vector.data, hone_cpu(), HONE_F32, 2, shape);
  const hone_tensor x_view = hone_make_tensor(x_vector.data, hone_cpu(), HONE_F32, 2, shape);
  const hone_modifier stream = hone_on_stream(nullptr);
  const auto count = [&](hone_arg y_arg, hone_arg x_arg) {
    const auto call = [&](const auto& function, std::int64_t n, auto... rest) {
      const hone_arg args[] = {y_arg, x_arg, hone_arg_float(2), hone_arg_int(n)};
      check(function(axpy, args, HONE_COUNT(args), &stream, rest...));
    };
    for (int n = 64; n > 32; --n) call(hone_prepare, n, 0U, nullptr);
    counted_launches(
        [&, modifiers = form == "stream" ? 1U : 0U](std::int64_t n) { call(hone_launch, n, modifiers); });
  };
  if (form == "buffers" || form == "stream") count(hone_arg_buffer(y), hone_arg_buffer(x));
  if (form == "vectors") count(hone_arg_tensor(&y_vector), hone_arg_tensor(&x_vector));
  if (form == "views") count(hone_arg_tensor(&y_view), hone_arg_tensor(&x_view));
  if (form == "pointers")
    count(hone_arg_pointer(y_view.data, HONE_F32), hone_arg_pointer(x_view.data, HONE_F32));
}

}  // namespace

void launch_for_counting(const std::string& name) {
  const std::string form = name.substr(0, name.find('+'));
  // The first config is ruled out, so that the one that serves has a certificate to test.
  std::vector<std::string> directives{"require BLOCK != 256 || n < 0"};
  if (form == "pointers") directives.insert(directives.end(), {"extent y = n", "extent x = n"});
  if (name.ends_with("+c")) return launch_from_c(form, directives);
  if (form == "facts") directives.emplace_back("specialize auto");
  if (form == "specialized") directives.emplace_back("specialize n multiple 2");
  if (form == "lets") {
    // Written out, it has 256 reads of `n`.
    for (int i = 1; i <= 8; ++i) {
      const std::string last = i == 1 ? "n" : fmt::format("L{}", i - 1);
      directives.push_back(fmt::format("let L{0} = max({1}, ceil_div({1}, {0}))", i, last));
    }
    directives.emplace_back("require L8 > 0");
  }
  if (name.ends_with("+any_shape")) directives.emplace_back("any_shape");
  const Kernel loaded = load_axpy(Engine(), {.directives = directives});
  const Kernel axpy = form == "grid" ? loaded.grid(1) : loaded;
  Buffer<float> y(Device::cpu(), 64);
  const Buffer<float> x(Device::cpu(), 64);
  const Tensor y_view = y.view({8, 8});
  const Tensor x_view = x.view({8, 8});
  const Stream stream;
  std::vector<float> y_vector(64);
  const std::vector<float> x_vector(64);
  const auto count = [&](const auto& launch) {
    // Warms up without a launch, which would turn the count on inside the back end.
    for (int n = 64; n > 32; --n) {
      axpy.prepare(y, x, 2.0F, n);
      axpy.prepare(y_view, x_view, 2.0F, n);
      if (form == "pointers") axpy.prepare(y.data(), x.data(), 2.0F, n);
    }
    counted_launches(launch);
  };
  // A constant would spare the caller the work of finding its type.
  volatile const std::int64_t steady = 64;
  if (form == "facts") count([&](std::int64_t) { axpy(y, x, 2.0F, std::int64_t{steady}); });
  if (form == "buffers" || form == "specialized" || form == "grid" || form == "lets")
    count([&](std::int64_t n) { axpy(y, x, 2.0F, n); });
  if (form == "vectors") count([&](std::int64_t n) { axpy(y_vector, x_vector, 2.0F, n); });
  if (form == "views") count([&](std::int64_t n) { axpy(y_view, x_view, 2.0F, n); });
  if (form == "pointers") count([&](std::int64_t n) { axpy(y.data(), x.data(), 2.0F, n); });
  if (form == "stream") count([&](std::int64_t n) { axpy.on(stream)(y, x, 2.0F, n); });
}

void report_instructions() {
  fmt::print(
      "Instructions that hone adds to a warm launch of axpy(y, x, a, n) (goals: at most 320 with "
      "buffers, 40 more with facts, 100 more with raw pointers, and 20 more with a stream)\n");
  std::map<std::string, double> from_cpp;
  for (const auto& [form, what] : {std::pair{"buffers", "two buffers"},
                                   {"facts", "two buffers, with facts to compare"},
                                   {"lets", "two buffers, with a chain of eight lets"},
                                   {"vectors", "two std::vectors"},
                                   {"views", "two 2-D views"},
                                   {"pointers", "two raw pointers with extents"},
                                   {"stream", "two buffers, through .on(stream)"}}) {
    const double added = from_cpp[form] = instructions_per_launch(form, false);
    report(what, added, "the CPU's launch itself", instructions_per_launch(form, true) - added, "");
  }
  for (const auto& [form, what] : {std::pair{"specialized", "two buffers, with `specialize n multiple 2`"},
                                   {"grid", "two buffers, with a given grid"}}) {
    report(what, instructions_per_launch(form, false), "the same with any_shape",
           instructions_per_launch(form + std::string("+any_shape"), false), "");
  }
  for (const auto& [form, what] : {std::pair{"buffers", "from C: two buffers"},
                                   {"vectors", "from C: two 1-D DLPack tensors"},
                                   {"views", "from C: two 2-D DLPack tensors"},
                                   {"pointers", "from C: two raw pointers with extents"},
                                   {"stream", "from C: two buffers and a stream"}}) {
    report(what, instructions_per_launch(form + std::string("+c"), false), "from C++", from_cpp.at(form), "");
  }
}

}  // namespace hone::bench
