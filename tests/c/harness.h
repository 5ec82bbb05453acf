// Tests in C. Each has a new engine on the device under test, and the first check that fails ends the
// program.
//
// The suite runs once for each HONE_TEST_DEVICE: `cpu`, `cuda`, and `stand-in`, on which no kernel runs.
#ifndef HONE_TESTS_C_HARNESS_H
#define HONE_TESTS_C_HARNESS_H

#include <hone/c.h>
#include <string.h>

extern hone_engine* engine;
extern hone_device device;
extern bool kernels_run;
/// For the tests' files. It is removed at the end.
extern char folder[];

void add_test(const char* name, void (*test)(void));
void check(bool holds, const char* text, const char* file, int line);
void check_status(hone_status status, hone_status wanted, const char* part, const char* file, int line);
/// Says that the rest of this test is left out.
void skip(const char* why);

#define TEST(name)                                                                     \
  static void name(void);                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
  static void name(void)

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
/// A check on what a kernel computed.
#define CHECK_RESULT(condition) CHECK(!kernels_run || (condition))
#define OK(call) check_status((call), HONE_OK, "", __FILE__, __LINE__)
/// The call must give HONE_ERROR_`kind`, with `part` in its message.
#define FAILS(kind, part, call) check_status((call), HONE_ERROR_##kind, (part), __FILE__, __LINE__)

/// Each gives an array and its count.
#define ARRAY(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define ARGS(...) ARRAY(hone_arg, __VA_ARGS__)
#define MODIFIERS(...) ARRAY(hone_modifier, __VA_ARGS__)

/// Its single thread does all the work.
#define ONE_THREAD "#pragma hone grid 1\n#pragma hone block 1\n"
/// `k(y, x, a, n)` for any dtype, with two configs and the option NEGATE.
extern const char axpy_source[];

// What these make is destroyed at the end of the test.

/// Those of `engine`.
hone_settings* default_settings(void);
/// Puts a new engine in the place of `engine`.
void use_settings(const hone_settings* settings);
/// The kernel `k` of that text.
hone_kernel* load(const char* text);
hone_kernel* with(const hone_kernel* kernel, const hone_modifier* modifiers, size_t count);
hone_buffer* zeros(hone_dtype dtype, size_t count);
/// Floats: 0, 1, 2 and so on.
hone_buffer* counting(size_t count);

float float_at(const hone_buffer* buffer, size_t index);
void* data_of(const hone_buffer* buffer);
uint64_t stat_of(int32_t stat);
/// Writes a file in `folder`. Its path lasts until the next call.
const char* write_file(const char* name, const char* text);
/// A `hone_release_fn`, whose context is an int.
void count_release(void* count);

static inline bool contains(const char* text, const char* part) { return strstr(text, part) != NULL; }

#endif
