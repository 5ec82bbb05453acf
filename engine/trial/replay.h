// A call with its kernels loaded and its addresses resolved, so that queuing it costs what a launch does.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/trial/call.h"

namespace hone::trial {

class Replay {
 public:
  using Resolver = std::function<void*(const Address&)>;

  /// There is a function for each of the call's artifacts. Throws DeviceError.
  Replay(backend::Device& device, const Call& call, std::span<const backend::Function* const> functions,
         const Resolver& resolve);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// Why a function cannot take its launch, if one cannot. Then nothing may be queued.
  const std::optional<std::string>& misfit() const { return misfit_; }
  void queue(backend::StreamHandle stream) const;

 private:
  void add(backend::Device& device, const Launch& launch, const backend::Function& function,
           const Resolver& resolve);

  std::deque<std::string> values_;
  /// Of each launch.
  std::deque<std::vector<backend::Texture>> textures_;
  std::vector<std::function<void(backend::StreamHandle)>> actions_;
  std::optional<std::string> misfit_;
};

/// None unless the call launches exactly one kernel. There is a function for each of its artifacts.
std::optional<Resources> resources_of(const backend::Device& device, const Call& call,
                                      std::span<const backend::Function* const> functions);

}  // namespace hone::trial
