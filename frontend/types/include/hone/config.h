#pragma once

#include <hone/export.h>
#include <hone/value.h>

#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <optional>

namespace hone {

enum class PidType : std::uint8_t { flat, xyz, persistent_blocked, persistent_interleaved };
enum class Indexing : std::uint8_t { pointer, block_ptr, tensor_descriptor };
enum class EvictionPolicy : std::uint8_t { none, first, last };

/// One point of a kernel's tuning space: a map from names to JSON values.
///
/// Sixteen names are typed fields, with a default and an accessor each. A typed field is checked
/// when it is set, and setting it to null unsets it. Any other name is kept as it is. Every failure
/// throws ConfigError.
class HONE_API Config {
 public:
  Config() = default;
  Config(std::initializer_list<std::pair<std::string, Value>> entries);

  static Config from_json(std::string_view text);
  std::string to_json() const;
  static Config load(const std::filesystem::path& path);
  /// Atomic: a reader sees the old file or the new. Creates missing folders.
  void save(const std::filesystem::path& path) const;

  Config& set(std::string_view name, Value value);
  bool contains(std::string_view name) const { return entries_.contains(name); }
  const Value& at(std::string_view name) const;
  const Value& operator[](std::string_view name) const { return at(name); }

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  Value::Object::const_iterator begin() const { return entries_.begin(); }
  Value::Object::const_iterator end() const { return entries_.end(); }

  static bool is_typed_field(std::string_view name);

  /// Has no default: throws while unset.
  std::vector<std::int64_t> block_sizes() const;
  std::int64_t num_warps() const;
  std::int64_t num_stages() const;
  std::vector<std::vector<std::int64_t>> loop_orders() const;
  std::vector<std::int64_t> l2_groupings() const;
  std::vector<std::int64_t> range_unroll_factors() const;
  std::vector<std::int64_t> range_num_stages() const;
  std::vector<std::optional<std::int64_t>> reduction_loops() const;
  std::vector<bool> flatten_loops() const;
  std::vector<bool> static_ranges() const;
  std::vector<std::optional<bool>> range_warp_specializes() const;
  std::vector<std::optional<bool>> range_multi_buffers() const;
  std::vector<std::optional<bool>> range_flattens() const;
  std::vector<EvictionPolicy> load_eviction_policies() const;
  PidType pid_type() const;
  /// How the kernel's `access`-th load or store is indexed: the one setting for all, or the list's
  /// entry; `pointer` past the end of a list.
  Indexing indexing(std::size_t access = 0) const;

  bool operator==(const Config&) const = default;
  std::strong_ordering operator<=>(const Config& other) const;
  std::size_t hash() const;

 private:
  Value::Object entries_;
};

/// `Config(block_sizes=[64, 128], num_warps=4)`, with sorted keys.
HONE_API std::string to_string(const Config& config);
HONE_API std::ostream& operator<<(std::ostream& stream, const Config& config);

}  // namespace hone

template <>
struct std::hash<hone::Config> {
  std::size_t operator()(const hone::Config& config) const { return config.hash(); }
};
