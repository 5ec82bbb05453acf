// What programs that are already compiled depend on. Add to this file, and never change what is in it.
#include <dlfcn.h>

#include "harness.h"

/// Whether a program that finds the function through libhone-c reaches the one in libhone.
static bool is_exported(const char* name) {
  void* library = dlopen("libhone-c.so.1", RTLD_NOW | RTLD_NOLOAD);
  Dl_info place;
  CHECK(library != NULL);
  const bool is_found = dladdr(dlsym(library, name), &place) != 0 && contains(place.dli_fname, "/libhone.so");
  dlclose(library);
  return is_found;
}

#define FUNCTION(result, name, ...) \
  CHECK(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)) && is_exported(#name))

TEST(functions_keep_their_types) {
  CHECK(hone_c_revision() == HONE_C_REVISION && strchr(hone_version(), '.') != NULL);
  FUNCTION(const char*, hone_error_message, void);
  FUNCTION(const char*, hone_version, void);
  FUNCTION(int32_t, hone_c_revision, void);
  FUNCTION(hone_status, hone_cuda_device_count, int32_t*);
  FUNCTION(hone_status, hone_device_of, const void*, hone_device*);
  FUNCTION(hone_status, hone_synchronize, hone_device, struct CUstream_st*);
  FUNCTION(hone_status, hone_stream_create, hone_device, hone_stream**);
  FUNCTION(struct CUstream_st*, hone_stream_get, const hone_stream*);
  FUNCTION(void, hone_stream_destroy, hone_stream*);
  FUNCTION(hone_status, hone_buffer_create, hone_device, hone_dtype, size_t, hone_buffer**);
  FUNCTION(const hone_tensor*, hone_buffer_tensor, const hone_buffer*);
  FUNCTION(hone_status, hone_buffer_write, hone_buffer*, size_t, const void*, size_t, struct CUstream_st*);
  FUNCTION(hone_status, hone_buffer_read, const hone_buffer*, size_t, void*, size_t, struct CUstream_st*);
  FUNCTION(void, hone_buffer_destroy, hone_buffer*);
  FUNCTION(hone_status, hone_settings_create, hone_settings**);
  FUNCTION(hone_status, hone_settings_from_environment, hone_settings**);
  FUNCTION(hone_status, hone_settings_set, hone_settings*, const char*, const char*);
  FUNCTION(void, hone_settings_destroy, hone_settings*);
  FUNCTION(hone_status, hone_settings_on_log, hone_settings*, hone_log_fn, void*, hone_release_fn);
  FUNCTION(hone_status, hone_settings_on_progress, hone_settings*, hone_progress_fn, void*, hone_release_fn);
  FUNCTION(hone_status, hone_settings_on_wait, hone_settings*, hone_wait_fn, void*, hone_release_fn);
  FUNCTION(hone_status, hone_settings_scratch, hone_settings*, hone_acquire_fn, hone_return_fn, void*,
           hone_release_fn);
  FUNCTION(hone_status, hone_engine_create, const hone_settings*, hone_engine**);
  FUNCTION(void, hone_engine_destroy, hone_engine*);
  FUNCTION(hone_status, hone_engine_wait, const hone_engine*);
  FUNCTION(hone_status, hone_engine_stat, const hone_engine*, int32_t, uint64_t*);
  FUNCTION(hone_status, hone_load, const hone_engine*, const char*, const char*, const hone_load_option*,
           size_t, hone_kernel**);
  FUNCTION(hone_status, hone_load_source, const hone_engine*, const hone_file*, size_t, const char*,
           const hone_load_option*, size_t, hone_kernel**);
  FUNCTION(void, hone_kernel_destroy, hone_kernel*);
  FUNCTION(const char*, hone_kernel_name, const hone_kernel*);
  FUNCTION(const char*, hone_kernel_parameter, const hone_kernel*, size_t);
  FUNCTION(hone_status, hone_kernel_with, const hone_kernel*, const hone_modifier*, size_t, hone_kernel**);
  FUNCTION(hone_status, hone_kernel_verify, const hone_kernel*, const char*, hone_verify_fn, void*,
           hone_release_fn, hone_kernel**);
  FUNCTION(hone_status, hone_launch, const hone_kernel*, const hone_arg*, size_t, const hone_modifier*,
           size_t);
  FUNCTION(hone_status, hone_prepare, const hone_kernel*, const hone_arg*, size_t, const hone_modifier*,
           size_t, hone_plan**);
  FUNCTION(void, hone_plan_destroy, hone_plan*);
  FUNCTION(hone_status, hone_measure, const hone_kernel*, const hone_arg*, size_t, const hone_modifier*,
           size_t, double*);
  FUNCTION(hone_status, hone_variable_write, const hone_kernel*, const char*, const hone_arg*);
  FUNCTION(hone_status, hone_variable_read, const hone_kernel*, const char*, hone_dtype, void*, size_t);
  FUNCTION(hone_status, hone_variable_describe, const hone_kernel*, const char*, hone_dtype*, size_t*);
  FUNCTION(hone_status, hone_op_create, const hone_engine*, const char*, const hone_parameter*, size_t,
           const char* const*, size_t, hone_body_fn, void*, hone_release_fn, hone_kernel**);
  FUNCTION(hone_status, hone_run_int, hone_run*, const char*, int64_t*);
  FUNCTION(hone_status, hone_run_double, hone_run*, const char*, double*);
  FUNCTION(hone_status, hone_run_json, hone_run*, const char*, const char**);
  FUNCTION(hone_status, hone_run_device, hone_run*, hone_device*);
  FUNCTION(hone_status, hone_run_scratch, hone_run*, hone_dtype, int32_t, const int64_t*, hone_tensor*);
  FUNCTION(hone_status, hone_run_fill, hone_run*, const hone_arg*, uint8_t);
  FUNCTION(hone_status, hone_run_launch, hone_run*, const hone_kernel*, const hone_arg*, size_t,
           const hone_modifier*, size_t);
  FUNCTION(hone_status, hone_run_refuse, hone_run*, const char*);
}

TEST(callbacks_keep_their_types) {
  CHECK(__builtin_types_compatible_p(hone_release_fn, void (*)(void*)));
  CHECK(__builtin_types_compatible_p(hone_log_fn, void (*)(void*, int32_t, const char*)));
  CHECK(__builtin_types_compatible_p(hone_progress_fn, bool (*)(void*, const hone_progress*)));
  CHECK(__builtin_types_compatible_p(hone_wait_fn, bool (*)(void*)));
  CHECK(__builtin_types_compatible_p(hone_acquire_fn,
                                     void* (*)(void*, size_t, hone_device, struct CUstream_st*)));
  CHECK(__builtin_types_compatible_p(hone_return_fn,
                                     void (*)(void*, void*, size_t, hone_device, struct CUstream_st*)));
  CHECK(__builtin_types_compatible_p(hone_verify_fn,
                                     bool (*)(void*, const char* const*, const hone_tensor*, size_t)));
  CHECK(__builtin_types_compatible_p(hone_body_fn, hone_status(*)(void*, hone_run*, const hone_arg*)));
}

static bool count_from(int first, const int* constants, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (constants[i] != first + (int)i) return false;
  }
  return true;
}

