// Ops whose bodies are C functions.
#include "harness.h"

struct context {
  /// `count_release` counts here.
  int releases;
  const hone_kernel* kernel;
};

static hone_kernel* make_op(const char* signature, const hone_parameter* parameters, size_t count,
                            const char* const* directives, size_t directive_count, hone_body_fn body,
                            struct context* context) {
  hone_kernel* op = NULL;
  OK(hone_op_create(engine, signature, parameters, count, directives, directive_count, body, context,
                    count_release, &op));
  return op;
}

/// y += a * x, at once or through scratch memory. It checks no status, since the first failure counts.
static hone_status add_in_passes(void* context, hone_run* run, const hone_arg* args) {
  const hone_kernel* axpy = ((struct context*)context)->kernel;
  const int64_t* shape = args[1].as.tensor->shape;
  const hone_arg n = hone_arg_int(shape[0]);
  int64_t passes = 0;
  hone_run_int(run, "PASSES", &passes);
  if (passes == 1) return hone_run_launch(run, axpy, ARGS(args[0], args[1], args[2], n), NULL, 0);
  hone_tensor products = {0};
  hone_run_scratch(run, HONE_F32, 1, shape, &products);
  const hone_arg scratch = hone_arg_tensor(&products);
  hone_run_fill(run, &scratch, 0);
  hone_run_launch(run, axpy, ARGS(scratch, args[1], args[2], n), NULL, 0);
  return hone_run_launch(run, axpy, ARGS(args[0], scratch, hone_arg_float(1), n), NULL, 0);
}

TEST(an_op_is_tuned_and_each_of_its_configs_is_right) {
  struct context context = {0, load(axpy_source)};
  const hone_parameter parameters[] = {
      {HONE_TAKES_TENSOR}, {HONE_TAKES_TENSOR}, {HONE_TAKES_VALUE, HONE_F32}};
  const char* const directives[] = {"tune PASSES = 1, 2", "readonly x"};
  hone_kernel* op = make_op("add(y, x, a)", parameters, 3, directives, 2, add_in_passes, &context);
  hone_buffer* y = counting(50);
  const hone_arg args[] = {hone_arg_buffer(y), hone_arg_buffer(counting(50)), hone_arg_int(2)};
  hone_plan* plan = NULL;
  OK(hone_prepare(op, args, 3, NULL, 0, &plan));
  CHECK(plan->trial_count == 2 && plan->resources == NULL);
  for (size_t i = 0; i < 2; ++i) {
    CHECK(plan->trials[i]->status == HONE_TRIAL_OK);
    OK(hone_launch(op, args, 3, MODIFIERS(hone_config(plan->trials[i]->config))));
  }
  hone_plan_destroy(plan);
  OK(hone_launch(op, args, 3, NULL, 0));
  CHECK_RESULT(float_at(y, 49) == 7 * 49);
  FAILS(CONFIG, "is an op", hone_launch(op, args, 3, MODIFIERS(hone_grid(1, 1, 1))));
  FAILS(ARGUMENT, "'y'", hone_launch(op, ARGS(hone_arg_readonly(args[0]), args[1], args[2]), NULL, 0));
  CHECK(context.releases == 0);
  hone_kernel_destroy(op);
  CHECK(context.releases == 1);
}

static hone_status inspect(void* context, hone_run* run, const hone_arg* args) {
  (void)context;
  const hone_tensor* x = args[0].as.tensor;
  CHECK(args[0].kind == HONE_ARG_TENSOR && args[0].flags == HONE_ARG_READONLY);
  CHECK(x->ndim == 2 && x->shape[1] == 3 && x->strides[0] == 3 && x->byte_offset == 0);
  CHECK(args[1].kind == HONE_ARG_POINTER && args[1].flags == HONE_ARG_READONLY);
  CHECK(args[1].dtype.bits == 32 && (const float*)args[1].as.pointer + 2 == x->data);
  CHECK(args[2].kind == HONE_ARG_INT && args[2].as.i == -5);
  CHECK(args[3].kind == HONE_ARG_UINT && args[3].as.u == UINT64_MAX);
  CHECK(args[4].kind == HONE_ARG_DOUBLE && args[4].as.d == 3);
  CHECK(args[5].kind == HONE_ARG_BOOL && args[5].as.u == 1);
  CHECK(args[6].kind == HONE_ARG_VALUE && memcmp(args[6].as.pointer, "abc", 3) == 0);
  int64_t flag = 0;
  double real = 0;
  const char *list = NULL, *other = NULL;
  hone_device where = {0, 0};
  OK(hone_run_int(run, "FLAG", &flag));
  OK(hone_run_double(run, "REAL", &real));
  OK(hone_run_json(run, "LIST", &list));
  OK(hone_run_json(run, "FLAG", &other));
  OK(hone_run_device(run, &where));
  CHECK(flag == 1 && real == 0.25 && list[0] == '[' && strcmp(other, "true") == 0);
  CHECK(where.device_type == device.device_type);
  return hone_run_refuse(run, "all was seen");
}

