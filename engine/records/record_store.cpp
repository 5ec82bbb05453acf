#include "engine/records/record_store.h"

#include "engine/records/certificates.h"
#include "engine/support/locks.h"
#include "frontend/directives/configs.h"

namespace hone::detail {
namespace {

/// Bounds the entry, which every miss reads.
constexpr std::size_t max_members = 256;

}  // namespace

std::optional<tune::Point> point_of(const frontend::Definition& definition, const std::string& config_json) {
  try {
    return frontend::point_of(definition, Config::from_json(config_json));
  } catch (const ConfigError&) {
    return std::nullopt;
  }
}

cache::Query RecordStore::query(cache::Kind kind, const cache::Digest& key) const {
  return {kind, key, program_.compiler(device_).build, program_.folders(device_)};
}

RecordStore::Found RecordStore::find(const cache::Digest& key) const {
  cache::Lookup lookup = program_.runtime->cache.find(query(cache::Kind::record, key));
  if (!lookup.hit) return {.reason = lookup.reason};
  auto record = stored::decode_record(lookup.hit->payload);
  if (record && program_.runtime->settings.synthetic_data) {
    // A check on real data counts for made-up data too.
    const stored::Record real{.certificates = record->certificates};
    exchange_synthetic_certificates(*record);
    for (const stored::Trial& trial : record->trials) {
      if (const stored::Certificate* passed = real.certificate_of(trial.config)) {
        merge_certificates(
            *record,
            {.certificates = {{{cache::digest_of(trial.config)}, passed->passes, passed->failures}}});
      }
    }
  }
  return {record ? std::make_shared<const stored::Record>(std::move(*record)) : nullptr,
          "its entry cannot be read", std::move(lookup.hit->manifest), lookup.hit->is_remote,
          lookup.hit->tool};
}

void RecordStore::put(const cache::Digest& key, const cache::Manifest& manifest,
                      stored::Record record) const {
  put(query(cache::Kind::record, key), manifest, std::move(record));
}

void RecordStore::replace(const cache::Digest& key, const Found& found, stored::Record record) const {
  cache::Query place = query(cache::Kind::record, key);
  place.tool = found.tool;
  put(place, found.manifest, std::move(record));
}

void RecordStore::put(const cache::Query& place, const cache::Manifest& manifest,
                      stored::Record record) const {
  for (stored::Trial& trial : record.trials) {
    if (trial.status != tune::Status::wrong_result) continue;
    trial.detail = trial.detail.substr(0, trial.detail.find('\n'));
    // The first release had the values in the first line.
    if (trial.detail.find(" where the reference has ") != std::string::npos)
      trial.detail = "it disagrees with the reference";
  }
  if (program_.runtime->settings.synthetic_data) exchange_synthetic_certificates(record);
  program_.runtime->cache.put(place, manifest, cache::encode(record));
}

void RecordStore::share(const cache::Digest& key) const {
  program_.runtime->cache.share(query(cache::Kind::record, key));
}

std::shared_ptr<cache::Claim> RecordStore::claim(const cache::Digest& key,
                                                 const std::stop_token& stop) const {
  const Runtime& runtime = *program_.runtime;
  // Another process's tuning may overrun its budget by a last trial.
  return runtime.cache.claim(query(cache::Kind::record, key),
                             runtime.settings.tune_seconds + runtime.settings.timeout, stop);
}

std::vector<stored::RecordTraits> RecordStore::members(const cache::Digest& family) const {
  const cache::Lookup lookup = program_.runtime->cache.find(query(cache::Kind::family, family));
  const auto related = lookup.hit ? stored::decode_family(lookup.hit->payload) : std::nullopt;
  return related ? related->members : std::vector<stored::RecordTraits>();
}

std::vector<stored::RecordTraits> RecordStore::all_members(const cache::Digest& family,
                                                           bool any_compiler) const {
  cache::Query listing = query(cache::Kind::family, family);
  if (any_compiler) listing.tool.clear();
  std::vector<stored::RecordTraits> all;
  std::set<cache::Digest> keys;
  for (const cache::Hit& hit : program_.runtime->cache.find_all(listing)) {
    stored::RelatedRecords related = stored::decode_family(hit.payload).value_or(stored::RelatedRecords());
    for (stored::RecordTraits& member : related.members) {
      if (keys.insert(member.key).second) all.push_back(std::move(member));
    }
  }
  return all;
}

void RecordStore::join(const RecordKey& key) const {
  const KeyLock joining(key.family);
  // The remote list is replaced too, and other hosts have added to it.
  std::vector<stored::RecordTraits> all = all_members(key.family, false);
  std::erase_if(all, [&](const stored::RecordTraits& traits) { return traits.key == key.traits.key; });
  all.insert(all.begin(), key.traits);
  all.resize(std::min(all.size(), max_members));
  program_.runtime->cache.put(query(cache::Kind::family, key.family), {},
                              cache::encode(stored::RelatedRecords{std::move(all)}));
}

}  // namespace hone::detail
