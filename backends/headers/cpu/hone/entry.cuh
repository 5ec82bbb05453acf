// What the compiler appends to a source, so that every kernel looks the same to the lowering. It is
// declared before the user's text, whose macros could otherwise change it.
#pragma once

namespace hone {
namespace detail {

template <class Type>
struct ParameterCode;

template <class Index, Index... Indices>
struct IndexList {};

template <size_t Index, class Type>
struct Argument {
  Type value;
};

template <class Indices, class... Types>
struct Arguments;

/// A copy of a launch's arguments, each at its own alignment.
template <size_t... Indices, class... Types>
struct Arguments<IndexList<size_t, Indices...>, Types...> : Argument<Indices, Types>... {
  struct Facts {
    uint64_t words[2 + sizeof...(Types)];
  };
  /// The size and alignment of this struct, then the code of each parameter.
  static constexpr Facts __facts() {
    return {{sizeof(Arguments), alignof(Arguments), ParameterCode<Types>::value...}};
  }

  void __gather(void** from) {
    (__builtin_memcpy(static_cast<Argument<Indices, Types>*>(this), from[Indices], sizeof(Types)), ...);
  }
  template <auto Kernel>
  __forceinline__ void __call() const {
    Kernel(static_cast<const Argument<Indices, Types>*>(this)->value...);
  }
};

}  // namespace detail
}  // namespace hone

template <class... Types>
hone::detail::Arguments<__make_integer_seq<hone::detail::IndexList, size_t, sizeof...(Types)>, Types...>*
__hone_arguments_of(void (*kernel)(Types...));

#define __hone_entry(...)                                                                          \
  using __hone_arguments = __remove_pointer(decltype(__hone_arguments_of(__VA_ARGS__)));           \
  extern "C" const auto __hone_facts = __hone_arguments::__facts();                                \
  extern "C" const auto __hone_address = __VA_ARGS__;                                              \
  extern "C" void __hone_gather(__hone_arguments* __to, void** __from) { __to->__gather(__from); } \
  extern "C" void __hone_thread(const __hone_arguments* __restrict__ __arguments) {                \
    __arguments->__call<__VA_ARGS__>();                                                            \
  }
