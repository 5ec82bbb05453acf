// The encoding of stored payloads and of messages to workers.
//
//   integer, enum, bool := 8 bytes, little-endian, two's complement
//   double              := its 8 bytes, little-endian
//   string              := integer length, bytes
//   vector              := integer count, items
//   array               := items
//   optional            := bool, then the item if true
//   struct              := the items that its `fields(archive, value)` names, in order
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hone::cache {

/// The bytes are not an encoding of the type asked for.
class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class T>
concept Word = std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, double>;

class Writer {
 public:
  template <class... Items>
  void operator()(const Items&... items) {
    (put(items), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& item) {
    if constexpr (std::is_same_v<T, double>) {
      put(std::bit_cast<std::uint64_t>(item));
    } else if constexpr (Word<T>) {
      const auto word = static_cast<std::uint64_t>(item);  // NOLINT(bugprone-signed-char-misuse)
      bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::string_view text = item;
      put(text.size());
      bytes_ += text;
    } else {
      // One `fields` serves both directions; a Writer changes nothing.
      fields(*this, const_cast<T&>(item));
    }
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T, std::size_t N>
  void put(const std::array<T, N>& items) {
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Items>
  void operator()(Items&... items) {
    (get(items), ...);
  }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw DecodeError("the data ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t word() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  template <class T>
  void get(T& item) {
    if constexpr (std::is_same_v<T, double>) {
      item = std::bit_cast<double>(word());
    } else if constexpr (Word<T>) {
      const std::uint64_t value = word();
      item = static_cast<T>(value);
      // NOLINTNEXTLINE(bugprone-signed-char-misuse)
      if (static_cast<std::uint64_t>(item) != value) throw DecodeError("a number is out of range");
    } else {
      fields(*this, item);
    }
  }
  void get(std::string& text) { text = take(word()); }
  template <class T>
  void get(std::vector<T>& items) {
    // Grows item by item, so that a false count costs no more memory than the bytes that follow it.
    items.clear();
    for (std::uint64_t left = word(); left > 0; --left) get(items.emplace_back());
  }
  template <class T, std::size_t N>
  void get(std::array<T, N>& items) {
    for (T& item : items) get(item);
  }
  template <class T>
  void get(std::optional<T>& item) {
    item.reset();
    if (word() != 0) get(item.emplace());
  }

  std::string_view rest_;
};

template <class... Items>
std::string encode(const Items&... items) {
  Writer writer;
  writer(items...);
  return writer.take();
}

/// Ignores bytes past the last field, so that a later release can append fields. Throws DecodeError.
template <class T>
T decode(std::string_view bytes) {
  T item{};
  Reader reader(bytes);
  reader(item);
  return item;
}

template <class T>
std::optional<T> try_decode(std::string_view bytes) {
  try {
    return decode<T>(bytes);
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace hone::cache
