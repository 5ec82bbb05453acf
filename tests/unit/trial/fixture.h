// Specs for the tests' own arrays.
#pragma once

#include "engine/trial/local_runner.h"
#include "support/lambda_device.h"

namespace hone::testing {

enum class Use : std::uint8_t { read, written, output };

template <class T>
trial::TensorSpec view(std::string name, const T* data, std::vector<std::int64_t> shape,
                       std::vector<std::int64_t> strides, Use use = Use::read) {
  return {std::move(name),  reinterpret_cast<std::uint64_t>(data),
          dtype_of<T>,      sizeof(T),
          std::move(shape), std::move(strides),
          use != Use::read, use == Use::output};
}

template <class T>
trial::TensorSpec whole(std::string name, const std::vector<T>& data, Use use = Use::read) {
  return view(std::move(name), data.data(), {std::ssize(data)}, {1}, use);
}

/// 1, 2, 3 and so on.
inline std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i + 1);
  return values;
}

}  // namespace hone::testing
