#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace hone::backend::cpu {

/// While it lives, this thread computes as a GPU does, whatever the application has chosen: it rounds
/// to nearest, keeps denormals and never traps.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

#ifdef __x86_64__
  // Writing the register is slow, and seldom needed.
  DefaultFloatEnvironment() {
    if (is_changed()) _mm_setcsr(default_controls);
  }
  ~DefaultFloatEnvironment() {
    if (is_changed()) _mm_setcsr(saved_);
  }

 private:
  static constexpr unsigned default_controls = 0x1F80, status_flags = 0x3F;
  bool is_changed() const { return (saved_ & ~status_flags) != default_controls; }
  unsigned saved_ = _mm_getcsr();
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace hone::backend::cpu
