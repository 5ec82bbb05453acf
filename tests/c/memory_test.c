// Buffers, streams and variables.
#include "harness.h"

TEST(a_buffer_starts_as_zeros_and_is_copied_in_parts) {
  hone_buffer* buffer = zeros(HONE_U16, 4);
  const hone_tensor* tensor = hone_buffer_tensor(buffer);
  CHECK(tensor->ndim == 1 && tensor->shape[0] == 4 && tensor->strides[0] == 1 && tensor->dtype.bits == 16);
  CHECK((uintptr_t)tensor->data % 256 == 0);
  hone_device found = {0, 0};
  OK(hone_device_of(tensor->data, &found));
  CHECK(found.device_type == device.device_type);
  OK(hone_device_of(&found, &found));
  CHECK(found.device_type == HONE_DEVICE_CPU);

  uint16_t values[] = {7, 8, 9, 10};
  OK(hone_buffer_write(buffer, 2, values, 4, NULL));
  FAILS(ARGUMENT, "has 8 bytes", hone_buffer_write(buffer, 2, values, 8, NULL));
  FAILS(ARGUMENT, "has 8 bytes", hone_buffer_read(buffer, SIZE_MAX, values, 2, NULL));
  FAILS(ARGUMENT, "has 8 bytes", hone_buffer_read(buffer, 2, values, SIZE_MAX, NULL));
  FAILS(ARGUMENT, "'host' is null", hone_buffer_read(buffer, 0, NULL, 2, NULL));
  OK(hone_buffer_read(buffer, 0, values, sizeof values, NULL));
  CHECK(values[0] == 0 && values[1] == 7 && values[2] == 8 && values[3] == 0);
  OK(hone_buffer_read(zeros(HONE_F32, 0), 0, NULL, 0, NULL));
}

TEST(a_buffer_that_cannot_be_had_is_an_error) {
  hone_buffer* buffer = zeros(HONE_U8, 1);
  FAILS(DEVICE, "no room", hone_buffer_create(device, HONE_U64, SIZE_MAX / 4, &buffer));
  CHECK(buffer == NULL);
  FAILS(DEVICE, "", hone_buffer_create(hone_cuda(200), HONE_U8, 1, &buffer));
  FAILS(ARGUMENT, "no device 256", hone_buffer_create(hone_cuda(256), HONE_U8, 1, &buffer));
  FAILS(ARGUMENT, "HONE_VOID", hone_buffer_create(device, HONE_VOID, 1, &buffer));
}

TEST(launches_and_copies_are_ordered_in_a_stream) {
  hone_stream* stream = NULL;
  OK(hone_stream_create(device, &stream));
  struct CUstream_st* queue = hone_stream_get(stream);
  CHECK((queue == NULL) == (device.device_type == HONE_DEVICE_CPU));
  // It is slow, so that a launch in another stream would be overtaken.
  const hone_kernel* k = load(ONE_THREAD
                              "__global__ void k(volatile float* y, int n) {\n"
                              "  for (int i = 0; i < n; ++i) *y = *y + 1;\n"
                              "}");
  const hone_kernel* queued = with(k, MODIFIERS(hone_on_stream(queue)));
  hone_buffer* y = zeros(HONE_F32, 1);
  const hone_arg args[] = {hone_arg_buffer(y), hone_arg_int(20000)};
  float value = 5;
  OK(hone_buffer_write(y, 0, &value, sizeof value, queue));
  OK(hone_launch(k, args, 2, MODIFIERS(hone_on_stream(queue))));
  OK(hone_launch(queued, args, 2, NULL, 0));
  OK(hone_buffer_read(y, 0, &value, sizeof value, queue));
  CHECK_RESULT(value == 40005);
  OK(hone_launch(queued, args, 2, NULL, 0));
  OK(hone_synchronize(device, queue));
  CHECK_RESULT(float_at(y, 0) == 60005);
  OK(hone_launch(queued, args, 2, MODIFIERS(hone_on_stream(NULL))));
  CHECK_RESULT(float_at(y, 0) == 80005);
  hone_stream_destroy(stream);
}

TEST(variables_are_written_read_and_described) {
  const hone_kernel* loaded = load(ONE_THREAD
                                   "__constant__ float taps[4];\n"
                                   "__device__ unsigned long long calls;\n"
                                   "__global__ void k(float* y) { *y = taps[0] + taps[3], ++calls; }");
  const hone_kernel* k = with(loaded, MODIFIERS(hone_on_device(device)));
  hone_dtype dtype = HONE_VOID;
  size_t count = 0;
  OK(hone_variable_describe(k, "taps", &dtype, &count));
  CHECK(dtype.code == HONE_F32.code && dtype.bits == 32 && count == 4);

  const hone_arg all = hone_arg_buffer(counting(4));
  const hone_arg numbers[] = {hone_arg_int(10), hone_arg_double(0.5)};
  const hone_arg first = hone_arg_list(numbers, 2), large = hone_arg_uint(UINT64_MAX - 1);
  OK(hone_variable_write(k, "taps", &all));
  OK(hone_variable_write(k, "taps", &first));
  OK(hone_variable_write(k, "calls", &large));
  hone_buffer* y = zeros(HONE_F32, 1);
  OK(hone_launch(k, ARGS(hone_arg_buffer(y)), NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 13);
  float taps[] = {-1, -1, -1, -1};
  OK(hone_variable_read(k, "taps", HONE_F32, taps, 3));
  CHECK(taps[0] == 10 && taps[1] == 0.5F && taps[2] == 2 && taps[3] == -1);
  uint64_t calls = 0;
  OK(hone_variable_read(k, "calls", HONE_VOID, &calls, sizeof calls));
  CHECK_RESULT(calls == UINT64_MAX);

  const hone_arg too_long = hone_arg_buffer(counting(5)), mixed = hone_arg_list(&all, 1);
  FAILS(ARGUMENT, "taps", hone_variable_write(k, "taps", &too_long));
  FAILS(ARGUMENT, "only numbers", hone_variable_write(k, "taps", &mixed));
  FAILS(ARGUMENT, "'value' is null", hone_variable_write(k, "taps", NULL));
  FAILS(ARGUMENT, "has 4 elements, and 5", hone_variable_read(k, "taps", HONE_F32, taps, 5));
  FAILS(ARGUMENT, "not of i32", hone_variable_read(k, "taps", HONE_I32, taps, 1));
  FAILS(CONFIG, "absent", hone_variable_describe(k, "absent", &dtype, &count));
}
