#include "interpreter.h"

#include <cxxabi.h>
#include <hone/error.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

namespace hone::python {
namespace {

// A thread that asks for the GIL once the interpreter has begun to end never returns.
std::atomic<bool> is_ending = false;
std::atomic<int> visitors = 0;
thread_local int own_visits = 0;
/// The GIL guards it. Never destroyed, since by then there is no interpreter.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): an empty vector, made as the module loads.
auto& deferred = *new std::vector<std::shared_ptr<const void>>;

/// Python's is the first of its process, also after a fork.
bool is_main_thread() { return gettid() == getpid(); }

struct Visit {
  Visit() { ++visitors, ++own_visits; }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { --visitors, --own_visits; }

  static bool is_allowed() { return !is_ending || is_main_thread(); }
};

void wait_for_visitors() {
  using namespace std::chrono_literals;
  is_ending = true;
  const Unlocked released;
  // One may be a daemon thread in a callback that never returns.
  for (int waits = 0; visitors > 0 && waits < 2000; ++waits) std::this_thread::sleep_for(1ms);
}

void set_error(const char* name, const Error& error) {
  PyErr_SetObject(nb::module_::import_("hone._errors").attr(name).ptr(), text_of(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Raised& raised) {
    PyErr_SetObject(nb::handle(raised.exception.get()).type().ptr(), raised.exception.get());
  } catch (const SourceError& error) {
    set_error("SourceError", error);
  } catch (const CompileError& error) {
    set_error("CompileError", error);
  } catch (const ArgumentError& error) {
    set_error("ArgumentError", error);
  } catch (const ConfigError& error) {
    set_error("ConfigError", error);
  } catch (const DeviceError& error) {
    set_error("DeviceError", error);
  } catch (const NotCachedError& error) {
    set_error("NotCachedError", error);
  } catch (const Error& error) {
    set_error("Error", error);
  }
}

}  // namespace

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(state_);
  } catch (const abi::__forced_unwind&) {
    // Python is ending, and tries to end this daemon thread by an unwinding that would abort the process.
    for (;;) pause();
  }
}

Shared share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* last) {
            const Visit visit;
            if (is_ending) return;
            const nb::gil_scoped_acquire held;
            nb::handle(last).dec_ref();
          }};
}

void in_python(const std::function<void()>& action) {
  const Visit visit;
  if (!Visit::is_allowed()) throw Error("Python is ending");
  const nb::gil_scoped_acquire held;
  try {
    action();
  } catch (const nb::python_error& error) {
    throw Raised(error.what(), share(error.value()));
  }
}

void check_signals() {
  if (!is_main_thread()) return;
  in_python([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

nb::str text_of(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

void drop(std::shared_ptr<const void> owner) noexcept {
  if (!owner) return;
  deferred.push_back(std::move(owner));
  drop_deferred();
}

void drop_deferred() noexcept {
  if (deferred.empty() || own_visits > 0) return;
  auto owners = std::exchange(deferred, {});
  const Unlocked released;
  owners.clear();
}

void connect_interpreter() {
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(wait_for_visitors));
  pthread_atfork(nullptr, nullptr, [] { visitors = own_visits; });
}

}  // namespace hone::python
