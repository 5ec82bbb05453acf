#include "cache/format/bundle.h"

#include <fmt/format.h>

#include "cache/format/payloads.h"

namespace hone::cache {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr std::size_t checksum_size = 16;

void check_size(std::size_t size) {
  if (size > max_bundle_size)
    throw BundleError(
        fmt::format("a bundle has at most {} GiB; export fewer kernels at a time", max_bundle_size >> 30));
}

}  // namespace

std::string encode_bundle(const std::vector<Entry>& entries) {
  std::string bytes = std::string(bundle_magic) + encode(format_version, entries.size());
  for (const Entry& entry : entries) {
    bytes += encode(encode_entry(entry));
    check_size(bytes.size() + checksum_size);
  }
  return bytes += encode(digest_of(bytes));
}

std::vector<Entry> decode_bundle(std::string_view bytes) {
  check_size(bytes.size());
  if (!bytes.starts_with(bundle_magic)) throw BundleError("it is not a bundle of hone's");
  const std::string_view covered = bytes.substr(0, bytes.size() - std::min(bytes.size(), checksum_size));
  if (covered.size() < bundle_magic.size() ||
      decode<Digest>(bytes.substr(covered.size())) != digest_of(covered)) {
    throw BundleError("it is damaged or cut short: its checksum is wrong");
  }
  std::vector<Entry> entries;
  try {
    Reader reader(covered.substr(bundle_magic.size()));
    std::uint64_t version = 0;
    reader(version);
    if (version != format_version)
      throw BundleError(
          fmt::format("it is of version {}, and this release reads {}", version, format_version));
    std::uint64_t count = 0;
    reader(count);
    for (std::string text; entries.size() < count;) {
      reader(text);
      DecodedEntry decoded = decode_entry(text);
      if (decoded.status != DecodedEntry::Status::sound || !result_in(decoded.entry)) {
        throw BundleError(fmt::format(
            "its entry {} is {}", entries.size() + 1,
            decoded.status == DecodedEntry::Status::newer_version ? "of a newer release" : "damaged"));
      }
      entries.push_back(std::move(decoded.entry));
    }
    if (!reader.at_end()) throw DecodeError("bytes follow its last entry");
  } catch (const DecodeError& error) {
    throw BundleError(fmt::format("it is damaged: {}", error.what()));
  }
  return entries;
}

}  // namespace hone::cache
