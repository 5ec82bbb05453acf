#include "engine/dispatch/dispatcher.h"

#include "engine/dispatch/recorder.h"

namespace hone::detail {
namespace {

using Change = Tables::Change;

/// One that neither a handle nor a table holds has nothing worth keeping.
constexpr std::size_t max_idle_dispatchers = 16;
/// These remember what they have tuned, so more are kept.
constexpr std::size_t max_idle_forms = 64;

/// Never destroyed: other threads may launch while the process exits.
[[gnu::constructor(101)]] void create_no_tables() { Tables::none = new Tables; }

/// Finds the change that `matches`, or adds the one that `make` gives. The table's key is a hash and
/// the number of the attempt, so that changes whose hashes collide are still told apart.
template <class Matches, class Make>
std::shared_ptr<Dispatcher> find_change(Tables& tables, std::uint64_t hash, const Matches& matches,
                                        const Make& make) {
  Table<const Change>& changes = tables.changes;
  for (std::uint64_t attempt = 0;; ++attempt) {
    std::uint64_t storage[2];
    TableKey key(storage);
    key.push(hash);
    key.push(attempt);
    const Change* change = changes.find(key);
    if (change == nullptr) {
      change = &changes.insert(key, std::make_shared<const Change>(make()));
      tables.dispatcher->workload().generation.count_entry();
    }
    if (matches(*change)) return change->result;
  }
}

void launch_and_record(Dispatcher& dispatcher, std::span<ArgumentData> arguments, unsigned kinds,
                       const Overrides& overrides) {
  dispatcher.program().runtime->recorder->record(dispatcher, arguments, kinds, overrides, [&] {
    dispatcher.workload().launcher()(dispatcher, arguments, kinds, overrides);
  });
}

/// So a launch that is not recorded pays nothing for those that are.
Workload::Launcher launcher_of(const Workload& workload) {
  return workload.program.runtime->recorder ? launch_and_record : workload.launcher();
}

}  // namespace

Tables* Tables::none = nullptr;

cache::Digest DispatchOptions::digest() const {
  cache::Writer writer;
  writer(pinned ? pinned->to_json() : "", fixed ? fixed->to_json() : "");
  for (const auto& [name, literal] : options) writer(literal.value.to_json(), literal.own_type);
  return cache::digest_of(writer.take());
}

frontend::Scope DispatchOptions::scope_of(const frontend::Definition& definition) const {
  const frontend::Scope scope{&definition, options};
  return pinned ? scope.with(*pinned) : scope;
}

Dispatcher::Dispatcher(Workload& workload, DispatchOptions options)
    : workload_(workload),
      hazards_(program().runtime->hazards),
      options_(std::move(options)),
      argument_count_(program().definition.passed.size()),
      launcher_(program().definition.is_variadic() ? launch_variadic : launcher_of(workload)),
      counts_processors_(workload.counts_processors()),
      placed_kinds_(counts_processors_ ? ~0U : static_cast<unsigned>(ArgumentKind::tensor)),
      raw_pointers_(options_.scope_of(program().definition)),
      is_variadic_(program().definition.is_variadic()),
      plain_count_(program().definition.needs_form ? SIZE_MAX : argument_count_),
      plain_launcher_(launcher_of(workload)) {
  const frontend::Definition& definition = program().definition;
  for (std::size_t i = 0; i < argument_count_; ++i)
    takes_number_[i] = definition.takes_number(definition.passed[i]);
}

std::shared_ptr<Dispatcher> Dispatcher::of(Workload& workload, DispatchOptions options) {
  const cache::Digest key = options.digest();
  auto fresh = std::make_shared<Dispatcher>(workload, std::move(options));
  const auto lock = lock_state();
  if (std::shared_ptr<Dispatcher> known = workload.dispatchers.find(key)) return known;
  workload.dispatchers.insert(key, fresh);
  workload.dispatchers.trim(max_idle_dispatchers);
  return fresh;
}

Dispatcher& Dispatcher::of(Workload& workload) {
  auto dispatcher = of(workload, {frontend::default_options(workload.program.definition)});
  const auto lock = lock_state();
  return *(workload.default_dispatcher = std::move(dispatcher));
}

Tables& Dispatcher::own_tables(Hazards::Guard<Tables>& guard) {
  while (guard.get() == Tables::none) {
    workload_.generation.publish(tables_, Tables::none, std::make_shared<Tables>(shared_from_this()));
    guard.renew(tables_);
  }
  return *guard.get();
}

std::shared_ptr<Dispatcher> Dispatcher::fit_to(const frontend::Form& form) {
  const cache::Digest key = cache::key_of(form);
  auto lock = lock_state();
  std::shared_ptr<Workload> fitted = workload_.forms.find(key);
  lock.unlock();
  if (!fitted) {
    // Both are destroyed after the lock is released.
    const std::shared_ptr<Workload> fresh = workload_.fit_to(form);
    RecentMap<Workload>::Values idle;
    lock.lock();
    fitted = workload_.forms.find(key);
    if (!fitted) workload_.forms.insert(key, fitted = fresh);
    idle = workload_.forms.trim(max_idle_forms);
    lock.unlock();
  }
  return of(*fitted, options_)->share();
}

void Dispatcher::launch_variadic(Dispatcher& dispatcher, std::span<ArgumentData> arguments, unsigned kinds,
                                 const Overrides& overrides) {
  if (arguments.size() == dispatcher.plain_count_)
    return dispatcher.plain_launcher_(dispatcher, arguments, kinds, overrides);
  FlatCall call(dispatcher, arguments, kinds);
  call.dispatcher().plain_launcher_(call.dispatcher(), call.arguments(), call.kinds(), overrides);
}

void Dispatcher::launch_unless_in_body(std::span<ArgumentData> arguments, unsigned kinds,
                                       const Overrides& overrides) {
  BodyGuard::refuse_call(program());
  launcher_(*this, arguments, kinds, overrides);
}

std::uint64_t Dispatcher::partition_for(Device device, const Overrides& overrides) const {
  if (!device.is_cuda()) return 0;
  const backend::Device& gpu = program().runtime->open(device);
  const int processors = gpu.processors_for(overrides.stream.handle());
  return processors != gpu.info().processors ? processors : 0;
}

void Dispatcher::refuse_count(std::size_t count) const {
  const frontend::Definition& definition = program().definition;
  std::vector<std::string_view> names;
  names.reserve(definition.passed.size());
  for (const std::size_t parameter : definition.passed)
    names.push_back(definition.declaration.parameters[parameter].name);
  throw ArgumentError(fmt::format("{} takes {} argument{} ({}), but was given {}", program().name(),
                                  names.size(), names.size() == 1 ? "" : "s", fmt::join(names, ", "), count));
}

std::shared_ptr<Dispatcher> Dispatcher::with(std::string_view option, const Value& value) {
  const auto matches = [&](const Change& change) { return change.option == option && change.value == value; };
  Hazards::Guard<Tables> guard(hazards_, tables_);
  return find_change(own_tables(guard), std::hash<std::string_view>()(option) ^ value.hash(), matches, [&] {
    DispatchOptions options = options_;
    frontend::set_option(options.options, program().definition, option, value);
    if (program().specializations.has_too_many_values(std::string(option), value.hash())) {
      program().warn_once(std::string(option),
                          fmt::format("the option '{}' has had {} values, and each is compiled and tuned by "
                                      "itself; pass what changes often as an argument",
                                      option, SpecializationLog::max_values));
    }
    return Change{std::string(option), value, {}, of(workload_, std::move(options))};
  });
}

std::shared_ptr<Dispatcher> Dispatcher::with(const Config& config) {
  const auto matches = [&](const Change& change) { return change.option.empty() && change.config == config; };
  Hazards::Guard<Tables> guard(hazards_, tables_);
  return find_change(own_tables(guard), config.hash(), matches, [&] {
    frontend::Pinned pinned = frontend::pin(program().definition, options_.options, config);
    if (!pinned.unknown.empty()) {
      const std::string names = fmt::to_string(fmt::join(pinned.unknown, ", "));
      program().warn_once("unknown " + names,
                          fmt::format("the config sets {}, which the kernel does not know", names));
    }
    return Change{"", {}, config, of(workload_, {options_.options, std::move(pinned.config)})};
  });
}

std::shared_ptr<Dispatcher> Dispatcher::within(const Config& of_op) {
  const frontend::Definition& definition = program().definition;
  if (options_.pinned || definition.tunables.empty()) return shared_from_this();
  Config shared;
  for (const frontend::Directive& tunable : definition.tunables) {
    if (of_op.contains(tunable.subject)) shared.set(tunable.subject, of_op[tunable.subject]);
  }
  const Config conformed = frontend::pin(definition, options_.options, shared).config;
  Config fixed;
  for (const auto& [name, value] : shared) fixed.set(name, conformed[name]);
  return of(workload_, {.options = options_.options, .fixed = std::move(fixed)});
}

}  // namespace hone::detail
