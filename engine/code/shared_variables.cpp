#include "engine/code/shared_variables.h"

#include <algorithm>
#include <cstring>

#include "backends/variable_names.h"
#include "engine/support/locks.h"

namespace hone::detail {
namespace {

using Instance = SharedVariables::Instance;

constexpr std::string_view why_several =
    "its size or initializer varies or names a function, or a linked binary file uses it";

auto find_instance(auto& instances, const VariableUse& use) {
  return std::ranges::find_if(instances, [&](const Instance& one) {
    return one.name == use.name && one.definition == use.definition;
  });
}

void refuse_split(const std::list<Instance>& instances, const VariableUse& use, bool is_home) {
  const frontend::VariableFacts& facts = use.facts;
  if (facts.is_private) return;
  const auto refuse = [&](std::string_view why) {
    frontend::fail(
        facts.location,
        "'{}' cannot be shared between this binary and another of its source, since {}. Pass it in a tensor",
        use.name, why);
  };
  for (const Instance& other : instances) {
    if (other.name != use.name || other.definition == use.definition) continue;
    if (facts.is_written_anywhere || other.is_filled) {
      refuse(facts.is_in_kernel ? "each instantiation of the kernel has its own" : why_several);
    }
  }
  if (!facts.is_written_anywhere) return;
  if (use.variable.pointer.empty() && !is_home) refuse("a linked binary file may use it");
  if (use.variable.may_hold_code && !facts.is_number && !(is_home && facts.is_written))
    refuse("the kernel calls through pointers, and a function's address holds in one binary only");
}

/// The addresses in a variable's initializer are those of its own binary's instances.
void redirect(const Place& place, std::byte* holder, std::uint64_t bytes,
              const std::vector<VariableUse>& uses, const std::vector<std::byte*>& own,
              const std::vector<Instance*>& homes) {
  std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t));
  place.backend.download(words.data(), holder, words.size() * sizeof words[0], place.stream);
  for (std::uint64_t& word : words) {
    // An address may be just past the end of one variable, but more likely begins the next.
    std::optional<std::size_t> target;
    for (std::size_t i = 0; i < uses.size(); ++i) {
      const std::uint64_t offset = word - reinterpret_cast<std::uintptr_t>(own[i]);
      if (offset < uses[i].variable.bytes || (offset == uses[i].variable.bytes && !target)) target = i;
    }
    if (target && !uses[*target].variable.pointer.empty())
      word += reinterpret_cast<std::uintptr_t>(homes[*target]->address) -
              reinterpret_cast<std::uintptr_t>(own[*target]);
  }
  place.backend.upload(holder, words.data(), words.size() * sizeof words[0], place.stream);
}

}  // namespace

backend::Variable VariableUse::slot() const {
  if (variable.pointer.empty()) return {.symbol = variable.symbol, .bytes = variable.bytes};
  return {.symbol = variable.pointer, .bytes = sizeof(void*)};
}

std::vector<VariableUse> uses_of(const frontend::Definition& definition, const backend::Artifact& artifact) {
  std::vector<VariableUse> uses;
  for (const backend::SharedVariable& variable : artifact.shared_variables) {
    VariableUse& use = uses.emplace_back(VariableUse{variable, {}, variable.name, variable.definition});
    const auto& known = definition.file.findings.variables;
    if (const auto facts = known.find(backend::identifier_of(variable.name)); facts != known.end()) {
      use.facts = facts->second;
    } else {
      // Only an option's value has brought it in.
      use.facts.is_written = use.facts.is_written_anywhere =
          !variable.name.empty() && !variable.pointer.empty();
    }
    if (variable.symbol.empty())
      use.facts = {.location = definition.declaration.location, .is_written_anywhere = true};
    backend::add_to_definition(use.definition, fmt::format("{} {}", variable.name, variable.bytes));
    // The caller did not choose the instantiation, so one must not silently take over from another.
    if (use.facts.is_in_kernel)
      use.name = definition.declaration.name + ":" + variable.name.substr(variable.name.rfind(':'));
  }
  return uses;
}

SharedVariables::~SharedVariables() {
  if (!is_kept_) return;
  for (const auto& [context, instances] : instances_) {
    for (const Instance& instance : instances) instance.home->keep_loaded();
  }
}

bool SharedVariables::agrees_with(const cache::Contents& headers) const {
  return std::ranges::all_of(headers, [&](const auto& header) {
    const auto own = headers_.find(header.first);
    return own == headers_.end() || own->second == header.second;
  });
}

SharedVariables::Context SharedVariables::context_of(const Place& place) {
  return {place.device.kind, place.device.index, place.backend.context_of(place.stream).memory};
}

cache::Digest SharedVariables::lock_key(std::string_view purpose) const {
  return cache::key_of(std::string(purpose), std::uint64_t{reinterpret_cast<std::uintptr_t>(this)});
}

