// DLPack 1.x's numbers for devices and dtypes: those of its DLDeviceType and DLDataTypeCode.
#pragma once

#include <hone/argument.h>

#include <array>
#include <optional>

namespace hone::detail::dlpack {

enum DeviceType : std::uint8_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

constexpr std::optional<Device> find_device(int type, int id) {
  if (type == cpu || type == cuda_host) return Device::cpu();
  if ((type != cuda && type != cuda_managed) || !std::in_range<std::uint8_t>(id)) return std::nullopt;
  return Device{Device::Kind::cuda, static_cast<std::uint8_t>(id)};
}

inline constexpr int opaque_code = 3;

constexpr int code_of(DType dtype) {
  switch (dtype) {
    case DType::opaque: return opaque_code;
    case DType::boolean: return 6;
    case DType::bf16: return 4;
    case DType::f8e4m3fn: return 10;
    case DType::f8e4m3fnuz: return 11;
    case DType::f8e5m2: return 12;
    case DType::f8e5m2fnuz: return 13;
    case DType::f8e8m0fnu: return 14;
    default: return is_complex(dtype) ? 5 : is_floating(dtype) ? 2 : is_signed_integer(dtype) ? 0 : 1;
  }
}

/// By code, and then by bytes.
inline constexpr auto dtypes = [] {
  std::array<std::array<DType, 32>, 16> table{};
  for (auto number = static_cast<int>(DType::boolean); number <= static_cast<int>(DType::c128); ++number) {
    const auto dtype = static_cast<DType>(number);
    table[static_cast<std::size_t>(code_of(dtype))][size_of(dtype)] = dtype;
  }
  return table;
}();

/// `opaque` if hone has none.
constexpr DType find_dtype(unsigned code, unsigned bits) {
  const bool is_listed = code < dtypes.size() && bits % 8 == 0 && bits / 8 < dtypes[0].size();
  return is_listed ? dtypes[code][bits / 8] : DType::opaque;
}

/// As `from_dlpack`, for elements whose type is known: that in `fields` is not read.
ArgumentData tensor_of(const DLFields& fields, DType dtype, std::uint16_t item_size);

}  // namespace hone::detail::dlpack
