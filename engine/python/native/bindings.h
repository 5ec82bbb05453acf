// The parts of `hone._native`, whose types are in _native.pyi. The package wraps them all, and passes values
// and configs as JSON.
#pragma once

#include <hone/hone.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"

namespace hone::python {

void bind_kernel(nb::module_& module);
void bind_variables(nb::class_<Handle>& kernel);
void bind_launcher(nb::module_& module);
void bind_run(nb::module_& module);
void bind_xla(nb::module_& module);

/// What stands in for the directives of the same names.
struct GivenGeometry {
  using Extents = std::array<std::int64_t, 3>;

  bool is_empty() const { return !grid && !block && !shared; }
  /// Throws ConfigError for an op.
  Kernel apply_to(const Kernel& kernel) const;

  std::optional<Extents> grid;
  std::optional<Extents> block;
  std::optional<std::int64_t> shared;
};

/// `writable` is as for Arguments.
void launch(const Handle& handle, const GivenGeometry& geometry, const nb::tuple& given,
            const nb::list* writable = nullptr);

/// `given` has the fields that differ from the environment's.
Settings settings_of(const nb::dict& given);
TuneMode mode_named(const std::string& name);

/// A `kind` is "tensor" or a dtype. `body` is given a Run and a list of the arguments.
detail::OpBody body_of(const std::vector<std::string>& kinds, nb::handle body);

/// Throws ConfigError if this thread is in the body of an op. The engine looks only until the op is warm.
void refuse_call_from_body(const Kernel& kernel);

/// While it lives, gathers the memory that bodies of ops describe writes to on this thread.
class BodyWrites {
 public:
  BodyWrites();
  BodyWrites(const BodyWrites&) = delete;
  BodyWrites& operator=(const BodyWrites&) = delete;
  ~BodyWrites();

  std::span<const detail::Footprint> footprints() const { return footprints_; }

 private:
  std::vector<detail::Footprint> footprints_;
  /// A callback may launch within a launch.
  std::vector<detail::Footprint>* outer_;
};

nb::tuple fields_of(const Trial& trial);

}  // namespace hone::python
