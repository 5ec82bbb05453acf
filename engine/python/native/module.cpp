#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "bindings.h"

namespace hone::python {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

Handle load_file(const Owned<Engine>& engine, const fs::path& file, const std::string& name,
                 const LoadOptions& options) {
  return {Owned(engine->load(file, name, options)), {}};
}

Handle load_source(const Owned<Engine>& engine, std::string file, std::string text,
                   std::map<std::string, std::string> headers, const std::string& name,
                   const LoadOptions& options) {
  return {Owned(engine->load(Source{std::move(file), std::move(text), std::move(headers)}, name, options)),
          {}};
}

Handle make_op(const Owned<Engine>& engine, const std::string& signature, const Strings& directives,
               const Strings& kinds, nb::handle body) {
  return {Owned(engine->make_op(signature, directives, body_of(kinds, body))), {}, {}, true};
}

void bind_engine(nb::module_& module) {
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<std::vector<fs::path>, Strings, Strings, Strings, std::string, std::string,
                    std::vector<fs::path>>());
  nb::class_<Owned<Engine>>(module, "Engine")
      .def("__init__", [](Owned<Engine>* self,
                          const nb::dict& given) { new (self) Owned<Engine>(Engine(settings_of(given))); })
      .def("load_file", load_file)
      .def("load_source", load_source)
      .def("op", make_op)
      .def(
          "wait", [](const Owned<Engine>& engine) { engine->wait(); }, nb::call_guard<Unlocked>())
      .def("stats", [](const Owned<Engine>& engine) {
        const Stats stats = engine->stats();
        return nb::make_tuple(stats.compiles, stats.trials, stats.memory_hits, stats.disk_hits,
                              stats.remote_hits);
      });
}

void bind_config(nb::module_& module) {
  using Json = const std::string&;
  module.def("check_config", [](Json json) { return Config::from_json(json).to_json(); })
      .def("describe_config", [](Json json) { return to_string(Config::from_json(json)); })
      .def("load_config", [](const fs::path& path) { return Config::load(path).to_json(); })
      .def("save_config", [](Json json, const fs::path& path) { Config::from_json(json).save(path); });
}

}  // namespace
}  // namespace hone::python

NB_MODULE(_native, module) {
  using namespace hone::python;
  // Kernels in a module's variables may well outlive the interpreter's last collection.
  nb::set_leak_warnings(false);
  connect_interpreter();
  bind_engine(module);
  bind_config(module);
  bind_kernel(module);
  bind_launcher(module);
  bind_run(module);
  bind_xla(module);
  module.def("device_of", [](std::uintptr_t address) {
    return to_string(hone::device_of(reinterpret_cast<const void*>(address)));
  });
  module.def("cuda_device_count", hone::cuda_device_count).attr("version") = HONE_VERSION;
}
