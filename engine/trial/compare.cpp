#include "engine/trial/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/trial/decoding.h"

namespace hone::trial {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Bounds the memory that doubts take.
constexpr std::size_t max_doubts = std::size_t{1} << 22;
/// A result that is off by more is not inaccurate, but another result.
constexpr double max_inaccuracy = 0.4;

/// Elements handled at once: both sides, as doubles, stay in the first-level cache.
constexpr std::size_t batch_size = 512;
using Values = std::array<double, batch_size>;

/// Holds the difference of any two doubles.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::max_exponent > std::numeric_limits<double>::max_exponent);

/// Like Elements::all_runs, in runs of at most `batch_size`.
template <class Visit>
void all_batches(const Elements& elements, const Visit& visit) {
  elements.all_runs([&](const Run& run) {
    for (std::size_t done = 0; done < run.count; done += batch_size) {
      const std::size_t count = std::min(batch_size, run.count - done);
      if (!visit(Run{run.offset + done * run.step, count, run.step, run.position + done})) return false;
    }
    return true;
  });
}

/// Gives a batch's elements side by side, copying them only if they are not.
class Gatherer {
 public:
  Gatherer(const std::byte* lowest, std::size_t item_size) : lowest_(lowest), item_size_(item_size) {}

  const std::byte* operator()(const Run& run) {
    if (run.step == item_size_) return lowest_ + run.offset;
    packed_.resize(run.count * item_size_);
    for (std::size_t i = 0; i < run.count; ++i) {
      std::memcpy(&packed_[i * item_size_], lowest_ + run.offset + i * run.step, item_size_);
    }
    return packed_.data();
  }

 private:
  const std::byte* lowest_;
  std::size_t item_size_;
  std::vector<std::byte> packed_;
};

/// The lower median of finite, nonzero magnitudes, rounded down by 3% at most, in one pass.
class Median {
 public:
  void add(double value) {
    const double magnitude = std::abs(value);
    if (!(magnitude > 0 && magnitude < infinity)) return;
    Bin& bin = bins_[std::bit_cast<std::uint64_t>(magnitude) >> (63 - bin_bits)];
    bin.least = std::min(bin.least, magnitude);
    ++bin.count;
    ++count_;
  }

  /// 0 if there are none.
  double value() const {
    std::size_t seen = 0;
    for (const Bin& bin : bins_) {
      seen += bin.count;
      if (bin.count != 0 && 2 * seen >= count_) return bin.least;
    }
    return 0;
  }

 private:
  /// The exponent, and five bits of the fraction.
  static constexpr int bin_bits = 16;
  struct Bin {
    std::size_t count = 0;
    double least = infinity;
  };

  std::vector<Bin> bins_ = std::vector<Bin>(1 << bin_bits);
  std::size_t count_ = 0;
};

/// How far an element may be from the reference's.
struct Bound {
  double rtol;
  double atol;
  double change_atol;
  /// Relative to the value: what storing a change may round away.
  double last_bits;

  double of_value(double reference) const { return atol + rtol * std::abs(reference); }
  /// NaN if `before` is.
  double of_change(double reference, double before) const {
    return change_atol + rtol * std::abs(reference - before) + last_bits * std::abs(reference);
  }
  double operator()(double reference, double before) const {
    return std::min(of_value(reference), of_change(reference, before));
  }
};

bool agrees(double value, double reference, double before, const Bound& bound) {
  if (std::isnan(value) || std::isnan(reference)) return std::isnan(value) && std::isnan(reference);
  if (value == reference) return true;
  if (std::isinf(value) || std::isinf(reference)) return false;
  const double difference = std::abs(value - reference);
  if (std::isfinite(difference)) return difference <= bound(reference, before);
  return std::abs(Wide{value} - reference) <= bound.atol + Wide{bound.rtol} * std::abs(reference);
}

/// True only if all agree, and false if any is not finite. It has no branch, so that it vectorizes.
bool plainly_agree(const Values& values, const Values& references, const Values& befores, std::size_t count,
                   Bound bound) {
  double doubt = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double difference = std::abs(values[i] - references[i]);
    // 0 * difference is NaN if the difference is infinite, which then fails whatever the bound.
    doubt = difference + 0 * difference <= bound(references[i], befores[i]) ? doubt : 1;
  }
  return doubt == 0;
}

