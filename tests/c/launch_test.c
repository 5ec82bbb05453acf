// Loading, launching, modifiers and plans.
#include "harness.h"

#define AXPY(y, x, n) ARGS(hone_arg_buffer(y), hone_arg_buffer(x), hone_arg_float(2), hone_arg_int(n))

TEST(a_launch_tunes_once_and_a_new_engine_reads_the_cache) {
  hone_buffer *y = counting(1000), *x = counting(1000);
  const hone_kernel* axpy = load(axpy_source);
  OK(hone_launch(axpy, AXPY(y, x, 1000), NULL, 0));
  CHECK(stat_of(HONE_STAT_TRIALS) == 2 && stat_of(HONE_STAT_MEMORY_HITS) == 0);
  OK(hone_launch(axpy, AXPY(y, x, 1000), NULL, 0));
  CHECK(stat_of(HONE_STAT_TRIALS) == 2 && stat_of(HONE_STAT_MEMORY_HITS) == 1);
  CHECK_RESULT(float_at(y, 999) == 5 * 999);

  use_settings(default_settings());
  OK(hone_launch(load(axpy_source), AXPY(y, x, 1000), MODIFIERS(hone_tune_mode(HONE_TUNE_CACHED_ONLY))));
  CHECK(stat_of(HONE_STAT_COMPILES) == 0 && stat_of(HONE_STAT_DISK_HITS) > 0);
  CHECK(stat_of(HONE_STAT_REMOTE_HITS) == 0);
  // Its own engine's handle is gone.
  OK(hone_launch(axpy, AXPY(y, x, 1000), NULL, 0));
  CHECK_RESULT(float_at(y, 999) == 9 * 999);
}

TEST(a_plan_outlives_its_kernel_and_its_config_can_be_pinned) {
  hone_buffer *y = counting(100), *x = counting(100);
  hone_kernel* axpy = NULL;
  hone_plan* plan = NULL;
  OK(hone_load(engine, write_file("axpy.cu", axpy_source), "k", NULL, 0, &axpy));
  OK(hone_prepare(axpy, AXPY(y, x, 100), NULL, 0, NULL));
  OK(hone_prepare(axpy, AXPY(y, x, 100), NULL, 0, &plan));
  hone_kernel_destroy(axpy);
  use_settings(default_settings());
  CHECK(float_at(y, 99) == 99);
  CHECK(plan->device.device_type == device.device_type && plan->model[0] != '\0');
  CHECK(plan->grid[0] * plan->block[0] == 128 && plan->cluster[0] == 1 && plan->shared == 0);
  CHECK(contains(plan->types, "\"f32\"") && contains(plan->config, "\"BLOCK\""));
  CHECK(plan->trial_count == 2 && plan->fact_count == 0);
  CHECK(plan->trials[0]->status == HONE_TRIAL_OK && plan->trials[0]->time_us > 0);
  CHECK(plan->trials[0]->is_default != plan->trials[1]->is_default);
  CHECK(plan->resources->threads == plan->block[0]);
  CHECK((plan->resources->registers > 0) == (device.device_type == HONE_DEVICE_CUDA));

  const hone_kernel* again = load(axpy_source);
  for (size_t i = 0; i < plan->trial_count; ++i) {
    const char* config = plan->trials[i]->config;
    hone_plan* pinned = NULL;
    const hone_modifier pin = i == 0 ? hone_config(config) : hone_config_file(write_file("c.json", config));
    OK(hone_prepare(again, AXPY(y, x, 100), &pin, 1, &pinned));
    CHECK(strcmp(pinned->config, config) == 0);
    hone_plan_destroy(pinned);
  }
  CHECK(stat_of(HONE_STAT_TRIALS) == 0);
  hone_plan_destroy(plan);
}

TEST(measuring_leaves_the_tensors_alone) {
  hone_buffer* y = counting(100);
  double microseconds = 0;
  OK(hone_measure(load(axpy_source), AXPY(y, counting(100), 100), NULL, 0, &microseconds));
  CHECK(microseconds > 0 && float_at(y, 99) == 99);
}

TEST(a_kernel_tells_its_names) {
  const hone_kernel* k = load("#pragma hone arg n = y.size\n__global__ void k(int* y, int n, int step) {}");
  CHECK(strcmp(hone_kernel_name(k), "k") == 0);
  CHECK(strcmp(hone_kernel_parameter(k, 0), "y") == 0 && strcmp(hone_kernel_parameter(k, 1), "step") == 0);
  CHECK(hone_kernel_parameter(k, 2) == NULL && hone_kernel_parameter(k, SIZE_MAX) == NULL);
}

