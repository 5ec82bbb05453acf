#include "engine/shipping/neighbours.h"

#include <cmath>
#include <set>

#include "engine/shipping/resizing.h"

namespace hone::detail {
namespace {

constexpr int max_processors = 256;
/// More tell a kernel nothing new, and a larger value may not fit its parameter.
constexpr int max_factors_of_two = 12;

/// The values of one size that share a binary.
struct SizeRange {
  /// At the value that the highest power of two divides, of which a kernel can assume the most.
  BoundPointer launch;
  int factors_of_two = -1;
  std::size_t values = 0;
  /// In doublings, of the value that is nearest to the wanted launch's.
  double distance = INFINITY;
};

std::optional<cache::Digest> general_binary_of(CompileQueue& queue, const BoundPointer& launch,
                                               const stored::Record* record) {
  const CandidatePointer candidate = Chooser(queue, launch, record).choose(Assumed::nothing);
  return candidate ? std::optional(binary_of(*launch, *candidate, Assumed::nothing)) : std::nullopt;
}

std::map<cache::Digest, SizeRange> ranges_of(Binder& binder, CompileQueue& queue, const BoundLaunch& launch,
                                             const Size& size, const stored::Record* record) {
  std::map<cache::Digest, SizeRange> ranges;
  for (const std::int64_t value : trial_values()) {
    if (record != nullptr && bucket_of(value) != bucket_of(size.value) &&
        std::ranges::count(record->traits.keys, std::int64_t{1} << bucket_of(value)) == 0)
      continue;
    try {
      auto arguments = resized(launch.wanted.arguments.span(), size, value);
      if (!arguments) break;
      const BoundPointer other = binder.bind(launch.wanted, launch.gpu, std::move(*arguments));
      const auto binary = general_binary_of(queue, other, record);
      if (!binary) continue;
      SizeRange& range = ranges[*binary];
      ++range.values;
      range.distance = std::min(
          range.distance, std::abs(std::log2(static_cast<double>(value) /
                                             static_cast<double>(std::max<std::int64_t>(size.value, 1)))));
      const int factors = std::min(std::countr_zero(static_cast<std::uint64_t>(value)), max_factors_of_two);
      if (factors <= range.factors_of_two) continue;
      range.launch = other;
      range.factors_of_two = factors;
    } catch (const DeviceError&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the kernel does not take that size
    }
  }
  // Of `next_pow2(n)`, only the first ranges have a single value. Of `n`, all have.
  const auto is_single = [](const auto& entry) { return entry.second.values == 1; };
  if (2 * std::ranges::count_if(ranges, is_single) > std::ssize(ranges)) std::erase_if(ranges, is_single);
  return ranges;
}

}  // namespace

std::vector<BoundPointer> neighbours_of(Binder& binder, CompileQueue& queue, const BoundLaunch& launch,
                                        const stored::Record* record) {
  std::map<cache::Digest, SizeRange> all;
  for (const Size& size : sizes_of(launch.wanted.arguments.span())) {
    for (auto& [binary, range] : ranges_of(binder, queue, launch, size, record)) {
      SizeRange& known = all[binary];
      range.distance = known.distance = std::min(known.distance, range.distance);
      if (range.factors_of_two > known.factors_of_two) known = std::move(range);
    }
  }
  std::multimap<double, BoundPointer> by_distance;
  for (const auto& [binary, range] : all) by_distance.emplace(range.distance, range.launch);
  std::vector<BoundPointer> launches;
  launches.reserve(all.size());
  for (const auto& [distance, neighbour] : by_distance) launches.push_back(neighbour);
  return launches;
}

bool depends_on_processors(const frontend::Definition& definition) {
  const auto reads_them = [](const frontend::Expression& expression) {
    return expression.any([](const frontend::Expression& node) { return node.name == "device.processors"; });
  };
  const auto any_reads_them = [&](const std::vector<frontend::Expression>& all) {
    return std::ranges::any_of(all, reads_them);
  };
  const auto compiles_them_in = [&](const frontend::ParameterRules& rules) {
    return (rules.on_multiple && reads_them(*rules.on_multiple)) ||
           ((rules.on_value || rules.on_unit || rules.on_multiple) && reads_them(rules.value));
  };
  return std::ranges::any_of(definition.requirements, reads_them, &frontend::Requirement::test) ||
         any_reads_them(definition.block) || any_reads_them(definition.shared) ||
         any_reads_them(definition.cluster) ||
         std::ranges::any_of(definition.lets, any_reads_them, &frontend::Directive::expressions) ||
         std::ranges::any_of(definition.rules, compiles_them_in);
}

std::vector<int> processors_that_differ(Binder& binder, CompileQueue& queue, const WantedLaunch& launch,
                                        Device device) {
  std::set<cache::Digest> binaries;
  std::vector<int> counts;
  for (int count = max_processors; count > 0; --count) {
    try {
      const auto binary = general_binary_of(queue, binder.bind(launch, {device, count}), nullptr);
      if (binary && binaries.insert(*binary).second) counts.push_back(count);
    } catch (const DeviceError&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no such GPU can run it
    }
  }
  return counts;
}

}  // namespace hone::detail
