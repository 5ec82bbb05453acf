#include "engine/trial/replay.h"

#include <algorithm>

#include "backends/fit.h"
#include "backends/tiled.h"

namespace hone::trial {
namespace {

void put_address(backend::Device& device, const Parameter& parameter, void* address, std::string& value) {
  const auto put = [&](std::size_t offset, const auto& part) {
    value.replace(offset, sizeof part, reinterpret_cast<const char*>(&part), sizeof part);
  };
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if (!value.empty()) {
    put(offsetof(backend::Tiled, data), bits);
  } else if (!parameter.tensor_map) {
    put(0, bits);
  }
  if (!parameter.tensor_map) return;
  backend::TensorMap map{};
  device.encode_tensor_map(map, address, *parameter.tensor_map, nullptr);
  put(0, map);
}

std::string patched(backend::Device& device, std::string bytes, const std::vector<Patch>& patches,
                    const Replay::Resolver& resolve) {
  for (const Patch& patch : patches) {
    std::string value;
    put_address(device, {.tensor_map = patch.tensor_map}, resolve(patch.address), value);
    bytes.replace(patch.offset, value.size(), value);
  }
  return bytes;
}

}  // namespace

Replay::Replay(backend::Device& device, const Call& call, std::span<const backend::Function* const> functions,
               const Resolver& resolve) {
  for (auto step = call.steps.begin(); step != call.steps.end() && !misfit_; ++step) {
    if (const auto* launch = std::get_if<Launch>(&*step)) {
      add(device, *launch, *functions[launch->artifact], resolve);
    } else if (const Fill& fill = std::get<Fill>(*step); fill.bytes != 0) {
      actions_.emplace_back([&device, to = resolve(fill.to), fill](backend::StreamHandle stream) {
        device.fill(to, fill.byte, fill.bytes, stream);
      });
    } else if (!fill.value.empty()) {
      actions_.emplace_back(
          [&device, to = resolve(fill.to), value = patched(device, fill.value, fill.patches, resolve)](
              backend::StreamHandle stream) { device.store(to, value.data(), value.size(), stream); });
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
  const auto hold = [&](const std::string& bytes, const std::vector<Patch>& patches) -> std::string& {
    return values_.emplace_back(patched(device, bytes, patches, resolve));
  };
  std::vector<void*> parameters;
  parameters.reserve(launch.parameters.size());
  std::vector<backend::Texture>& textures = textures_.emplace_back();
  textures.reserve(launch.parameters.size());
  for (const Parameter& parameter : launch.parameters) {
    if (parameter.texture && parameter.address) {
      parameters.push_back(
          &textures.emplace_back(backend::Texture{resolve(*parameter.address), *parameter.texture}).object);
      continue;
    }
    std::string& value = hold(parameter.bytes, parameter.patches);
    if (parameter.address) put_address(device, parameter, resolve(*parameter.address), value);
    parameters.push_back(value.data());
  }
  std::vector<backend::Filling> fillings;
  fillings.reserve(launch.fillings.size());
  for (const Filling& filling : launch.fillings) {
    const std::string& value = hold(filling.value, filling.patches);
    fillings.push_back(filling.address ? backend::Filling{resolve(*filling.address), filling.bytes}
                                       : backend::Filling{value.data(), value.size(), !value.empty()});
  }
  actions_.emplace_back([&device, &function, geometry, parameters = std::move(parameters),
                         fillings = std::move(fillings),
                         textures = std::span(textures)](backend::StreamHandle stream) mutable {
    const auto run = [&] {
      if (fillings.empty()) return function.launch(geometry, parameters.data(), stream);
      function.fill_and_launch(fillings, geometry, parameters.data(), stream);
    };
    textures.empty() ? run() : device.with_textures(textures, stream, std::cref(run));
  });
}

void Replay::queue(backend::StreamHandle stream) const {
  for (const auto& action : actions_) action(stream);
}

std::optional<Resources> resources_of(const backend::Device& device, const Call& call,
                                      std::span<const backend::Function* const> functions) {
  const auto is_launch = [](const Step& step) { return std::holds_alternative<Launch>(step); };
  if (std::ranges::count_if(call.steps, is_launch) != 1) return std::nullopt;
  const Launch& launch = std::get<Launch>(*std::ranges::find_if(call.steps, is_launch));
  return device.resources_of(*functions[launch.artifact], *call.artifacts[launch.artifact], launch.geometry);
}

}  // namespace hone::trial
