#include <fmt/format.h>
#include <hone/device.h>
#include <hone/error.h>

#include <charconv>

namespace hone {

Device Device::cuda(int ordinal) {
  if (ordinal < 0 || ordinal > UINT8_MAX)
    throw DeviceError(fmt::format("there is no device cuda:{}", ordinal));
  return {Kind::cuda, static_cast<std::uint8_t>(ordinal)};
}

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  constexpr std::string_view prefix = "cuda:";
  if (text.starts_with(prefix)) {
    int ordinal = 0;
    const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), ordinal);
    if (error == std::errc() && end == text.end()) return cuda(ordinal);
  }
  throw DeviceError(fmt::format("'{}' is not a device; write cpu, cuda or cuda:N", text));
}

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index) : "cpu";
}

}  // namespace hone
