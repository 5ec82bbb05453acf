#include "cache/format/entry.h"

namespace hone::cache {
namespace {

constexpr std::string_view magic = "hone\r\n\x1a\n";
constexpr std::uint64_t format_version = 1;
constexpr std::size_t checksum_size = 16;

static_assert(std::endian::native == std::endian::little, "archive.h copies integers as they lie in memory");

}  // namespace

std::string signed_part(const Entry& entry) {
  return std::string(magic) + encode(format_version, entry.kind, entry.key, entry.payload);
}

std::string encode_entry(const Entry& entry) {
  std::string bytes = signed_part(entry) + encode(entry.signature);
  bytes += encode(digest_of(bytes));
  return bytes;
}

DecodedEntry decode_entry(std::string_view bytes) {
  using Status = DecodedEntry::Status;
  if (bytes.size() < magic.size() + checksum_size || bytes.size() > max_entry_size) return {};
  const std::string_view covered = bytes.substr(0, bytes.size() - checksum_size);
  if (!covered.starts_with(magic) || decode<Digest>(bytes.substr(covered.size())) != digest_of(covered)) {
    return {};
  }
  try {
    Reader reader(covered.substr(magic.size()));
    std::uint64_t version = 0;
    reader(version);
    if (version != format_version)
      return {version > format_version ? Status::newer_version : Status::damaged};
    Entry entry;
    reader(entry.kind, entry.key, entry.payload, entry.signature);
    if (!reader.at_end()) return {};
    return {Status::sound, std::move(entry)};
  } catch (const DecodeError&) {
    return {};
  }
}

}  // namespace hone::cache
