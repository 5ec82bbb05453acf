#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "cache/format/entry.h"
#include "fixture.h"

using namespace hone::cache;
using namespace hone::testing;
namespace fs = std::filesystem;

namespace {

void overwrite(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// Long, and of one letter, so that a mixture of two would show.
std::string payload_of(int number) {
  std::string payload(100'000, static_cast<char>('a' + number));
  return payload;
}

bool is_whole(const std::string& payload) {
  return !payload.empty() && payload == payload_of(payload[0] - 'a');
}

}  // namespace

TEST_CASE_FIXTURE(CacheFixture, "damage to either entry is a miss, and the next put repairs it") {
  store.put(query, {}, "code");
  const std::vector<fs::path> paths = files();
  REQUIRE(paths.size() == 2);
  Query other = query;
  other.request = digest_of("other");
  const std::string others_result = read_file(path_of(store.put(other, {}, "other code")));

  for (const fs::path& path : paths) {
    const std::string sound = read_file(path);
    const auto check_repair = [&](const std::string& damage, const auto& inflict) {
      CAPTURE(damage);
      fs::remove(path);
      inflict();
      CHECK(misses());
      store.put(query, {}, "code");
      CHECK(found() == "code");
      CHECK(read_file(path) == sound);
    };
    std::string flipped = sound;
    flipped[sound.size() - 25] ^= 1;
    check_repair("missing", [] {});
    check_repair("empty", [&] { overwrite(path, ""); });
    check_repair("truncated", [&] { overwrite(path, sound.substr(0, sound.size() / 2)); });
    check_repair("flipped", [&] { overwrite(path, flipped); });
    check_repair("under another name", [&] { overwrite(path, others_result); });
    check_repair("FIFO", [&] { mkfifo(path.c_str(), 0600); });
    check_repair("dangling link", [&] { fs::create_symlink("nowhere", path); });
    check_repair("folder", [&] { fs::create_directory(path); });
    check_repair("folder with content", [&] { fs::create_directories(path / "inside"); });
    check_repair("past the size limit", [&] {
      overwrite(path, sound);
      fs::resize_file(path, max_entry_size + 1);
    });
    check_repair("nonsense under a right checksum", [&] {
      Entry entry = decode_entry(sound).entry;
      entry.payload = "nonsense";
      overwrite(path, encode_entry(entry));
    });
  }
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(CacheFixture, "an entry of a newer version is a miss, and is left alone") {
  const std::string path = path_of(store.put(query, {}, "code"));
  std::string newer = "hone\r\n\x1a\n" + encode(2) + "a layout of the future";
  newer += encode(digest_of(newer));
  overwrite(path, newer);
  CHECK(contains(found(), "newer release"));
  store.put(query, {}, "code");
  CHECK(read_file(path) == newer);
}

TEST_CASE_FIXTURE(CacheFixture, "the folder is its owner's alone, whatever the umask") {
  const mode_t usual = umask(0);
  store.put(query, {}, "code");
  open("deep/er/").put(query, {}, "code");
  umask(usual);
  CHECK(fs::status(root / "cache").permissions() == fs::perms::owner_all);
  CHECK(fs::status(root / "deep/er").permissions() == fs::perms::owner_all);
  for (const fs::path& path : files()) CHECK(path.extension() == ".hone");
}

TEST_CASE_FIXTURE(CacheFixture, "a cache that cannot be written costs one warning") {
  const auto put_twice = [&](const Cache& cache) {
    cache.put(query, {}, "code");
    cache.put(query, {}, "code");
    return cache.find(query).hit.has_value();
  };
  std::string cause;
  SUBCASE("a file in the folder's place") {
    root.write("cache", "");
    CHECK(!put_twice(store));
    cause = (root / "cache").string() + ": Not a directory";
  }
  SUBCASE("no room") {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tiny{16, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tiny);
    const bool hit = put_twice(store);
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(!hit);
    CHECK(files().empty());
    cause = "File too large";
  }
  SUBCASE("no folder") {
    CHECK(!put_twice(Cache({.warn = [&](const std::string& text) { warnings.push_back(text); }})));
    cause = "no cache folder";
  }
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], cause));
  CHECK(contains(warnings[0], "HONE_CACHE_DIR"));
}

TEST_CASE_FIXTURE(CacheFixture, "readers see whole results while threads write one key") {
  std::atomic<int> whole = 0;
  {
    std::vector<std::jthread> threads(8);
    for (int number = 0; number < 8; ++number) {
      threads[number] = std::jthread([&, number] {
        for (int round = 0; round < 20; ++round) {
          store.put(query, {}, payload_of(number));
          whole += is_whole(found()) ? 1 : 0;
        }
      });
    }
  }
  CHECK(whole == 160);
  CHECK(files().size() == 2);
}

TEST_CASE_FIXTURE(CacheFixture, "a writer killed at any point leaves a whole result") {
  store.put(query, {}, payload_of(0));
  for (int round = 0; round < 25; ++round) {
    const pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (writer == 0) {
      for (;;) store.put(query, {}, payload_of(round));
    }
    usleep(100 * round);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    CHECK(is_whole(found()));
  }
}
