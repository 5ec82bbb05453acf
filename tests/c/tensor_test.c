// DLPack's tensors: strides, offsets and dtypes.
#include <stdio.h>

#include "harness.h"

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

/// Writes the last element of the matrix x.
static const char last_source[] = ONE_THREAD
    "#pragma hone arg at = (x.shape[0] - 1) * x.stride[0] + (x.shape[1] - 1) * x.stride[1]\n"
    "__global__ void k(float* y, const float* x, long long at) { *y = x[at]; }";

/// Writes the sum of x, less 1.
static const char sum_source[] = ONE_THREAD
    "#pragma hone arg n = x.size\n"
    "__global__ void k(float* y, const float* x, int n) {\n"
    "  *y = -1;\n"
    "  for (int i = 0; i < n; ++i) *y += x[i];\n"
    "}";

static hone_status launch_on(const hone_kernel* k, const hone_buffer* y, hone_arg x) {
  return hone_launch(k, ARGS(hone_arg_buffer(y), x), NULL, 0);
}

TEST(strides_and_offsets_reach_the_kernel) {
  const hone_kernel* last = load(last_source);
  hone_buffer* y = zeros(HONE_F32, 1);
  const int64_t shape[] = {3, 4};
  hone_tensor x = hone_make_tensor(data_of(counting(64)), device, HONE_F32, 2, shape);
  OK(launch_on(last, y, hone_arg_tensor(&x)));
  CHECK_RESULT(float_at(y, 0) == 11);
  const struct {
    int64_t strides[2];
    int64_t first;
  } views[] = {{{4, 1}, 3}, {{8, 1}, 0}, {{1, 8}, 0}, {{8, 2}, 9}, {{-8, -1}, 63}, {{0, 1}, 5}};
  for (size_t i = 0; i < HONE_COUNT(views); ++i) {
    x.strides = views[i].strides;
    x.byte_offset = (uint64_t)views[i].first * sizeof(float);
    OK(launch_on(last, y, hone_arg_tensor(&x)));
    CHECK_RESULT(float_at(y, 0) == (float)(views[i].first + 2 * x.strides[0] + 3 * x.strides[1]));
  }
}

TEST(vectors_scalars_and_empty_tensors_have_offsets_too) {
  const hone_kernel* sum = load(sum_source);
  hone_buffer* y = zeros(HONE_F32, 1);
  int64_t size = 3, stride = 1;
  hone_tensor x = {data_of(counting(64)), device, 1, HONE_F32, &size, &stride, 10 * sizeof(float)};
  OK(launch_on(sum, y, hone_arg_tensor(&x)));
  CHECK_RESULT(float_at(y, 0) == 32);
  stride = 2;
  FAILS(ARGUMENT, "stride", launch_on(sum, y, hone_arg_tensor(&x)));
  size = 1;
  OK(launch_on(sum, y, hone_arg_tensor(&x)));
  CHECK_RESULT(float_at(y, 0) == 9);
  const hone_tensor scalar = {x.data, device, 0, HONE_F32, NULL, NULL, 20 * sizeof(float)};
  OK(launch_on(sum, y, hone_arg_tensor(&scalar)));
  CHECK_RESULT(float_at(y, 0) == 19);
  size = 0;
  const hone_tensor empty = hone_make_tensor(NULL, device, HONE_F32, 1, &size);
  OK(launch_on(sum, y, hone_arg_tensor(&empty)));
  CHECK_RESULT(float_at(y, 0) == -1);
}

TEST(a_row_major_tensor_is_the_same_however_its_strides_are_given) {
  const hone_kernel* sum = load(sum_source);
  hone_buffer* y = zeros(HONE_F32, 1);
  int64_t shape[] = {2, 1, 9};
  // The stride of a dimension of one element means nothing.
  const int64_t packed[] = {9, 9, 1}, odd[] = {9, 77, 1};
  const int64_t* const strides[] = {NULL, packed, odd};
  hone_tensor x = hone_make_tensor(data_of(counting(18)), device, HONE_F32, 3, shape);
  for (size_t i = 0; i < HONE_COUNT(strides); ++i) {
    x.strides = strides[i];
    OK(launch_on(sum, y, hone_arg_tensor(&x)));
    CHECK(stat_of(HONE_STAT_MEMORY_HITS) == i);
    CHECK_RESULT(float_at(y, 0) == 152);
  }
  x.strides = NULL;
  shape[0] = shape[1] = -1;
  FAILS(ARGUMENT, "negative", launch_on(sum, y, hone_arg_tensor(&x)));
  shape[0] = shape[1] = (int64_t)1 << 32;
  FAILS(ARGUMENT, "too large", launch_on(sum, y, hone_arg_tensor(&x)));
}

