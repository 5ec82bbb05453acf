#include "frontend/outline/keywords.h"

#include "frontend/source/words.h"

namespace hone::frontend {

bool is_builtin_type(std::string_view word) {
  static const WordList scalars(
      "auto bool char char8_t char16_t char32_t double float int long short signed unsigned void wchar_t "
      "__int128 int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t size_t "
      "ptrdiff_t dim3");
  static const WordList with_lanes(
      "char uchar short ushort int uint long ulong longlong ulonglong float double");
  const bool is_vector = word.size() > 1 && word.back() >= '1' && word.back() <= '4' &&
                         with_lanes.has(word.substr(0, word.size() - 1));
  return is_vector || scalars.has(word) || begins_with_any(word, {"__half", "__nv_bfloat16", "__nv_fp8"});
}

bool is_specifier(std::string_view word) {
  static const WordList words(
      "alignas class const consteval constexpr constinit decltype enum explicit extern final friend inline "
      "mutable noexcept operator override register requires static struct template thread_local typedef "
      "typename union virtual volatile __declspec __inline __restrict");
  return words.has(word) || (word.size() > 4 && word.starts_with("__") && word.ends_with("__"));
}

bool is_operation(std::string_view word) {
  static const WordList words(
      "alignof and asm break case catch const_cast continue default delete do dynamic_cast else false for "
      "goto if new not nullptr or reinterpret_cast return sizeof static_assert static_cast switch this throw "
      "true try while");
  return words.has(word);
}

bool is_in_capitals(std::string_view word) {
  return word.size() > 1 && std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace hone::frontend
