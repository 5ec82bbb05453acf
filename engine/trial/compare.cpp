#include "engine/trial/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "engine/trial/decoding.h"

namespace hone::trial {
namespace {

constexpr double default_tolerance = 1e-2;

/// Elements handled at once: both sides, as doubles, stay in the first-level cache.
constexpr std::size_t batch_size = 512;
using Values = std::array<double, batch_size>;

/// Holds the square of any double, and sums of them.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::max_exponent >= 4 * std::numeric_limits<double>::max_exponent);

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

template <class Sum>
double root_mean_square(const TensorSpec& spec, const Elements& elements, const std::byte* lowest) {
  Gatherer gather(lowest, spec.item_size);
  Values values;
  Sum squares = 0;
  std::size_t finite = 0;
  all_batches(elements, [&](const Run& run) {
    decode_floats(spec.dtype, gather(run), run.count, values.data());
    Sum sum = 0;
    std::size_t count = 0;
    for (std::size_t i = 0; i < run.count; ++i) {
      if (!std::isfinite(values[i])) continue;
      sum += static_cast<Sum>(values[i]) * values[i];
      ++count;
    }
    squares += sum;
    finite += count;
    return true;
  });
  return finite == 0 ? 0 : static_cast<double>(std::sqrt(squares / static_cast<Sum>(finite)));
}

bool agrees(double value, double reference, double atol, double rtol) {
  if (std::isnan(value) || std::isnan(reference)) return std::isnan(value) && std::isnan(reference);
  if (value == reference) return true;
  if (std::isinf(value) || std::isinf(reference)) return false;
  const double difference = std::abs(value - reference);
  if (std::isfinite(difference)) return difference <= atol + rtol * std::abs(reference);
  return std::abs(Wide{value} - reference) <= atol + Wide{rtol} * std::abs(reference);
}

/// True only if all agree, and false if any is not finite. It has no branch, so that it vectorizes.
bool plainly_agree(const Values& values, const Values& references, std::size_t count, double atol,
                   double rtol) {
  double doubt = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double difference = std::abs(values[i] - references[i]);
    // 0 * difference is NaN if the difference is infinite, which then fails whatever the bound.
    doubt = difference + 0 * difference <= atol + rtol * std::abs(references[i]) ? doubt : 1;
  }
  return doubt == 0;
}

}  // namespace

struct Comparison::Batch {
  const std::byte* values;
  const std::byte* references;
  Run run;

  std::string describe(const TensorSpec& spec, const Elements& elements, std::size_t i) const {
    const auto text = [&](const std::byte* side) {
      return format_element(spec.dtype, side + i * spec.item_size, spec.item_size);
    };
    return fmt::format("{}{} is {} where the reference has {}", spec.name,
                       elements.subscript(run.position + i), text(values), text(references));
  }
};

Comparison::Comparison(TensorSpec spec, const void* reference)
    : spec_(std::move(spec)),
      elements_(spec_),
      reference_(static_cast<const std::byte*>(reference) - elements_.origin()),
      atol_(spec_.tolerance.atol) {}

std::optional<std::string> Comparison::mismatch(const void* values) {
  const Tolerance& tolerance = spec_.tolerance;
  if (tolerance.skip) return std::nullopt;
  const bool is_exact =
      !is_floating(spec_.dtype) || (is_fp8(spec_.dtype) && !tolerance.atol && !tolerance.rtol);

  Gatherer gather_values(static_cast<const std::byte*>(values) - elements_.origin(), spec_.item_size);
  Gatherer gather_references(reference_, spec_.item_size);
  std::optional<std::string> message;
  all_batches(elements_, [&](const Run& run) {
    const Batch batch{gather_values(run), gather_references(run), run};
    if (std::memcmp(batch.values, batch.references, run.count * spec_.item_size) == 0) return true;
    message = is_exact ? describe_changed_bits(batch) : compare_values(batch);
    return !message;
  });
  return message;
}

std::string Comparison::describe_changed_bits(const Batch& batch) const {
  const std::byte* changed =
      std::mismatch(batch.values, batch.values + batch.run.count * spec_.item_size, batch.references).first;
  const auto i = static_cast<std::size_t>(changed - batch.values) / spec_.item_size;
  return fmt::format("{}; {}", batch.describe(spec_, elements_, i),
                     is_fp8(spec_.dtype) ? "fp8 must agree bit for bit unless `tolerance` gives atol or rtol"
                                         : "they must be equal");
}

std::optional<std::string> Comparison::compare_values(const Batch& batch) {
  const double atol = absolute_tolerance();
  const double rtol = spec_.tolerance.rtol.value_or(default_tolerance);
  Values values;
  Values references;
  decode_floats(spec_.dtype, batch.values, batch.run.count, values.data());
  decode_floats(spec_.dtype, batch.references, batch.run.count, references.data());
  if (plainly_agree(values, references, batch.run.count, atol, rtol)) return std::nullopt;

  for (std::size_t i = 0; i < batch.run.count; ++i) {
    if (agrees(values[i], references[i], atol, rtol)) continue;
    std::string message = batch.describe(spec_, elements_, i);
    if (!std::isfinite(references[i])) return message;
    return fmt::format("{}; they may differ by {:.3g} (atol {:.3g}, rtol {:.3g})", message,
                       atol + rtol * std::abs(references[i]), atol, rtol);
  }
  return std::nullopt;
}

double Comparison::absolute_tolerance() {
  if (!atol_) {
    atol_ = default_tolerance * (spec_.dtype == DType::f64
                                     ? root_mean_square<Wide>(spec_, elements_, reference_)
                                     : root_mean_square<double>(spec_, elements_, reference_));
  }
  return *atol_;
}

}  // namespace hone::trial
