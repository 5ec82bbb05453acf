#include "engine/records/shipments.h"

#include "engine/records/record_key.h"

namespace hone::detail {

cache::Query Shipments::query_of_op(const std::string& name, const std::string& target) {
  return {cache::Kind::shipment, cache::key_of("shipment of an op", target, name)};
}

cache::Query Shipments::query(const std::string& target) const {
  if (program_.definition.host.is_op) return query_of_op(program_.name(), target);
  cache::Writer key;
  key("shipment", target);
  write_source(key, program_, frontend::default_options(program_.definition));
  return {cache::Kind::shipment, cache::digest_of(key.take()), program_.compiler(device_).build,
          program_.folders(device_)};
}

std::optional<stored::Shipment> Shipments::find(const std::string& target) const {
  if (!device_.is_cuda()) return std::nullopt;
  const cache::Lookup lookup = program_.runtime->cache.find(query(target));
  return lookup.hit ? cache::try_decode<stored::Shipment>(lookup.hit->payload) : std::nullopt;
}

std::string Shipments::explain_absence(const std::string& target) const {
  if (!device_.is_cuda()) return "";
  const auto of_any_compiler = [&](const std::string& its_target) {
    cache::Query any = query(its_target);
    any.tool.clear();
    return program_.runtime->cache.find(any).hit;
  };
  if (of_any_compiler(target)) {
    return fmt::format(
        ". A bundle has this kernel, but from another build of the compiler than this host's; set {}=none to "
        "use it",
        program_.toolchain(device_.kind).is_nvcc ? "HONE_NVCC" : "HONE_NVRTC");
  }
  const auto hit = of_any_compiler("");
  const auto list = hit ? cache::try_decode<stored::Shipment>(hit->payload) : std::nullopt;
  if (!list) return "";
  return fmt::format(
      ". A bundle has this kernel for {0}, but this GPU is {1}; run 'hone build' with --arch {1}",
      list->label.device, target);
}

stored::Shipment::Specialization to_stored(const SpecializationLog::Traits& traits) {
  stored::Shipment::Specialization pairs;
  for (const auto& [name, value] : traits) pairs.push_back({name, value});
  return pairs;
}

std::string difference(const SpecializationLog::Traits& traits,
                       const std::vector<stored::Shipment::Specialization>& shipped) {
  std::vector<SpecializationLog::Traits> others;
  for (const stored::Shipment::Specialization& pairs : shipped) {
    SpecializationLog::Traits& other = others.emplace_back();
    for (const auto& [name, value] : pairs) other[name] = value;
  }
  return SpecializationLog::difference(traits, others);
}

}  // namespace hone::detail