TEST(load_options_and_files_in_memory_reach_the_compiler) {
  const char text[] =
      "#include \"near.h\"\n#include <far.h>\n__device__ int linked();\n"
      "__global__ void k(float* y) { *y = NEAR + FAR + DEFINED + FLAGGED + linked(); }\n"
      "__global__ void k(int* y) {}";
  // The text of the second ends before its last character.
  const hone_file files[] = {{"dir/k.cu", text, sizeof text - 1}, {"dir/near.h", "#define NEAR 19", 14}};
  write_file("far.h", "#define FAR 20");
  const hone_load_option options[] = {
      {HONE_LOAD_INCLUDE, folder},
      {HONE_LOAD_DEFINE, "DEFINED=300"},
      {HONE_LOAD_FLAG, "-DFLAGGED=4000"},
      {HONE_LOAD_LINK, write_file("linked.cu", "__device__ int linked() { return 50000; }")},
      {HONE_LOAD_DIRECTIVE, "grid 1"},
      {HONE_LOAD_DIRECTIVE, "block 1"},
      {HONE_LOAD_SIGNATURE, "void k(float* y)"},
      {HONE_LOAD_COMPILER, "nvrtc"}};
  hone_kernel* k = NULL;
  OK(hone_load_source(engine, files, HONE_COUNT(files), "k", options, HONE_COUNT(options), &k));
  if (kernels_run) {
    hone_buffer* y = zeros(HONE_F32, 1);
    OK(hone_launch(k, ARGS(hone_arg_buffer(y)), NULL, 0));
    CHECK(float_at(y, 0) == 54321);
  } else {
    skip("linking needs nvJitLink, which a machine without a GPU may lack");
  }
  hone_kernel_destroy(k);
}

TEST(each_kind_of_option_is_compiled_in_and_the_later_modifier_counts) {
  const hone_kernel* k = load(ONE_THREAD
                              "#pragma hone option I = 0\n#pragma hone option B = false\n"
                              "#pragma hone option D = 0.0\n#pragma hone option S = \"no\"\n"
                              "#pragma hone option L = [0, 0]\n"
                              "#pragma hone arg d = D\n#pragma hone arg s = S == \"yes\" ? L[1] : 0\n"
                              "template <int I, bool B>\n"
                              "__global__ void k(float* y, double d, int s) { *y = I + 20 * B + d + s; }");
  const hone_kernel* changed =
      with(k, MODIFIERS(hone_option_int("I", 7), hone_option_bool("B", true), hone_option_double("D", 0.5),
                        hone_option_string("S", "yes"), hone_option_json("L", "[1, 300]")));
  hone_buffer* y = counting(1);
  OK(hone_launch(changed, ARGS(hone_arg_buffer(y)), NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 327.5F);
  OK(hone_launch(changed, ARGS(hone_arg_buffer(y)),
                 MODIFIERS(hone_option_int("I", 2), hone_option_int("I", 1))));
  CHECK_RESULT(float_at(y, 0) == 321.5F);
  OK(hone_launch(k, ARGS(hone_arg_buffer(y)), NULL, 0));
  CHECK_RESULT(float_at(y, 0) == 0);
}

TEST(modifiers_give_the_geometry_for_one_call_or_for_a_handle) {
  const hone_kernel* k = load(
      "__global__ void k(float* y) {\n"
      "  extern __shared__ float room[];\n"
      "  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z != 0) return;\n"
      "  room[15] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;\n"
      "  *y = room[15] * 1000 + blockDim.x * 100 + blockDim.y * 10 + blockDim.z;\n"
      "}");
  hone_buffer* y = zeros(HONE_F32, 1);
  const hone_modifier geometry[] = {hone_grid(1, 2, 3), hone_block(4, 5, 6), hone_shared(64)};
  OK(hone_launch(k, ARGS(hone_arg_buffer(y)), geometry, 3));
  CHECK_RESULT(float_at(y, 0) == 123456);
  const hone_kernel* shaped = with(k, geometry, 3);
  OK(hone_launch(shaped, ARGS(hone_arg_buffer(y)), MODIFIERS(hone_grid(3, 2, 1))));
  CHECK_RESULT(float_at(y, 0) == 321456);
  hone_plan* plan = NULL;
  OK(hone_prepare(shaped, ARGS(hone_arg_buffer(y)), NULL, 0, &plan));
  CHECK(plan->grid[2] == 3 && plan->block[1] == 5 && plan->shared == 64);
  hone_plan_destroy(plan);
  FAILS(ARGUMENT, "grid.x is -1",
        hone_launch(shaped, ARGS(hone_arg_buffer(y)), MODIFIERS(hone_grid(-1, 1, 1))));
}

TEST(a_tuning_in_the_background_can_be_waited_for) {
  hone_buffer *y = counting(300), *x = counting(300);
  OK(hone_launch(load(axpy_source), AXPY(y, x, 300),
                 MODIFIERS(hone_tune_mode(HONE_TUNE_BACKGROUND), hone_option_bool("NEGATE", true))));
  CHECK_RESULT(float_at(y, 299) == -299);
  OK(hone_engine_wait(engine));
  CHECK(stat_of(HONE_STAT_TRIALS) == 2);
}
