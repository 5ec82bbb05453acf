#include "engine/stored/stored.h"

#include <algorithm>

namespace hone::stored {

bool Record::rejects_default() const {
  return std::ranges::any_of(
      trials, [](const Trial& trial) { return trial.is_default && trial.status != tune::Status::ok; });
}

const Certificate* Record::certificate_of(const std::string& config_json) const {
  const auto found =
      std::ranges::find_if(certificates, [config = cache::digest_of(config_json)](const Certificate& one) {
        return std::ranges::count(one.configs, config) != 0;
      });
  return found != certificates.end() ? &*found : nullptr;
}

void Record::add_work(const cache::Digest& work) {
  // Bounds a record, which gains one for each check of an op.
  constexpr std::size_t max_works = 1024;
  if (std::ranges::count(works, work) == 0) works.push_back(work);
  if (works.size() > max_works) works.erase(works.begin());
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
