#pragma once

#include <cstddef>
#include <cstdint>

#include "cache/io/descriptor.h"

namespace hone::trial {

/// Host memory that other processes can map, and that can be sealed. Throws Unavailable.
cache::Descriptor create_shared_file(const char* name, std::size_t size);

/// Owns mapped host memory. The constructors throw Unavailable.
class Mapping {
 public:
  enum class Access : std::uint8_t { read, write };
  /// Mapping all pages at once is several times cheaper than a fault for each, if all will be used.
  enum class Pages : std::uint8_t { on_demand, at_once };

  /// Memory of this process's own.
  explicit Mapping(std::size_t size);
  /// The first `size` bytes of a file.
  Mapping(int file, std::size_t size, Access access, Pages pages);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  std::size_t size_;
};

}  // namespace hone::trial
