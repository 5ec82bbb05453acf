#include "engine/shipping/contents.h"

#include "cache/format/bundle.h"
#include "cache/format/trust.h"
#include "engine/records/shipments.h"

namespace hone::detail {
namespace {

stored::Shipment::Specialization specialization_of(const BoundLaunch& launch, const Config& config,
                                                   Assumed assumed) {
  const Overload& overload = launch.overload;
  return to_stored(SpecializationLog::traits_of(
      overload.program.definition,
      specialize(overload.scope.with(config), launch.arguments.span(), assumed)));
}

/// Kernels that differ in their number of folders share a request, and not an entry.
cache::Digest place_of(const cache::Query& query) {
  return cache::key_of(query.request, query.folders.user.size(), query.tool);
}

}  // namespace

BundleContents::BundleContents(const std::vector<std::string>& targets) {
  for (const std::string& target : targets) summary_.architectures.push_back({target});
}

BuildSummary::Architecture& BundleContents::architecture(const std::string& target) {
  return *std::ranges::find(summary_.architectures, target, &BuildSummary::Architecture::name);
}

BundleContents::Shipped& BundleContents::shipped(const Overload& overload, const std::string& target) {
  return shipped(Shipments(overload.program, overload.device).query(target),
                 overload.program.label({}, target));
}

BundleContents::Shipped& BundleContents::shipped(const cache::Query& query, const stored::Label& label) {
  return shipments_.try_emplace(place_of(query), Shipped{query, label}).first->second;
}

void BundleContents::add_launch(const BoundLaunch& launch) {
  const std::string& target = launch.overload.info.target;
  if (!launch.wanted.is_reference) ++architecture(target).launches;
  add(launch.overload.workload.share_program());
  const auto list_target = [&](Shipped& list) {
    std::string& targets = list.label.device;
    if (targets.find(target) == std::string::npos) targets += (targets.empty() ? "" : ", ") + target;
  };
  shipped(launch.overload, target);
  list_target(shipped(launch.overload, ""));
  if (const std::string& op = launch.wanted.op; !op.empty()) {
    shipped(Shipments::query_of_op(op, target), {.kernel = op, .device = target});
    list_target(shipped(Shipments::query_of_op(op, ""), {.kernel = op}));
  }
  const std::string& compiler = launch.overload.program.compiler(launch.overload.device).libraries.at(0);
  if (std::ranges::count(summary_.compilers, compiler) == 0) summary_.compilers.push_back(compiler);
}

void BundleContents::add_tunable(const BoundLaunch& launch, const Candidate& by_default) {
  shipped(launch.overload, launch.overload.info.target)
      .tunable.insert(specialization_of(launch, by_default.config, Assumed::all));
}

void BundleContents::add_record(const Overload& overload, const RecordKey& key,
                                const RecordStore::Found& found) {
  const Program& program = overload.program;
  cache::Query query{cache::Kind::record, key.traits.key, program.compiler(overload.device).build,
                     program.folders(overload.device)};
  // One of an earlier release names no target, and counts for each.
  if (!records_.emplace(overload.info.target, key.traits.key).second) return;
  BuildSummary::Architecture& counts = architecture(overload.info.target);
  ++counts.records;
  if (std::ranges::count(counts.models, key.traits.device) == 0) counts.models.push_back(key.traits.device);
  if (!add(query, found.manifest, cache::encode(*found.record))) return;
  query.kind = cache::Kind::family;
  query.request = key.family;
  families_.try_emplace(place_of(query), Family{query}).first->second.records.members.push_back(key.traits);
}

bool BundleContents::add(const cache::Query& query, const cache::Manifest& manifest, std::string payload) {
  const cache::Result result{query.request, query.folders.user.size(), query.tool, manifest,
                             std::move(payload)};
  const cache::Digest key = cache::result_key(query.kind, result);
  return entries_.try_emplace(key, cache::Entry{query.kind, key, cache::encode(result)}).second;
}

void BundleContents::note(const std::string& text) {
  if (std::ranges::count(summary_.notes, text) == 0) summary_.notes.push_back(text);
}

Bundle BundleContents::finish(const CompileQueue& queue, const std::string& secret) {
  for (const auto& [key, job] : queue.jobs()) {
    if (!job.kernel.function ||
        binary_of(*job.launch, Candidate(job.launch->overload, job.config), Assumed::nothing) != key)
      continue;
    shipped(job.launch->overload, job.launch->overload.info.target)
        .general.insert(specialization_of(*job.launch, job.config, Assumed::nothing));
  }
  for (const std::shared_ptr<Program>& program : programs_) {
    for (const std::shared_ptr<Binary>& binary : program->list_binaries()) {
      // The launches have built, so a refusal is no sign of bad input.
      binary->save(program->runtime->cache);
      if (add(binary->query, binary->manifest, cache::encode(binary->content)) && binary->compiled())
        ++architecture(binary->content.label.device).binaries;
    }
  }
  for (const auto& [place, family] : families_) add(family.query, {}, cache::encode(family.records));
  for (const auto& [place, one] : shipments_) {
    add(one.query, {},
        cache::encode(stored::Shipment{
            one.label, {one.general.begin(), one.general.end()}, {one.tunable.begin(), one.tunable.end()}}));
  }
  std::vector<cache::Entry> entries;
  for (auto& [key, entry] : entries_) cache::sign(entries.emplace_back(std::move(entry)), secret);
  try {
    Bundle bundle{cache::encode_bundle(entries), summary_};
    bundle.summary.entries = entries.size();
    bundle.summary.bytes = bundle.bytes.size();
    return bundle;
  } catch (const cache::BundleError& error) {
    throw Error(error.what());
  }
}

}  // namespace hone::detail
