#include "engine/stored/stored.h"

namespace hone::stored {
namespace {

template <class T>
std::optional<T> decode_if_sound(std::string_view payload) {
  try {
    return cache::decode<T>(payload);
  } catch (const cache::DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Binary> decode_binary(std::string_view payload) { return decode_if_sound<Binary>(payload); }
std::optional<Record> decode_record(std::string_view payload) {
  std::optional<Record> record = decode_if_sound<Record>(payload);
  // None is stored without a winner.
  return record && record->has_winner() ? record : std::nullopt;
}

std::optional<Family> decode_family(std::string_view payload) { return decode_if_sound<Family>(payload); }

}  // namespace hone::stored
