// Replacing a user's file atomically. Header-only, because the `hone` program needs it as Config does.
#pragma once

#include <fcntl.h>
#include <hone/error.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

namespace hone::detail {

/// Throws Error if `path` holds something that does not begin with `start`, such as a source named by
/// mistake. `kind` is what does begin so, as in "a bundle".
inline void check_replaceable(const std::filesystem::path& path, std::string_view start,
                              const std::string& kind) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent) || std::filesystem::is_empty(path, absent)) return;
  std::string head(start.size(), '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  if (head != start)
    throw Error(path.string() + " is not " + kind +
                ", and would be replaced; name another file, or remove it");
}

/// The next content of a file, kept under a hidden name beside it until `commit`. Without a commit
/// the file stays as it was. Failures throw std::system_error, whose code says why.
class StagedFile {
 public:
  explicit StagedFile(const std::filesystem::path& path) : target_(follow_links(path)) {
    struct stat old{};
    const bool exists = stat(target_.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) fail(errno);
    if (exists && S_ISDIR(old.st_mode)) fail(EISDIR);
    // Renaming would remove a device or a pipe, and would override a file's write protection.
    if (exists && !S_ISREG(old.st_mode)) fail(ENOTSUP);
    if (exists && access(target_.c_str(), W_OK) != 0) fail(errno);
    if (!target_.has_filename()) fail(ENOENT);

    std::random_device random;
    do {
      staged_ = target_.parent_path() / (".hone-" + std::to_string(random()) + ".tmp");
      descriptor_ = open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor_ < 0 && errno == EEXIST);
    if (descriptor_ < 0) fail(errno);
    // May fail on a file system without modes, where there is nothing to keep.
    if (exists) fchmod(descriptor_, old.st_mode & 0777);
  }
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    close(descriptor_);
    if (!staged_.empty()) unlink(staged_.c_str());
  }

  /// The file that a commit replaces: an absolute path without symbolic links.
  const std::filesystem::path& target() const { return target_; }

  /// Writes the whole content through to the disk, so that a full one is noticed before a commit.
  void write(std::initializer_list<std::string_view> pieces) const {
    for (std::string_view rest : pieces) {
      while (!rest.empty()) {
        const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
        if (written < 0 && errno != EINTR) fail(errno);
        if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
      }
    }
    if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  }

  void commit() {
    std::filesystem::rename(staged_, target_);
    staged_.clear();
  }

 private:
  [[noreturn]] static void fail(int code) { throw std::system_error(code, std::generic_category()); }

  /// A link stays a link, even one whose target does not exist yet.
  static std::filesystem::path follow_links(const std::filesystem::path& path) {
    std::filesystem::path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    for (int hops = 0; std::filesystem::is_symlink(real); ++hops) {
      if (hops == max_links) fail(ELOOP);
      real = std::filesystem::weakly_canonical(real.parent_path() / std::filesystem::read_symlink(real));
    }
    return real;
  }

  /// As many as Linux follows.
  static constexpr int max_links = 40;

  std::filesystem::path target_;
  std::filesystem::path staged_;
  int descriptor_ = -1;
};

}  // namespace hone::detail
