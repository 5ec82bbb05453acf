// hone from C: `example-c row_sums.cu` sums the columns of a part of a matrix, through a view with strides.
#include <hone/c.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 200, columns = 300, margin = 10, inner = columns - 2 * margin };

static void check(hone_status status) {
  if (status == HONE_OK) return;
  fprintf(stderr, "%s\n", hone_error_message());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: example-c PATH/row_sums.cu\n", stderr);
    return 2;
  }
  int32_t gpus = 0;
  check(hone_cuda_device_count(&gpus));
  const hone_device device = gpus > 0 ? hone_cuda(0) : hone_cpu();

  static int32_t values[rows * columns];
  for (int i = 0; i < rows * columns; ++i) values[i] = i % 1009;
  hone_buffer *matrix = NULL, *sums = NULL;
  check(hone_buffer_create(device, HONE_I32, HONE_COUNT(values), &matrix));
  check(hone_buffer_create(device, HONE_I32, inner, &sums));
  check(hone_buffer_write(matrix, 0, values, sizeof values, NULL));

  // The transpose, without the columns of the margins. Another library's DLTensor would do as well.
  const int64_t shape[] = {inner, rows}, strides[] = {1, columns};
  hone_tensor view = hone_make_tensor(hone_buffer_tensor(matrix)->data, device, HONE_I32, 2, shape);
  view.strides = strides;
  view.byte_offset = margin * sizeof(int32_t);

  hone_engine* engine = NULL;
  hone_kernel* row_sums = NULL;
  check(hone_engine_create(NULL, &engine));
  check(hone_load(engine, argv[1], "row_sums", NULL, 0, &row_sums));
  // The first run compiles and tunes here. Later ones find the result in the cache.
  const hone_arg args[] = {hone_arg_buffer(sums), hone_arg_tensor(&view)};
  check(hone_launch(row_sums, args, HONE_COUNT(args), NULL, 0));

  int32_t results[inner];
  check(hone_buffer_read(sums, 0, results, sizeof results, NULL));
  int right = 0;
  for (int column = 0; column < inner; ++column) {
    int32_t sum = 0;
    for (int row = 0; row < rows; ++row) sum += values[row * columns + margin + column];
    right += results[column] == sum;
  }

  hone_plan* plan = NULL;
  uint64_t trials = 0;
  check(hone_prepare(row_sums, args, HONE_COUNT(args), NULL, 0, &plan));
  check(hone_engine_stat(engine, HONE_STAT_TRIALS, &trials));
  printf("%d of %d sums are right after %d trials, with %s on %s\n", right, inner, (int)trials, plan->config,
         plan->model);

  hone_plan_destroy(plan);
  hone_kernel_destroy(row_sums);
  hone_engine_destroy(engine);
  hone_buffer_destroy(sums);
  hone_buffer_destroy(matrix);
  return right == inner ? 0 : 1;
}
