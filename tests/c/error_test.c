// Statuses and messages, null handles, and settings.
#include <stdlib.h>

#include "harness.h"

TEST(each_kind_of_failure_has_its_status) {
  hone_kernel* k = load(axpy_source);
  const hone_buffer* y = zeros(HONE_I16, 4);
  const hone_arg args[] = {hone_arg_buffer(y), hone_arg_buffer(y), hone_arg_float(1), hone_arg_int(4)};
  FAILS(ARGUMENT, "4 arguments", hone_launch(k, args, 3, NULL, 0));
  FAILS(CONFIG, "ABSENT", hone_launch(k, args, 4, MODIFIERS(hone_option_int("ABSENT", 1))));
  FAILS(CONFIG, "JSON", hone_launch(k, args, 4, MODIFIERS(hone_config("{\"BLOCK\": "))));
  FAILS(CONFIG, "absent.json", hone_launch(k, args, 4, MODIFIERS(hone_config_file("absent.json"))));
  FAILS(NOT_CACHED, "cached-only", hone_launch(k, args, 4, MODIFIERS(hone_tune_mode(HONE_TUNE_CACHED_ONLY))));
  FAILS(COMPILE, "undeclared_name",
        hone_launch(load(ONE_THREAD "__global__ void k(short* y) { *y = undeclared_name; }"), args, 1, NULL,
                    0));
  FAILS(DEVICE, "",
        hone_launch(load(ONE_THREAD "__global__ void k() {}"), NULL, 0,
                    MODIFIERS(hone_on_device(hone_cuda(200)))));
  FAILS(SOURCE, "absent.cu", hone_load(engine, "absent.cu", "k", NULL, 0, &k));
  CHECK(k == NULL);
  FAILS(SOURCE, "no_such_kernel",
        hone_load(engine, write_file("k.cu", axpy_source), "no_such_kernel", NULL, 0, &k));
}

TEST(a_message_lasts_until_the_next_failure_and_may_be_passed_back) {
  hone_kernel* k = NULL;
  FAILS(SOURCE, "100%s.cu", hone_load(engine, "100%s.cu", "k", NULL, 0, &k));
  const char* message = hone_error_message();
  load(axpy_source);
  CHECK(hone_error_message() == message && contains(message, "100%s.cu"));
  FAILS(CONFIG, "100%s.cu", hone_settings_set(default_settings(), message, ""));
}

TEST(numbers_that_are_no_constants_are_refused) {
  hone_kernel *k = load(axpy_source), *made = NULL;
  uint64_t value = 0;
  const hone_load_option option = {99, ""};
  FAILS(ARGUMENT, "HONE_LOAD_", hone_load(engine, "k.cu", "k", &option, 1, &made));
  FAILS(ARGUMENT, "HONE_MODIFY_", hone_launch(k, NULL, 0, MODIFIERS(hone_make_modifier(0, NULL, 0, 0, 0))));
  FAILS(ARGUMENT, "HONE_TUNE_", hone_kernel_with(k, MODIFIERS(hone_tune_mode(4)), &made));
  FAILS(ARGUMENT, "HONE_STAT_", hone_engine_stat(engine, 0, &value));
  FAILS(ARGUMENT, "HONE_STAT_", hone_engine_stat(engine, 6, &value));
  const hone_file twins[] = {{"k.cu", "", 0}, {"k.cu", "", 0}};
  FAILS(ARGUMENT, "two files", hone_load_source(engine, twins, 2, "k", NULL, 0, &made));
  FAILS(ARGUMENT, "no files", hone_load_source(engine, NULL, 0, "k", NULL, 0, &made));
}

