// From exceptions to statuses, and the checks that every function makes of its C arguments.
#pragma once

#include <hone/c.h>
#include <hone/error.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

namespace hone::capi {

/// A callback said so. It is no `Error`, so nothing takes it for the failure of a config.
struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A function was called wrongly. The message lacks the function's name.
struct Misuse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Of the exception that is being handled, whose message it keeps for `hone_error_message`. It throws only if
/// the thread is being cancelled.
hone_status status_of_exception(const char* function);

/// The whole body of a function of the C interface, which `function` names.
template <class Action>
[[gnu::always_inline]] inline hone_status guarded(const char* function, const Action& action) {
  try {
    action();
    return HONE_OK;
  } catch (...) {
    return status_of_exception(function);
  }
}

[[noreturn]] void refuse_null(const char* name);
[[noreturn]] void refuse_number(const char* name, std::int64_t number, const char* prefix);

template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    refuse_null(name);
  return *pointer;
}

inline std::string_view need_text(const char* text, const char* name) { return &need(text, name); }

template <class T>
std::span<const T> need_array(const T* first, std::size_t count, const char* name) {
  if (first == nullptr && count != 0) [[unlikely]]
    refuse_null(name);
  return {first, count};
}

/// The place for a new handle, which is null from now on unless the call succeeds.
template <class T>
T*& cleared(T** handle, const char* name) {
  return need(handle, name) = nullptr;
}

/// Releases it with its last copy, or at once if there is no memory for that.
std::shared_ptr<void> own_context(void* context, hone_release_fn release);

}  // namespace hone::capi
