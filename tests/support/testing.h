// What every suite needs: scratch folders and checks on error messages.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace hone::testing {

/// A new empty folder, removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = (std::filesystem::temp_directory_path() / "hone-test-XXXXXX").string();
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Writes a file, and the folders that it needs.
  std::filesystem::path write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// Checks that `action` throws an `Expected` whose message has each of `parts`.
template <class Expected, class Action>
void check_error(const Action& action, std::initializer_list<std::string> parts) {
  try {
    action();
    FAIL_CHECK("nothing was thrown; expected a message with: " << *parts.begin());
  } catch (const Expected& error) {
    const std::string message = error.what();
    for (const std::string& part : parts)
      CHECK_MESSAGE(contains(message, part), part, " is not in: ", message);
  }
}

}  // namespace hone::testing

/// CHECK_ERROR(hone::ArgumentError, kernel(y, 300), "'n'", "300")
#define CHECK_ERROR(Expected, expression, ...) \
  ::hone::testing::check_error<Expected>([&] { (void)(expression); }, {__VA_ARGS__})
