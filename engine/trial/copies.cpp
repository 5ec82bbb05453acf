#include "engine/trial/copies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/trial/decoding.h"

namespace hone::trial {
namespace {

/// Differs from every byte of the first poison. As floats its values are modest, so that adding to one shows.
constexpr std::uint8_t second_poison = 0x3C;

std::optional<std::size_t> first_difference(const std::byte* left, const std::byte* right, Range range) {
  if (range.size() == 0 || std::memcmp(left + range.begin, right + range.begin, range.size()) == 0) {
    return std::nullopt;
  }
  return std::mismatch(left + range.begin, left + range.end, right + range.begin).first - left;
}

/// The first byte of `range` that differs and is no part of a written tensor. It may overwrite the
/// written tensors in `actual`.
std::optional<std::size_t> first_stray(const Layout& layout, std::byte* actual, const std::byte* expected,
                                       Range range) {
  // Dense tensors are stepped over. The elements of others are made equal, which leaves their gaps.
  std::vector<Range> dense;
  for (const Placed& tensor : layout.tensors) {
    if (!tensor.spec.written || tensor.span.end <= range.begin || tensor.span.begin >= range.end) continue;
    if (tensor.elements.is_dense()) {
      dense.push_back(tensor.span);
      continue;
    }
    tensor.elements.for_each_stretch([&](std::size_t offset, std::size_t bytes) {
      std::memcpy(actual + tensor.span.begin + offset, expected + tensor.span.begin + offset, bytes);
    });
  }
  std::ranges::sort(dense, {}, &Range::begin);
  dense.push_back({range.end, range.end});

  std::size_t next = range.begin;
  for (const Range& skipped : dense) {
    if (const auto stray = first_difference(actual, expected, {next, std::max(next, skipped.begin)}))
      return stray;
    next = std::max(next, skipped.end);
  }
  return std::nullopt;
}

}  // namespace

Copies::Copies(backend::Device& device, std::shared_ptr<const Snapshot> snapshot, std::size_t margin)
    : device_(device),
      snapshot_(std::move(snapshot)),
      layout_(snapshot_->layout()),
      stream_(device.create_stream()),
      memory_(device, stream_.get()) {
  const std::size_t uploaded_size = uses_host_memory(device) ? 0 : layout_.size;
  const std::size_t size = layout_.written_size + uploaded_size + layout_.size + 2 * margin;
  if (size == 0) return;
  if (!memory_.resize(size)) {
    throw Unavailable(
        fmt::format("the device has too little memory for {} MiB of copies of the tensors", size >> 20));
  }
  // The working copies come last, so that a long overrun leads away from the others.
  reference_ = memory_.data();
  if (uploaded_size != 0) uploaded_ = reference_ + layout_.written_size;
  pristine_ = uploaded_ != nullptr ? uploaded_ : snapshot_->data();
  working_ = reference_ + layout_.written_size + uploaded_size + margin;
}

void* Copies::address_of(std::size_t tensor) const {
  const Placed& placed = layout_.tensors.at(tensor);
  // An empty tensor may be null, and a kernel may test for that.
  return placed.spec.address == 0 ? nullptr : working_ + placed.origin;
}

void Copies::reload() {
  surroundings_ = Surroundings::plain;
  if (uploaded_ != nullptr) device_.upload(uploaded_, snapshot_->data(), layout_.size, stream());
  const std::size_t begin = layout_.written_size;
  if (begin < layout_.size) device_.copy(working_ + begin, pristine_ + begin, layout_.size - begin, stream());
  device_.synchronize(stream());
}

void Copies::restore() {
  std::size_t begin = 0;
  const auto copy_up_to = [&](std::size_t end) {
    if (begin != end) device_.copy(working_ + begin, pristine_ + begin, end - begin, stream());
    begin = end;
  };
  // The CPU divides each copy among its cores, as a launch does each tensor.
  if (uses_host_memory(device_)) {
    for (const Region& region : layout_.regions) copy_up_to(std::min(region.range.end, layout_.written_size));
  }
  copy_up_to(layout_.written_size);
}

const std::vector<Band>& Copies::bands_of(Surroundings surroundings) {
  std::vector<Band>& bands = bands_[static_cast<std::size_t>(surroundings)];
  if (bands.empty()) bands = guard_bands(layout_, surroundings);
  return bands;
}

void Copies::surround(Surroundings surroundings) {
  surroundings_ = surroundings;
  for (const Band& band : bands_of(surroundings))
    device_.upload(working_ + band.offset, band.bytes.data(), band.bytes.size(), stream());
}

void Copies::poison_again() {
  for (const Placed& tensor : layout_.tensors) {
    const Range span = tensor.span;
    if (span.size() == 0 || !layout_.is_poisoned(tensor)) continue;
    if (tensor.elements.is_dense()) {
      device_.fill(working_ + span.begin, second_poison, span.size(), stream());
      continue;
    }
    std::byte* host = working_on_host(span);
    tensor.elements.for_each_stretch([&](std::size_t offset, std::size_t bytes) {
      std::memset(host + span.begin + offset, second_poison, bytes);
    });
    if (host != working_) load(host, span);
  }
}

void Copies::load(const std::byte* block, Range range) {
  if (range.size() != 0) device_.upload(working_ + range.begin, block + range.begin, range.size(), stream());
}

void Copies::put(std::size_t offset, const void* element, std::size_t bytes) {
  device_.upload(working_ + offset, element, bytes, stream());
}

std::optional<Fault> Copies::check_guards() {
  // Bands are small, and begin and end where Device::equal cannot.
  std::optional<Fault> fault;
  std::vector<std::byte> found;
  for (const Band& band : bands_of(surroundings_)) {
    found.resize(band.bytes.size());
    device_.download(found.data(), working_ + band.offset, found.size(), stream());
    if (const auto stray = first_difference(found.data(), band.bytes.data(), {0, found.size()})) {
      fault = stray_write_at(band.offset + *stray);
      break;
    }
  }
  if (fault || surroundings_ != Surroundings::plain) surround(Surroundings::plain);
  return fault;
}

std::optional<Fault> Copies::check_read_only() {
  if (!memory_.check_unused()) {
    overrun_ = true;
    return Fault{"it wrote far outside its tensors", true};
  }
  const Range range{layout_.written_size, layout_.size};
  if (range.size() == 0 ||
      device_.equal(working_ + range.begin, pristine_ + range.begin, range.size(), stream())) {
    return std::nullopt;
  }
  const auto stray = first_difference(working_on_host(range), snapshot_->data(), range);
  // With no such byte, it is the uploaded snapshot that has changed.
  overrun_ = overrun_ || !stray;
  Fault fault = stray ? stray_write_at(*stray) : Fault{"it wrote far outside its tensors", true};
  staged_working_.reset();
  reload();
  return fault;
}

std::optional<Fault> Copies::check_gaps() {
  for (const Region& region : layout_.regions) {
    const Range range = region.range;
    // The usual case is one tensor, or an operation in place, where an output covers the input.
    const auto covers = [&](std::size_t index) {
      const Placed& tensor = layout_.tensors[index];
      return tensor.spec.written && tensor.elements.is_dense() && tensor.span.size() == range.size();
    };
    if (range.begin >= layout_.written_size || std::ranges::any_of(region.tensors, covers)) continue;
    if (const auto stray = first_stray(layout_, working_on_host(range), snapshot_->data(), range))
      return stray_write_at(*stray);
  }
  return std::nullopt;
}

bool Copies::equals_reference() {
  return layout_.written_size == 0 || device_.equal(working_, reference_, layout_.written_size, stream());
}

std::optional<Fault> Copies::check_against_reference() {
  if (equals_reference()) return std::nullopt;
  const Range range{0, layout_.written_size};
  std::byte* working = working_on_host(range);
  std::optional<Fault> mismatch = compare_tensors(working);
  // Sought even after a mismatch, which it explains better.
  if (const auto stray = first_stray(layout_, working, reference_on_host(), range))
    return stray_write_at(*stray);
  return mismatch;
}

std::optional<Fault> Copies::compare_tensors(const std::byte* working) {
  std::vector<Mismatch> mismatches;
  Fault fault;
  std::size_t next = 0;
  for (std::size_t i = 0; i < layout_.tensors.size(); ++i) {
    const Placed& tensor = layout_.tensors[i];
    if (!tensor.spec.written) continue;
    if (next == comparisons_.size()) {
      comparisons_.emplace_back(tensor.spec, reference_on_host() + tensor.origin,
                                layout_.is_poisoned(tensor) ? nullptr : snapshot_->data() + tensor.origin);
    }
    std::optional<Mismatch> mismatch = comparisons_[next++].mismatch(working + tensor.origin);
    if (!mismatch) continue;
    if (!mismatch->doubts.empty()) fault.doubts.push_back({i, std::move(mismatch->doubts)});
    mismatches.push_back(std::move(*mismatch));
  }
  if (mismatches.empty()) return std::nullopt;
  if (fault.doubts.size() < mismatches.size()) fault.doubts.clear();

  std::vector<std::string_view> remedies;
  for (const Mismatch& mismatch : mismatches) {
    if (mismatch.remedy.empty()) {
      fault.detail = mismatch.cause + '\n' + mismatch.values;
      return fault;
    }
    remedies.emplace_back(mismatch.remedy);
  }
  fault.detail = fmt::format("{}; '{}' would admit it\n{}", mismatches[0].cause,
                             fmt::join(remedies, "' and '"), mismatches[0].values);
  return fault;
}

void Copies::keep_as_reference() {
  comparisons_.clear();
  staged_reference_.reset();
  if (layout_.written_size != 0) device_.copy(reference_, working_, layout_.written_size, stream());
}

std::vector<std::size_t> Copies::count_differences() {
  // Most pieces are equal, and the device can tell that by itself.
  constexpr std::size_t piece = std::size_t{1} << 20;
  std::vector<std::byte> working(piece), reference(piece);
  std::vector<std::size_t> counts;
  for (const Placed& tensor : layout_.tensors) {
    if (!tensor.spec.written) continue;
    std::size_t& count = counts.emplace_back();
    for (std::size_t begin = tensor.span.begin / 16 * 16; begin < tensor.span.end; begin += piece) {
      const std::size_t bytes = std::min(piece, (tensor.span.end - begin + 15) / 16 * 16);
      if (device_.equal(working_ + begin, reference_ + begin, bytes, stream())) continue;
      device_.download(working.data(), working_ + begin, bytes, stream());
      device_.download(reference.data(), reference_ + begin, bytes, stream());
      for (std::size_t i = 0; i < bytes; ++i) {
        if (working[i] == reference[i]) continue;
        ++count;
        i += tensor.spec.item_size - 1 - i % tensor.spec.item_size;
      }
    }
  }
  return counts;
}

bool Copies::is_unchanged() {
  return layout_.written_size == 0 || device_.equal(working_, pristine_, layout_.written_size, stream());
}

std::optional<Fault> Copies::check_outputs(std::string& unwritten) {
  if (equals_reference()) return std::nullopt;
  for (const Placed& tensor : layout_.tensors) {
    if (!layout_.is_poisoned(tensor)) continue;
    const TensorSpec& spec = tensor.spec;
    const std::byte* second = working_on_host(tensor.span) + tensor.span.begin;
    const std::byte* first = reference_on_host() + tensor.span.begin;
    const std::byte* poison = snapshot_->data() + tensor.span.begin;
    const std::string again(spec.item_size, static_cast<char>(second_poison));
    std::size_t left = 0;
    std::size_t example = 0;
    bool is_read = false;
    tensor.elements.for_each([&](std::size_t offset) {
      if (std::memcmp(second + offset, again.data(), again.size()) == 0) {
        if (std::memcmp(first + offset, poison + offset, again.size()) == 0 && left++ == 0) example = offset;
      } else if (is_floating(spec.dtype)) {
        is_read |= std::isnan(decode_float(spec.dtype, first + offset)) &&
                   !std::isnan(decode_float(spec.dtype, second + offset));
      }
    });
    // Its results are NaN, and so would those of any other config be.
    if (is_read) return Fault{fmt::format("it reads '{}', though that is an output", spec.name)};
    if (left == 0 || !unwritten.empty()) continue;
    unwritten = fmt::format("{1} of the {2} elements of '{0}', such as {0}{3}", spec.name, left,
                            tensor.elements.count(),
                            tensor.elements.subscript(*tensor.elements.position_of(example)));
  }
  return std::nullopt;
}

void Copies::download_written(std::byte* host) {
  if (layout_.written_size != 0) device_.download(host, working_, layout_.written_size, stream());
}

Fault Copies::stray_write_at(std::size_t offset) {
  overrun_ = overrun_ || layout_.is_guard(offset);
  return {layout_.describe_stray_write(offset), layout_.input_at(offset) == nullptr};
}

std::byte* Copies::working_on_host(Range range) {
  if (uploaded_ == nullptr) return working_;
  // Pages that are never touched cost nothing.
  if (!staged_working_) staged_working_ = std::make_unique<Mapping>(layout_.size);
  if (range.size() != 0) {
    device_.download(staged_working_->data() + range.begin, working_ + range.begin, range.size(), stream());
  }
  return staged_working_->data();
}

const std::byte* Copies::reference_on_host() {
  if (uploaded_ == nullptr) return reference_;
  if (!staged_reference_) {
    auto staged = std::make_unique<Mapping>(layout_.written_size);
    device_.download(staged->data(), reference_, layout_.written_size, stream());
    staged_reference_ = std::move(staged);
  }
  return staged_reference_->data();
}

}  // namespace hone::trial
