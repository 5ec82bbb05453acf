#include "engine/trial/replay.h"

#include <algorithm>

#include "backends/fit.h"

namespace hone::trial {

Replay::Replay(backend::Device& device, const Call& call, std::span<const backend::Function* const> functions,
               const Resolver& resolve) {
  for (auto step = call.steps.begin(); step != call.steps.end() && !misfit_; ++step) {
    if (const auto* launch = std::get_if<Launch>(&*step)) {
      add(device, *launch, *functions[launch->artifact], resolve);
    } else if (const Fill& fill = std::get<Fill>(*step); fill.bytes != 0) {
      actions_.emplace_back([&device, to = resolve(fill.to), fill](backend::StreamHandle stream) {
        device.fill(to, fill.byte, fill.bytes, stream);
      });
    }
  }
}

void Replay::add(backend::Device& device, const Launch& launch, const backend::Function& function,
                 const Resolver& resolve) {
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
    if (parameter.tensor_map) {
      backend::TensorMap map{};
      device.encode_tensor_map(map, resolve(*parameter.address), *parameter.tensor_map, nullptr);
      value.assign(reinterpret_cast<const char*>(&map), sizeof map);
    } else if (parameter.address) {
      const void* address = resolve(*parameter.address);
      value.assign(reinterpret_cast<const char*>(&address), sizeof address);
    }
    parameters.push_back(value.data());
  }
  std::vector<backend::Filling> fillings;
  fillings.reserve(launch.fillings.size());
  for (const Filling& filling : launch.fillings) {
    const std::string& value = values_.emplace_back(filling.value);
    fillings.push_back(filling.address ? backend::Filling{resolve(*filling.address), filling.bytes}
                                       : backend::Filling{value.data(), value.size(), !value.empty()});
  }
  actions_.emplace_back([&function, geometry, parameters = std::move(parameters),
                         fillings = std::move(fillings)](backend::StreamHandle stream) mutable {
    if (fillings.empty()) return function.launch(geometry, parameters.data(), stream);
    function.fill_and_launch(fillings, geometry, parameters.data(), stream);
  });
}

void Replay::queue(backend::StreamHandle stream) const {
  for (const auto& action : actions_) action(stream);
}

}  // namespace hone::trial
