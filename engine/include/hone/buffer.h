#pragma once

#include <hone/export.h>
#include <hone/stream.h>
#include <hone/tensor.h>

#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace hone {
namespace detail {

/// The untyped core of Buffer.
class HONE_API Memory {
 public:
  Memory() = default;
  Memory(Device device, std::size_t count, std::size_t item_size);
  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept {
    data_ = std::move(other.data_);
    bytes_ = std::exchange(other.bytes_, 0);
    footprint_ = std::exchange(other.footprint_, Footprint::of(0, 0, 0));
    device_ = other.device_;
    return *this;
  }

  void* data() const { return data_.get(); }
  std::size_t bytes() const { return bytes_; }
  Device device() const { return device_; }
  const Footprint& footprint() const { return footprint_; }
  void write(const void* host, std::size_t bytes, const Stream& stream);
  void read(void* host, std::size_t bytes, const Stream& stream) const;
  /// Throws unless `view` has as many bytes as this.
  Tensor check_whole(const Tensor& view) const;

 private:
  struct Release {
    void* backend;
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Release> data_;
  std::size_t bytes_ = 0;
  Footprint footprint_ = Footprint::of(0, 0, 0);
  Device device_;
};

/// Copies bytes from any memory of `device`. It is ordered in `stream`, and complete when it returns.
HONE_API void download(void* host, const void* from, std::size_t bytes, Device device, const Stream& stream);

}  // namespace detail

/// Owns elements on a device, aligned to 256 bytes. As an argument it is a tensor of one dimension.
/// Copies to and from the host are ordered in the given stream, and complete when they return.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> || dtype_of<T> != DType::opaque);

 public:
  Buffer() = default;
  /// `count` elements, all bits zero.
  Buffer(Device device, std::size_t count) : memory_(device, count, sizeof(T)) {}
  /// A copy of host elements.
  Buffer(Device device, std::span<const T> values) : Buffer(device, values.size()) { copy_from(values); }

  T* data() { return static_cast<T*>(memory_.data()); }
  const T* data() const { return static_cast<const T*>(memory_.data()); }
  std::size_t size() const { return memory_.bytes() / sizeof(T); }
  Device device() const { return memory_.device(); }

  /// All elements, in a row-major shape.
  Tensor view(const Dims& shape) { return memory_.check_whole(Tensor(data(), shape, device())); }
  Tensor view(const Dims& shape) const { return memory_.check_whole(Tensor(data(), shape, device())); }

  /// Both throw ArgumentError unless the sizes are equal.
  void copy_from(std::span<const T> values, const Stream& stream = {}) {
    memory_.write(values.data(), values.size_bytes(), stream);
  }
  void copy_to(std::span<T> values, const Stream& stream = {}) const {
    memory_.read(values.data(), values.size_bytes(), stream);
  }

  std::vector<T> to_vector(const Stream& stream = {}) const {
    // std::vector<bool> has no array of bools to copy into.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> values(size());
    memory_.read(values.data(), memory_.bytes(), stream);
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  friend class Argument;

  detail::Memory memory_;
};

template <std::ranges::contiguous_range Range>
Buffer(Device, const Range&) -> Buffer<std::ranges::range_value_t<Range>>;

}  // namespace hone
