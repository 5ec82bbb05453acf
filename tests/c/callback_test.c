// Callbacks, and the lives of their contexts.
#include "harness.h"

/// `count_release` counts in the first field.
struct context {
  int releases;
  int calls;
  bool goes_on;
  bool has_seen;
  void* memory;
};

/// Its second config writes 2 where the first writes 1.
static const char rivals_source[] = ONE_THREAD
    "#pragma hone tune VALUE = 1, 2\n"
    "template <int VALUE> __global__ void k(float* y) { *y = VALUE; }";

static void take_log(void* given, int32_t level, const char* message) {
  struct context* context = given;
  if (level == HONE_LOG_INFO && contains(message, "compiling")) context->has_seen = true;
}

TEST(a_context_is_released_once_with_its_last_user) {
  struct context first = {0}, second = {0}, refused = {0};
  hone_settings* settings = default_settings();
  OK(hone_settings_set(settings, "log", "info"));
  OK(hone_settings_on_log(settings, take_log, &first, count_release));
  OK(hone_settings_on_log(settings, take_log, &second, count_release));
  FAILS(ARGUMENT, "null", hone_settings_on_log(NULL, take_log, &refused, count_release));
  CHECK(first.releases == 1 && refused.releases == 1);
  use_settings(settings);
  OK(hone_settings_on_log(settings, NULL, NULL, NULL));
  hone_kernel* k = NULL;
  OK(hone_load(engine, write_file("k.cu", ONE_THREAD "__global__ void k(int logged) {}"), "k", NULL, 0, &k));
  use_settings(settings);
  OK(hone_launch(k, ARGS(hone_arg_int(1)), MODIFIERS(hone_on_device(device))));
  CHECK(second.releases == 0 && second.has_seen && !first.has_seen);
  hone_kernel_destroy(k);
  CHECK(second.releases == 1);
}

static bool take_progress(void* given, const hone_progress* progress) {
  struct context* context = given;
  ++context->calls;
  CHECK(strcmp(progress->kernel, "k") == 0 && progress->device.device_type == device.device_type);
  CHECK(progress->done <= progress->expected);
  if (progress->finished)
    context->has_seen = progress->done == 2 && contains(progress->best->config, "BLOCK");
  else
    CHECK(contains(progress->latest->config, "BLOCK"));
  return context->goes_on;
}

TEST(progress_is_reported_and_can_stop_a_tuning) {
  static struct context context;
  hone_settings* settings = default_settings();
  OK(hone_settings_on_progress(settings, take_progress, &context, NULL));
  use_settings(settings);
  const hone_kernel* axpy = load(axpy_source);
  hone_buffer* y = counting(20);
  const hone_arg args[] = {hone_arg_buffer(y), hone_arg_buffer(counting(20)), hone_arg_float(1),
                           hone_arg_int(20)};
  FAILS(STOPPED, "hone_settings_on_progress", hone_launch(axpy, args, 4, NULL, 0));
  CHECK(context.calls == 1 && float_at(y, 19) == 19);
  context.goes_on = true;
  OK(hone_launch(axpy, args, 4, NULL, 0));
  CHECK(context.has_seen);
  CHECK_RESULT(float_at(y, 19) == 38);
}

static bool go_on(void* context) { return ((struct context*)context)->goes_on; }

TEST(a_wait_for_a_trial_that_never_ends_can_be_stopped) {
  if (device.device_type != HONE_DEVICE_CPU) {
    skip("only the CPU is left spinning");
    return;
  }
  static struct context context;
  hone_settings* settings = default_settings();
  OK(hone_settings_on_wait(settings, go_on, &context, NULL));
  use_settings(settings);
  const hone_kernel* k = load(ONE_THREAD
                              "#pragma hone tune A = 1, 2\n"
                              "template <int A> __global__ void k(volatile float* y) { for (;;) *y = A; }");
  FAILS(STOPPED, "hone_settings_on_wait", hone_prepare(k, ARGS(hone_arg_buffer(counting(1))), NULL, 0, NULL));
}

static void* lend(void* given, size_t bytes, hone_device where, struct CUstream_st* stream) {
  struct context* context = given;
  CHECK(bytes >= 16 && bytes <= 256 && where.device_type == device.device_type && stream == NULL);
  return context->memory;
}

static void take_back(void* given, void* memory, size_t bytes, hone_device where,
                      struct CUstream_st* stream) {
  struct context* context = given;
  CHECK(memory == lend(context, bytes, where, stream));
  ++context->calls;
}

TEST(scratch_memory_comes_from_the_callers_allocator) {
  static struct context context;
  hone_settings* settings = default_settings();
  FAILS(ARGUMENT, "both", hone_settings_scratch(settings, lend, NULL, &context, count_release));
  CHECK(context.releases == 1);
  OK(hone_settings_scratch(settings, lend, take_back, &context, NULL));
  use_settings(settings);
  const hone_kernel* k = load(ONE_THREAD
                              "#pragma hone scratch work[4]\n"
                              "__global__ void k(float* y, float* work) { *y = work[3] = 7; }");
  const hone_arg y = hone_arg_buffer(counting(1));
  FAILS(DEVICE, "scratch", hone_launch(k, &y, 1, NULL, 0));
  const hone_buffer* pool = zeros(HONE_F32, 64);
  context.memory = data_of(pool);
  OK(hone_launch(k, &y, 1, NULL, 0));
  CHECK(context.calls == 1);
  CHECK_RESULT(float_at(pool, 3) == 7);
}

static bool is_two(void* context, const char* const* names, const hone_tensor* tensors, size_t count) {
  ++((struct context*)context)->calls;
  CHECK(count == 1 && strcmp(names[0], "y") == 0 && tensors[0].device.device_type == HONE_DEVICE_CPU);
  CHECK(tensors[0].ndim == 1 && tensors[0].shape[0] == 1 && tensors[0].strides[0] == 1);
  return *(const float*)tensors[0].data == 2;
}

TEST(a_verifier_or_a_reference_judges_the_configs) {
  if (!kernels_run) {
    skip("no kernel runs");
    return;
  }
  struct context context = {0};
  const hone_kernel* k = load(rivals_source);
  hone_buffer* y = zeros(HONE_F32, 1);
  hone_kernel* verified = NULL;
  hone_plan* plan = NULL;
  OK(hone_kernel_verify(k, "is two", is_two, &context, count_release, &verified));
  OK(hone_prepare(verified, ARGS(hone_arg_buffer(y)), NULL, 0, &plan));
  CHECK(plan->trial_count == 2 && plan->trials[1]->status == HONE_TRIAL_WRONG_RESULT);
  CHECK(plan->trials[1]->is_default && plan->trials[1]->detail[0] != '\0');
  hone_plan_destroy(plan);
  OK(hone_launch(verified, ARGS(hone_arg_buffer(y)), NULL, 0));
  CHECK(float_at(y, 0) == 2 && context.calls >= 2 && context.releases == 0);
  hone_kernel_destroy(verified);
  CHECK(context.releases == 1);

  OK(hone_launch(k, ARGS(hone_arg_buffer(y)), NULL, 0));
  CHECK(float_at(y, 0) == 1);
  const hone_kernel* two = load(ONE_THREAD "__global__ void k(float* y) { *y = 2; }");
  OK(hone_launch(k, ARGS(hone_arg_buffer(y)), MODIFIERS(hone_reference(two))));
  CHECK(float_at(y, 0) == 2);
}
