// What a server can read or change, and fleets with several secrets or releases.
#include <hone/hone.h>

#include "fleet/servers.h"

namespace hone::testing {
namespace {

using namespace cache;

struct Shared : Hosts {
  Shared() { url = server.url() + "?timeout=20"; }

  /// Release 0.1 reads and writes signed entries, as they are, under `hone:HEX`.
  void put_as_released(const std::string& tool, const std::string& payload) {
    VerifiedStore(store(), "our secret", [] {}).put(Kind::binary, {query.request, 0, tool, {}, payload});
  }
  std::string found_as_released() {
    FileChecker files(query.folders);
    std::string reason;
    return VerifiedStore(store(), "our secret", [] {}).find(query, files, reason).value().payload;
  }

  RedisServer server;
  Seal seal{"our secret"};
};

TEST_CASE("a sealed entry of version 1 opens, and only whole, under its key and with its secret") {
  const std::string sample(
      "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17"
      "\x51\x99\xe9\x92\x88\x3f\xff\xbd\x3a\x01\x8a\xbc\x4d\x60\xf6\x98\xd0\xf3\x1d\x3f\x6b\x2f\x24\xb7",
      48);
  const Seal seal("our secret");
  CHECK(seal.name({1, 2}) == "hone:c2beed51f9ca4302:00000000000000010000000000000002");
  CHECK(seal.open({1, 2}, sample) == "an entry");
  CHECK_FALSE(seal.open({1, 3}, sample));
  CHECK_FALSE(Seal("theirs").open({1, 2}, sample));
  for (std::size_t i = 0; i < sample.size(); ++i) {
    std::string altered = sample;
    altered[i] ^= 1;
    CHECK_FALSE(seal.open({1, 2}, altered));
    CHECK_FALSE(seal.open({1, 2}, sample.substr(0, i)));
  }
  CHECK(seal.close({1, 2}, "same") != seal.close({1, 2}, "same"));
  CHECK(seal.open({1, 2}, seal.close({1, 2}, "")) == "");
}

TEST_CASE_FIXTURE(Shared, "the server can read neither a result nor its index") {
  query.tool = "a telling compiler";
  host("a").put(query, {}, "a telling kernel");
  std::istringstream names(tell(server, "KEYS '*'"));
  int count = 0;
  for (std::string name; names >> name; ++count) CHECK_FALSE(contains(store().read(name).value(), "telling"));
  CHECK(count == 3);
  CHECK(host("b").find(query).hit->payload == "a telling kernel");
}

TEST_CASE_FIXTURE(Shared, "nothing that a tuning sends tells of its kernel" * doctest::skip(!HONE_HAS_CPU)) {
  // This log has each write, also those of leases and of entries that are replaced.
  const RedisServer logging("", {"--dir", root.path(), "--appendonly", "yes", "--appendfsync", "always"});
  root.write("telling.cuh", "constexpr int telling_step = 1;");
  const std::string file = root.write("telling.cu", R"(#include "telling.cuh"
template <int TELLING> __global__ void telling(int* telling_data) { *telling_data = telling_step; }
)");
  const Engine engine(
      {.cache_dir = root / "a", .remote = logging.url() + "?timeout=20", .secret = "our secret"});
  std::vector data{0};
  engine.load(file, "telling", {.directives = {"tune TELLING = 1, 2", "grid 1", "block 1"}})(data);
  const auto count = [&](const std::string& word, const std::string& folder) {
    return std::stoi(output_of(fmt::format("grep -raio {} '{}' | wc -l", word, (root / folder).string())));
  };
  CHECK(count("telling", "a") > 0);
  CHECK(count("hone:" + seal.label(), "appendonlydir") >= 6);
  CHECK(count("hone:lease", "appendonlydir") > 0);
  CHECK(count("telling", "appendonlydir") == 0);
}

TEST_CASE_FIXTURE(Shared,
                  "an entry that was altered or swapped is a miss with one warning, and is repaired") {
  const std::string name = seal.name(host("a").put(query, {}, "code"));
  const std::string other = seal.name(host("a").put({Kind::binary, key_of(2), "tool"}, {}, "other"));
  SUBCASE("altered") { tell(server, "SETRANGE " + name + " 60 altered"); }
  SUBCASE("cut short") { tell(server, "SET " + name + " x"); }
  SUBCASE("another entry") { tell(server, "RENAME " + other + " " + name); }
  const Cache second = host("b");
  CHECK_FALSE(second.find(query).hit);
  CHECK_FALSE(second.find(query).hit);
  second.put(query, {}, "code");
  CHECK(host("c").find(query).hit);
  CHECK(contains(warned(), "HONE_SECRET"));
}

TEST_CASE_FIXTURE(Shared, "a host with another secret is told so, and spoils nothing") {
  host("a").put(query, {}, "ours");
  CHECK(contains(doctor(), "another HONE_SECRET"));
  const Cache stranger = host("b", "theirs");
  CHECK_FALSE(stranger.find(query).hit);
  stranger.put(query, {}, "theirs");
  CHECK(contains(warned(), "another HONE_SECRET"));
  CHECK(host("c").find(query).hit->payload == "ours");
  CHECK(host("d", "theirs").find(query).hit->payload == "theirs");
  CHECK(warnings.empty());
  CHECK_FALSE(host("e", "").find(query).hit);
  CHECK(contains(warned(), "set HONE_SECRET"));
}

TEST_CASE_FIXTURE(Shared, "unencrypted entries still open, and hosts that write them lose none") {
  put_as_released("tool", "old");
  CHECK(host("a").find(query).hit->payload == "old");
  host("a").put(query, {}, "new");
  CHECK(host("b").find(query).hit->payload == "new");
  CHECK(found_as_released() == "old");
  CHECK(host("c").find_all(query).size() == 2);
  // The encrypted index does not hide what they add later.
  put_as_released("later tool", "later");
  CHECK(host("b").find({Kind::binary, query.request, "later tool"}).hit->payload == "later");
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Shared, "an unencrypted entry that is unsigned, altered or signed by others is a miss") {
  put_as_released("tool", "code");
  const Digest key = result_key(Kind::binary, {query.request, 0, "tool", {}, "code"});
  Entry entry = decode_entry(store().get(key).value().bytes).entry;
  std::string secret = "our secret";
  SUBCASE("unsigned") { entry.signature.clear(); }
  SUBCASE("altered, under a right checksum") { entry.payload.back() = 'a'; }
  SUBCASE("another secret") { secret = "theirs"; }
  store().put(key, encode_entry(entry));
  const Cache other = host("b", secret);
  CHECK_FALSE(other.find(query).hit);
  CHECK_FALSE(other.find(query).hit);
  CHECK(contains(warned(), "HONE_SECRET"));
}

}  // namespace
}  // namespace hone::testing
