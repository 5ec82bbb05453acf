#include <hone/builder.h>

#include "engine/dispatch/checks.h"
#include "engine/shipping/planner.h"
#include "engine/stored/bundle_file.h"
#include "frontend/types/home.h"

namespace hone {

struct Builder::State {
  BuildOptions options;
  std::shared_ptr<detail::TargetRuntime> runtime;
  std::vector<int> capabilities = detail::choose_architectures(options.architectures);
  std::deque<detail::WantedLaunch> launches;
};

Builder::Builder(BuildOptions options, Settings settings)
    : state_(new State{std::move(options), std::make_shared<detail::TargetRuntime>(std::move(settings))}),
      engine_(state_->runtime) {
  for (const int count : state_->options.processors) {
    if (count < 1) throw ConfigError(fmt::format("a GPU cannot have {} processors", count));
  }
}

void Builder::add(const Kernel& kernel, std::span<const Argument> arguments, std::string origin) {
  const detail::Program& program = kernel.dispatcher_->program();
  if (program.runtime != state_->runtime.get())
    throw ConfigError(fmt::format("{} was not loaded by the builder's engine", kernel.name()));
  const detail::Checks* checks = kernel.overrides_.checks.get();
  detail::Dispatcher* reference = checks != nullptr ? checks->reference.get() : nullptr;
  if (program.definition.host.is_op || (reference != nullptr && reference->program().definition.host.is_op)) {
    throw ConfigError(
        fmt::format("{}: an op cannot be built, since only running its body tells what it launches. Record "
                    "it with HONE_RECORD, or give its launches to add_for_op",
                    kernel.name()));
  }
  if (origin.empty()) origin = kernel.name();
  detail::FlatCall call(*kernel.dispatcher_, detail::data_of(arguments), Kernel::kinds_of(arguments));
  if (call.arguments().size() != call.dispatcher().program().definition.passed.size())
    call.dispatcher().refuse_count(call.arguments().size());
  if (reference != nullptr) {
    const detail::Refitted refitted(call.dispatcher().program(), call.arguments(), *reference);
    state_->launches.push_back({refitted.dispatcher, detail::HeldArguments(refitted.arguments),
                                checks->reference_overrides, "the reference of " + origin, true});
  }
  state_->launches.push_back({call.dispatcher().share(), detail::HeldArguments(call.arguments()),
                              kernel.overrides_, std::move(origin)});
}

void Builder::add_for_op(const std::string& op, const Config& config, const Kernel& kernel,
                         std::span<const Argument> arguments, std::string origin) {
  if (op.empty()) throw ConfigError("an op needs a name");
  add(kernel, arguments, std::move(origin));
  detail::WantedLaunch launch = std::move(state_->launches.back());
  state_->launches.pop_back();
  launch.dispatcher = launch.dispatcher->within(config)->share();
  launch.op = op;
  state_->launches.push_back(std::move(launch));
}

BuildSummary Builder::write(const std::filesystem::path& file) {
  const detail::BundleFile output(detail::expand_home(file));
  const detail::Bundle bundle =
      detail::build_bundle(*state_->runtime, state_->launches, state_->capabilities, state_->options);
  output.write(bundle.bytes);
  return bundle.summary;
}

}  // namespace hone
