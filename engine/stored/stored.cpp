#include "engine/stored/stored.h"

#include <algorithm>

namespace hone::stored {

bool Record::rejects_default() const {
  return std::ranges::any_of(
      trials, [](const Trial& trial) { return trial.is_default && trial.status != tune::Status::ok; });
}

bool Record::has_checked(const Trial& trial) const {
  return std::ranges::count(checked, cache::digest_of(trial.config)) != 0;
}

bool Record::add_checked(const Trial& trial) {
  if (has_checked(trial)) return false;
  checked.push_back(cache::digest_of(trial.config));
  return true;
}

std::optional<Binary> decode_binary(std::string_view payload) { return cache::try_decode<Binary>(payload); }

std::optional<Record> decode_record(std::string_view payload) {
  std::optional<Record> record = cache::try_decode<Record>(payload);
  // None is stored without a winner.
  return record && record->has_winner() ? record : std::nullopt;
}

std::optional<RelatedRecords> decode_family(std::string_view payload) {
  return cache::try_decode<RelatedRecords>(payload);
}

}  // namespace hone::stored
