// Numbers, structs, lists and raw pointers.
#include "harness.h"

TEST(numbers_arrive_with_all_their_bits) {
  const hone_kernel* k =
      load(ONE_THREAD
           "__global__ void k(unsigned long long* y, long long i, unsigned long long u, float f, double d,\n"
           "                  bool b, signed char c, __half h, unsigned __int128 wide, const int* none) {\n"
           "  y[0] = i, y[1] = u, y[2] = __float_as_uint(f), y[3] = __double_as_longlong(d), y[4] = b;\n"
           "  y[5] = c, y[6] = float(h), y[7] = wide >> 64, y[8] = none == nullptr;\n"
           "}");
  const int8_t small = -3;
  const uint16_t half_of_ten = 0x4500;
  const uint64_t wide[] = {1, 77};
  hone_buffer* y = zeros(HONE_U64, 9);
  OK(hone_launch(
      k,
      ARGS(hone_arg_buffer(y), hone_arg_int(INT64_MIN), hone_arg_uint(UINT64_MAX), hone_arg_float(-0.0F),
           hone_arg_double(1.5), hone_arg_bool(true), hone_arg_value(&small, HONE_I8),
           hone_arg_value(&half_of_ten, HONE_F16), hone_arg_value(wide, HONE_U128), hone_arg_null()),
      NULL, 0));
  const uint64_t wanted[] = {1ULL << 63, UINT64_MAX, 1U << 31, 0x3ff8ULL << 48, 1, UINT64_MAX - 2, 5, 77, 1};
  uint64_t got[9];
  OK(hone_buffer_read(y, 0, got, sizeof got, NULL));
  CHECK_RESULT(memcmp(got, wanted, sizeof got) == 0);
}

TEST(an_integer_that_does_not_fit_is_refused_also_when_warm) {
  const hone_kernel* k = load(ONE_THREAD "__global__ void k(float* y, unsigned char c) { *y = c; }");
  hone_buffer* y = zeros(HONE_F32, 1);
  OK(hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_uint(255)), NULL, 0));
  FAILS(ARGUMENT, "256", hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_uint(256)), NULL, 0));
  FAILS(ARGUMENT, "-1", hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_int(-1)), NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 255);
}

TEST(structs_go_by_their_bytes_alone_and_in_buffers) {
  struct pair {
    int32_t count;
    double scale;
  };
  const hone_kernel* k = load(ONE_THREAD
                              "struct Pair { int count; double scale; };\n"
                              "__global__ void k(Pair* y, Pair p) { y[1] = {p.count + 1, p.scale * 2}; }");
  struct pair pair = {4, 1.25};
  hone_buffer* y = zeros(hone_opaque(sizeof pair), 2);
  FAILS(ARGUMENT, "16", hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_struct(&pair, 8)), NULL, 0));
  FAILS(ARGUMENT, "65,535", hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_struct(&pair, 65552)), NULL, 0));
  OK(hone_launch(k, ARGS(hone_arg_buffer(y), hone_arg_struct(&pair, sizeof pair)), NULL, 0));
  OK(hone_buffer_read(y, sizeof pair, &pair, sizeof pair, NULL));
  CHECK_RESULT(pair.count == 5 && pair.scale == 2.5);
}

