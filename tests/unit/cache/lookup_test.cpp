#include <sys/resource.h>
#include <sys/stat.h>

#include "cache/format/entry.h"
#include "cache/format/payloads.h"
#include "fixture.h"
#include "support/memory_store.h"

using namespace hone::cache;
using namespace hone::testing;
namespace fs = std::filesystem;

TEST_CASE_FIXTURE(CacheFixture, "a result is found by its kind and request alone") {
  CHECK(found() == "miss: it is not in the cache");
  CHECK(!fs::exists(root / "cache"));
  const Digest key = store.put(query, {}, "code");
  CHECK(found() == "code");
  CHECK(open("cache").find(query).hit->key == key);
  SUBCASE("kind") { query.kind = Kind::record; }
  SUBCASE("request") { query.request = digest_of("other"); }
  SUBCASE("one more folder, where a header that was missing might be") {
    query.folders.user.emplace_back("/more");
  }
  CHECK(misses());
}

TEST_CASE_FIXTURE(CacheFixture, "a store that is given takes the place of the folder") {
  const Options options{.folder = root / "cache", .store = std::make_shared<MemoryStore>()};
  const Cache writer(options);
  CHECK(writer.find(query).reason == "it is not in the cache");
  const auto claim = writer.claim(query, 1);
  writer.put(query, {}, "code");
  CHECK(Cache(options).find(query).hit.value().payload == "code");
  CHECK(!fs::exists(root / "cache"));
}

TEST_CASE_FIXTURE(CacheFixture, "a result's entry says where it came from") {
  root.write("project/a.h", "a");
  const Manifest manifest = manifest_of({"project/a.h"});
  const auto result =
      decode<Result>(decode_entry(read_file(path_of(store.put(query, manifest, "code")))).entry.payload);
  CHECK(result.request == query.request);
  CHECK(result.tool == "tool 1");
  CHECK(result.manifest == manifest);
  CHECK(store.find(query).hit->manifest == manifest);
}

TEST_CASE_FIXTURE(CacheFixture, "a nested header's change is a miss, an unrelated one's is not") {
  root.write("project/a.h", "a");
  root.write("project/deep/b.h", "1");
  store.put(query, manifest_of({"project/a.h", "project/deep/b.h"}), "first");
  root.write("project/unrelated.h", "new");
  CHECK(found() == "first");

  // The same size and time: only the content tells.
  const auto time = fs::last_write_time(root / "project/deep/b.h");
  fs::last_write_time(root.write("project/deep/b.h", "2"), time);
  CHECK(contains(found(), "deep/b.h has changed"));

  store.put(query, manifest_of({"project/a.h", "project/deep/b.h"}), "second");
  CHECK(found() == "second");
  root.write("project/deep/b.h", "1");
  CHECK(found() == "first");
  fs::remove(root / "project/a.h");
  CHECK(misses());
}

TEST_CASE_FIXTURE(CacheFixture, "a header that appears earlier on the search path is a miss") {
  root.write("tool/math.h", "m");
  store.put(query, manifest_of({"project/math.h", "tool/math.h"}), "code");
  SUBCASE("a file, though empty") {
    root.write("project/math.h", "");
    CHECK(contains(found(), "project/math.h has appeared"));
  }
  SUBCASE("a folder or a FIFO is no header") {
    fs::create_directories(root / "project/math.h");
    CHECK(found() == "code");
    fs::remove(root / "project/math.h");
    REQUIRE(mkfifo((root / "project/math.h").c_str(), 0600) == 0);
    CHECK(found() == "code");
  }
}

TEST_CASE_FIXTURE(CacheFixture, "running out of descriptors does not pass for a header's absence") {
  const Manifest manifest = manifest_of({"project/late.h"});
  root.write("project/late.h", "here");
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const Dependency* changed = FileChecker(query.folders).first_changed(manifest);
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(changed == manifest.data());
}

TEST_CASE_FIXTURE(CacheFixture, "another build of the tool misses, and a host with none takes any") {
  root.write("tool/math.h", "m");
  root.write("project/a.h", "a");
  store.put(query, manifest_of({"tool/math.h", "project/a.h"}), "code");
  query.tool = "tool 2";
  CHECK(contains(found(), "another build"));

  fs::remove_all(root / "tool");
  query.tool.clear();
  query.folders.system.clear();
  CHECK(found() == "code");
  root.write("project/a.h", "changed");
  CHECK(misses());
}

TEST_CASE_FIXTURE(CacheFixture, "a project, its tool and its cache can all move") {
  root.write("project/a.h", "a");
  root.write("tool/math.h", "m");
  store.put(query, manifest_of({"project/a.h", "project/absent.h", "tool/math.h"}), "code");
  for (const std::string name : {"project", "tool", "cache"})
    fs::rename(root / name, root / ("moved-" + name));
  query.folders = {{root / "moved-project/"}, {root / "moved-tool"}};
  CHECK(open("moved-cache").find(query).hit.value().payload == "code");
  root.write("moved-project/a.h", "changed");
  CHECK(!open("moved-cache").find(query).hit);
}

TEST_CASE_FIXTURE(CacheFixture, "100 headers make one result") {
  std::vector<std::string> names;
  for (int i = 0; i < 100; ++i) root.write(names.emplace_back("project/" + std::to_string(i) + ".h"), "text");
  store.put(query, manifest_of(names), "code");
  CHECK(found() == "code");
  CHECK(files().size() == 2);
  root.write("project/57.h", "changed");
  CHECK(contains(found(), "57.h has changed"));
}

TEST_CASE_FIXTURE(CacheFixture, "an index keeps the newest results") {
  const auto use = [&](std::size_t version) { root.write("project/a.h", std::to_string(version)); };
  for (std::size_t version = 0; version <= max_index_size; ++version) {
    use(version);
    store.put(query, manifest_of({"project/a.h"}), "old");
    store.put(query, manifest_of({"project/a.h"}), "code " + std::to_string(version));
  }
  use(0);
  CHECK(misses());
  use(1);
  CHECK(found() == "code 1");
  store.put(query, {}, "newest");
  CHECK(found() == "newest");
}

TEST_CASE("a path is named under each folder that holds it") {
  using Base = Dependency::Base;
  const Folders folders{{"/p", "/p/include/"}, {"/tool"}};
  Manifest manifest;
  for (const char* path : {"/p/include/a.h", "/p/include/a.h", "/p//../b.h", "/toolbox/c.h", "/tool/d.h"}) {
    add_dependency(manifest, folders, path, std::nullopt);
  }
  const Manifest expected{{Base::user, 0, "../b.h"},
                          {Base::user, 0, "include/a.h"},
                          {Base::user, 1, "a.h"},
                          {Base::system, 0, "d.h"},
                          {Base::absolute, 0, "/toolbox/c.h"}};
  CHECK(manifest == expected);

  Manifest merged{expected[0], expected[3]};
  merge(merged, {expected[1], expected[2], expected[3], expected[4]});
  CHECK(merged == expected);

  CHECK(FileChecker(folders).locate(expected[2]) == "/p/include/a.h");
  CHECK(FileChecker({{"/p"}}).first_changed(manifest) == &manifest[2]);
}
