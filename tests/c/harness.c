// test-c [PART]: runs the tests that have PART in their names.
#include "harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum { capacity = 128 };

hone_engine* engine;
hone_device device;
bool kernels_run;
char folder[] = "/tmp/hone-test-c-XXXXXX";

const char axpy_source[] =
    "#pragma hone tune BLOCK = 64, 128\n"
    "#pragma hone option NEGATE = false\n"
    "#pragma hone block BLOCK\n"
    "#pragma hone grid ceil_div(n, BLOCK)\n"
    "template <int BLOCK, bool NEGATE, class T, class Index>\n"
    "__global__ void k(T* y, const T* x, float a, Index n) {\n"
    "  const Index i = Index(blockIdx.x) * BLOCK + Index(threadIdx.x);\n"
    "  if (i < n) y[i] = T((NEGATE ? -a : a) * float(x[i]) + float(y[i]));\n"
    "}";

static struct {
  const char* name;
  void (*run)(void);
} tests[capacity];
static size_t test_count;

static struct {
  hone_settings* settings;
  hone_kernel* kernel;
  hone_buffer* buffer;
} owned[capacity];
static size_t owned_count;

void add_test(const char* name, void (*test)(void)) {
  CHECK(test_count < capacity);
  tests[test_count].name = name;
  tests[test_count++].run = test;
}

void check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  printf("%s:%d: FAILED: %s\n", file, line, text);
  exit(1);
}

void check_status(hone_status status, hone_status wanted, const char* part, const char* file, int line) {
  if (status == wanted && contains(hone_error_message(), part)) return;
  printf("%s:%d: FAILED: wanted the status %d with '%s', and got %d with '%s'\n", file, line, wanted, part,
         status, status == HONE_OK ? "" : hone_error_message());
  exit(1);
}

void skip(const char* why) { printf("  skipped: %s\n", why); }

static size_t next_owned(void) {
  CHECK(owned_count < capacity);
  return owned_count++;
}

static void destroy_owned(void) {
  for (size_t i = 0; i < owned_count; ++i) {
    hone_settings_destroy(owned[i].settings);
    hone_kernel_destroy(owned[i].kernel);
    hone_buffer_destroy(owned[i].buffer);
  }
  memset(owned, 0, sizeof owned);
  owned_count = 0;
}

hone_settings* default_settings(void) {
  hone_settings** settings = &owned[next_owned()].settings;
  char cache[sizeof folder + 8];
  snprintf(cache, sizeof cache, "%s/cache", folder);
  OK(hone_settings_create(settings));
  OK(hone_settings_set(*settings, "cache_dir", cache));
  return *settings;
}

void use_settings(const hone_settings* settings) {
  hone_engine_destroy(engine);
  OK(hone_engine_create(settings, &engine));
}

hone_kernel* load(const char* text) {
  hone_kernel** kernel = &owned[next_owned()].kernel;
  const hone_file file = {"test.cu", text, strlen(text)};
  OK(hone_load_source(engine, &file, 1, "k", NULL, 0, kernel));
  return *kernel;
}

hone_kernel* with(const hone_kernel* kernel, const hone_modifier* modifiers, size_t count) {
  hone_kernel** changed = &owned[next_owned()].kernel;
  OK(hone_kernel_with(kernel, modifiers, count, changed));
  return *changed;
}

hone_buffer* zeros(hone_dtype dtype, size_t count) {
  hone_buffer** buffer = &owned[next_owned()].buffer;
  OK(hone_buffer_create(device, dtype, count, buffer));
  return *buffer;
}

hone_buffer* counting(size_t count) {
  float values[1024];
  CHECK(count <= HONE_COUNT(values));
  for (size_t i = 0; i < count; ++i) values[i] = (float)i;
  hone_buffer* buffer = zeros(HONE_F32, count);
  OK(hone_buffer_write(buffer, 0, values, count * sizeof(float), NULL));
  return buffer;
}

float float_at(const hone_buffer* buffer, size_t index) {
  float value = 0;
  OK(hone_buffer_read(buffer, index * sizeof value, &value, sizeof value, NULL));
  return value;
}

void* data_of(const hone_buffer* buffer) { return hone_buffer_tensor(buffer)->data; }

uint64_t stat_of(int32_t stat) {
  uint64_t value = 0;
  OK(hone_engine_stat(engine, stat, &value));
  return value;
}

const char* write_file(const char* name, const char* text) {
  static char path[256];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
  return path;
}

void count_release(void* count) { __atomic_add_fetch((int*)count, 1, __ATOMIC_SEQ_CST); }

static int remove_entry(const char* path, const struct stat* status, int type, struct FTW* place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  CHECK(mkdtemp(folder) != NULL && atexit(remove_folder) == 0);
  const char* given = getenv("HONE_TEST_DEVICE");
  const char* name = given != NULL ? given : "cpu";
  device = strcmp(name, "cpu") == 0 ? hone_cpu() : hone_cuda(0);
  kernels_run = strcmp(name, "stand-in") != 0;
  int32_t gpus = 0;
  OK(hone_cuda_device_count(&gpus));
  if (strcmp(name, "cuda") == 0 && gpus == 0) {
    puts("skipped: there is no GPU");
    return 77;
  }

  int passed = 0;
  for (size_t i = 0; i < test_count; ++i) {
    if (argc > 1 && !contains(tests[i].name, argv[1])) continue;
    puts(tests[i].name);
    use_settings(default_settings());
    tests[i].run();
    // The engine goes first, which its kernels must survive.
    hone_engine_destroy(engine);
    engine = NULL;
    destroy_owned();
    ++passed;
  }
  printf("%d tests passed\n", passed);
  return passed > 0 ? 0 : 1;
}
