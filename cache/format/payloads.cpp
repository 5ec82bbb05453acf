#include "cache/format/payloads.h"

namespace hone::cache {

Digest index_key(Kind kind, const Digest& request, std::uint64_t user_folders) {
  return marked(key_of(Kind::index, kind, request, user_folders), kind != Kind::binary);
}

Digest result_key(Kind kind, const Result& result) {
  return marked(key_of(index_key(kind, result.request, result.user_folders), result.tool, result.manifest),
                kind != Kind::binary);
}

std::optional<Result> result_in(const Entry& entry) {
  if (entry.kind <= Kind::index) return std::nullopt;
  std::optional<Result> result = try_decode<Result>(entry.payload);
  return result && result_key(entry.kind, *result) == entry.key ? std::move(result) : std::nullopt;
}

}  // namespace hone::cache
