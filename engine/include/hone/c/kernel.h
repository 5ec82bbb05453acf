// Part of <hone/c.h>: loading kernels, and launching them. An array may be null if its count is 0.
#ifndef HONE_C_KERNEL_H
#define HONE_C_KERNEL_H

#include <hone/c/arguments.h>
#include <hone/c/engine.h>

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, performance-enum-size): this is C

/// A loaded kernel, or an op. It never changes.
typedef struct hone_kernel hone_kernel;

/// What the host adds to a kernel's source. Each kind may be repeated; of the last two, the last one counts.
enum {
  /// A folder that is searched for headers, after that of the kernel's file.
  HONE_LOAD_INCLUDE = 1,
  /// A macro: `NAME` or `NAME=VALUE`.
  HONE_LOAD_DEFINE = 2,
  /// A compiler flag, in NVRTC's spelling.
  HONE_LOAD_FLAG = 3,
  /// A directive without `#pragma hone`. It adds to the file's, or replaces one on the same subject.
  HONE_LOAD_DIRECTIVE = 4,
  /// A file that defines what the kernel only declares.
  HONE_LOAD_LINK = 5,
  /// The declaration, such as `void f(float* x)`, of a kernel that is overloaded or that hone cannot read.
  HONE_LOAD_SIGNATURE = 6,
  /// What compiles for a GPU: "nvrtc" or "nvcc".
  HONE_LOAD_COMPILER = 7
};
typedef struct hone_load_option {
  int32_t kind;
  const char* text;
} hone_load_option;

/// A file in memory. Its text need not end in a zero.
typedef struct hone_file {
  const char* path;
  const char* text;
  size_t size;
} hone_file;

/// Reads the declaration and the directives of the kernel `name`, and compiles nothing.
HONE_C_API hone_status hone_load(const hone_engine* engine, const char* path, const char* name,
                                 const hone_load_option* options, size_t option_count, hone_kernel** kernel);
/// The same from memory. The first file has the kernel, and an `#include` seeks the others before any folder.
HONE_C_API hone_status hone_load_source(const hone_engine* engine, const hone_file* files, size_t file_count,
                                        const char* name, const hone_load_option* options,
                                        size_t option_count, hone_kernel** kernel);
HONE_C_API void hone_kernel_destroy(hone_kernel* kernel);

/// These texts last as long as the handle, and are null if that is.
HONE_C_API const char* hone_kernel_name(const hone_kernel* kernel);
/// The name of a parameter that the caller passes; null past the last. That of a pack ends in `...`.
HONE_C_API const char* hone_kernel_parameter(const hone_kernel* kernel, size_t index);

/// What a launch does when the cache has no tuning record for it.
enum { HONE_TUNE_ON = 0, HONE_TUNE_BACKGROUND = 1, HONE_TUNE_OFF = 2, HONE_TUNE_CACHED_ONLY = 3 };

/// The kinds of modifiers, each with the fields that it uses.
enum {
  /// `as.stream`.
  HONE_MODIFY_STREAM = 1,
  /// `as.device`.
  HONE_MODIFY_DEVICE = 2,
  /// All three of `as.numbers`.
  HONE_MODIFY_GRID = 3,
  HONE_MODIFY_BLOCK = 4,
  /// The first of them.
  HONE_MODIFY_SHARED = 5,
  HONE_MODIFY_TUNE_MODE = 6,
  /// `name`, and the first of `as.numbers`, or `as.real`, or `as.text`.
  HONE_MODIFY_OPTION_INT = 7,
  HONE_MODIFY_OPTION_BOOL = 8,
  HONE_MODIFY_OPTION_DOUBLE = 9,
  HONE_MODIFY_OPTION_STRING = 10,
  HONE_MODIFY_OPTION_JSON = 11,
  /// `as.text`.
  HONE_MODIFY_CONFIG = 12,
  HONE_MODIFY_CONFIG_FILE = 13,
  /// `as.kernel`.
  HONE_MODIFY_REFERENCE = 14
};

