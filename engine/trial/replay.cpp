#include "engine/trial/replay.h"

#include <algorithm>

#include "backends/fit.h"

namespace hone::trial {

Replay::Replay(backend::Device& device, const Call& call, std::span<const backend::Function* const> functions,
               const Resolver& resolve) {
  for (auto step = call.steps.begin(); step != call.steps.end() && !misfit_; ++step) {
    if (const auto* launch = std::get_if<Launch>(&*step)) {
      add(*launch, *functions[launch->artifact], resolve);
    } else if (const Fill& fill = std::get<Fill>(*step); fill.bytes != 0) {
      actions_.emplace_back([&device, to = resolve(fill.to), fill](backend::StreamHandle stream) {
        device.fill(to, fill.byte, fill.bytes, stream);
      });
    }
  }
}

void Replay::add(const Launch& launch, const backend::Function& function, const Resolver& resolve) {
  backend::Geometry geometry = launch.geometry;
  if (const backend::Misfit misfit = fit(function, geometry); misfit != backend::Misfit::none) {
    misfit_ = describe(misfit, function, geometry);
    return;
  }
  if (std::ranges::count(geometry.grid, 0U) != 0) return;
  std::vector<void*> parameters;
  parameters.reserve(launch.parameters.size());
  for (const Parameter& parameter : launch.parameters) {
    std::string& value = values_.emplace_back(parameter.bytes);
    if (parameter.address) {
      const void* address = resolve(*parameter.address);
      value.assign(reinterpret_cast<const char*>(&address), sizeof address);
    }
    parameters.push_back(value.data());
  }
  actions_.emplace_back(
      [&function, geometry, parameters = std::move(parameters)](backend::StreamHandle stream) mutable {
        function.launch(geometry, parameters.data(), stream);
      });
}

void Replay::queue(backend::StreamHandle stream) const {
  for (const auto& action : actions_) action(stream);
}

}  // namespace hone::trial
