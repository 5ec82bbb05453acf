// Replaces the C library's functions for the whole program, which must export them. Outside an
// Interposition they do what they always do.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "backends/cuda/compiler/file_view.h"
#include "backends/cuda/compiler/pch_heap.h"

// The names are given to the linker alone: the C library's headers declare them in ways that differ
// between its versions. __xstat is the stat of libraries built against glibc before 2.33.
#pragma GCC visibility push(default)
extern "C" {
std::FILE* hone_fopen(const char* path, const char* mode) __asm__("fopen");
std::FILE* hone_fopen64(const char* path, const char* mode) __asm__("fopen64");
int hone_stat(const char* path, struct stat* result) __asm__("stat");
int hone_stat64(const char* path, struct stat* result) __asm__("stat64");
int hone_xstat(int version, const char* path, struct stat* result) __asm__("__xstat");
int hone_xstat64(int version, const char* path, struct stat* result) __asm__("__xstat64");
int hone_mkstemp(char* pattern) __asm__("mkstemp");
int hone_mkstemp64(char* pattern) __asm__("mkstemp64");
char* hone_getcwd(char* buffer, std::size_t size) __asm__("getcwd");
void* hone_mmap(void* address, std::size_t size, int protection, int flags, int descriptor,
                off_t offset) __asm__("mmap");
}
#pragma GCC visibility pop

static_assert(sizeof(struct stat) == sizeof(struct stat64), "each function here stands for its 64-bit twin");

namespace hone::backend::cuda {
namespace {

constinit thread_local FileView* active_view = nullptr;

std::FILE* open_file(const char* path, const char* mode) {
  if (active_view != nullptr) {
    if (mode[0] == 'r' && std::strchr(mode, '+') == nullptr) return active_view->open(path);
    if (const std::optional<std::FILE*> stream = active_view->create(path, mode)) return *stream;
  }
  return reinterpret_cast<decltype(&hone_fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

int examine_file(const char* path, struct stat* result) {
  return active_view != nullptr ? active_view->status(path, result) : fstatat(AT_FDCWD, path, result, 0);
}

int make_temporary_file(char* pattern) {
  return active_view != nullptr && active_view->is_scratch(pattern) ? FileView::open_scratch()
                                                                    : mkostemp(pattern, 0);
}

char* working_directory(char* buffer, std::size_t size) {
  if (active_view == nullptr)
    return reinterpret_cast<decltype(&hone_getcwd)>(dlsym(RTLD_NEXT, "getcwd"))(buffer, size);
  constexpr std::string_view folder = FileView::builtin_folder;
  if (buffer == nullptr) return strndup(folder.data(), folder.size());
  if (size <= folder.size()) {
    errno = ERANGE;
    return nullptr;
  }
  buffer[folder.copy(buffer, size)] = '\0';
  return buffer;
}

}  // namespace

Interposition::Interposition(FileView& view) { active_view = &view; }
Interposition::~Interposition() { active_view = nullptr; }

}  // namespace hone::backend::cuda

namespace cuda = hone::backend::cuda;

std::FILE* hone_fopen(const char* path, const char* mode) { return cuda::open_file(path, mode); }
std::FILE* hone_fopen64(const char* path, const char* mode) { return cuda::open_file(path, mode); }
int hone_stat(const char* path, struct stat* result) { return cuda::examine_file(path, result); }
int hone_stat64(const char* path, struct stat* result) { return cuda::examine_file(path, result); }
int hone_xstat(int /*version*/, const char* path, struct stat* result) {
  return cuda::examine_file(path, result);
}
int hone_xstat64(int /*version*/, const char* path, struct stat* result) {
  return cuda::examine_file(path, result);
}
int hone_mkstemp(char* pattern) { return cuda::make_temporary_file(pattern); }
int hone_mkstemp64(char* pattern) { return cuda::make_temporary_file(pattern); }
char* hone_getcwd(char* buffer, std::size_t size) { return cuda::working_directory(buffer, size); }
/// mmap64 is the same function, and is left to the C library or a sanitizer.
void* hone_mmap(void* address, std::size_t size, int protection, int flags, int descriptor, off_t offset) {
  return (cuda::active_view != nullptr ? cuda::map_for_nvrtc : mmap64)(address, size, protection, flags,
                                                                       descriptor, offset);
}