TEST(fields_lists_and_defaults_nest) {
  const hone_kernel* k =
      load(ONE_THREAD
           "struct P { const float* xs[2]; struct { int at; } place; float scale = 10; };\n"
           "__global__ void k(float* y, P p, int more = 100, int last = 0) {\n"
           "  *y = (p.xs[0][p.place.at] + p.xs[1][1]) * p.scale + more + last;\n"
           "}");
  hone_buffer* y = zeros(HONE_F32, 1);
  hone_arg xs[] = {hone_arg_buffer(counting(8)), hone_arg_tensor(hone_buffer_tensor(counting(2)))};
  hone_arg place[] = {hone_field("at", hone_arg_int(5))};
  const hone_arg p[] = {hone_field("place", hone_arg_fields(place, 1)),
                        hone_field("xs", hone_arg_list(xs, 2))};
  const hone_arg args[] = {hone_arg_buffer(y), hone_arg_fields(p, 2), hone_arg_default(), hone_arg_int(3)};
  OK(hone_launch(k, args, 4, NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 163);
  OK(hone_launch(k, args, 2, NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 160);

  place[0].name = "from";
  FAILS(ARGUMENT, "from", hone_launch(k, args, 4, NULL, 0));
  place[0].name = NULL;
  FAILS(ARGUMENT, "k: args[1].place[0]: a field has no name", hone_launch(k, args, 4, NULL, 0));
  place[0].name = "at";
  xs[1] = hone_arg_tensor(NULL);
  FAILS(ARGUMENT, "k: args[1].xs[1]: the tensor is null", hone_launch(k, args, 4, NULL, 0));
}

TEST(a_pack_takes_few_arguments_or_many) {
  const hone_kernel* k =
      load(ONE_THREAD "template <class... T> __global__ void k(float* y, T... xs) { *y = (0 + ... + xs); }");
  hone_buffer* y = zeros(HONE_F32, 1);
  hone_arg args[300] = {hone_arg_buffer(y)};
  for (int i = 1; i < 300; ++i) args[i] = hone_arg_int(i);
  OK(hone_launch(k, args, 4, NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 6);
  OK(hone_launch(k, args, 51, NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 1275);
  FAILS(ARGUMENT, "240", hone_launch(k, args, 300, NULL, 0));
}

TEST(raw_pointers_find_their_device_and_keep_their_const) {
  const hone_kernel* k = load(ONE_THREAD "__global__ void k(float* y, const float* x) { *y = x[3]; }");
  hone_buffer* y = zeros(HONE_F32, 1);
  const float* x = data_of(counting(8));
  const hone_arg out = hone_arg_pointer(data_of(y), HONE_F32);
  OK(hone_launch(k, ARGS(out, hone_arg_const_pointer(x, HONE_F32)), NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 3);
  OK(hone_launch(k, ARGS(out, hone_arg_const_pointer(x + 2, HONE_VOID)), MODIFIERS(hone_on_device(device))));
  CHECK_RESULT(float_at(y, 0) == 5);
  FAILS(ARGUMENT, "i32", hone_launch(k, ARGS(out, hone_arg_const_pointer(x, HONE_I32)), NULL, 0));
  FAILS(ARGUMENT, "'y'", hone_launch(k, ARGS(hone_arg_readonly(out), out), NULL, 0));
  FAILS(ARGUMENT, "'y'", hone_launch(k, ARGS(hone_arg_readonly(hone_arg_buffer(y)), out), NULL, 0));
}

TEST(malformed_arguments_are_named) {
  const hone_kernel* k = load(ONE_THREAD "__global__ void k(int a) {}");
  hone_arg arg = {0};
  FAILS(ARGUMENT, "k: args[0]: its kind is 0", hone_launch(k, &arg, 1, NULL, 0));
  arg = hone_arg_int(1);
  arg.flags = 2;
  FAILS(ARGUMENT, "its flags are 0x2", hone_launch(k, &arg, 1, NULL, 0));
  arg = hone_arg_list(&arg, 1);
  FAILS(ARGUMENT, "nest too deeply", hone_launch(k, &arg, 1, NULL, 0));
  FAILS(ARGUMENT, "more than 65536", hone_launch(k, ARGS(hone_arg_list(&arg, SIZE_MAX)), NULL, 0));
  FAILS(ARGUMENT, "more than 65536", hone_launch(k, &arg, SIZE_MAX / 64, NULL, 0));
  FAILS(ARGUMENT, "null address", hone_launch(k, ARGS(hone_arg_list(NULL, 2)), NULL, 0));
  FAILS(ARGUMENT, "not among hone_arg_fields",
        hone_launch(k, ARGS(hone_field("a", hone_arg_int(1))), NULL, 0));
  FAILS(ARGUMENT, "the buffer is null", hone_launch(k, ARGS(hone_arg_buffer(NULL)), NULL, 0));
  FAILS(ARGUMENT, "its value is null", hone_launch(k, ARGS(hone_arg_value(NULL, HONE_I32)), NULL, 0));
  FAILS(ARGUMENT, "HONE_VOID", hone_launch(k, ARGS(hone_arg_value(&arg, HONE_VOID)), NULL, 0));
  FAILS(ARGUMENT, "1 argument", hone_launch(k, NULL, 0, NULL, 0));
  CHECK(stat_of(HONE_STAT_COMPILES) == 0);
}
