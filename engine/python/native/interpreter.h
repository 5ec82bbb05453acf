// Between the engine's threads and Python's: references that any thread may hold, and errors both ways.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace hone::python {

namespace nb = nanobind;

/// An object that any thread may copy or drop, with or without the GIL.
using Shared = std::shared_ptr<PyObject>;
Shared share(nb::handle object);

/// A Python exception on its way through the engine.
struct Raised : std::runtime_error {
  Raised(const char* message, Shared raised) : runtime_error(message), exception(std::move(raised)) {}
  Shared exception;
};

/// Releases the GIL while it lives.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

/// Runs `action` with the GIL, on any thread. Throws Raised for what Python raises, and hone::Error once the
/// interpreter is ending.
void in_python(const std::function<void()>& action);

/// For `Settings::on_wait`: runs Python's signal handlers.
void check_signals();

/// Compilers quote sources in any encoding.
nb::str text_of(std::string_view bytes);

/// Turns the engine's errors into those of `hone._errors`, and prepares for the interpreter's end.
void connect_interpreter();

/// Drops an engine or a kernel. The last of those waits for the engine's threads, so that is done without the
/// GIL. Within a callback, where it might wait for itself, it is left to `drop_deferred`.
void drop(std::shared_ptr<const void> owner) noexcept;
void drop_deferred() noexcept;

template <class T>
class Owned {
 public:
  explicit Owned(T value) : value_(std::make_shared<const T>(std::move(value))) {}
  Owned(Owned&&) noexcept = default;
  Owned& operator=(Owned&&) = delete;
  ~Owned() { drop(std::move(value_)); }

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

 private:
  std::shared_ptr<const T> value_;
};

}  // namespace hone::python
