#include "engine/trial/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "cache/io/files.h"
#include "engine/trial/call.h"

namespace hone::trial {
namespace {

std::byte* map(std::size_t size, int protection, int flags, int file) {
  if (size == 0) return nullptr;
  void* memory = mmap(nullptr, size, protection, flags, file, 0);
  if (memory == MAP_FAILED) {
    throw Unavailable(fmt::format("cannot map {} MiB of host memory for copies of the tensors: {}",
                                  size >> 20, std::generic_category().message(errno)));
  }
  return static_cast<std::byte*>(memory);
}

}  // namespace

cache::Descriptor create_shared_file(const char* name, std::size_t size) {
  const auto failure = [](int error) {
    return Unavailable(fmt::format("cannot make shared memory for copies of the tensors: {}",
                                   std::generic_category().message(error)));
  };
  if (!cache::file_size_is_allowed(size)) throw failure(EFBIG);
  cache::Descriptor file(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || cache::uninterrupted([&] { return ftruncate(file.get(), static_cast<off_t>(size)); }) != 0) {
    throw failure(errno);
  }
  return file;
}

Mapping::Mapping(std::size_t size)
    : data_(map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1)), size_(size) {
  if (data_ != nullptr) madvise(data_, size_, MADV_HUGEPAGE);
}

// Reading maps privately, since older kernels refuse any shared mapping of a file sealed against writes.
Mapping::Mapping(int file, std::size_t size, Access access, Pages pages)
    : data_(map(
          size, access == Access::write ? PROT_READ | PROT_WRITE : PROT_READ,
          (access == Access::write ? MAP_SHARED : MAP_PRIVATE) | (pages == Pages::at_once ? MAP_POPULATE : 0),
          file)),
      size_(size) {}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace hone::trial
