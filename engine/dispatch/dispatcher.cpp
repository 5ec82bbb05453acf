#include "engine/dispatch/dispatcher.h"

namespace hone::dispatch {
namespace {

bool same(const DispatchOptions& left, const DispatchOptions& right) {
  const auto value = [](const auto& entry) -> const Value& { return entry.second.value; };
  return left.pinned == right.pinned && left.fixed == right.fixed &&
         std::ranges::equal(left.options, right.options, {}, value, value);
}

/// An op's body may ask for them.
bool counts_processors(const Program& program) {
  const frontend::Definition& definition = program.definition;
  const auto is_processors = [](const frontend::Expression& node) {
    return node.name == "device.processors";
  };
  const auto reads_them = [&](const frontend::Expression& expression) {
    return expression.any(is_processors);
  };
  const auto extent_reads_them = [&](const frontend::ParameterRules& rules) {
    return rules.extent && reads_them(*rules.extent);
  };
  return program.body || definition.is_cooperative || definition.directives_read("device.processors") ||
         std::ranges::any_of(definition.keys, reads_them) ||
         std::ranges::any_of(definition.rules, extent_reads_them);
}

/// Finds the change that `matches`, or adds the one that `make` gives. The table's key is a hash and
/// the number of the attempt, so that changes whose hashes collide are still told apart.
template <class Change, class Matches, class Make>
Dispatcher& find_change(Table<const Change>& changes, std::uint64_t hash, const Matches& matches,
                        const Make& make) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    std::uint64_t storage[2];
    TableKey key(storage);
    key.push(hash);
    key.push(attempt);
    const Change* change = changes.find(key);
    if (change == nullptr) change = &changes.insert(key, std::make_shared<const Change>(make()));
    if (matches(*change)) return *change->result;
  }
}

}  // namespace

Dispatcher::Dispatcher(Program& program, DispatchOptions options)
    : program_(program),
      memory_hits_(program.runtime->memory_hits),
      options_(std::move(options)),
      argument_count_(program.definition.passed.size()),
      launcher_(program.body ? launch_op : launcher_for(argument_count_)),
      counts_processors_(counts_processors(program)),
      placed_kinds_(counts_processors_ ? ~0U : static_cast<unsigned>(ArgumentKind::tensor)) {
  frontend::Scope scope{&program.definition, options_.options};
  if (options_.pinned) scope = scope.with(*options_.pinned);
  for (std::size_t i = 0; i < argument_count_; ++i) {
    const auto& extent = program.definition.rules[program.definition.passed[i]].extent;
    if (!extent) continue;
    frontend::Expression bound = scope.bind(*extent);
    const std::string& type =
        program.definition.declaration.parameters[program.definition.passed[i]].base_type;
    const DType declared =
        type == "void" ? DType::u8 : frontend::dtype_of_spelling(type).value_or(DType::opaque);
    if (frontend::is_bound(bound)) extents_.push_back({i, std::move(bound), declared});
  }
  std::ranges::sort(extents_, {}, [](const Extent& extent) {
    const auto reads_size = [](const frontend::Expression& node) {
      return node.op >= frontend::Op::size && node.op <= frontend::Op::stride;
    };
    return std::pair(extent.elements.any(reads_size), extent.position);
  });
}

Dispatcher& Dispatcher::dispatcher_for(DispatchOptions options) const {
  auto fresh = std::make_unique<Dispatcher>(program_, std::move(options));
  const auto lock = lock_state();
  for (const auto& dispatcher : program_.dispatchers) {
    if (same(dispatcher->options_, fresh->options_)) return *dispatcher;
  }
  return *program_.dispatchers.emplace_back(std::move(fresh));
}

Dispatcher& Dispatcher::with(std::string_view option, const Value& value) {
  const auto matches = [&](const Change& change) { return change.option == option && change.value == value; };
  return find_change(changes_, std::hash<std::string_view>()(option) ^ value.hash(), matches, [&] {
    DispatchOptions options = options_;
    frontend::set_option(options.options, program_.definition, option, value);
    if (program_.specializations.is_storm(std::string(option), value.hash())) {
      program_.warn_once(std::string(option),
                         fmt::format("the option '{}' has had {} values, and each is compiled and tuned by "
                                     "itself; pass what changes often as an argument",
                                     option, SpecializationLog::storm_size));
    }
    return Change{std::string(option), value, {}, &dispatcher_for(std::move(options))};
  });
}

Dispatcher& Dispatcher::with(const Config& config) {
  const auto matches = [&](const Change& change) { return change.option.empty() && change.config == config; };
  return find_change(changes_, config.hash(), matches, [&] {
    frontend::Pinned pinned = frontend::pin(program_.definition, options_.options, config);
    if (!pinned.unknown.empty()) {
      const std::string names = fmt::to_string(fmt::join(pinned.unknown, ", "));
      program_.warn_once("unknown " + names,
                         fmt::format("the config sets {}, which the kernel does not know", names));
    }
    return Change{"", {}, config, &dispatcher_for({options_.options, std::move(pinned.config)})};
  });
}

Dispatcher& Dispatcher::within(const Config& of_op) {
  const frontend::Definition& definition = program_.definition;
  if (options_.pinned || definition.tunables.empty()) return *this;
  Config shared;
  for (const frontend::Directive& tunable : definition.tunables) {
    if (of_op.contains(tunable.subject)) shared.set(tunable.subject, of_op[tunable.subject]);
  }
  const Config conformed = frontend::pin(definition, options_.options, shared).config;
  Config fixed;
  for (const auto& [name, value] : shared) fixed.set(name, conformed[name]);
  return dispatcher_for({.options = options_.options, .fixed = std::move(fixed)});
}

}  // namespace hone::dispatch
