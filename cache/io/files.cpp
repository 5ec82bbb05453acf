#include "cache/io/files.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "cache/io/descriptor.h"
#include "cache/io/privacy.h"

namespace hone::cache {
namespace {

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

/// Running out of descriptors or memory says nothing of the file, and must not pass for its absence.
bool means_absent(int error) {
  return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP || error == ENAMETOOLONG ||
         error == ENXIO;
}

/// The time tells apart processes of one id on hosts that share a folder.
std::string unique_name(const std::string& path, std::string_view suffix) {
  static constinit std::atomic<unsigned> counter = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format("{}.{:x}-{:x}-{:x}.{}", path, getpid(), counter++, now, suffix);
}

void write_all(Descriptor file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = uninterrupted([&] { return write(file.get(), bytes.data(), bytes.size()); });
    if (count <= 0) fail(count < 0 ? errno : ENOSPC);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  // A network file system may report a full disk only now.
  if (close(file.release()) != 0 && errno != EINTR) fail(errno);
}

void rename_over(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != EISDIR) fail(errno);
  // What a folder holds is not ours to delete.
  if (rmdir(to.c_str()) != 0) std::rename(to.c_str(), unique_name(to, "displaced").c_str());
  if (std::rename(from.c_str(), to.c_str()) != 0) fail(errno);
}

}  // namespace

FileContent read_file(const std::string& path, std::size_t max_size, int flags) {
  using Status = FileContent::Status;
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const Descriptor file(uninterrupted(
      [&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags); }));
  if (!file) return {means_absent(errno) ? Status::absent : Status::failed};
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return {Status::failed};
  if (!S_ISREG(status.st_mode)) return {Status::absent};
  if (static_cast<std::size_t>(status.st_size) > max_size) return {Status::failed, {}, status};

  // The size is only a hint: the file may be growing, or one that the kernel makes up as it is read.
  std::string bytes(static_cast<std::size_t>(status.st_size) + 1, '\0');
  for (std::size_t size = 0; size <= max_size;) {
    if (size == bytes.size()) bytes.resize(2 * size + 4096);
    const ssize_t count = uninterrupted([&] { return read(file.get(), &bytes[size], bytes.size() - size); });
    if (count < 0) break;
    if (count == 0) {
      bytes.resize(size);
      return {Status::read, std::move(bytes), status, is_private(file.get(), status)};
    }
    size += static_cast<std::size_t>(count);
  }
  return {Status::failed};
}

void replace_file(const std::string& path, std::string_view bytes) {
  if (!file_size_is_allowed(bytes.size())) fail(EFBIG);
  const std::string temporary = unique_name(path, "partial");
  Descriptor file(
      uninterrupted([&] { return open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644); }));
  if (!file) fail(errno);
  try {
    // No fsync: what a power cut leaves of an entry fails its checksum.
    write_all(std::move(file), bytes);
    rename_over(temporary, path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

bool file_size_is_allowed(std::size_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

}  // namespace hone::cache
