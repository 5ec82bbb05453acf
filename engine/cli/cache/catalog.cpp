#include "engine/cli/cache/catalog.h"

#include <fnmatch.h>
#include <hone/engine.h>
#include <hone/error.h>
#include <unistd.h>

#include <cstdio>

#include "frontend/types/text.h"

namespace hone::cli {
namespace {

Settings settings_with_folder() {
  Settings settings = Settings::from_environment();
  settings.remote.clear();
  settings = Engine(settings).settings();
  if (settings.cache_dir.empty()) throw Error("there is no cache folder; set HONE_CACHE_DIR");
  return settings;
}

bool matches(const std::string& pattern, const std::string& text) {
  return pattern.empty() || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

std::string Item::sort() const {
  if (standing == cache::Standing::untrusted) return "untrusted";
  if (standing == cache::Standing::newer) return "newer";
  if (standing != cache::Standing::sound) return "damaged";
  if (binary) return binary->artifact ? "binary" : "refusal";
  if (variants) return "facts";
  if (shipment) return "shipment";
  return record ? "record" : kind == cache::Kind::index ? "index" : "family";
}

bool Filter::admits(const Item& item) const {
  const stored::Label* label = item.label();
  if (!matches(sort, item.sort())) return false;
  if (label == nullptr) return kernel.empty() && device.empty() && types.empty();
  return matches(kernel, label->kernel) && matches("*" + device + "*", label->device) &&
         matches("*" + types + "*", label->types);
}

Catalog::Catalog() : Catalog(settings_with_folder(), {}) {}

Catalog::Catalog(Settings given, const std::filesystem::path& folder)
    : settings(std::move(given)),
      disk(folder.empty() ? settings.cache_dir : folder,
           {settings.cache_max_size, settings.cache_max_entries}) {
  if (access((disk.folder() + "/.").c_str(), R_OK | X_OK) == 0 || errno == ENOENT) return;
  throw Error("cannot read the cache in " + disk.folder() + ": " + std::generic_category().message(errno) +
              "; check its mode, or set HONE_CACHE_DIR");
}

Item Catalog::read(const cache::EntryFile& file) const {
  const cache::Examined examined = cache::examine(disk.peek(file.key), file.key, settings.secret);
  Item item{file, examined.standing, examined.entry.kind};
  if (file.size > cache::max_entry_size) item.standing = cache::Standing::damaged;
  if (item.standing == cache::Standing::sound && item.kind > cache::Kind::shipment)
    item.standing = cache::Standing::newer;
  if (item.standing != cache::Standing::sound) return item;
  bool is_readable = false;
  if (item.kind == cache::Kind::index) {
    is_readable = cache::try_decode<cache::Index>(examined.entry.payload).has_value();
  } else if (item.result = cache::result_in(examined.entry); item.result) {
    const std::string& payload = item.result->payload;
    if (item.kind == cache::Kind::binary) item.binary = stored::decode_binary(payload);
    if (item.kind == cache::Kind::record) item.record = stored::decode_record(payload);
    if (item.kind == cache::Kind::variants) item.variants = cache::try_decode<stored::Variants>(payload);
    if (item.kind == cache::Kind::shipment) item.shipment = cache::try_decode<stored::Shipment>(payload);
    is_readable =
        item.label() != nullptr || (item.kind == cache::Kind::family && stored::decode_family(payload));
  }
  if (!is_readable) item.standing = cache::Standing::damaged;
  return item;
}

void Catalog::for_each(const std::function<void(Item&)>& visit) const {
  std::vector<cache::EntryFile> files = disk.list();
  std::ranges::sort(files, {}, &cache::EntryFile::used);
  for (const cache::EntryFile& file : files) {
    Item item = read(file);
    // Evicted since it was listed, or not for this user to read.
    if (item.standing != cache::Standing::absent) visit(item);
  }
}

void print(const Answer& answer, bool as_json) {
  const std::string text = as_json ? to_string(answer.json) + "\n" : printable(answer.text);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output");
  if (!answer.failure.empty()) throw Error(answer.failure);
}

std::string printable(std::string_view text) {
  std::string result = detail::valid_utf8(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  return result;
}

}  // namespace hone::cli
