#include "engine/recording/launch_log.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <fstream>
#include <sstream>

#include "cache/io/descriptor.h"
#include "cache/io/files.h"
#include "engine/support/locks.h"
#include "frontend/types/home.h"
#include "frontend/types/text.h"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(int code = errno) { throw std::system_error(code, std::generic_category()); }

cache::Descriptor open_to_add(const fs::path& file) {
  cache::Descriptor opened(open(file.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!opened) throw_errno();
  return opened;
}

/// Whether it begins as a launch file may, so that a mistyped name spoils no other file.
bool may_be_launch_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string head(std::size_t{1} << 16, '\0');
  head.resize(static_cast<std::size_t>(stream.read(head.data(), std::ssize(head)).gcount()));
  const Text text = read_text(head);
  std::istringstream lines{std::string(text.content)};
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (!line.starts_with("//")) return line.starts_with('{') && line.find("\"kernel\"") != std::string::npos;
  }
  return text.problem.empty();
}

}  // namespace

LaunchLog::LaunchLog(const fs::path& file) {
  const auto refuse = [&](std::string_view why) {
    throw ConfigError(fmt::format("HONE_RECORD is '{}', {}", file.string(), why));
  };
  if (file == "0" || file == "1") refuse("but it must name a file, such as launches.jsonl");
  try {
    // The application may change its directory later.
    file_ = fs::weakly_canonical(fs::absolute(expand_home(file)));
    if (fs::exists(file_) && !fs::is_regular_file(file_)) refuse("which is no regular file");
    open_to_add(file_);
  } catch (const std::system_error& error) {
    refuse("which cannot be written: " + error.code().message());
  }
  if (!may_be_launch_file(file_)) refuse("which is another kind of file; name a launch file, or a new one");
}

bool LaunchLog::catch_up(int descriptor) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) throw_errno();
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  // Someone has edited it, or begun anew.
  if (std::exchange(inode_, facts.st_ino) != facts.st_ino || size < bytes_read_) {
    lines_.clear();
    bytes_read_ = 0;
  }
  std::string news(size - bytes_read_, '\0');
  if (pread(descriptor, news.data(), news.size(), static_cast<off_t>(bytes_read_)) < 0) throw_errno();
  std::string_view rest = news;
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    lines_.insert(cache::digest_of(rest.substr(0, end)));
    rest.remove_prefix(end + 1);
  }
  bytes_read_ = size - rest.size();
  return !rest.empty();
}

void LaunchLog::add(const std::string& line) {
  const KeyLock threads(cache::key_of("launch file", file_.string()));
  const cache::Descriptor file = open_to_add(file_);
  // Not flock, whose lock a child of fork would keep. Where there are no locks, a line may come twice.
  struct flock whole{};
  whole.l_type = F_WRLCK;
  cache::uninterrupted([&] { return fcntl(file.get(), F_SETLKW, &whole); });
  const bool is_unended = catch_up(file.get());
  if (lines_.contains(cache::digest_of(line))) return;
  const std::string bytes = fmt::format("{}{}\n", is_unended ? "\n" : "", line);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (!cache::file_size_is_allowed(static_cast<std::size_t>(size) + bytes.size())) throw_errno(EFBIG);
  const ssize_t written = cache::uninterrupted([&] { return write(file.get(), bytes.data(), bytes.size()); });
  if (written == std::ssize(bytes)) return;
  const int cause = written < 0 ? errno : ENOSPC;
  if (written > 0 && ftruncate(file.get(), size) != 0) throw_errno();
  throw_errno(cause);
}

std::string LaunchLog::save(std::string_view bytes, std::string_view extension) const {
  const fs::path folder = fs::path(file_).replace_extension(".data");
  // It may hold a service's private inputs.
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw_errno();
  const fs::path path = folder / fmt::format("{}{}", cache::digest_of(bytes).hex(), extension);
  if (!fs::exists(path)) cache::replace_file(path, bytes);
  return reference_to(path);
}

std::string LaunchLog::reference_to(const fs::path& path) const {
  // The file itself may be a link, beside which its headers are sought.
  const fs::path real = fs::weakly_canonical(path.parent_path()) / path.filename();
  const fs::path folder = file_.parent_path();
  const bool is_near = folder.has_relative_path() && real.has_relative_path() &&
                       *folder.relative_path().begin() == *real.relative_path().begin();
  return is_near ? real.lexically_relative(folder) : real;
}

}  // namespace hone::detail
