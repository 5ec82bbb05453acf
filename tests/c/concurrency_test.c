// Threads, and what a warm launch may not do.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

enum { thread_count = 4, launches = 200 };

struct job {
  const hone_kernel* axpy;
  hone_buffer *y, *x;
  pthread_barrier_t* barrier;
  int number;
};

static void* work(void* given) {
  const struct job* job = given;
  CHECK(hone_error_message()[0] == '\0');
  hone_stream* stream = NULL;
  OK(hone_stream_create(device, &stream));
  char name[16];
  snprintf(name, sizeof name, "ABSENT_%d", job->number);
  FAILS(CONFIG, name, hone_launch(job->axpy, NULL, 0, MODIFIERS(hone_option_int(name, 1))));
  pthread_barrier_wait(job->barrier);
  for (int i = 0; i < launches; ++i) {
    OK(hone_launch(
        job->axpy,
        ARGS(hone_arg_buffer(job->y), hone_arg_buffer(job->x), hone_arg_int(job->number), hone_arg_int(10)),
        MODIFIERS(hone_on_stream(hone_stream_get(stream)))));
  }
  CHECK(contains(hone_error_message(), name));
  OK(hone_synchronize(device, hone_stream_get(stream)));
  hone_stream_destroy(stream);
  return NULL;
}

TEST(threads_share_one_tuning_and_each_has_its_own_message) {
  pthread_barrier_t barrier;
  pthread_t threads[thread_count];
  struct job jobs[thread_count];
  const hone_kernel* axpy = load(axpy_source);
  CHECK(pthread_barrier_init(&barrier, NULL, thread_count) == 0);
  for (int i = 0; i < thread_count; ++i) {
    jobs[i] = (struct job){axpy, zeros(HONE_F32, 10), counting(10), &barrier, i + 1};
    CHECK(pthread_create(&threads[i], NULL, work, &jobs[i]) == 0);
  }
  for (int i = 0; i < thread_count; ++i) {
    CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK_RESULT(float_at(jobs[i].y, 9) == (float)(9 * launches * (i + 1)));
  }
  CHECK(stat_of(HONE_STAT_TRIALS) == 2);
  pthread_barrier_destroy(&barrier);
}

static __thread int allocations, locks;

// A sanitizer has its own. These take the place of the C library's for hone too.
#ifndef HONE_SANITIZED
// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define REPLACE(counter, result, name, parameters, arguments)         \
  result name parameters {                                            \
    static union {                                                    \
      void* address;                                                  \
      result(*call) parameters;                                       \
    } real;                                                           \
    if (real.address == NULL) real.address = dlsym(RTLD_NEXT, #name); \
    ++(counter);                                                      \
    return real.call arguments;                                       \
  }
REPLACE(allocations, void*, malloc, (size_t size), (size))
REPLACE(allocations, void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
REPLACE(locks, int, pthread_mutex_lock, (pthread_mutex_t * mutex), (mutex))
REPLACE(locks, int, pthread_rwlock_rdlock, (pthread_rwlock_t * lock), (lock))
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
static const bool can_count = true;
#else
static const bool can_count = false;
#endif

static hone_status launch_axpy(void* axpy, hone_run* run, const hone_arg* args) {
  return hone_run_launch(run, axpy, ARGS(args[0], args[1], hone_arg_float(1), hone_arg_int(8)), NULL, 0);
}

TEST(a_warm_launch_takes_no_lock_and_allocates_nothing) {
  if (!can_count || device.device_type != HONE_DEVICE_CPU) {
    skip("a driver or a sanitizer has locks of its own");
    return;
  }
  hone_kernel* axpy = with(load(axpy_source), MODIFIERS(hone_tune_mode(HONE_TUNE_OFF)));
  const hone_kernel* nested = load(ONE_THREAD
                                   "struct P { float* ys[1]; int at; };\n"
                                   "__global__ void k(P p, int step = 1) { p.ys[0][p.at] += step; }");
  hone_kernel* op = NULL;
  const hone_parameter tensors[] = {{HONE_TAKES_TENSOR}, {HONE_TAKES_TENSOR}};
  OK(hone_op_create(engine, "add", tensors, 2, NULL, 0, launch_axpy, axpy, NULL, &op));
  const hone_buffer* result = zeros(HONE_F32, 8);
  const int64_t shape[] = {2, 4};
  const hone_tensor matrix = hone_make_tensor(data_of(result), device, HONE_F32, 2, shape);
  const hone_arg y = hone_arg_buffer(result), x = hone_arg_buffer(counting(8));
  const hone_arg a = hone_arg_float(1), n = hone_arg_int(8);
  const hone_arg fields[] = {hone_field("ys", hone_arg_list(&y, 1)), hone_field("at", hone_arg_int(1))};
  for (int round = 0; round < 2; ++round) {
    allocations = locks = 0;
    OK(hone_launch(axpy, ARGS(y, x, a, n), NULL, 0));
    OK(hone_launch(axpy, ARGS(hone_arg_tensor(&matrix), x, a, n), NULL, 0));
    OK(hone_launch(axpy, ARGS(hone_arg_pointer(matrix.data, HONE_F32), x, a, n), NULL, 0));
    OK(hone_launch(axpy, ARGS(y, x, a, n), MODIFIERS(hone_on_stream(NULL), hone_grid(1, 1, 1))));
    OK(hone_launch(axpy, ARGS(y, x, a, n), MODIFIERS(hone_option_bool("NEGATE", true))));
    OK(hone_launch(nested, ARGS(hone_arg_fields(fields, 2)), NULL, 0));
    OK(hone_launch(op, ARGS(y, x), NULL, 0));
    CHECK(round == 0 ? allocations > 0 && locks > 0 : allocations == 0 && locks == 0);
  }
  CHECK(float_at(result, 1) == 10);
  hone_kernel_destroy(op);
}
