#include "engine/dispatch/related_records.h"

#include <cmath>

#include "engine/dispatch/checks.h"
#include "engine/dispatch/op_dependencies.h"

namespace hone::dispatch {
namespace {

/// Bounds the entry, which every miss reads.
constexpr std::size_t max_members = 256;

std::vector<stored::RecordTraits> stored_members(const Overload& overload, const RecordKey& key) {
  const cache::Lookup lookup =
      overload.program.runtime->cache.find(query_for(overload, cache::Kind::family, key.family));
  const auto family = lookup.hit ? stored::decode_family(lookup.hit->payload) : std::nullopt;
  return family ? family->members : std::vector<stored::RecordTraits>();
}

/// In doublings of size. The same device at any size is nearer than another device.
double distance(const stored::RecordTraits& left, const stored::RecordTraits& right) {
  const auto scale = [](std::int64_t value) {
    return std::copysign(std::log2(1 + std::abs(static_cast<double>(value))), value);
  };
  double sum = (left.device != right.device ? 1000 : 0) + (left.keys.size() != right.keys.size() ? 100 : 0) +
               (left.is_aligned != right.is_aligned ? 4 : 0) + (left.overlaps != right.overlaps ? 1 : 0);
  for (std::size_t i = 0; i < std::min(left.keys.size(), right.keys.size()); ++i) {
    sum += std::abs(scale(left.keys[i]) - scale(right.keys[i]));
  }
  return sum;
}

}  // namespace

RelatedRecords::RelatedRecords(const Overload& overload, const Request& request, const RecordKey& key)
    : overload_(overload), request_(request), key_(key), relatives_(stored_members(overload, key)) {
  {
    const auto lock = lock_state();
    for (const auto& [digest, slot] : overload.program.records) {
      if (slot.record && slot.family == key.family && digest == slot.traits.key &&
          std::ranges::count(relatives_, digest, &stored::RecordTraits::key) == 0) {
        relatives_.push_back(slot.traits);
      }
    }
  }
  std::erase_if(relatives_, [&](const stored::RecordTraits& traits) { return traits.key == key.traits.key; });
  std::ranges::sort(relatives_, {}, [&](const stored::RecordTraits& traits) {
    return std::pair(distance(traits, key.traits), traits.key);
  });
}

RecordPointer RelatedRecords::read(const stored::RecordTraits& traits) const {
  auto& records = overload_.program.records;
  if (const auto lock = lock_state(); records.contains(traits.key) && records[traits.key].record)
    return records[traits.key].record;
  const cache::Lookup lookup =
      overload_.program.runtime->cache.find(query_for(overload_, cache::Kind::record, traits.key));
  auto record = lookup.hit ? stored::decode_record(lookup.hit->payload) : std::nullopt;
  return record ? std::make_shared<const stored::Record>(std::move(*record)) : nullptr;
}

std::vector<RecordPointer> RelatedRecords::nearest(std::size_t most) const {
  std::vector<RecordPointer> records;
  for (auto traits = relatives_.begin(); traits != relatives_.end() && records.size() < most; ++traits) {
    if (RecordPointer record = read(*traits)) records.push_back(std::move(record));
  }
  return records;
}

RecordPointer RelatedRecords::borrow() const {
  // Its relatives may have passed another verifier.
  if (request_.overrides.checks && request_.overrides.checks->unnamed_verifier != 0) return nullptr;
  for (const stored::RecordTraits& traits : relatives_) {
    if (traits.device != key_.traits.device || traits.overlaps != key_.traits.overlaps) continue;
    RecordPointer record = read(traits);
    if (record && record->has_winner() && !change_since(*record, overload_, request_)) return record;
  }
  return nullptr;
}

std::string RelatedRecords::difference() const {
  if (relatives_.empty()) return "";
  const stored::RecordTraits& other = relatives_.front();
  const stored::RecordTraits& own = key_.traits;
  if (other.device != own.device) return "the nearest record is for " + other.device;
  if (other.keys != own.keys) {
    return fmt::format("its {} [{}], and the nearest record's [{}]",
                       overload_.program.definition.keys.empty() ? "dimensions round up to" : "key is",
                       fmt::join(own.keys, ", "), fmt::join(other.keys, ", "));
  }
  if (other.overlaps != own.overlaps) return "its tensors overlap otherwise than in the nearest record";
  return other.is_aligned != own.is_aligned
             ? "its pointers are aligned otherwise than in the nearest record"
             : "its tensors have other dtypes or ranks than in the nearest record";
}

void RelatedRecords::join(const Overload& overload, const RecordKey& key) {
  const KeyLock joining(key.family);
  stored::RelatedRecords family{stored_members(overload, key)};
  std::erase_if(family.members,
                [&](const stored::RecordTraits& traits) { return traits.key == key.traits.key; });
  family.members.insert(family.members.begin(), key.traits);
  family.members.resize(std::min(family.members.size(), max_members));
  overload.program.runtime->cache.put(query_for(overload, cache::Kind::family, key.family), {},
                                      cache::encode(family));
}

}  // namespace hone::dispatch