/// A change to a kernel, for one call or for a new handle. Of two on one subject, the later counts.
typedef struct hone_modifier {
  int32_t kind;
  const char* name;
  union {
    int64_t numbers[3];
    double real;
    const char* text;
    struct CUstream_st* stream;
    hone_device device;
    const hone_kernel* kernel;
  } as;
} hone_modifier;

static inline hone_modifier hone_make_modifier(int32_t kind, const char* name, int64_t x, int64_t y,
                                               int64_t z) {
  const hone_modifier modifier = {kind, name, {{x, y, z}}};
  return modifier;
}
static inline hone_modifier hone_make_text_modifier(int32_t kind, const char* name, const char* text) {
  hone_modifier modifier = hone_make_modifier(kind, name, 0, 0, 0);
  modifier.as.text = text;
  return modifier;
}

/// The stream must last as long as a handle that has this modifier is used.
static inline hone_modifier hone_on_stream(struct CUstream_st* stream) {
  hone_modifier modifier = hone_make_modifier(HONE_MODIFY_STREAM, NULL, 0, 0, 0);
  modifier.as.stream = stream;
  return modifier;
}
/// For kernels without tensors, and to spare raw pointers a query of the driver.
static inline hone_modifier hone_on_device(hone_device device) {
  hone_modifier modifier = hone_make_modifier(HONE_MODIFY_DEVICE, NULL, 0, 0, 0);
  modifier.as.device = device;
  return modifier;
}
/// These three stand in for the directives of the same names. An op refuses them.
static inline hone_modifier hone_grid(int64_t x, int64_t y, int64_t z) {
  return hone_make_modifier(HONE_MODIFY_GRID, NULL, x, y, z);
}
static inline hone_modifier hone_block(int64_t x, int64_t y, int64_t z) {
  return hone_make_modifier(HONE_MODIFY_BLOCK, NULL, x, y, z);
}
static inline hone_modifier hone_shared(int64_t bytes) {
  return hone_make_modifier(HONE_MODIFY_SHARED, NULL, bytes, 0, 0);
}
/// Takes the place of the setting `tune`.
static inline hone_modifier hone_tune_mode(int32_t mode) {
  return hone_make_modifier(HONE_MODIFY_TUNE_MODE, NULL, mode, 0, 0);
}

/// Each sets an `option`.
static inline hone_modifier hone_option_int(const char* name, int64_t value) {
  return hone_make_modifier(HONE_MODIFY_OPTION_INT, name, value, 0, 0);
}
static inline hone_modifier hone_option_bool(const char* name, bool value) {
  return hone_make_modifier(HONE_MODIFY_OPTION_BOOL, name, value ? 1 : 0, 0, 0);
}
static inline hone_modifier hone_option_double(const char* name, double value) {
  hone_modifier modifier = hone_make_modifier(HONE_MODIFY_OPTION_DOUBLE, name, 0, 0, 0);
  modifier.as.real = value;
  return modifier;
}

// The next five may allocate at each call. Give them to `hone_kernel_with`, once.

static inline hone_modifier hone_option_string(const char* name, const char* value) {
  return hone_make_text_modifier(HONE_MODIFY_OPTION_STRING, name, value);
}
/// For lists, and integers from 2^63 up.
static inline hone_modifier hone_option_json(const char* name, const char* json) {
  return hone_make_text_modifier(HONE_MODIFY_OPTION_JSON, name, json);
}
/// Pins a config, so that nothing is tuned. Tunables that it leaves out take their first value.
static inline hone_modifier hone_config(const char* json) {
  return hone_make_text_modifier(HONE_MODIFY_CONFIG, NULL, json);
}
static inline hone_modifier hone_config_file(const char* path) {
  return hone_make_text_modifier(HONE_MODIFY_CONFIG_FILE, NULL, path);
}
/// In tuning, configs must agree with `kernel` rather than with the default config. It takes the same
/// arguments, and is of the same engine.
static inline hone_modifier hone_reference(const hone_kernel* kernel) {
  hone_modifier modifier = hone_make_modifier(HONE_MODIFY_REFERENCE, NULL, 0, 0, 0);
  modifier.as.kernel = kernel;
  return modifier;
}

