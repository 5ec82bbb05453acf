#include "engine/shipping/finding_records.h"

#include "engine/resolve/record_resolver.h"

namespace hone::detail {
namespace {

/// That of this compiler's build, or else of any.
RecordStore::Found find_record(const Overload& overload, const cache::Digest& key) {
  const Program& program = overload.program;
  if (RecordStore::Found own = RecordStore(program, overload.device).find(key); own.record) return own;
  for (cache::Hit& hit :
       program.runtime->cache.find_all({cache::Kind::record, key, "", program.folders(overload.device)})) {
    std::optional<stored::Record> record = stored::decode_record(hit.payload);
    // Only its compiler tells that such a record is a GPU's.
    if (!record || (record->target.empty() && !hit.tool.starts_with("nv"))) continue;
    record->certificates.clear();
    std::erase_if(hit.manifest,
                  [](const cache::Dependency& file) { return file.base == cache::Dependency::Base::system; });
    return {.record = std::make_shared<const stored::Record>(std::move(*record)),
            .manifest = std::move(hit.manifest),
            .tool = hit.tool};
  }
  return {};
}

}  // namespace

void RecordFinder::learn_models(const BoundLaunch& launch) {
  const Overload& overload = launch.overload;
  if (!overload.is_tunable) return;
  const auto [family, is_new] =
      families_.try_emplace(record_key_of(launch.overload, launch.request()).family);
  if (!is_new) return;
  for (const stored::RecordTraits& member :
       RecordStore(overload.program, overload.device).all_members(family->first, true)) {
    RecordStore::Found found = find_record(overload, member.key);
    if (!found.record) continue;
    if (std::string& target = models_[member.device]; target.empty()) target = found.record->target;
    family->second.emplace_back(member, std::move(found));
  }
}

BoundPointer RecordFinder::bind(const WantedLaunch& launch, Device device, const std::string& model) {
  const backend::DeviceInfo& architecture = runtime_.open(device).info();
  const std::string& target = models_.at(model);
  if (launch.is_reference || (!target.empty() && target != architecture.target)) return nullptr;
  return binder_.bind(launch, {runtime_.device_for(architecture.cc, model)});
}

std::vector<RecordOfModel> RecordFinder::records_of(const WantedLaunch& launch, Device device) {
  std::vector<RecordOfModel> records;
  for (const auto& [model, target] : models_) {
    const BoundPointer bound = bind(launch, device, model);
    if (!bound || !bound->overload.is_tunable) continue;
    const RecordKey key = record_key_of(bound->overload, bound->request());
    RecordStore::Found found = find_record(bound->overload, key.traits.key);
    if (!found.record) continue;
    returned_.emplace(bound->overload.info.cc, key.traits.key);
    records.push_back({bound, key, std::move(found)});
  }
  return records;
}

std::vector<RecordOfModel> RecordFinder::relatives_of(const BoundLaunch& launch) {
  const Overload& overload = launch.overload;
  if (!overload.is_tunable) return {};
  const cache::Digest family = record_key_of(launch.overload, launch.request()).family;
  std::vector<RecordOfModel> records;
  for (const auto& [traits, found] : families_[family]) {
    if (returned_.contains({overload.info.cc, traits.key}) || !found.record->has_winner()) continue;
    const BoundPointer bound = bind(launch.wanted, overload.device, traits.device);
    const auto winner = point_of(overload.program.definition, found.record->trials.front().config);
    if (!bound || !winner || bound->overload.rules_out(*winner, bound->request())) continue;
    returned_.emplace(overload.info.cc, traits.key);
    records.push_back({bound, {family, traits}, found});
  }
  return records;
}

}  // namespace hone::detail
