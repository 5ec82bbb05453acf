// A cache shared through a real Redis server.
#include <hone/hone.h>

#include "cache/format/payloads.h"
#include "cache/lookup/cache.h"
#include "cache/stores/redis_connection.h"
#include "support/processes.h"
#include "support/testing.h"

namespace hone::testing {
namespace {

using namespace cache;

struct Fleet {
  static std::string installed(const std::string& password) {
    if (RedisServer::is_installed()) return password;
    std::puts("skipped: redis-server is not installed");
    std::exit(77);
  }

  Cache host(const std::string& name, const std::string& secret = "our secret") {
    return Cache({.folder = root / name,
                  .warn = [this](const std::string& text) { warnings.push_back(text); },
                  .remote = url,
                  .secret = secret});
  }
  std::optional<std::string> ask(const std::vector<std::string_view>& words) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    return RedisConnection(RedisAddress::parse(url), deadline).call(words, deadline);
  }

  TemporaryFolder root;
  RedisServer server{installed("p@ss word")};
  std::string url = server.url(":p%40ss word@") + "/3?expire=500&timeout=20";
  std::vector<std::string> warnings;
  Query query{Kind::binary, key_of(1), "tool"};
};

TEST_CASE_FIXTURE(Fleet, "a result goes through the server to another host's disk") {
  const Digest key = host("a").put(query, {}, "code");
  CHECK(std::stoi(*ask({"TTL", "hone:" + key.hex()})) > 400);
  const Cache other = host("b");
  CHECK(other.find(query).hit->is_remote);
  CHECK_FALSE(other.find(query).hit->is_remote);
  CHECK(other.find(query).hit->payload == "code");
  // A connection that the server has closed is made anew.
  ask({"CLIENT", "KILL", "TYPE", "normal"});
  CHECK_FALSE(other.find({Kind::binary, key_of(2), "tool"}).hit);
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet,
                  "an entry that is unsigned, altered or signed by others is a miss, with one warning") {
  const std::string name = "hone:" + host("a").put(query, {}, "code").hex();
  Entry entry = decode_entry(*ask({"GET", name})).entry;
  std::string secret = "our secret";
  SUBCASE("unsigned") { entry.signature.clear(); }
  SUBCASE("altered, under a right checksum") { entry.payload.back() = 'a'; }
  SUBCASE("another secret") { secret = "theirs"; }
  SUBCASE("no secret") { secret.clear(); }
  ask({"SET", name, encode_entry(entry)});
  const Cache other = host("b", secret);
  CHECK_FALSE(other.find(query).hit);
  CHECK_FALSE(other.find(query).hit);
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "HONE_SECRET"));
}

TEST_CASE_FIXTURE(Fleet, "a server that is dead, stuck or refuses the password is asked once") {
  url = server.url(":p%40ss word@") + "?timeout=0.3";
  SUBCASE("dead") {
    server.process.signal(SIGKILL);
    server.process.wait();
  }
  SUBCASE("stuck") { server.process.signal(SIGSTOP); }
  SUBCASE("another password") { url = server.url(":ss word@"); }
  const Cache cache = host("a");
  // At a time-out each, these would outlast the test's own limit.
  for (int i = 0; i < 3000; ++i) CHECK_FALSE(cache.find({Kind::binary, key_of(i), "tool"}).hit);
  const auto claim = cache.claim(query, 1e5);
  cache.put(query, {}, "code");
  CHECK(cache.find(query).hit);
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "127.0.0.1"));
  CHECK_FALSE(contains(warnings[0], "ss word"));
}

TEST_CASE_FIXTURE(Fleet, "a lease whose holder has died is waited for only so long") {
  Child holder([&] {
    const Cache cache = host("a");
    const auto claim = cache.claim(query, 0.3);
    return raise(SIGKILL);
  });
  CHECK(holder.wait() == -1);
  CHECK(host("b").claim(query, 1e5));
  CHECK(ask({"DBSIZE"}) == "0");

  const Cache cache = host("c");
  const auto claim = cache.claim(query, 1e5);
  CHECK(std::stoi(*ask({"PTTL", *ask({"RANDOMKEY"})})) <= 6000);
}

TEST_CASE_FIXTURE(Fleet, "a result from before the server can be shared") {
  Cache({root / "a"}).put(query, {}, "code");
  host("a").share(query);
  CHECK(host("b").find(query).hit);
}

TEST_CASE_FIXTURE(Fleet, "hosts with folders of their own tune once in all, and run one config" *
                             doctest::skip(!HONE_HAS_CPU)) {
  const auto launch = [&](int number) {
    const Engine engine(
        {.cache_dir = root / std::to_string(number / 2), .remote = url, .secret = "our secret"});
    std::vector y(1000, 1.0F);
    const Kernel axpy =
        engine.load(HONE_SOURCE_DIR "/examples/axpy/axpy.cu", "axpy", {.directives = {"tune ITEMS = 1"}});
    axpy(y, y, 1, 1000);
    root.write("config " + std::to_string(number), axpy.prepare(y, y, 1, 1000).config().to_json());
    const Stats stats = engine.stats();
    return y[999] != 2
               ? 99
               : static_cast<int>(stats.trials + stats.compiles + (number == 8 ? 10 * stats.remote_hits : 0));
  };
  std::vector<Child> children;
  children.reserve(8);
  for (int i = 0; i < 8; ++i) children.emplace_back([&] { return launch(i); });
  int work = 0;
  for (Child& child : children) work += child.wait();
  CHECK(work == 3 + 3);
  CHECK(Child([&] { return launch(8); }).wait() == 20);
  for (int i = 1; i <= 8; ++i)
    CHECK(read_file(root / ("config " + std::to_string(i))) == read_file(root / "config 0"));
}

TEST_CASE("addresses are read, and a bad one is refused without being quoted") {
  const RedisAddress address = RedisAddress::parse("valkey://me:a@b%2Fc@[::1]:7000/2?timeout=0.5&expire=60");
  CHECK(address.describe() == "redis://[::1]:7000/2");
  CHECK(address.user == "me");
  CHECK(address.password == "a@b/c");
  CHECK(address.expire == 60);
  CHECK(RedisAddress::parse("redis://localhost").port == 6379);
  for (const char* url :
       {"hunter2", "redis://:hunter2", "redis://:hunter2@localhost:99999", "redis://:hunter2%@localhost",
        "rediss://:hunter2@localhost", "redis://localhost?hunter2=1"}) {
    try {
      const Engine engine({.remote = url});
      FAIL_CHECK(url);
    } catch (const ConfigError& error) {
      CHECK(contains(error.what(), "HONE_REMOTE"));
      CHECK_FALSE(contains(error.what(), "hunter2"));
    }
  }
}

}  // namespace
}  // namespace hone::testing
