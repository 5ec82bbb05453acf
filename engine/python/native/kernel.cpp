#include <hone/interface.h>

#include "bindings.h"

namespace hone::python {
namespace {

/// Gives `action(kernel, list)`, which runs in the right stream and without the GIL.
template <class Action>
auto call(const Handle& handle, Arguments& arguments, const Action& action) {
  refuse_call_from_body(*handle.kernel);
  drop_deferred();
  CUstream_st* const stream = arguments.find_stream();
  const Unlocked released;
  if (stream == nullptr) return action(*handle.kernel, arguments.list());
  return action(handle.kernel->on(Stream(stream)), arguments.list());
}

double measure(const Handle& handle, const nb::tuple& given) {
  Arguments arguments(handle, given);
  return call(handle, arguments, std::mem_fn(&Kernel::measure_list));
}

nb::tuple prepare(const Handle& handle, const nb::tuple& given) {
  Arguments arguments(handle, given);
  const Plan plan = call(handle, arguments, std::mem_fn(&Kernel::prepare_list));
  const nb::dict types;
  for (const auto& [name, type] : plan.types()) types[name.c_str()] = type;
  nb::list trials;
  for (const Trial& trial : plan.trials()) trials.append(fields_of(trial));
  nb::list facts;
  for (const std::string& fact : plan.facts()) facts.append(text_of(fact));
  const auto triple = [](Dim3 extents) { return nb::make_tuple(extents.x, extents.y, extents.z); };
  return nb::make_tuple(plan.config().to_json(), types, to_string(plan.device()), triple(plan.grid()),
                        triple(plan.block()), triple(plan.cluster()), plan.shared(), trials, facts,
                        plan.gain());
}

Handle verify(const Handle& handle, nb::handle verifier, std::string name) {
  const auto judge = [shared = share(verifier)](const std::map<std::string, Tensor>& tensors) {
    bool is_right = false;
    in_python([&] {
      const nb::dict views;
      for (const auto& [parameter, tensor] : tensors) views[parameter.c_str()] = fields_of(tensor);
      is_right = nb::cast<bool>(nb::handle(shared.get())(views));
    });
    return is_right;
  };
  return handle.derive(handle.kernel->verify(judge, std::move(name)));
}

/// The fields of a `Slot` of `hone._interface`.
nb::tuple slot_fields(const detail::Slot& slot) {
  constexpr const char* kinds[] = {"unknown", "tensor", "number", "list", "fields"};
  nb::list members;
  for (const detail::Slot& member : slot.members) members.append(slot_fields(member));
  return nb::make_tuple(text_of(slot.name), kinds[static_cast<int>(slot.kind)],
                        text_of(to_string(slot.dtype)), slot.is_written, slot.is_output, slot.has_default,
                        slot.is_pack, members);
}

nb::tuple describe(const Handle& handle) {
  const detail::Interface interface = handle.kernel->interface();
  nb::list parameters;
  for (const detail::Slot& slot : interface.parameters) parameters.append(slot_fields(slot));
  const nb::dict options;
  for (const auto& [name, value] : interface.options) options[name.c_str()] = value.to_json();
  return nb::make_tuple(parameters, options, interface.open_geometry, interface.written_variables);
}

}  // namespace

Kernel GivenGeometry::apply_to(const Kernel& kernel) const {
  Kernel shaped = grid ? kernel.grid((*grid)[0], (*grid)[1], (*grid)[2]) : kernel;
  if (block) shaped = shaped.block((*block)[0], (*block)[1], (*block)[2]);
  if (shared) shaped = shaped.shared(*shared);
  return shaped;
}

void launch(const Handle& handle, const GivenGeometry& geometry, const nb::tuple& given,
            const nb::list* writable) {
  Arguments arguments(handle, given, writable);
  BodyWrites of_body;
  call(handle, arguments, [&](const Kernel& kernel, std::span<const Argument> list) {
    if (geometry.is_empty()) return kernel.launch_list(list);
    geometry.apply_to(kernel).launch_list(list);
  });
  arguments.note_writes(of_body.footprints());
}

nb::tuple fields_of(const Trial& trial) {
  return nb::make_tuple(trial.config.to_json(), std::string(to_string(trial.status)), text_of(trial.detail),
                        trial.time_us, trial.is_default);
}

void bind_kernel(nb::module_& module) {
  using Self = const Handle&;
  using Text = const std::string&;
  nb::class_<Layout>(module, "Layout").def(nb::init<const nb::list&>());
  nb::class_<Handle> kernel(module, "Kernel");
  bind_variables(kernel);
  kernel.def("prepare", prepare)
      .def("measure", measure)
      .def("verify", verify)
      .def("interface", describe)
      .def("launch", [](Self self, const nb::tuple& given,
                        const nb::list& writable) { launch(self, {}, given, &writable); })
      .def("name", [](Self self) { return self.kernel->name(); })
      .def("parameters", [](Self self) { return self.kernel->parameters(); })
      .def("optional_parameters", [](Self self) { return self.kernel->optional_parameters(); })
      .def("source_digest", [](Self self) { return self.kernel->source_digest(); })
      .def("on_stream",
           [](Self self, std::uintptr_t stream) {
             return Handle{Owned(*self.kernel), stream, self.device, self.is_op};
           })
      .def("on_device",
           [](Self self, Text name) {
             const Device device = Device::parse(name);
             return Handle{Owned(self.kernel->on(device)), self.stream, device, self.is_op};
           })
      .def("with_option",
           [](Self self, Text name, Text json) {
             return self.derive(self.kernel->with(name, Value::from_json(json)));
           })
      .def("with_config",
           [](Self self, Text json) { return self.derive(self.kernel->with(Config::from_json(json))); })
      .def("with_mode", [](Self self, Text mode) { return self.derive(self.kernel->with(mode_named(mode))); })
      .def("reference",
           [](Self self, Self other) { return self.derive(self.kernel->reference(*other.kernel)); });
}

}  // namespace hone::python
