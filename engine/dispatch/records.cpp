#include "engine/dispatch/records.h"

#include "engine/dispatch/trial_calls.h"
#include "engine/dispatch/tuning.h"

namespace hone::dispatch {
namespace {

/// Of the arguments, what a tuning depends on. It holds no generated source, so that it outlasts
/// upgrades of hone; and changing its encoding would orphan every stored record.
cache::Digest record_key(const Site& site, const Request& request) {
  const frontend::Definition& definition = site.program.definition;
  cache::Writer key;
  key("record", definition.file.text, definition.declaration.name, definition.declaration.location.line,
      definition.host.defines, definition.host.directives, definition.host.signature, site.program.flags,
      site.backend.info().model, site.scope.types);
  for (const frontend::Directive& option : definition.options)
    key(site.scope.values.at(option.subject).value.to_json());

  bool all_aligned = true;
  std::vector<detail::Footprint> footprints;
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const ArgumentData& argument = request.arguments[i];
    if (argument.type.kind < ArgumentKind::null) continue;
    key(i, argument.bits == 0 && argument.type.kind != ArgumentKind::tensor, argument.type.dtype);
    all_aligned &= argument.bits % frontend::vector_alignment == 0 ||
                   !definition.rules[definition.passed[i]].on_alignment;
    if (argument.type.kind != ArgumentKind::tensor) continue;
    for (const detail::Footprint& earlier : footprints) key(argument.footprint.overlaps(earlier));
    footprints.push_back(argument.footprint);
  }
  key(all_aligned, frontend::needs_wide_integers(request.arguments));

  std::vector<std::int64_t> values;
  for (const ArgumentData& argument : request.arguments) {
    if (argument.type.kind != ArgumentKind::tensor || !definition.keys.empty()) continue;
    key(argument.type.rank);
    for (std::size_t axis = 0; axis < argument.type.rank; ++axis) {
      values.push_back(static_cast<std::int64_t>(detail::bucket_of(frontend::shape_of(argument, axis))));
    }
  }
  for (const frontend::Expression& selector : site.choices.selectors())
    values.push_back(evaluate(selector, request.inputs()));
  key(values);
  return cache::digest_of(key.take());
}

void warn_untuned(Site& site, const std::string& topic, const std::string& reason) {
  site.program.warn_once(topic, fmt::format("the default config runs untuned, because {}", reason));
}

Found read_or_tune(Site& site, const Request& request, const cache::Digest& key) {
  Program& program = site.program;
  Runtime& runtime = *program.runtime;
  const cache::Query query{cache::Kind::record, key, runtime.compiler(site.device.kind).build,
                           program.folders(site.device.kind)};
  const cache::Lookup lookup = runtime.cache.find(query);
  if (auto record = lookup.hit ? stored::decode_record(lookup.hit->payload) : std::nullopt) {
    ++runtime.disk_hits;
    return {std::make_shared<stored::Record>(std::move(*record))};
  }
  if (site.mode == TuneMode::off) return {};

  const std::string subject = fmt::format("{}<{}> on {}", program.name(),
                                          program.label(site.scope.types, "").types, to_string(site.device));
  const std::string reason = lookup.hit ? "its entry cannot be read" : lookup.reason;
  const std::optional<std::string> obstacle = obstacle_to_copying(program.definition, request);
  if (site.mode == TuneMode::cached_only && !obstacle) {
    throw NotCachedError(
        fmt::format("{}: no tuning record is cached for these arguments ({}), and the mode is cached-only. "
                    "Warm the cache by running once with HONE_TUNE=on",
                    subject, reason));
  }
  Launch launch;
  if (obstacle || site.backend.is_capturing(request.overrides.stream.handle())) {
    site.defaults->pick(request, launch);
    warn_untuned(
        site, obstacle ? "pointer" : "capture",
        obstacle.value_or("its stream is being captured into a graph; call prepare() before the capture"));
    return {nullptr, obstacle.has_value()};
  }

  runtime.log(LogLevel::info, "tuning {}: {}", subject, reason);
  try {
    Tuned tuned = tune(site, request);
    if (tuned.cacheable) runtime.cache.put(query, tuned.manifest, cache::encode(tuned.record));
    return {std::make_shared<stored::Record>(std::move(tuned.record))};
  } catch (const trial::Unavailable& unavailable) {
    warn_untuned(site, "trials", unavailable.what());
    return {};
  }
}

}  // namespace

Found find_record(Site& site, const Request& request) {
  const cache::Digest key = record_key(site, request);
  auto& records = site.program.records;
  const KeyLock tuning(key);
  if (const auto lock = lock_state(); records.contains(key)) return {records[key]};
  Found found = read_or_tune(site, request, key);
  if (const auto lock = lock_state(); found.is_final) records[key] = found.record;
  return found;
}

}  // namespace hone::dispatch