TEST(a_body_gets_its_arguments_in_the_types_of_its_parameters) {
  struct context context = {0};
  const hone_parameter parameters[] = {{HONE_TAKES_TENSOR},
                                       {HONE_TAKES_CONST_POINTER, HONE_F32},
                                       {HONE_TAKES_VALUE, HONE_I16},
                                       {HONE_TAKES_VALUE, HONE_U64},
                                       {HONE_TAKES_VALUE, HONE_F64},
                                       {HONE_TAKES_VALUE, HONE_BOOL},
                                       {HONE_TAKES_VALUE, hone_opaque(3)}};
  const char* const directives[] = {"option FLAG = true", "option REAL = 0.25", "option LIST = [1, 2]"};
  hone_kernel* op = make_op("inspect", parameters, 7, directives, 3, inspect, &context);
  const hone_buffer* memory = counting(8);
  const int64_t shape[] = {2, 3};
  const hone_tensor x = {data_of(memory), device, 2, HONE_F32, shape, NULL, 8};
  FAILS(ARGUMENT, "all was seen",
        hone_launch(
            op,
            ARGS(hone_arg_readonly(hone_arg_tensor(&x)), hone_arg_buffer(memory), hone_arg_int(-5),
                 hone_arg_uint(UINT64_MAX), hone_arg_int(3), hone_arg_bool(true), hone_arg_struct("abc", 3)),
            NULL, 0));
  hone_kernel_destroy(op);
}

/// Clears its tensor, and then fails in the way that its second argument chooses.
static hone_status go_wrong(void* context, hone_run* run, const hone_arg* args) {
  const hone_kernel* kernel = ((struct context*)context)->kernel;
  const int64_t negative = -1;
  int64_t value = 0;
  hone_tensor scratch;
  OK(hone_run_fill(run, &args[0], 0));
  switch (args[1].as.i) {
    case 0: return 42;
    case 1: hone_run_int(run, "ABSENT", &value); break;
    case 2: hone_run_launch(run, kernel, NULL, 0, NULL, 0); break;
    case 3: hone_run_scratch(run, HONE_F32, 1, &negative, &scratch); break;
    case 4: hone_run_fill(run, &args[1], 0); break;
    case 5: hone_run_int(run, NULL, &value); break;
    default: return HONE_OK;
  }
  CHECK(hone_run_fill(run, &args[0], 0) != HONE_OK);
  return HONE_OK;
}

TEST(an_op_fails_with_the_first_failure_of_its_body_and_does_nothing) {
  struct context context = {0, load(axpy_source)};
  const hone_parameter parameters[] = {{HONE_TAKES_TENSOR}, {HONE_TAKES_VALUE, HONE_I32}};
  hone_kernel* op = make_op("wrong(y, way)", parameters, 2, NULL, 0, go_wrong, &context);
  hone_buffer* y = counting(4);
#define GO_WRONG(way) hone_launch(op, ARGS(hone_arg_buffer(y), hone_arg_int(way)), NULL, 0)
  FAILS(STOPPED, "its body returned the status 42", GO_WRONG(0));
  FAILS(CONFIG, "ABSENT", GO_WRONG(1));
  FAILS(ARGUMENT, "4 arguments", GO_WRONG(2));
  FAILS(ARGUMENT, "-1", GO_WRONG(3));
  FAILS(ARGUMENT, "hone_run_fill: 'tensor' is neither", GO_WRONG(4));
  FAILS(ARGUMENT, "hone_run_int: 'name' is null", GO_WRONG(5));
  CHECK(float_at(y, 3) == 3);
  OK(GO_WRONG(6));
  CHECK(float_at(y, 3) == 0);
  hone_kernel_destroy(op);
}

TEST(an_op_that_cannot_be_made_releases_its_context) {
  struct context context = {0};
  hone_kernel* op = NULL;
  hone_parameter many[300] = {{0}};
  const char* const grid = "grid 1";
  FAILS(ARGUMENT, "HONE_TAKES_",
        hone_op_create(engine, "f", many, 1, NULL, 0, inspect, &context, count_release, &op));
  FAILS(SOURCE, "grid",
        hone_op_create(engine, "f", NULL, 0, &grid, 1, inspect, &context, count_release, &op));
  for (size_t i = 0; i < HONE_COUNT(many); ++i) many[i].kind = HONE_TAKES_TENSOR;
  FAILS(SOURCE, "300 parameters",
        hone_op_create(engine, "f", many, 300, NULL, 0, inspect, &context, count_release, &op));
  CHECK(context.releases == 3 && op == NULL);
}