/// 1, 2 or 5 times a power of ten, with a margin for the next run.
double round_up(double bound) {
  const double wanted = 1.25 * bound;
  const double power = std::pow(10.0, std::floor(std::log10(wanted)));
  return power * (wanted <= 2 * power ? 2 : wanted <= 5 * power ? 5 : 10);
}

}  // namespace

double relative_tolerance(const TensorSpec& spec) {
  return spec.tolerance.rtol.value_or(spec.dtype == DType::f64   ? 1e-9
                                      : spec.dtype == DType::f32 ? 1e-4
                                                                 : 1e-2);
}

struct Comparison::Batch {
  const std::byte* values;
  const std::byte* references;
  /// Null if they play no part.
  const std::byte* befores;
  Run run;

  Mismatch describe(const TensorSpec& spec, const Elements& elements, std::size_t i,
                    std::string_view problem) const {
    const auto text = [&](const std::byte* side) {
      return format_element(spec.dtype, side + i * spec.item_size, spec.item_size);
    };
    const std::string element = spec.name + elements.subscript(run.position + i);
    return {fmt::format("{} {}", element, problem),
            fmt::format("{} is {} where the reference has {}", element, text(values), text(references))};
  }
};

struct Comparison::Findings {
  /// Of the first element that disagrees.
  std::optional<Mismatch> mismatch;
  std::vector<Doubt> doubts;
  /// No tolerance would help, so the rest need not be looked at.
  bool is_hopeless = false;
  /// The least rtol that admits all with the atol that goes with it, and the least atol that does alone.
  double rtol = 0;
  double atol = 0;
};

Comparison::Comparison(TensorSpec spec, const void* reference, const void* before)
    : spec_(std::move(spec)),
      elements_(spec_),
      reference_(static_cast<const std::byte*>(reference) - elements_.origin()),
      before_(before != nullptr ? static_cast<const std::byte*>(before) - elements_.origin() : nullptr) {}

std::optional<Mismatch> Comparison::mismatch(const void* values) {
  const Tolerance& tolerance = spec_.tolerance;
  if (tolerance.skip) return std::nullopt;
  const bool is_bitwise = is_fp8(spec_.dtype) && !tolerance.atol && !tolerance.rtol;

  Gatherer gather_values(static_cast<const std::byte*>(values) - elements_.origin(), spec_.item_size);
  Gatherer gather_references(reference_, spec_.item_size);
  Gatherer gather_befores(before_, spec_.item_size);
  Findings findings;
  all_batches(elements_, [&](const Run& run) {
    Batch batch{gather_values(run), gather_references(run), nullptr, run};
    if (std::memcmp(batch.values, batch.references, run.count * spec_.item_size) == 0) return true;
    if (!is_floating(spec_.dtype) || is_bitwise) compare_bits(batch, findings);
    if (!is_floating(spec_.dtype)) return !findings.mismatch;
    if (before_ != nullptr) batch.befores = gather_befores(run);
    compare_values(batch, findings);
    return !findings.is_hopeless;
  });
  if (!findings.mismatch || !is_floating(spec_.dtype) || findings.is_hopeless) return findings.mismatch;
  findings.mismatch->remedy = remedy_for(findings);
  if (!is_bitwise && !tolerance.atol && findings.doubts.size() < max_doubts)
    findings.mismatch->doubts = std::move(findings.doubts);
  return std::move(findings.mismatch);
}

void Comparison::compare_bits(const Batch& batch, Findings& findings) const {
  if (findings.mismatch) return;
  const std::size_t size = spec_.item_size;
  const std::size_t bytes = batch.run.count * size;
  const auto is_padding = [&](std::size_t byte) {
    return !spec_.padding.empty() && spec_.padding[byte % size] != 0;
  };
  std::size_t changed = 0;
  while (changed < bytes && (batch.values[changed] == batch.references[changed] || is_padding(changed)))
    ++changed;
  if (changed == bytes) return;
  findings.mismatch =
      batch.describe(spec_, elements_, changed / size,
                     is_fp8(spec_.dtype) ? "differs from the reference's, and fp8 must agree bit for bit"
                                         : "differs from the reference's, and they must be equal");
}

