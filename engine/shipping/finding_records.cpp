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
  const cache::Digest family = record_key_of(launch.overload, launch.request()).family;
  if (!overload.is_tunable || !families_.insert(family).second) return;
  for (const stored::RecordTraits& member :
       RecordStore(overload.program, overload.device).all_members(family, true)) {
    if (const auto known = models_.find(member.device); known != models_.end() && !known->second.empty())
      continue;
    if (const RecordPointer record = find_record(overload, member.key).record)
      models_[member.device] = record->target;
  }
}

std::vector<RecordOfModel> RecordFinder::records_of(const WantedLaunch& launch, Device device) {
  const backend::DeviceInfo& architecture = runtime_.open(device).info();
  std::vector<RecordOfModel> records;
  for (const auto& [model, target] : models_) {
    if (!target.empty() && target != architecture.target) continue;
    const BoundPointer bound = binder_.bind(launch, {runtime_.device_for(architecture.cc, model)});
    if (!bound->overload.is_tunable || launch.is_reference) continue;
    const RecordKey key = record_key_of(bound->overload, bound->request());
    RecordStore::Found found = find_record(bound->overload, key.traits.key);
    const bool needs_check = found.tool != bound->overload.program.compiler(device).build;
    if (found.record) records.push_back({bound, key, std::move(found), needs_check});
  }
  return records;
}

}  // namespace hone::detail
