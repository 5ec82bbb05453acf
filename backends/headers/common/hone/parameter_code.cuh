// Packs the type of each kernel parameter into an integer. backends/parameter_code.h gives the layout
// and unpacks it.
#pragma once

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;

namespace hone {
namespace detail {

/// The number of `T` in hone::DType.
template <class T, bool IsEnum = __is_enum(T)>
struct DTypeNumber {
  static constexpr unsigned value = 0;
};
template <class T>
struct DTypeNumber<T, true> : DTypeNumber<__underlying_type(T)> {};

#define HONE_DTYPE(Type, number)              \
  template <>                                 \
  struct DTypeNumber<Type, false> {           \
    static constexpr unsigned value = number; \
  };
HONE_DTYPE(bool, 1)
HONE_DTYPE(char, static_cast<char>(-1) < 0 ? 2 : 6)
HONE_DTYPE(signed char, 2)
HONE_DTYPE(short, 3)
HONE_DTYPE(int, 4)
HONE_DTYPE(wchar_t, static_cast<wchar_t>(-1) > 1 ? 8 : 4)
HONE_DTYPE(long, 5)
HONE_DTYPE(long long, 5)
HONE_DTYPE(unsigned char, 6)
#ifdef __cpp_char8_t
HONE_DTYPE(char8_t, 6)
#endif
HONE_DTYPE(unsigned short, 7)
HONE_DTYPE(char16_t, 7)
HONE_DTYPE(unsigned int, 8)
HONE_DTYPE(char32_t, 8)
HONE_DTYPE(unsigned long, 9)
HONE_DTYPE(unsigned long long, 9)
HONE_DTYPE(__half, 10)
HONE_DTYPE(__nv_bfloat16, 11)
HONE_DTYPE(float, 12)
HONE_DTYPE(double, 13)
HONE_DTYPE(__nv_fp8_e4m3, 14)
HONE_DTYPE(__nv_fp8_e5m2, 15)
HONE_DTYPE(f8e4m3fnuz, 16)
HONE_DTYPE(f8e5m2fnuz, 17)
HONE_DTYPE(f8e8m0fnu, 18)
HONE_DTYPE(__nv_fp8_e8m0, 18)
#undef HONE_DTYPE

template <class T, class = size_t>
struct LayoutCode {
  static constexpr uint64_t value = 1ULL << 10;
};
template <class T>
struct LayoutCode<T, decltype(sizeof(T))> {
  static_assert(sizeof(T) < (1ULL << 31) && alignof(T) < (1ULL << 22),
                "this type is too large for a kernel parameter or its elements: pass a void*");
  static constexpr uint64_t value = sizeof(T) << 32 | alignof(T) << 10;
};

template <class T>
struct ElementCode {
  static constexpr uint64_t value = DTypeNumber<T>::value | LayoutCode<T>::value;
};
template <>
struct ElementCode<void> {
  static constexpr uint64_t value = 1ULL << 10;
};
template <class T>
struct ElementCode<const T> {
  static constexpr uint64_t value = ElementCode<T>::value | 1ULL << 9;
};
template <class T>
struct ElementCode<volatile T> : ElementCode<T> {};
template <class T>
struct ElementCode<const volatile T> : ElementCode<const T> {};

template <class T>
struct ParameterCode : ElementCode<T> {};
template <class T>
struct ParameterCode<T*> {
  static constexpr uint64_t value = ElementCode<T>::value | 1ULL << 8;
};
template <class T>
struct ParameterCode<T&> {
  static_assert(sizeof(T*) == 0, "a kernel parameter cannot be a reference: pass a value or a pointer");
  static constexpr uint64_t value = 0;
};
template <class T>
struct ParameterCode<T&&> : ParameterCode<T&> {};

template <class T>
constexpr uint64_t parameter_code = ParameterCode<T>::value;

template <uint64_t... Codes>
struct ParameterCodes {};

/// `decltype(parameter_codes(kernel))` spells the codes of a kernel's parameters.
template <class... Parameters>
__device__ ParameterCodes<parameter_code<Parameters>...> parameter_codes(void (*kernel)(Parameters...));

}  // namespace detail
}  // namespace hone
