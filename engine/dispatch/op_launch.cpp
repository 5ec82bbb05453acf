// The path of every launch of an op. Its body runs twice: to see that all it describes can run, and then to
// issue that. So nothing need be written down, however many launches there are.
#include "engine/dispatch/body.h"
#include "engine/dispatch/scratch.h"

namespace hone::dispatch {
namespace {

/// Asks whether each launch can run, as far as that is known without building anything.
class Probe final : public Pass {
 public:
  using Pass::Pass;

  Fit fit = Fit::yes;

 private:
  void on_launch(const Variant& /*named*/, Variant& kernel, const Overrides& overrides,
                 std::span<ArgumentData> arguments, unsigned kinds) override {
    if (fit != Fit::yes) return;
    try {
      fit = fit_of(kernel.site_of(arguments, kinds, overrides), {arguments, overrides});
    } catch (const ArgumentError&) {
      fit = Fit::unknown;
    }
  }

  static Fit fit_of(const Site& site, const Request& request) {
    const frontend::Inputs inputs = request.inputs();
    const Choice* choice = site.choice_for(inputs);
    if (choice == nullptr) return Fit::unknown;
    Launch launch;
    return choice->probe(inputs, launch.shape, [&](const Candidate& candidate) {
      const Instance* instance = candidate.instances.find(inputs);
      if (instance == nullptr) return Fit::unknown;
      if (!candidate.admits(*instance, inputs, launch.shape)) return Fit::no;
      launch.point_at(request.arguments);
      instance->packing.apply(inputs, launch);
      return Fit::yes;
    });
  }
};

class Issue final : public Pass {
 public:
  Issue(const Candidate& config, const Request& request, const Scratch& scratch, std::uint64_t bytes)
      : Pass(config, request, bytes != 0 ? reinterpret_cast<std::uintptr_t>(scratch.data()) : nowhere),
        stream_(request.overrides.stream.handle()),
        held_(bytes) {}

 private:
  void on_scratch(std::uint64_t /*address*/, std::uint64_t /*bytes*/) override {
    if (scratch_bytes() <= held_) return;
    throw ConfigError(
        fmt::format("{}: its body asks for more scratch than it did a moment ago; it must describe the same "
                    "work each time",
                    candidate().site.program.name()));
  }
  void on_fill(std::uint64_t address, std::uint64_t bytes, std::uint8_t byte) override {
    if (bytes != 0) candidate().site.backend.fill(reinterpret_cast<void*>(address), byte, bytes, stream_);
  }
  void on_launch(const Variant& /*named*/, Variant& kernel, const Overrides& overrides,
                 std::span<ArgumentData> arguments, unsigned kinds) override {
    kernel.launch(arguments, kinds, overrides);
  }

  backend::StreamHandle stream_;
  std::uint64_t held_;
};

struct Chosen {
  const Candidate* config = nullptr;
  std::uint64_t scratch_bytes = 0;
};

Chosen choose_config(Site& site, const Request& request) {
  Chosen chosen;
  const auto test = [&](const Candidate& config) {
    Probe probe(config, request);
    probe.run();
    chosen = {&config, probe.scratch_bytes()};
    return chosen.scratch_bytes > request.max_scratch ? Fit::no : probe.fit;
  };
  Launch launch;
  const Choice* choice = site.choice_for(request.inputs());
  if (choice != nullptr && choice->probe(request.inputs(), launch.shape, test) == Fit::yes) {
    site.program.runtime->memory_hits.add();
  } else {
    test(*site.pick(request, launch).candidate);
  }
  return chosen;
}

}  // namespace

void Variant::launch_op(Variant& op, std::span<ArgumentData> arguments, unsigned kinds,
                        const Overrides& overrides) {
  Site& site = op.site_of(arguments, kinds, overrides);
  Request request{arguments, overrides};
  std::optional<Scratch> scratch;
  Chosen chosen;
  while (!scratch) {
    chosen = choose_config(site, request);
    try {
      scratch.emplace(op.program_.runtime->settings.scratch, site.device, site.backend, chosen.scratch_bytes,
                      overrides.stream.handle());
    } catch (const DeviceError& error) {
      // A config that needs less may yet serve.
      request.max_scratch = chosen.scratch_bytes - 1;
      request.scratch_failure =
          std::make_exception_ptr(DeviceError(op.program_.name() + ": " + error.what()));
    }
  }
  Issue(*chosen.config, request, *scratch, chosen.scratch_bytes).run();
}

}  // namespace hone::dispatch