#define COUNT_FROM(first, ...) CHECK(count_from(first, ARRAY(int, __VA_ARGS__)))

TEST(constants_keep_their_numbers) {
  COUNT_FROM(0, HONE_OK, HONE_ERROR_SOURCE, HONE_ERROR_COMPILE, HONE_ERROR_ARGUMENT, HONE_ERROR_CONFIG,
             HONE_ERROR_DEVICE, HONE_ERROR_NOT_CACHED, HONE_ERROR_STOPPED, HONE_ERROR_MEMORY,
             HONE_ERROR_OTHER);
  COUNT_FROM(1, HONE_DEVICE_CPU, HONE_DEVICE_CUDA);
  COUNT_FROM(0, HONE_LOG_ERROR, HONE_LOG_WARN, HONE_LOG_INFO, HONE_LOG_DEBUG);
  COUNT_FROM(0, HONE_TRIAL_OK, HONE_TRIAL_COMPILE_FAILED, HONE_TRIAL_DOES_NOT_FIT, HONE_TRIAL_WRONG_RESULT,
             HONE_TRIAL_CRASHED, HONE_TRIAL_TIMED_OUT);
  COUNT_FROM(1, HONE_STAT_COMPILES, HONE_STAT_TRIALS, HONE_STAT_MEMORY_HITS, HONE_STAT_DISK_HITS,
             HONE_STAT_REMOTE_HITS);
  COUNT_FROM(1, HONE_ARG_INT, HONE_ARG_UINT, HONE_ARG_FLOAT, HONE_ARG_DOUBLE, HONE_ARG_BOOL, HONE_ARG_VALUE,
             HONE_ARG_TENSOR, HONE_ARG_MANAGED, HONE_ARG_BUFFER, HONE_ARG_POINTER, HONE_ARG_NULL,
             HONE_ARG_FIELDS, HONE_ARG_LIST, HONE_ARG_DEFAULT);
  COUNT_FROM(1, HONE_ARG_READONLY);
  COUNT_FROM(1, HONE_LOAD_INCLUDE, HONE_LOAD_DEFINE, HONE_LOAD_FLAG, HONE_LOAD_DIRECTIVE, HONE_LOAD_LINK,
             HONE_LOAD_SIGNATURE, HONE_LOAD_COMPILER);
  COUNT_FROM(0, HONE_TUNE_ON, HONE_TUNE_BACKGROUND, HONE_TUNE_OFF, HONE_TUNE_CACHED_ONLY);
  COUNT_FROM(1, HONE_MODIFY_STREAM, HONE_MODIFY_DEVICE, HONE_MODIFY_GRID, HONE_MODIFY_BLOCK,
             HONE_MODIFY_SHARED, HONE_MODIFY_TUNE_MODE, HONE_MODIFY_OPTION_INT, HONE_MODIFY_OPTION_BOOL,
             HONE_MODIFY_OPTION_DOUBLE, HONE_MODIFY_OPTION_STRING, HONE_MODIFY_OPTION_JSON,
             HONE_MODIFY_CONFIG, HONE_MODIFY_CONFIG_FILE, HONE_MODIFY_REFERENCE);
  COUNT_FROM(1, HONE_TAKES_TENSOR, HONE_TAKES_POINTER, HONE_TAKES_CONST_POINTER, HONE_TAKES_VALUE);
}

