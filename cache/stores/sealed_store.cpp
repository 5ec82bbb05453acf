#include "cache/stores/sealed_store.h"

#include <fmt/format.h>

#include <system_error>

namespace hone::cache {
namespace {

constexpr const char* last_label = "hone:label";

}  // namespace

std::optional<Fetched> SealedStore::get(const Digest& key) const {
  const std::optional<std::string> sealed = server_.read(seal_.name(key));
  const bool is_first = !has_read_.exchange(true);
  if (!sealed) {
    if (is_first && server_.read(last_label).value_or(seal_.label()) != seal_.label()) {
      report_(fmt::format(
          "the remote cache {} was last written with another HONE_SECRET; only hosts that have the "
          "same one share entries",
          server_.address().describe()));
    }
    return std::nullopt;
  }
  if (std::optional<std::string> bytes = seal_.open(key, *sealed)) return Fetched{std::move(*bytes)};
  report_(fmt::format(
      "the remote cache {} has an entry that is damaged, or that HONE_SECRET did not encrypt; it is ignored",
      server_.address().describe()));
  return std::nullopt;
}

void SealedStore::put(const Digest& key, std::string_view bytes) const {
  std::string sealed;
  try {
    sealed = seal_.close(key, bytes);
  } catch (const std::system_error& error) {
    throw StoreError(fmt::format("cannot encrypt for the remote cache: {}", error.what()));
  }
  server_.write(seal_.name(key), std::move(sealed));
  if (!has_written_.exchange(true)) server_.write(last_label, seal_.label());
}

}  // namespace hone::cache
