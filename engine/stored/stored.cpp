#include "engine/stored/stored.h"

namespace hone::stored {

std::optional<Binary> decode_binary(std::string_view payload) { return cache::try_decode<Binary>(payload); }

std::optional<Record> decode_record(std::string_view payload) {
  std::optional<Record> record = cache::try_decode<Record>(payload);
  // None is stored without a winner.
  return record && record->has_winner() ? record : std::nullopt;
}

std::optional<Family> decode_family(std::string_view payload) { return cache::try_decode<Family>(payload); }

}  // namespace hone::stored
