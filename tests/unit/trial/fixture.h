// A device whose kernels are C++ lambdas, and specs for the tests' own arrays.
#pragma once

#include <hone/error.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>

#include "engine/trial/local_runner.h"
#include "support/testing.h"

namespace hone::testing {

/// A launch's parameters, all of which are pointers here.
struct Pointers {
  template <class T = float>
  T* at(std::size_t index) const {
    T* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), parameters[index], sizeof(void*));
    return pointer;
  }
  void** parameters;
};

using Body = std::function<void(Pointers)>;

class LambdaDevice final : public backend::Device {
 public:
  /// With `cc` 0 it is taken for the CPU, and otherwise for a device with memory of its own.
  explicit LambdaDevice(int cc = 90) { info_.cc = cc; }

  /// A launch of `body` on the first `tensors` tensors.
  trial::Call call(std::uint32_t tensors, Body body) {
    const std::string symbol = std::to_string(bodies_.size());
    bodies_[symbol] = std::move(body);
    trial::Launch launch;
    for (std::uint32_t i = 0; i < tensors; ++i) launch.parameters.push_back({trial::Address{.index = i}});
    return {{std::make_shared<backend::Artifact>(backend::Artifact{.symbol = symbol})}, {std::move(launch)}};
  }

  const backend::DeviceInfo& info() const override { return info_; }
  void* allocate(std::size_t bytes) override {
    if (bytes > room) return nullptr;
    ++allocations;
    return std::memset(std::aligned_alloc(256, bytes), 0xCD, bytes);
  }
  void release(void* memory) noexcept override {
    --allocations;
    std::free(memory);
  }
  std::size_t free_memory() override { return room; }
  void upload(void* to, const void* host, std::size_t bytes, backend::StreamHandle stream) override {
    copy(to, host, bytes, stream);
  }
  void download(void* host, const void* from, std::size_t bytes, backend::StreamHandle stream) override {
    downloads.push_back(stream);
    copy(host, from, bytes, stream);
  }
  void copy(void* to, const void* from, std::size_t bytes, backend::StreamHandle) override {
    if (is_faulted) throw DeviceError("the context is dead");
    std::memcpy(to, from, bytes);
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes, backend::StreamHandle) override {
    std::memset(to, byte, bytes);
  }
  bool equal(const void* left, const void* right, std::size_t bytes, backend::StreamHandle) override {
    CHECK((reinterpret_cast<std::size_t>(left) | reinterpret_cast<std::size_t>(right) | bytes) % 16 == 0);
    return std::memcmp(left, right, bytes) == 0;
  }
  std::shared_ptr<CUstream_st> create_stream() override { return nullptr; }
  void synchronize(backend::StreamHandle) override {}
  bool is_capturing(backend::StreamHandle) override { return false; }
  std::unique_ptr<backend::Function> load(const backend::Artifact& artifact) override {
    ++loads;
    return std::make_unique<Function>(bodies_.at(artifact.symbol));
  }
  /// A cold run takes 2 microseconds, a warm one 1.
  std::vector<double> time(int runs, const std::function<void()>& reset, const std::function<void()>& run,
                           bool cold, backend::StreamHandle) override {
    std::vector<double> times;
    for (int i = 0; i < runs; ++i) {
      reset();
      run();
      times.push_back(cold ? 2 : 1);
    }
    return times;
  }

  std::size_t room = std::size_t{1} << 30;
  bool is_faulted = false;
  int allocations = 0;
  int loads = 0;
  std::vector<backend::StreamHandle> downloads;

 private:
  struct Function final : backend::Function {
    explicit Function(Body code) : body(std::move(code)) {
      max_threads = 256;
      max_dynamic_shared = 1000;
    }
    void launch(const backend::Geometry&, void** parameters, backend::StreamHandle) const override {
      body({parameters});
    }
    Body body;
  };

  backend::DeviceInfo info_;
  std::map<std::string, Body> bodies_;
};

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
