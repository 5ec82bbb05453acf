// What other runtimes do to a library: small stacks, and calls while the process ends.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

static void* launch_fields(void* y) {
  const hone_kernel* k = load(ONE_THREAD
                              "#pragma hone tune A = 1, 2\n"
                              "struct P { float* y; };\n"
                              "template <int A> __global__ void k(P p) { *p.y = 3; }");
  const hone_arg field = hone_field("y", hone_arg_buffer(y));
  OK(hone_launch(k, ARGS(hone_arg_fields(&field, 1)), NULL, 0));
  return NULL;
}

TEST(a_first_launch_fits_in_a_stack_of_256_kib) {
#ifdef HONE_SANITIZED
  const size_t stack = (size_t)4 << 20;
#else
  const size_t stack = (size_t)256 << 10;
#endif
  hone_buffer* y = zeros(HONE_F32, 1);
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, stack) == 0);
  CHECK(pthread_create(&thread, &attributes, launch_fields, y) == 0 && pthread_join(thread, NULL) == 0);
  pthread_attr_destroy(&attributes);
  CHECK_RESULT(float_at(y, 0) == 3);
}

static hone_kernel* last_kernel;
static hone_buffer* last_buffer;
static hone_stream* last_stream;

static void use_at_exit(void) {
  if (last_kernel == NULL) return;
  bool is_right = hone_launch(last_kernel, NULL, 0, NULL, 0) == HONE_ERROR_ARGUMENT &&
                  contains(hone_error_message(), "1 argument");
  // A GPU's driver may have shut down by now.
  if (device.device_type == HONE_DEVICE_CPU) {
    is_right = is_right && hone_launch(last_kernel, ARGS(hone_arg_buffer(last_buffer)), NULL, 0) == HONE_OK &&
               *(const float*)data_of(last_buffer) == 2;
  }
  hone_kernel_destroy(last_kernel);
  hone_buffer_destroy(last_buffer);
  hone_stream_destroy(last_stream);
  if (is_right) return;
  printf("FAILED at exit: %s\n", hone_error_message());
  _Exit(1);
}

/// Before hone's first use, so that the handler runs after the destructors of all that hone makes.
__attribute__((constructor)) static void register_handler(void) { CHECK(atexit(use_at_exit) == 0); }

TEST(handles_can_be_used_and_destroyed_at_exit) {
  const char* path = write_file("k.cu", ONE_THREAD "__global__ void k(float* y) { ++*y; }");
  OK(hone_load(engine, path, "k", NULL, 0, &last_kernel));
  OK(hone_buffer_create(device, HONE_F32, 1, &last_buffer));
  OK(hone_stream_create(device, &last_stream));
  OK(hone_launch(last_kernel, ARGS(hone_arg_buffer(last_buffer)), NULL, 0));
}