#define AT(type, field, offset) (offsetof(type, field) == (offset))

TEST(structs_that_a_program_fills_keep_their_layouts) {
  CHECK(sizeof(hone_device) == 8 && AT(hone_device, device_type, 0) && AT(hone_device, device_id, 4));
  CHECK(sizeof(hone_dtype) == 4 && AT(hone_dtype, code, 0) && AT(hone_dtype, bits, 1) &&
        AT(hone_dtype, lanes, 2));
  CHECK(sizeof(hone_tensor) == 48 && AT(hone_tensor, data, 0) && AT(hone_tensor, device, 8) &&
        AT(hone_tensor, ndim, 16) && AT(hone_tensor, dtype, 20) && AT(hone_tensor, shape, 24) &&
        AT(hone_tensor, strides, 32) && AT(hone_tensor, byte_offset, 40));
  CHECK(sizeof(hone_arg) == 32 && AT(hone_arg, kind, 0) && AT(hone_arg, flags, 2) && AT(hone_arg, dtype, 4) &&
        AT(hone_arg, as, 8) && AT(hone_arg, count, 16) && AT(hone_arg, name, 24));
  CHECK(sizeof(hone_modifier) == 40 && AT(hone_modifier, kind, 0) && AT(hone_modifier, name, 8) &&
        AT(hone_modifier, as, 16));
  CHECK(sizeof(hone_load_option) == 16 && AT(hone_load_option, kind, 0) && AT(hone_load_option, text, 8));
  CHECK(sizeof(hone_file) == 24 && AT(hone_file, path, 0) && AT(hone_file, text, 8) &&
        AT(hone_file, size, 16));
  CHECK(sizeof(hone_parameter) == 8 && AT(hone_parameter, kind, 0) && AT(hone_parameter, dtype, 4));
}

TEST(structs_that_hone_fills_grow_only_at_their_ends) {
  CHECK(AT(hone_resources, threads, 0) && AT(hone_resources, static_shared, 8) &&
        AT(hone_resources, dynamic_shared, 16) && AT(hone_resources, registers, 24) &&
        AT(hone_resources, local, 32) && AT(hone_resources, spill_stores, 40) &&
        AT(hone_resources, spill_loads, 48) && AT(hone_resources, occupancy, 56));
  CHECK(AT(hone_trial, config, 0) && AT(hone_trial, status, 8) && AT(hone_trial, is_default, 12) &&
        AT(hone_trial, detail, 16) && AT(hone_trial, time_us, 24) && AT(hone_trial, resources, 32));
  CHECK(AT(hone_progress, kernel, 0) && AT(hone_progress, device, 8) && AT(hone_progress, done, 16) &&
        AT(hone_progress, expected, 24) && AT(hone_progress, seconds, 32) && AT(hone_progress, latest, 40) &&
        AT(hone_progress, best, 48) && AT(hone_progress, finished, 56));
  CHECK(AT(hone_plan, config, 0) && AT(hone_plan, types, 8) && AT(hone_plan, device, 16) &&
        AT(hone_plan, model, 24) && AT(hone_plan, grid, 32) && AT(hone_plan, block, 44) &&
        AT(hone_plan, cluster, 56) && AT(hone_plan, shared, 68) && AT(hone_plan, resources, 72) &&
        AT(hone_plan, trials, 80) && AT(hone_plan, trial_count, 88) && AT(hone_plan, facts, 96) &&
        AT(hone_plan, fact_count, 104) && AT(hone_plan, gain, 112));
}
