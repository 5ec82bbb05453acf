#include "engine/capi/modifiers.h"

namespace hone::capi {
namespace {

static_assert(HONE_TUNE_ON == static_cast<int>(TuneMode::on) &&
              HONE_TUNE_BACKGROUND == static_cast<int>(TuneMode::background) &&
              HONE_TUNE_OFF == static_cast<int>(TuneMode::off) &&
              HONE_TUNE_CACHED_ONLY == static_cast<int>(TuneMode::cached_only));

Kernel changed_by(const Kernel& kernel, const hone_modifier& modifier) {
  const auto& [x, y, z] = modifier.as.numbers;
  const auto text = [&] { return need_text(modifier.as.text, "modifier.as.text"); };
  const auto option = [&](const Value& value) {
    return kernel.with(need_text(modifier.name, "modifier.name"), value);
  };
  switch (modifier.kind) {
    case HONE_MODIFY_GRID: return kernel.grid(x, y, z);
    case HONE_MODIFY_BLOCK: return kernel.block(x, y, z);
    case HONE_MODIFY_SHARED: return kernel.shared(x);
    case HONE_MODIFY_TUNE_MODE:
      if (x < HONE_TUNE_ON || x > HONE_TUNE_CACHED_ONLY) refuse_number("the mode of tuning", x, "HONE_TUNE_");
      return kernel.with(static_cast<TuneMode>(x));
    case HONE_MODIFY_OPTION_INT: return option(x);
    case HONE_MODIFY_OPTION_BOOL: return option(x != 0);
    case HONE_MODIFY_OPTION_DOUBLE: return option(modifier.as.real);
    case HONE_MODIFY_OPTION_STRING: return option(text());
    case HONE_MODIFY_OPTION_JSON: return option(Value::from_json(text()));
    case HONE_MODIFY_CONFIG: return kernel.with(Config::from_json(text()));
    case HONE_MODIFY_CONFIG_FILE: return kernel.with(Config::load(text()));
    case HONE_MODIFY_REFERENCE:
      return kernel.reference(need(modifier.as.kernel, "modifier.as.kernel").kernel);
    default: refuse_number("the kind of a modifier", modifier.kind, "HONE_MODIFY_");
  }
}

}  // namespace

Kernel modified(const hone_kernel* kernel, const hone_modifier* modifiers, std::size_t count) {
  Kernel changed = need(kernel, "kernel").kernel;
  for (const hone_modifier& modifier : need_array(modifiers, count, "modifiers")) {
    if (!set_override(changed, modifier, detail::KernelParts::overrides(changed)))
      changed = changed_by(changed, modifier);
  }
  return changed;
}

}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_kernel_with(const hone_kernel* kernel, const hone_modifier* modifiers, size_t modifier_count,
                             hone_kernel** changed) {
  return guarded(__func__, [&] {
    hone_kernel*& made = cleared(changed, "changed");
    made = new hone_kernel{modified(kernel, modifiers, modifier_count)};
  });
}

hone_status hone_kernel_verify(const hone_kernel* kernel, const char* name, hone_verify_fn verify,
                               void* context, hone_release_fn release, hone_kernel** changed) {
  return guarded(__func__, [&] {
    const auto judge =
        [verify, owned = own_context(context, release)](const std::map<std::string, hone::Tensor>& tensors) {
          std::vector<const char*> names;
          std::vector<hone_tensor> views;
          for (const auto& [its_name, tensor] : tensors) {
            names.push_back(its_name.c_str());
            views.push_back(to_c(tensor));
          }
          return verify(owned.get(), names.data(), views.data(), views.size());
        };
    hone_kernel*& made = cleared(changed, "changed");
    need(verify, "verify");
    made = new hone_kernel{need(kernel, "kernel").kernel.verify(judge, name != nullptr ? name : "")};
  });
}
