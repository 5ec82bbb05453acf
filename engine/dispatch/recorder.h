// What hears of every launch while `Settings::record` is set.
#pragma once

#include <functional>

#include "engine/binding/launch.h"

namespace hone::detail {

class Dispatcher;

class Recorder {
 public:
  virtual ~Recorder() = default;

  /// Calls `launch`, which launches or prepares these flat arguments. `kinds` is the union of their kinds.
  virtual void record(Dispatcher& dispatcher, std::span<const ArgumentData> arguments, unsigned kinds,
                      const Overrides& overrides, const std::function<void()>& launch) = 0;
};

}  // namespace hone::detail
