// What depends on a compile's flags. The prelude is precompiled, and sees neither those nor the CPU's
// features; this is read before every source.

#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...)                     \
  ((__VA_ARGS__) ? static_cast<void>(0) \
                 : __hone_fail(__hone_place(__LINE__) "assert(" #__VA_ARGS__ ") failed"))
#endif
