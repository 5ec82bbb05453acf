#include "engine/trial/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "engine/trial/seeding.h"

namespace hone::trial {
namespace {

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

Copies::Copies(backend::Device& device, std::shared_ptr<const Snapshot> snapshot)
    : device_(device),
      snapshot_(std::move(snapshot)),
      layout_(snapshot_->layout()),
      stream_(device.create_stream()) {
  const std::size_t uploaded_size = uses_host_memory(device) ? 0 : layout_.size;
  const std::size_t size = layout_.written_size + uploaded_size + layout_.size;
  if (size == 0) return;
  memory_ = {device.allocate(size), [&device](void* memory) { device.release(memory); }};
  if (!memory_) {
    throw Unavailable(
        fmt::format("the device has too little memory for {} MiB of copies of the tensors", size >> 20));
  }
  // The working copies come last, so that a long overrun leads away from the others.
  reference_ = static_cast<std::byte*>(memory_.get());
  if (uploaded_size != 0) uploaded_ = reference_ + layout_.written_size;
  pristine_ = uploaded_ != nullptr ? uploaded_ : snapshot_->data();
  working_ = reference_ + layout_.written_size + uploaded_size;
}

void* Copies::address_of(std::size_t tensor) const {
  const Placed& placed = layout_.tensors.at(tensor);
  // An empty tensor may be null, and a kernel may test for that.
  return placed.spec.address == 0 ? nullptr : working_ + placed.origin;
}

void Copies::reload() {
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

Copies::Fault Copies::check_read_only() {
  const Range range{layout_.written_size, layout_.size};
  if (range.size() == 0 ||
      device_.equal(working_ + range.begin, pristine_ + range.begin, range.size(), stream())) {
    return std::nullopt;
  }
  const auto stray = first_difference(working_on_host(range), snapshot_->data(), range);
  // With no such byte, it is the uploaded snapshot that has changed.
  overrun_ = overrun_ || !stray;
  std::string fault = stray ? stray_write_at(*stray) : "it wrote far outside its tensors";
  staged_working_.reset();
  reload();
  return fault;
}

Copies::Fault Copies::keep_as_reference() {
  comparisons_.clear();
  staged_reference_.reset();
  if (layout_.written_size != 0) device_.copy(reference_, working_, layout_.written_size, stream());
  Fault fault = check_off_limits();
  return fault ? fault : check_that_it_wrote();
}

Copies::Fault Copies::check_that_it_wrote() {
  // A reference that did no work, as in a warm-up with n = 0, would agree with anything.
  const std::vector<bool> poisoned = tensors_to_poison(layout_);
  for (std::size_t i = 0; i < poisoned.size(); ++i) {
    const Placed& output = layout_.tensors[i];
    // A byte or two may be right and look like poison.
    if (!poisoned[i] || output.spec.dtype == DType::boolean || output.span.size() < 4) continue;
    if (!device_.equal(working_, pristine_, layout_.written_size, stream())) break;
    return fmt::format("it wrote nothing, though '{}' is an output", output.spec.name);
  }
  return std::nullopt;
}

Copies::Fault Copies::check_off_limits() {
  // The second is always made, since it mends. An overrun that reaches both is named by the first.
  Fault guards = check_guards_of_written_regions();
  Fault read_only = check_read_only();
  if (guards) return guards;
  return read_only ? read_only : check_inputs_in_written_regions();
}

void Copies::download_written(std::byte* host) {
  if (layout_.written_size != 0) device_.download(host, working_, layout_.written_size, stream());
}

Copies::Fault Copies::check_against_reference() {
  // Both are always made, since the second mends. An overrun that reaches both is named by the first.
  Fault written = check_written_regions();
  Fault read_only = check_read_only();
  return written ? written : read_only;
}

Copies::Fault Copies::check_guards_of_written_regions() {
  // Bands are small, and begin and end where Device::equal cannot.
  std::vector<std::byte> band;
  std::size_t begin = 0;
  for (auto region = layout_.regions.begin(); begin < layout_.written_size; ++region) {
    const Range next = region != layout_.regions.end() ? region->range : Range{layout_.size, layout_.size};
    band.resize(std::min(next.begin, layout_.written_size) - begin);
    device_.download(band.data(), working_ + begin, band.size(), stream());
    if (const auto stray = first_difference(band.data(), snapshot_->data() + begin, {0, band.size()})) {
      return stray_write_at(begin + *stray);
    }
    if (region == layout_.regions.end()) break;
    begin = next.end;
  }
  return std::nullopt;
}

Copies::Fault Copies::check_inputs_in_written_regions() {
  for (const Placed& input : layout_.tensors) {
    // The usual case is an operation in place, where an output covers the input.
    const auto covers = [&](const Placed& other) {
      return other.spec.written && other.elements.is_dense() && other.span.begin <= input.span.begin &&
             input.span.end <= other.span.end;
    };
    if (input.spec.written || input.span.begin >= layout_.written_size ||
        std::ranges::any_of(layout_.tensors, covers)) {
      continue;
    }
    if (const auto stray = first_stray(layout_, working_on_host(input.span), snapshot_->data(), input.span)) {
      return stray_write_at(*stray);
    }
  }
  return std::nullopt;
}

Copies::Fault Copies::check_written_regions() {
  const Range range{0, layout_.written_size};
  if (range.size() == 0 || device_.equal(working_, reference_, range.size(), stream())) return std::nullopt;

  const std::byte* reference = reference_on_host();
  std::byte* working = working_on_host(range);
  Fault mismatch;
  std::size_t next = 0;
  for (const Placed& tensor : layout_.tensors) {
    if (!tensor.spec.written) continue;
    if (next == comparisons_.size()) comparisons_.emplace_back(tensor.spec, reference + tensor.origin);
    mismatch = comparisons_[next++].mismatch(working + tensor.origin);
    if (mismatch) break;
  }
  // Sought even after a mismatch, since an overrun may have done harm that outlasts the call.
  if (const auto stray = first_stray(layout_, working, reference, range)) return stray_write_at(*stray);
  return mismatch;
}

std::string Copies::stray_write_at(std::size_t offset) {
  overrun_ = overrun_ || layout_.is_guard(offset);
  return layout_.describe_stray_write(offset);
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
