// An entry, and each payload that one can hold.
#include "backends/cubin.h"
#include "cache/format/payloads.h"
#include "engine/stored/stored.h"
#include "fuzz/sealed.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone;
  const std::string bytes = fuzz::sealed(data, size);
  const cache::DecodedEntry decoded = cache::decode_entry(bytes);
  const bool is_sound = decoded.status == cache::DecodedEntry::Status::sound;
  if (is_sound && cache::encode_entry(decoded.entry) != bytes) __builtin_trap();
  cache::result_in(decoded.entry);
  const std::string_view outer = is_sound ? decoded.entry.payload : bytes;
  cache::try_decode<cache::Index>(outer);
  const auto result = cache::try_decode<cache::Result>(outer);
  const std::string_view payload = result ? result->payload : outer;
  stored::decode_record(payload);
  stored::decode_family(payload);
  if (const auto binary = stored::decode_binary(payload); binary && binary->artifact) {
    Resources resources;
    backend::read_cubin_resources(binary->artifact->code, binary->artifact->symbol, resources);
  }
  return 0;
}
