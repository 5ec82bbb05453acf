// Caps, layers, trust, claims and bundles.
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/resource.h>
#include <sys/xattr.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "cache/format/bundle.h"
#include "cache/format/trust.h"
#include "cache/io/files.h"
#include "cache/lookup/verified_store.h"
#include "fixture.h"
#include "support/processes.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;
using namespace cache;

struct Stores : CacheFixture {
  Cache with(Options options) {
    if (options.folder.empty()) options.folder = root / "cache";
    options.warn = [this](const std::string& text) { warnings.push_back(text); };
    return Cache(std::move(options));
  }
  static Query numbered(int number, Kind kind = Kind::binary) { return {kind, key_of(number), "tool"}; }
};

TEST_CASE_FIXTURE(Stores, "the least recently used go first, and tuning records last") {
  const Cache capped = with({.max_entries = 8});
  capped.put(numbered(0, Kind::record), {}, "record");
  for (int i = 1; i <= 20; ++i) {
    capped.put(numbered(i), {}, "code");
    CHECK(capped.find(numbered(1)).hit);
    CHECK(files().size() <= 8);
  }
  CHECK(capped.find(numbered(0, Kind::record)).hit);
  CHECK(capped.find(numbered(20)).hit);
  CHECK(capped.find(numbered(19)).hit);
  CHECK_FALSE(capped.find(numbered(18)).hit);
}

