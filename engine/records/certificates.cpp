#include "engine/records/certificates.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "frontend/expressions/layout.h"

namespace hone::detail {
namespace {

using stored::Certificate;
using stored::Outlier;
using stored::Quantity;
using stored::Range;

/// Bounds a record and the checks. After so many failures, a config serves only within its ranges.
constexpr std::size_t max_failures = 32;

std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? -static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

/// None if the launch has no such quantity.
std::optional<std::int64_t> value_of(const Quantity& quantity, Arguments arguments) {
  if (quantity.position >= arguments.size()) return std::nullopt;
  const ArgumentData& argument = arguments[quantity.position];
  const bool is_tensor = argument.type.kind == ArgumentKind::tensor;
  if (quantity.kind == Quantity::Kind::value) {
    if (is_tensor) return argument.size;
    if (argument.type.kind != ArgumentKind::number || is_floating(argument.type.dtype)) return std::nullopt;
    return static_cast<std::int64_t>(argument.bits);
  }
  if (!is_tensor || quantity.axis == 0 || quantity.axis > argument.type.rank) return std::nullopt;
  const std::size_t axis = argument.type.rank - quantity.axis;
  const std::int64_t dimension = frontend::shape_of(argument, axis);
  if (quantity.kind == Quantity::Kind::dimension) return dimension;
  if (dimension > 1 && argument.footprint.loose_axes() != 0) return frontend::stride_of(argument, axis);
  // Frameworks give any stride at all to a dimension of one element.
  std::uint64_t packed = 1;
  for (std::size_t i = axis + 1; i < argument.type.rank; ++i) packed *= frontend::shape_of(argument, i);
  return static_cast<std::int64_t>(packed);
}

/// Calls `visit(quantity, value)` in the order of the quantities, until it returns false.
bool all_values(Arguments arguments, const auto& visit) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto visit_one = [&](Quantity::Kind kind, int axis) {
      const Quantity quantity{static_cast<std::uint8_t>(i), kind, static_cast<std::uint8_t>(axis)};
      const std::optional<std::int64_t> value = value_of(quantity, arguments);
      return !value || visit(quantity, *value);
    };
    if (!visit_one(Quantity::Kind::value, 0)) return false;
    for (const Quantity::Kind kind : {Quantity::Kind::dimension, Quantity::Kind::stride}) {
      for (int axis = 1; axis <= arguments[i].type.rank; ++axis) {
        if (!visit_one(kind, axis)) return false;
      }
    }
  }
  return true;
}

Range range_around(const Quantity& quantity, std::int64_t value) {
  if (value == 0) return {quantity};
  const std::uint64_t above = std::bit_ceil(magnitude(value));
  const auto least = static_cast<std::int64_t>(above / 2 + 1);
  if (value < 0) return {quantity, magnitude(value), static_cast<std::int64_t>(-above), -least};
  return {quantity, magnitude(value), least,
          static_cast<std::int64_t>(std::min<std::uint64_t>(above, INT64_MAX))};
}

bool divides(std::uint64_t divisor, std::uint64_t value) {
  return divisor == 0 ? value == 0 : value % divisor == 0;
}

bool holds(const Range& range, std::int64_t value) {
  return range.low <= value && value <= range.high && divides(range.divisor, magnitude(value));
}

/// Whether `value` lies outside what had passed in each way in which the outlier did, and at least as far.
bool is_like(const Outlier& outlier, std::int64_t value) {
  const auto& [passed, failed] = outlier;
  const auto share = [&](std::int64_t number) { return std::gcd(passed.divisor, magnitude(number)); };
  const Range around = range_around(passed.quantity, failed);
  return divides(share(value), share(failed)) && (failed <= passed.high || value >= around.low) &&
         (failed >= passed.low || value <= around.high);
}

std::vector<Outlier> outliers_of(const Certificate& certificate, Arguments arguments) {
  std::vector<Outlier> outliers;
  all_values(arguments, [&](const Quantity& quantity, std::int64_t value) {
    const Range* range = find_range(certificate, quantity);
    if (range == nullptr || !holds(*range, value))
      outliers.push_back({range != nullptr ? *range : Range{quantity}, value});
    return true;
  });
  return outliers;
}