void SharedVariables::open(const Place& place) {
  const KeyLock lock(lock_key("opening"));
  const Context context = context_of(place);
  if (opened_.contains(context)) return;
  // The caller's stream may be capturing.
  const auto stream = later_writes_.empty() ? nullptr : place.backend.create_stream_beside(place.stream);
  for (auto write = later_writes_.begin(); write != later_writes_.end(); ++write) {
    try {
      write->make({place.device, place.backend, stream.get()});
    } catch (const ArgumentError&) {
      // It is reported once.
      later_writes_.erase(write);
      throw;
    }
  }
  opened_.insert(context);
}

std::vector<Instance*> SharedVariables::bind(const Place& place,
                                             const std::shared_ptr<const backend::Function>& function,
                                             const std::vector<VariableUse>& uses) {
  const KeyLock lock(lock_key("instances"));
  std::list<Instance>& instances = instances_[context_of(place)];
  const auto stream = place.backend.create_stream_beside(place.stream);
  const auto address_of = [&](const std::string& symbol) {
    return symbol.empty() ? nullptr : static_cast<std::byte*>(function->address_of(symbol, place.stream));
  };
  std::vector<std::byte*> own;
  for (const VariableUse& use : uses) {
    own.push_back(address_of(use.variable.symbol));
    const auto known = find_instance(instances, use);
    if (!use.name.empty()) refuse_split(instances, use, known == instances.end() || known->home == function);
  }
  std::vector<Instance*> homes;
  std::vector<std::size_t> holders;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const VariableUse& use = uses[i];
    const auto known = find_instance(instances, use);
    if (use.variable.holds_addresses && known == instances.end()) holders.push_back(i);
    if (use.name.empty()) {
      homes.push_back(nullptr);
      continue;
    }
    Instance& instance = known != instances.end()
                             ? *known
                             : instances.emplace_back(use.name, use.definition, own[i], function);
    homes.push_back(&instance);
    if (instance.home == function) continue;
    if (!use.variable.pointer.empty()) {
      place.backend.upload(address_of(use.variable.pointer), static_cast<const void*>(&instance.address),
                           sizeof(void*), stream.get());
      continue;
    }
    place.backend.copy(own[i], instance.address, use.variable.bytes, stream.get());
    place.backend.synchronize(stream.get());
    std::erase_if(instance.copies,
                  [&](const auto& copy) { return copy.first.expired() || copy.second == own[i]; });
    instance.copies.emplace_back(function, own[i]);
  }
  for (const std::size_t i : holders)
    redirect({place.device, place.backend, stream.get()}, own[i], uses[i].variable.bytes, uses, own, homes);
  return homes;
}

const Instance* SharedVariables::find(const Place& place, const VariableUse& use) const {
  const KeyLock lock(lock_key("instances"));
  const auto instances = instances_.find(context_of(place));
  if (instances == instances_.end()) return nullptr;
  const auto found = find_instance(instances->second, use);
  return found != instances->second.end() ? &*found : nullptr;
}

void SharedVariables::refuse_rivals(const Place& place, const Instance& instance) const {
  const KeyLock lock(lock_key("instances"));
  for (const Instance& other : instances_.at(context_of(place))) {
    if (other.name != instance.name || &other == &instance) continue;
    throw ArgumentError(
        fmt::format("the host cannot reach '{}', of which each binary has its own, since {}; fill it with a "
                    "'global' directive, or pass it in a tensor",
                    instance.name, why_several));
  }
}

void SharedVariables::write(const Place& place, Instance& instance, const backend::Filling& value) {
  const KeyLock lock(lock_key("instances"));
  const auto put = [&](std::byte* to) {
    if (value.is_on_host) return place.backend.upload(to, value.data, value.bytes, place.stream);
    place.backend.copy(to, value.data, value.bytes, place.stream);
  };
  put(instance.address);
  for (const auto& [function, address] : instance.copies) {
    // Unloading waits for no copy.
    if (const auto held = function.lock()) {
      put(address);
      place.backend.synchronize(place.stream);
    }
  }
  if (place.backend.is_capturing(place.stream)) {
    keep_for_good();
  } else {
    // A binary that is bound later copies it in another stream.
    place.backend.synchronize(place.stream);
  }
  instance.is_filled = true;
}

void SharedVariables::write_later(LaterWrite write) {
  const KeyLock lock(lock_key("opening"));
  std::erase_if(later_writes_, [&](const LaterWrite& earlier) {
    return earlier.name == write.name && earlier.count <= write.count;
  });
  later_writes_.push_back(std::move(write));
}

std::set<std::string> SharedVariables::filled(const Place& place) const {
  const KeyLock lock(lock_key("instances"));
  std::set<std::string> names;
  if (const auto instances = instances_.find(context_of(place)); instances != instances_.end()) {
    for (const Instance& instance : instances->second) {
      if (instance.is_filled) names.insert(instance.name);
    }
  }
  return names;
}

std::vector<Device> SharedVariables::devices() const {
  const KeyLock lock(lock_key("opening"));
  std::vector<Device> devices;
  for (const auto& [kind, index, context] : opened_) {
    const Device device = kind == Device::Kind::cuda ? Device::cuda(index) : Device::cpu();
    if (devices.empty() || devices.back() != device) devices.push_back(device);
  }
  return devices;
}

}  // namespace hone::detail