/// Another handle, which shares what was compiled and tuned, and has the modifiers for all its calls.
HONE_C_API hone_status hone_kernel_with(const hone_kernel* kernel, const hone_modifier* modifiers,
                                        size_t modifier_count, hone_kernel** changed);

/// Judges what one trial left in the launch's tensors. They are views of host memory, with strides, sorted by
/// `names`. A tensor of structs comes as u8, with a last dimension for their bytes.
typedef bool (*hone_verify_fn)(void* context, const char* const* names, const hone_tensor* tensors,
                               size_t count);
/// Another handle, in whose tunings `verify` judges each config, on the thread that tunes. Records know the
/// function by `name`, so change that when its verdicts change. With null, it judges a stored record again.
HONE_C_API hone_status hone_kernel_verify(const hone_kernel* kernel, const char* name, hone_verify_fn verify,
                                          void* context, hone_release_fn release, hone_kernel** changed);

/// Launches, first compiling and tuning if this specialization is new. A launch on a GPU is asynchronous. A
/// warm launch takes no lock and allocates nothing.
HONE_C_API hone_status hone_launch(const hone_kernel* kernel, const hone_arg* args, size_t count,
                                   const hone_modifier* modifiers, size_t modifier_count);

/// What a launch would run. It may gain fields at its end.
typedef struct hone_plan {
  /// In JSON, as `hone_config` takes it.
  const char* config;
  /// A JSON object with the dtype of each parameter, such as `{"n": "i32", "x": "f16"}`.
  const char* types;
  hone_device device;
  /// What tuning records are specific to, such as "NVIDIA H200, 132 processors".
  const char* model;
  uint32_t grid[3];
  uint32_t block[3];
  /// In blocks.
  uint32_t cluster[3];
  /// Bytes of dynamic shared memory.
  uint32_t shared;
  /// Null for an op, and for a launch whose grid is empty.
  const hone_resources* resources;
  /// Of the launch's tuning record, if it has one: the fastest first, failures last.
  const hone_trial* const* trials;
  size_t trial_count;
  /// What `specialize auto` has compiled in, such as "n = 768", and how many times as fast that made it.
  const char* const* facts;
  size_t fact_count;
  double gain;
} hone_plan;

/// Compiles and tunes as a launch would, and launches nothing. `plan` may be null.
HONE_C_API hone_status hone_prepare(const hone_kernel* kernel, const hone_arg* args, size_t count,
                                    const hone_modifier* modifiers, size_t modifier_count, hone_plan** plan);
HONE_C_API void hone_plan_destroy(hone_plan* plan);

/// Prepares, and gives the median time of a launch on private copies of the tensors.
HONE_C_API hone_status hone_measure(const hone_kernel* kernel, const hone_arg* args, size_t count,
                                    const hone_modifier* modifiers, size_t modifier_count,
                                    double* microseconds);

// A `__device__`, `__constant__` or `__managed__` variable of the kernel's source is on the handle's device,
// and its copies are ordered in the handle's stream. They are complete when they return.

/// Overwrites its first elements. A number, or a list of them, is converted. A tensor, a buffer, a struct or
/// a pointer must be of the variable's own type.
HONE_C_API hone_status hone_variable_write(const hone_kernel* kernel, const char* name,
                                           const hone_arg* value);
/// Reads its first `count` elements, which must be of `dtype`. With HONE_VOID, those are bytes of any type.
HONE_C_API hone_status hone_variable_read(const hone_kernel* kernel, const char* name, hone_dtype dtype,
                                          void* elements, size_t count);
/// The dtype of its elements, and their number.
HONE_C_API hone_status hone_variable_describe(const hone_kernel* kernel, const char* name, hone_dtype* dtype,
                                              size_t* count);

// NOLINTEND(modernize-use-using, modernize-use-nullptr, performance-enum-size)

#endif