/// Adds the ranges and the failures of `more` to what the record has for a config.
void extend(stored::Record& record, const cache::Digest& config, const Certificate& more) {
  Certificate wider;
  for (Certificate& certificate : record.certificates) {
    if (std::erase(certificate.configs, config) != 0) wider = {{}, certificate.ranges, certificate.failures};
  }
  std::erase_if(record.certificates,
                [](const Certificate& certificate) { return certificate.configs.empty(); });
  for (const Range& range : more.ranges) {
    const auto own = std::ranges::lower_bound(wider.ranges, range.quantity, {}, &Range::quantity);
    if (own == wider.ranges.end() || own->quantity != range.quantity) {
      wider.ranges.insert(own, range);
    } else {
      *own = {range.quantity, std::gcd(own->divisor, range.divisor), std::min(own->low, range.low),
              std::max(own->high, range.high)};
    }
  }
  for (const std::vector<Outlier>& failure : more.failures) {
    if (std::ranges::count(wider.failures, failure) == 0) wider.failures.push_back(failure);
  }
  const auto same = std::ranges::find_if(record.certificates, [&](const Certificate& other) {
    return other.ranges == wider.ranges && other.failures == wider.failures;
  });
  (same != record.certificates.end() ? *same : record.certificates.emplace_back(std::move(wider)))
      .configs.push_back(config);
}

std::string spelling_of(const Quantity& quantity, const frontend::Definition& definition,
                        Arguments arguments) {
  const std::string& name = definition.declaration.parameters[definition.passed[quantity.position]].name;
  if (quantity.kind == Quantity::Kind::value)
    return arguments[quantity.position].type.kind == ArgumentKind::tensor ? name + ".size" : name;
  return fmt::format("{}.{}[-{}]", name, quantity.kind == Quantity::Kind::stride ? "stride" : "shape",
                     quantity.axis);
}

}  // namespace

const Range* find_range(const Certificate& certificate, const Quantity& quantity) {
  const auto found = std::ranges::lower_bound(certificate.ranges, quantity, {}, &Range::quantity);
  return found != certificate.ranges.end() && found->quantity == quantity ? &*found : nullptr;
}

Coverage coverage_of(const Certificate* certificate, Arguments arguments) {
  if (certificate == nullptr) return Coverage::unchecked;
  const auto recurs = [&](const Outlier& outlier) {
    const std::optional<std::int64_t> value = value_of(outlier.passed.quantity, arguments);
    return value && is_like(outlier, *value);
  };
  // The ranges may have grown over a failure since.
  for (const std::vector<Outlier>& failure : certificate->failures) {
    if (std::ranges::all_of(failure, recurs)) return Coverage::ruled_out;
  }
  const bool is_within = all_values(arguments, [&](const Quantity& quantity, std::int64_t value) {
    const Range* range = find_range(*certificate, quantity);
    return range != nullptr && holds(*range, value);
  });
  if (is_within) return Coverage::covered;
  return certificate->failures.size() < max_failures ? Coverage::unchecked : Coverage::ruled_out;
}

void note_pass(stored::Record& record, const std::string& config_json, Arguments arguments) {
  Certificate passed;
  all_values(arguments, [&](const Quantity& quantity, std::int64_t value) {
    passed.ranges.push_back(range_around(quantity, value));
    return true;
  });
  extend(record, cache::digest_of(config_json), passed);
}

void note_failure(stored::Record& record, stored::Trial failure, Arguments arguments) {
  const Certificate* certificate = record.certificate_of(failure.config);
  if (certificate != nullptr || record.is_of_op()) {
    return extend(
        record, cache::digest_of(failure.config),
        {.failures = {outliers_of(certificate != nullptr ? *certificate : Certificate(), arguments)}});
  }
  if (const auto trial = std::ranges::find(record.trials, failure.config, &stored::Trial::config);
      trial != record.trials.end()) {
    failure.is_default = trial->is_default;
    record.trials.erase(trial);
  }
  record.trials.push_back(std::move(failure));
}

void merge_certificates(stored::Record& record, const stored::Record& other) {
  for (const Certificate& certificate : other.certificates) {
    for (const cache::Digest& config : certificate.configs) extend(record, config, certificate);
  }
}

std::string requirement_against(const Certificate& certificate, const Config& config,
                                const frontend::Definition& definition, Arguments arguments) {
  // An integer argument tells best, and a size only repeats the dimensions.
  const Outlier outlier = std::ranges::min(outliers_of(certificate, arguments), {}, [&](const Outlier& one) {
    const Quantity& quantity = one.passed.quantity;
    return std::tuple(divides(one.passed.divisor, magnitude(one.value)),
                      arguments[quantity.position].type.kind == ArgumentKind::tensor,
                      quantity.kind != Quantity::Kind::dimension);
  });
  std::string text = "require ";
  for (const auto& [name, value] : config) text += fmt::format("{} != {} || ", name, value.to_json());
  const auto& [quantity, divisor, low, high] = outlier.passed;
  text += spelling_of(quantity, definition, arguments);
  if (divisor != 0 && !divides(divisor, magnitude(outlier.value)))
    return fmt::format("{} % {} == 0", text, divisor);
  return outlier.value > high ? fmt::format("{} <= {}", text, high) : fmt::format("{} >= {}", text, low);
}

}  // namespace hone::detail
