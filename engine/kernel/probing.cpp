#include "engine/kernel/probing.h"

#include "backends/struct_layouts.h"
#include "engine/binding/assembly_plan.h"
#include "engine/kernel/shipped_binaries.h"

namespace hone::detail {

std::shared_ptr<const Assembly> Prober::plan() {
  const frontend::Definition& definition = *candidate_.scope.definition;
  if (!definition.flattening || definition.flattening->composites.empty()) return nullptr;
  return std::make_shared<const Assembly>(plan_assembly(
      definition, [&](const std::vector<std::string>& objects) { return layouts_of(objects); },
      [&](const frontend::Probe& probe) { return ask(probe, "").parameters; }));
}

std::vector<StructLayout> Prober::leaf_layouts(const Assembly& assembly) {
  const auto has_fields = [&](std::size_t i) {
    return assembly.leaf_types[i].dtype == DType::opaque && assembly.leaf_types[i].size != 0;
  };
  std::vector<StructLayout> layouts(assembly.leaf_types.size());
  std::vector<std::string> objects;
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (has_fields(i) && std::ranges::count(objects, assembly.leaf_objects[i]) == 0)
      objects.push_back(assembly.leaf_objects[i]);
  }
  if (objects.empty()) return layouts;
  const std::vector<StructLayout> answers = layouts_of(objects);
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (has_fields(i))
      layouts[i] = answers.at(std::ranges::find(objects, assembly.leaf_objects[i]) - objects.begin());
  }
  return layouts;
}

const backend::Artifact& Prober::ask(const frontend::Probe& probe, std::string_view ending) {
  const Overload& overload = candidate_.overload;
  // A probe has no facts.
  const Compilation answer = obtain_or_fall_back(candidate_, request_, Assumed::nothing, [&](Assumed) {
    return specialize_and_compile(
        overload.program,
        {overload.device, overload.info.target, candidate_.config, candidate_.scope, request_.arguments,
         ending, overload.mode != TuneMode::cached_only, options_, nullptr, &probe},
        [](const backend::Artifact&) {});
  });
  if (answer.binary->compiled()) return *binaries.emplace_back(answer.binary)->content.artifact;
  // The compiler repeats its complaint for each scalar.
  const std::string_view first = std::string_view(answer.errors).substr(0, answer.errors.find("\n\n"));
  throw RefusedProbe(fmt::format(
      "{}: hone cannot put its arguments together. A field that is given must be public, and a default or an "
      "initializer that is relied on must be a constant expression:\n{}",
      overload.program.name(), first));
}

std::vector<StructLayout> Prober::layouts_of(const std::vector<std::string>& objects) {
  return ask({objects}, candidate_.overload.device.is_cuda() ? backend::layout_query : "").layouts.value();
}

}  // namespace hone::detail