TEST_CASE_FIXTURE(
    Stores, "a cap holds after one write to a cache that is 10,000 entries over it, and never counted") {
  const DiskStore disk(root / "cache");
  disk.create();
  for (int i = 0; i < 12'000; ++i) {
    const fs::path path = disk.path_of(marked(key_of(i), i % 100 == 0));
    fs::create_directory(path.parent_path());
    std::ofstream(path) << std::string(100, 'x');
  }
  const Cache capped = with({.max_bytes = 200'000});
  capped.put(numbered(1), {}, "code");
  std::uint64_t bytes = 0;
  int precious = 0;
  for (const EntryFile& file : disk.list()) {
    bytes += file.size;
    precious += is_precious(file.key) ? 1 : 0;
  }
  CHECK(bytes <= 200'000);
  CHECK(bytes > 199'000);
  CHECK(precious == 120);
  CHECK(capped.find(numbered(1)).hit);
}

TEST_CASE_FIXTURE(Stores,
                  "a cache full of records still takes a binary, and notices entries that were copied in") {
  const Cache capped = with({.max_entries = 6});
  for (int i = 0; i < 3; ++i) capped.put(numbered(i, Kind::record), {}, "record");
  capped.put(numbered(9), {}, "code");
  CHECK(capped.find(numbered(9)).hit);
  for (int i = 0; i < 4000; ++i) root.write(path_of(marked(key_of(i), false)), "copied");
  capped.put(numbered(10), {}, "code");
  CHECK(files().size() <= 6);
}

TEST_CASE_FIXTURE(Stores, "a folder that is open to several users stays so below") {
  fs::create_directory(root / "cache");
  fs::permissions(root / "cache", fs::perms::all | fs::perms::sticky_bit);
  const fs::path path = path_of(with({.secret = "shared"}).put(query, {}, "code"));
  CHECK(fs::status(path.parent_path()).permissions() == fs::perms::all);
}

TEST_CASE_FIXTURE(Stores, "eviction does no harm to a read") {
  const std::string payload(100'000, 'p');
  const Cache capped = with({.max_entries = 2});
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (int i = 0; i < 300; ++i) capped.put(numbered(i % 2), {}, payload);
    done = true;
  });
  int wrong = 0;
  while (!done) {
    const Lookup lookup = capped.find(numbered(0));
    wrong += (lookup.hit ? lookup.hit->payload != payload : contains(lookup.reason, "damaged")) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE_FIXTURE(Stores, "a writer killed at any point leaves the old result or the new") {
  const std::string payloads[] = {std::string(200'000, 'a'), std::string(300'000, 'b')};
  store.put(query, {}, payloads[0]);
  for (useconds_t delay = 0; delay < 3000; delay += 60) {
    {
      const Child writer([&] {
        for (int i = 0;; ++i) store.put(query, {}, payloads[i % 2]);
        return 0;
      });
      usleep(delay);
    }
    CHECK((found() == payloads[0] || found() == payloads[1]));
  }
}

TEST_CASE_FIXTURE(Stores, "old temporary files are collected, and nobody else's") {
  const std::string path = path_of(store.put(query, {}, "code"));
  for (const char* suffix : {".1.partial", ".2.partial", ".notes"}) std::ofstream(path + suffix) << "x";
  for (const char* suffix : {".1.partial", ".notes"})
    fs::last_write_time(path + suffix, fs::file_time_type::clock::now() - std::chrono::hours(1));
  store.put(query, {}, "code");
  CHECK_FALSE(fs::exists(path + ".1.partial"));
  CHECK(fs::exists(path + ".2.partial"));
  CHECK(fs::exists(path + ".notes"));
}

TEST_CASE_FIXTURE(Stores, "a full disk costs one warning") {
  Child limited([&] {
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    for (int i = 0; i < 3; ++i) store.put(numbered(i), {}, std::string(1000, 'x'));
    return static_cast<int>(warnings.size());
  });
  CHECK(limited.wait() == 1);
}

TEST_CASE_FIXTURE(Stores, "a layer is read after the folder, and never changed") {
  const std::string path = path_of(store.put(query, {}, "below"));
  const auto written = fs::last_write_time(path);
  const Cache top = with({.folder = root / "top", .layers = {root / "absent", root / "cache"}});
  CHECK(top.find(query).hit->payload == "below");
  top.put(query, {}, "above");
  CHECK(top.find(query).hit->payload == "above");
  CHECK(fs::last_write_time(path) == written);
  CHECK(found() == "below");
}

TEST_CASE_FIXTURE(Stores, "nothing unsigned loads from where strangers can write") {
  const std::string path = path_of(store.put(query, {}, "code"));
  CHECK(fs::status(root / "cache").permissions() == fs::perms::owner_all);
  SUBCASE("the folder") { fs::permissions(root / "cache", fs::perms::all); }
  SUBCASE("the file") { fs::permissions(path, fs::perms::all); }
  CHECK(found() == "miss: its cache entry has no valid signature");
  CHECK(misses());
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "HONE_SECRET"));

  const Cache signing = with({.secret = "open sesame"});
  CHECK_FALSE(signing.find(query).hit);
  signing.put(query, {}, "signed");
  fs::permissions(path, fs::perms::all);
  CHECK(signing.find(query).hit->payload == "signed");
  CHECK_FALSE(with({.secret = "another"}).find(query).hit);
  for (const std::string& warning : warnings) CHECK_FALSE(contains(warning, "sesame"));
}

/// As `setfacl` would, with the mask that it would compute. False if the file system has no ACLs.
bool set_acl(const fs::path& path, const char* kind, std::uint16_t tag, std::uint32_t id,
             std::uint16_t rights) {
  const auto none = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } acl{{POSIX_ACL_XATTR_VERSION},
        {{{ACL_USER_OBJ, 7, none},
          {ACL_GROUP_OBJ, 0, none},
          {tag, rights, id},
          {ACL_MASK, rights, none},
          {ACL_OTHER, 0, none}}}};
  std::ranges::sort(acl.entries, {}, &posix_acl_xattr_entry::e_tag);
  if (setxattr(path.c_str(), (std::string("system.posix_acl_") + kind).c_str(), &acl, sizeof acl, 0) == 0)
    return true;
  REQUIRE(errno == ENOTSUP);
  MESSAGE("skipped: the file system has no POSIX ACLs");
  return false;
}

constexpr std::uint32_t stranger = 54321;

TEST_CASE_FIXTURE(Stores, "an ACL that lets a stranger write makes a folder or an entry untrusted") {
  const fs::path entry = path_of(store.put(query, {}, "code"));
  for (const fs::path& path : {root / "cache", entry}) {
    for (const std::uint16_t tag : {ACL_USER, ACL_GROUP}) {
      INFO(path, " with the tag ", tag);
      if (!set_acl(path, "access", tag, stranger, 7)) return;
      CHECK(found() == "miss: its cache entry has no valid signature");
      // The remedy that the warning gives: it lowers the mask.
      fs::permissions(path, fs::perms::group_write, fs::perm_options::remove);
      CHECK(found() == "code");
    }
    set_acl(path, "access", ACL_USER, geteuid(), 7);
    CHECK(found() == "code");
  }
}

TEST_CASE_FIXTURE(Stores,
                  "what a default ACL grants to strangers does not take effect within a private cache") {
  if (!set_acl(root.path(), "default", ACL_USER, stranger, 7)) return;
  SUBCASE("in a folder that hone makes") {}
  SUBCASE("in one whose mask allows writing") {
    fs::create_directory(root / "cache");
    set_acl(root / "cache", "access", ACL_USER, geteuid(), 7);
  }
  store.put(query, {}, "code");
  CHECK(found() == "code");
  for (const auto& item : fs::recursive_directory_iterator(root / "cache"))
    CHECK_MESSAGE((item.status().permissions() & fs::perms::group_write) == fs::perms::none, item.path());
}

TEST_CASE("a signature covers the kind, the key and the payload") {
  Entry entry{Kind::binary, {1, 2}, "code"};
  sign(entry, "secret");
  CHECK(is_signed_by(entry, "secret"));
  for (const Entry& forged :
       {Entry{Kind::record, {1, 2}, "code", entry.signature},
        Entry{Kind::binary, {1, 4}, "code", entry.signature},
        Entry{Kind::binary, {1, 2}, "coda", entry.signature}, Entry{Kind::binary, {1, 2}, "code"}}) {
    CHECK_FALSE(is_signed_by(forged, "secret"));
    CHECK_FALSE(is_signed_by(forged, ""));
  }
}

TEST_CASE_FIXTURE(Stores, "of 16 processes on one key, one does the work") {
  std::vector<Child> children;
  children.reserve(16);
  for (int i = 0; i < 16; ++i) {
    children.emplace_back([&] {
      const auto claim = store.claim(query, 100);
      if (!misses()) return 0;
      usleep(50'000);
      store.put(query, {}, "code");
      return 1;
    });
  }
  int workers = 0;
  for (Child& child : children) workers += child.wait();
  CHECK(workers == 1);
  CHECK(files().size() == 2);
}

TEST_CASE_FIXTURE(Stores, "a claim's holder that is stopped or killed holds no one up for long") {
  Child holder([&] {
    const auto claim = store.claim(query, 100);
    root.write("held", "");
    return raise(SIGSTOP);
  });
  while (!fs::exists(root / "held")) usleep(1000);
  CHECK(store.claim(query, 0.05));
  CHECK(files().size() == 1);
  holder.signal(SIGKILL);
  CHECK(store.claim(query, 1e5));
  CHECK(files().empty());
}

TEST_CASE_FIXTURE(Stores, "where no lock can be had, work goes on") {
  std::string lock;
  {
    const auto claim = store.claim(query, 1);
    lock = files().at(0);
  }
  fs::create_directory(lock);
  const auto first = store.claim(query, 1e5);
  const auto second = store.claim(query, 1e5);
  store.put(query, {}, "code");
  CHECK(found() == "code");
}

TEST_CASE("a bundle comes back whole, or not at all") {
  const Result result{key_of(1), 0, "tool", {}, "code"};
  const Entry entry{Kind::binary, result_key(Kind::binary, result), encode(result)};
  const std::string bytes = encode_bundle({entry});
  CHECK(decode_bundle(bytes).at(0).payload == entry.payload);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] ^= 1;
    CHECK_THROWS_AS(decode_bundle(flipped), BundleError);
    CHECK_THROWS_AS(decode_bundle(bytes.substr(0, i)), BundleError);
  }
  CHECK_ERROR(BundleError, decode_bundle(encode_bundle({entry, {Kind::binary, key_of(2), entry.payload}})),
              "entry 2 is damaged");
}

}  // namespace
}  // namespace hone::testing
