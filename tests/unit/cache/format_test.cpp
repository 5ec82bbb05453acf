#include "cache/format/entry.h"
#include "support/testing.h"

using namespace hone::cache;
using Status = DecodedEntry::Status;

TEST_CASE("digests are XXH3-128, and survive hexadecimal") {
  const Digest empty = digest_of("");
  CHECK(empty.hex() == "99aa06d3014798d86001c324468d497f");
  CHECK(Digest::from_hex(empty.hex()) == empty);
  CHECK(Digest{1, 2}.hex() == "00000000000000010000000000000002");
  CHECK(!Digest::from_hex("99aa"));
  CHECK(!Digest::from_hex("99AA06d3014798d86001c324468d497f"));
}

TEST_CASE("the fields of a key do not run together") {
  CHECK(key_of(std::string("ab"), std::string("c")) != key_of(std::string("a"), std::string("bc")));
}

TEST_CASE("an entry is laid out as its grammar says") {
  const auto integer = [](char value) { return value + std::string(7, '\0'); };
  const std::string covered =
      "hone\r\n\x1a\n" + integer(1) + integer(3) + integer(5) + integer(6) + integer(2) + "hi" + integer(0);
  CHECK(encode_entry({Kind::record, {5, 6}, "hi"}) == covered + encode(digest_of(covered)));
}

TEST_CASE("an entry keeps its fields, a signature included") {
  const auto [status, entry] =
      decode_entry(encode_entry({Kind::binary, {1, 2}, "code", std::string(32, 's')}));
  CHECK(status == Status::sound);
  CHECK(entry.kind == Kind::binary);
  CHECK(entry.key == Digest{1, 2});
  CHECK(entry.payload == "code");
  CHECK(entry.signature == std::string(32, 's'));
}

TEST_CASE("every truncation and every flipped bit is damage, even in the version") {
  const std::string bytes = encode_entry({Kind::binary, {1, 2}, "code"});
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    CHECK(decode_entry(bytes.substr(0, i)).status == Status::damaged);
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[i] = static_cast<char>(flipped[i] ^ (1 << bit));
      CHECK(decode_entry(flipped).status == Status::damaged);
    }
  }
  CHECK(decode_entry(bytes + 'x').status == Status::damaged);
}

TEST_CASE("a false length is damage, even under a right checksum") {
  const std::string covered = "hone\r\n\x1a\n" + encode(1, Kind::binary, Digest{}, ~std::uint64_t{0});
  CHECK(decode_entry(covered + encode(digest_of(covered))).status == Status::damaged);
}