#define NULL_IS_NAMED(name, function, ...) \
  FAILS(ARGUMENT, #function ": '" name "' is null", function(__VA_ARGS__))

TEST(a_null_pointer_is_named_with_its_function) {
  hone_settings* settings = default_settings();
  hone_kernel *k = load(axpy_source), *made = NULL;
  hone_dtype dtype = HONE_VOID;
  uint64_t number = 0;
  size_t count = 0;
  double real = 0;
  NULL_IS_NAMED("settings", hone_settings_create, NULL);
  NULL_IS_NAMED("settings", hone_settings_from_environment, NULL);
  NULL_IS_NAMED("settings", hone_settings_set, NULL, "tune", "on");
  NULL_IS_NAMED("name", hone_settings_set, settings, NULL, "on");
  NULL_IS_NAMED("value", hone_settings_set, settings, "tune", NULL);
  NULL_IS_NAMED("settings", hone_settings_on_log, NULL, NULL, NULL, NULL);
  NULL_IS_NAMED("settings", hone_settings_on_progress, NULL, NULL, NULL, NULL);
  NULL_IS_NAMED("settings", hone_settings_on_wait, NULL, NULL, NULL, NULL);
  NULL_IS_NAMED("settings", hone_settings_scratch, NULL, NULL, NULL, NULL, NULL);
  NULL_IS_NAMED("engine", hone_engine_create, settings, NULL);
  NULL_IS_NAMED("engine", hone_engine_wait, NULL);
  NULL_IS_NAMED("engine", hone_engine_stat, NULL, HONE_STAT_TRIALS, &number);
  NULL_IS_NAMED("value", hone_engine_stat, engine, HONE_STAT_TRIALS, NULL);
  NULL_IS_NAMED("engine", hone_load, NULL, "k.cu", "k", NULL, 0, &made);
  NULL_IS_NAMED("path", hone_load, engine, NULL, "k", NULL, 0, &made);
  NULL_IS_NAMED("name", hone_load, engine, "k.cu", NULL, NULL, 0, &made);
  NULL_IS_NAMED("options", hone_load, engine, "k.cu", "k", NULL, 1, &made);
  NULL_IS_NAMED("kernel", hone_load, engine, "k.cu", "k", NULL, 0, NULL);
  NULL_IS_NAMED("files", hone_load_source, engine, NULL, 1, "k", NULL, 0, &made);
  NULL_IS_NAMED("file.text", hone_load_source, engine, &(hone_file){"k.cu", NULL, 1}, 1, "k", NULL, 0, &made);
  NULL_IS_NAMED("kernel", hone_kernel_with, NULL, NULL, 0, &made);
  NULL_IS_NAMED("changed", hone_kernel_with, k, NULL, 0, NULL);
  NULL_IS_NAMED("modifier.name", hone_kernel_with, k, MODIFIERS(hone_option_int(NULL, 1)), &made);
  NULL_IS_NAMED("modifier.as.text", hone_kernel_with, k, MODIFIERS(hone_config(NULL)), &made);
  NULL_IS_NAMED("modifier.as.kernel", hone_kernel_with, k, MODIFIERS(hone_reference(NULL)), &made);
  NULL_IS_NAMED("verify", hone_kernel_verify, k, "v", NULL, NULL, NULL, &made);
  NULL_IS_NAMED("kernel", hone_launch, NULL, NULL, 0, NULL, 0);
  NULL_IS_NAMED("args", hone_launch, k, NULL, 4, NULL, 0);
  NULL_IS_NAMED("modifiers", hone_launch, k, NULL, 0, NULL, 1);
  NULL_IS_NAMED("kernel", hone_prepare, NULL, NULL, 0, NULL, 0, NULL);
  NULL_IS_NAMED("args", hone_prepare, k, NULL, 4, NULL, 0, NULL);
  NULL_IS_NAMED("kernel", hone_measure, NULL, NULL, 0, NULL, 0, &real);
  NULL_IS_NAMED("microseconds", hone_measure, k, NULL, 0, NULL, 0, NULL);
  NULL_IS_NAMED("kernel", hone_variable_write, NULL, "v", NULL);
  NULL_IS_NAMED("name", hone_variable_read, k, NULL, dtype, NULL, 0);
  NULL_IS_NAMED("dtype", hone_variable_describe, k, "v", NULL, &count);
  NULL_IS_NAMED("count", hone_variable_describe, k, "v", &dtype, NULL);
  NULL_IS_NAMED("count", hone_cuda_device_count, NULL);
  NULL_IS_NAMED("device", hone_device_of, &count, NULL);
  NULL_IS_NAMED("stream", hone_stream_create, device, NULL);
  NULL_IS_NAMED("buffer", hone_buffer_create, device, HONE_U8, 1, NULL);
  NULL_IS_NAMED("buffer", hone_buffer_write, NULL, 0, &count, 1, NULL);
  NULL_IS_NAMED("buffer", hone_buffer_read, NULL, 0, &count, 1, NULL);
  NULL_IS_NAMED("body", hone_op_create, engine, "op()", NULL, 0, NULL, 0, NULL, NULL, NULL, &made);
  NULL_IS_NAMED("run", hone_run_int, NULL, "A", NULL);
  NULL_IS_NAMED("run", hone_run_double, NULL, "A", NULL);
  NULL_IS_NAMED("run", hone_run_json, NULL, "A", NULL);
  NULL_IS_NAMED("run", hone_run_device, NULL, NULL);
  NULL_IS_NAMED("run", hone_run_scratch, NULL, dtype, 0, NULL, NULL);
  NULL_IS_NAMED("run", hone_run_fill, NULL, NULL, 0);
  NULL_IS_NAMED("run", hone_run_launch, NULL, k, NULL, 0, NULL, 0);
  NULL_IS_NAMED("run", hone_run_refuse, NULL, "");

  CHECK(hone_kernel_name(NULL) == NULL && hone_kernel_parameter(NULL, 0) == NULL);
  CHECK(hone_stream_get(NULL) == NULL && hone_buffer_tensor(NULL) == NULL);
  hone_settings_destroy(NULL);
  hone_engine_destroy(NULL);
  hone_kernel_destroy(NULL);
  hone_plan_destroy(NULL);
  hone_stream_destroy(NULL);
  hone_buffer_destroy(NULL);
}

TEST(a_setting_is_checked_when_it_is_set_and_an_empty_one_is_the_default) {
  hone_settings* settings = default_settings();
  FAILS(CONFIG, "cache_dir, ", hone_settings_set(settings, "cachedir", "x"));
  OK(hone_settings_set(settings, "tune", "cached-only"));
  FAILS(CONFIG, "one of on, background", hone_settings_set(settings, "tune", "never"));
  use_settings(settings);
  const char source[] = ONE_THREAD "__global__ void k(int is_set) {}";
  const hone_kernel* before = load(source);
  OK(hone_settings_set(settings, "tune", ""));
  FAILS(NOT_CACHED, "cached-only",
        hone_launch(before, ARGS(hone_arg_int(1)), MODIFIERS(hone_on_device(device))));
  use_settings(settings);
  OK(hone_launch(load(source), ARGS(hone_arg_int(1)), MODIFIERS(hone_on_device(device))));
}

TEST(the_environment_counts_only_when_it_is_asked_for) {
  hone_settings* settings = NULL;
  hone_engine* other = NULL;
  CHECK(setenv("HONE_TUNE", "never", 1) == 0);
  FAILS(CONFIG, "HONE_TUNE is 'never'", hone_settings_from_environment(&settings));
  FAILS(CONFIG, "HONE_TUNE is 'never'", hone_engine_create(NULL, &other));
  use_settings(default_settings());
  CHECK(setenv("HONE_TUNE", "cached-only", 1) == 0);
  OK(hone_settings_from_environment(&settings));
  CHECK(unsetenv("HONE_TUNE") == 0);
  OK(hone_settings_set(settings, "cache_dir", folder));
  use_settings(settings);
  hone_settings_destroy(settings);
  FAILS(NOT_CACHED, "cached-only",
        hone_launch(load(ONE_THREAD "__global__ void k() {}"), NULL, 0, MODIFIERS(hone_on_device(device))));
}