TEST(a_malformed_tensor_is_refused_also_when_warm) {
  const hone_kernel* sum = load(sum_source);
  hone_buffer* y = zeros(HONE_F32, 1);
  const int64_t four = 4, negative = -1, huge = INT64_MAX;
  const hone_tensor good = hone_make_tensor(data_of(counting(8)), device, HONE_F32, 1, &four);
  OK(launch_on(sum, y, hone_arg_tensor(&good)));
#define REFUSED(field, value, part)                                  \
  do {                                                               \
    hone_tensor bad = good;                                          \
    bad.field = (value);                                             \
    FAILS(ARGUMENT, part, launch_on(sum, y, hone_arg_tensor(&bad))); \
  } while (false)
  REFUSED(data, NULL, "null");
  REFUSED(shape, NULL, "null shape");
  REFUSED(shape, &negative, "-1");
  REFUSED(shape, &huge, "args[1]");
  REFUSED(strides, &huge, "args[1]");
  REFUSED(ndim, -1, "-1 dimensions");
  REFUSED(ndim, 9, "9 dimensions");
  REFUSED(byte_offset, UINT64_MAX, "byte_offset");
  REFUSED(byte_offset, 2, "align");
  REFUSED(dtype, HONE_I32, "i32");
  REFUSED(dtype, HONE_VOID, "HONE_VOID");
  REFUSED(dtype.lanes, 4, "4 lanes");
  REFUSED(dtype.bits, 4, "4 bits");
  REFUSED(dtype.code, 200, "type code 200");
  REFUSED(device.device_type, 7, "device type 7");
  REFUSED(device, hone_cuda(-1), "device -1");
  REFUSED(device, device.device_type == HONE_DEVICE_CPU ? hone_cuda(0) : hone_cpu(), "cuda:0");
  CHECK_RESULT(float_at(y, 0) == 5);
}

TEST(each_dtype_is_known_by_its_name) {
  // A refusal names it, and takes no compile.
  const struct {
    hone_dtype dtype;
    const char* name;
  } all[] = {{HONE_BOOL, "bool"},         {HONE_I8, "i8"},
             {HONE_I16, "i16"},           {HONE_I32, "i32"},
             {HONE_I64, "i64"},           {HONE_U8, "u8"},
             {HONE_U16, "u16"},           {HONE_U32, "u32"},
             {HONE_U64, "u64"},           {HONE_F16, "f16"},
             {HONE_BF16, "bf16"},         {HONE_F64, "f64"},
             {HONE_F8E4M3FN, "f8e4m3fn"}, {HONE_F8E4M3FNUZ, "f8e4m3fnuz"},
             {HONE_F8E5M2, "f8e5m2"},     {HONE_F8E5M2FNUZ, "f8e5m2fnuz"},
             {HONE_C64, "c64"},           {HONE_F8E8M0FNU, "f8e8m0fnu"},
             {HONE_C128, "c128"}};
  const hone_kernel* sum = load(sum_source);
  const hone_buffer* y = zeros(HONE_F32, 1);
  for (size_t i = 0; i < HONE_COUNT(all); ++i) {
    char word[32];
    snprintf(word, sizeof word, " %s", all[i].name);
    FAILS(ARGUMENT, word, launch_on(sum, y, hone_arg_buffer(zeros(all[i].dtype, 1))));
  }
}

TEST(a_versioned_tensor_is_borrowed_and_its_flags_count) {
  // As DLPack 1.0 declares it. Debian's header is older.
  struct versioned {
    struct {
      uint32_t major, minor;
    } version;
    void* manager_ctx;
    void (*deleter)(void*);
    uint64_t flags;
    hone_tensor dl_tensor;
  };
  const hone_kernel* sum = load(sum_source);
  hone_buffer* y = counting(4);
  struct versioned managed = {{1, 3}, NULL, count_release, 0, *hone_buffer_tensor(y)};
  const hone_arg writes[] = {hone_arg_dlpack_versioned(&managed), hone_arg_buffer(counting(4))};
  OK(hone_launch(sum, writes, 2, NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 5);
  // Its deleter would have counted in the first word.
  CHECK(managed.version.major == 1);
  // Read-only, and then a copy.
  for (managed.flags = 1; managed.flags <= 2; ++managed.flags) {
    FAILS(ARGUMENT, "'y'", hone_launch(sum, writes, 2, NULL, 0));
    OK(launch_on(sum, zeros(HONE_F32, 1), writes[0]));
  }
  managed.version.major = 2;
  FAILS(ARGUMENT, "DLPack 2.3", hone_launch(sum, writes, 2, NULL, 0));
}

TEST(a_tensor_of_the_dlpack_header_is_taken_as_it_is) {
#if __has_include(<dlpack/dlpack.h>)
  int64_t shape[] = {2, 2}, strides[] = {1, 16};
  const DLTensor x = {.data = data_of(counting(64)),
                      .device = {device.device_type == HONE_DEVICE_CPU ? kDLCPU : kDLCUDA, 0},
                      .ndim = 2,
                      .dtype = {kDLFloat, 32, 1},
                      .shape = shape,
                      .strides = strides,
                      .byte_offset = 8};
  hone_buffer* y = zeros(HONE_F32, 1);
  OK(launch_on(load(last_source), y, hone_arg_dlpack(&x)));
  CHECK_RESULT(float_at(y, 0) == 19);
  CHECK(sizeof x == sizeof(hone_tensor) && HONE_I8.code == kDLInt && HONE_U8.code == kDLUInt);
  CHECK(HONE_BF16.code == kDLBfloat && HONE_C64.code == kDLComplex && hone_opaque(1).code == kDLOpaqueHandle);
#else
  skip("there is no <dlpack/dlpack.h>");
#endif
}