void Comparison::compare_values(const Batch& batch, Findings& findings) {
  const std::size_t count = batch.run.count;
  Values values;
  Values references;
  Values befores;
  decode_floats(spec_.dtype, batch.values, count, values.data());
  decode_floats(spec_.dtype, batch.references, count, references.data());
  if (batch.befores != nullptr) {
    decode_floats(spec_.dtype, batch.befores, count, befores.data());
  } else {
    std::fill_n(befores.begin(), count, NAN);
  }
  const double rtol = relative_tolerance(spec_);
  const std::optional<double> atol = spec_.tolerance.atol;
  const double last_bits = std::ldexp(2.0, -fraction_bits(spec_.dtype));
  // Most results agree without an atol, and then the medians are never needed.
  if (!findings.mismatch && !scales_ &&
      plainly_agree(values, references, befores, count,
                    {rtol, atol.value_or(0), atol ? infinity : 0, last_bits}))
    return;
  const Scales& scale = scales();
  const Bound bound{rtol, atol.value_or(rtol * scale.value), atol ? infinity : rtol * scale.change,
                    last_bits};
  if (!findings.mismatch && plainly_agree(values, references, befores, count, bound)) return;

  for (std::size_t i = 0; i < count && !findings.is_hopeless; ++i) {
    const double reference = references[i];
    const double difference = std::abs(values[i] - reference);
    const double of_value = difference / (scale.value + std::abs(reference));
    const double of_change =
        (difference - last_bits * std::abs(reference)) / (scale.change + std::abs(reference - befores[i]));
    // A NaN among these is passed over.
    findings.rtol = std::max({findings.rtol, of_value, of_change});
    findings.atol = std::max(findings.atol, difference);
    if (agrees(values[i], reference, befores[i], bound)) continue;
    findings.is_hopeless = !std::isfinite(difference);
    if (findings.doubts.size() < max_doubts)
      findings.doubts.push_back({batch.run.offset + i * batch.run.step, values[i], reference,
                                 difference <= bound.of_value(reference)});
    if (findings.mismatch) continue;
    const std::string problem =
        findings.is_hopeless ? "differs from the reference's, and one of them is NaN or infinite"
        : difference <= bound.of_value(reference)
            ? fmt::format("is changed otherwise than by the reference, beyond an rtol of {:g}", rtol)
        : atol ? fmt::format("differs from the reference's beyond an atol of {:g} and an rtol of {:g}", *atol,
                             rtol)
               : fmt::format("differs from the reference's beyond an rtol of {:g}", rtol);
    findings.mismatch = batch.describe(spec_, elements_, i, problem);
  }
}

std::string Comparison::remedy_for(const Findings& findings) const {
  const double rtol = std::max(findings.rtol, relative_tolerance(spec_));
  if (rtol <= max_inaccuracy) return fmt::format("tolerance {} rtol = {:g}", spec_.name, round_up(rtol));
  // Nothing is relative to a reference of zeros. A power of ten tells next to nothing of the values.
  if (scales_->value != 0 || findings.atol > max_inaccuracy) return "";
  return fmt::format("tolerance {} atol = {:g}", spec_.name,
                     std::pow(10.0, std::ceil(std::log10(round_up(findings.atol)))));
}

const Comparison::Scales& Comparison::scales() {
  if (scales_) return *scales_;
  Gatherer gather_references(reference_, spec_.item_size);
  Gatherer gather_befores(before_, spec_.item_size);
  Values references;
  Values befores;
  Median value;
  Median change;
  all_batches(elements_, [&](const Run& run) {
    decode_floats(spec_.dtype, gather_references(run), run.count, references.data());
    for (std::size_t i = 0; i < run.count; ++i) value.add(references[i]);
    if (before_ == nullptr) return true;
    decode_floats(spec_.dtype, gather_befores(run), run.count, befores.data());
    for (std::size_t i = 0; i < run.count; ++i) change.add(references[i] - befores[i]);
    return true;
  });
  return *(scales_ = Scales{value.value(), change.value()});
}

}  // namespace hone::trial
