#include "engine/recording/file_recorder.h"

#include "engine/dispatch/checks.h"
#include "engine/dispatch/table_reader.h"
#include "engine/recording/load_call.h"
#include "engine/recording/op_launches.h"
#include "engine/recording/spelling.h"
#include "engine/records/record_key.h"
#include "frontend/types/text.h"

namespace hone::detail {
namespace {

/// Of launches that differ only in numbers that no directive reads, such as a seed or a step.
constexpr std::size_t max_samples = 4;
/// Past so many launches of one kernel, it gets only one more for each new range of sizes.
constexpr std::size_t max_exact = 1000;
/// Of all kernels. It bounds the memory, and stays within what the reader of launch files takes.
constexpr std::size_t max_recorded = 50'000;

/// What of a kernel's arguments its directives can tell apart.
struct Sensitivity {
  explicit Sensitivity(const frontend::Definition& definition) : alignment(alignment_read_by(definition)) {
    for (std::size_t i = 0; i < definition.passed.size(); ++i) {
      const frontend::ParameterRules& rules = definition.rules[definition.passed[i]];
      is_read[i] = rules.on_value || rules.on_unit || rules.on_multiple;
    }
    for (const frontend::Expression* expression : definition.expressions()) {
      const auto only_passes_it_on = [&](const auto& rules) {
        return rules.position && &rules.value == expression;
      };
      if (std::ranges::any_of(definition.rules, only_passes_it_on)) continue;
      expression->any([&](const frontend::Expression& node) {
        if (frontend::reads_argument(node.op)) is_read[static_cast<std::size_t>(node.number)] = true;
        return false;
      });
    }
  }

  std::uint64_t alignment;
  std::bitset<max_arguments> is_read;
};

/// A launch, told apart from others in four ways, from the coarsest to the finest.
struct Likeness {
  cache::Digest range;
  cache::Digest sizes;
  /// Also by the power of two of each integer, which may be a length that no directive reads.
  cache::Digest magnitudes;
  cache::Digest exact;
};

Likeness likeness_of(const Dispatcher& dispatcher, const Request& request, const Sensitivity& sensitivity,
                     const std::string& op) {
  const Overrides& overrides = request.overrides;
  cache::Writer range, sizes, magnitudes;
  range(dispatcher.program().load_call->identity, dispatcher.options().digest(), op,
        overrides.checks ? overrides.checks->identity : cache::Digest());
  write_form(range, dispatcher.program());
  for (const std::int64_t number : overrides.geometry) range(bucket_of(number));
  sizes(overrides.geometry);
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const ArgumentData& argument = request.arguments[i];
    const ArgumentData::Type& type = argument.type;
    range(type.kind, type.dtype, type.item_size, argument.footprint.traits);
    if (type.kind == ArgumentKind::number && sensitivity.is_read[i]) {
      range(bucket_of(static_cast<std::int64_t>(argument.bits)));
      sizes(argument.bits);
    }
    // A greater one is more likely a seed.
    if (type.kind == ArgumentKind::number && is_integer(type.dtype))
      magnitudes(argument.bits < 1U << 24 ? bucket_of(static_cast<std::int64_t>(argument.bits)) : -1);
    if (type.kind < ArgumentKind::pointer) continue;
    write_plain(sizes, argument);
    range(argument.bits == 0);
    sizes(argument.bits % sensitivity.alignment);
    for (const ArgumentData& other : request.arguments.first(i))
      range(other.type.kind >= ArgumentKind::pointer ? frontend::overlap_of(other, argument) : 0);
  }
  Likeness likeness{cache::digest_of(range.take())};
  likeness.sizes = cache::key_of(likeness.range, sizes.take());
  likeness.magnitudes = cache::key_of(likeness.sizes, "magnitudes", magnitudes.take());
  likeness.exact = cache::key_of(likeness.sizes, digest_of(request.arguments));
  return likeness;
}

class FileRecorder final : public Recorder {
 public:
  explicit FileRecorder(const Settings& settings) : log_(settings.record), settings_(settings) {}

  void record(Dispatcher& dispatcher, std::span<const ArgumentData> arguments, unsigned kinds,
              const Overrides& overrides, const std::function<void()>& launch) override {
    Program& program = dispatcher.program();
    std::vector<std::string> lines;
    if (const char* reason = why_only_in_application(program, overrides)) {
      if (is_first_note(program, reason)) lines.push_back(note(program, reason));
      if (program.definition.host.is_op) describe_op(dispatcher, arguments, kinds, overrides, lines);
    } else {
      // The reader completes raw pointers, and the launch must find them as they came.
      std::vector<ArgumentData> completed(arguments.begin(), arguments.end());
      TableReader reader(dispatcher);
      const Overload& overload = reader.overload_for(completed, kinds, overrides);
      // Before the launch, since that changes the data.
      if (is_new(dispatcher, {completed, overrides}))
        carefully(program, [&] { lines.push_back(describe(dispatcher, overload, {completed, overrides})); });
    }
    const auto add_lines = [&] {
      for (const std::string& line : lines) carefully(program, [&] { log_.add(line); });
    };
    try {
      launch();
    } catch (const NotCachedError&) {
      // These are the launches that the next bundle must have. Others that fail are not worth tuning.
      add_lines();
      throw;
    }
    add_lines();
  }

 private:
  static const char* why_only_in_application(const Program& program, const Overrides& overrides) {
    if (program.definition.host.is_op) return "it is an op, whose body lives in the application";
    if (!overrides.checks) return nullptr;
    if (overrides.checks->verifier) return "its verifier lives in the application";
    const bool has_op = overrides.checks->reference->program().definition.host.is_op;
    return has_op ? "its reference is an op, whose body lives in the application" : nullptr;
  }

  bool is_first_note(const Program& program, std::string_view reason) {
    const cache::Digest key = cache::key_of(program.name(), reason);
    const auto lock = lock_state();
    return seen_.insert(key).second;
  }

  static std::string note(Program& program, const char* reason) {
    program.warn_once("application",
                      fmt::format("'hone tune' cannot tune it from the launch file, because {}. Run the "
                                  "application with HONE_TUNE=on to tune it",
                                  reason));
    return to_object({{"version", "1"},
                      {"kernel", Value(valid_utf8(program.name())).to_json()},
                      {"skip", Value(reason).to_json()}});
  }

  /// A full disk is no reason to stop a service.
  void carefully(Program& program, const std::function<void()>& step) const {
    try {
      step();
    } catch (const std::exception& error) {
      program.warn_once("record", fmt::format("a launch could not be recorded in {}: {}",
                                              log_.file().string(), error.what()));
    }
  }

  const Sensitivity& sensitivity_of(const Program& program) {
    cache::Writer writer;
    writer(program.load_call->identity);
    write_form(writer, program);
    const cache::Digest key = cache::digest_of(writer.take());
    const auto lock = lock_state();
    return sensitivities_.try_emplace(key, program.definition).first->second;
  }

  /// `op` is the name of the one that makes the launch, if any.
  bool is_new(const Dispatcher& dispatcher, const Request& request, const std::string& op = {}) {
    Program& program = dispatcher.program();
    if (is_full_.load(std::memory_order_relaxed)) return false;
    const Likeness likeness = likeness_of(dispatcher, request, sensitivity_of(program), op);
    auto lock = lock_state();
    const auto samples = counts_.find(likeness.sizes);
    const bool has_enough = samples != counts_.end() && samples->second >= max_samples;
    // The same launch may do other work on other data, and the first is often a warm-up.
    if (!settings_.record_data && seen_.contains(likeness.exact)) return false;
    if (has_enough && seen_.contains(likeness.magnitudes)) return false;
    std::size_t& of_kernel = counts_[program.load_call->identity];
    if (!seen_.insert(likeness.range).second && of_kernel >= max_exact) return false;
    seen_.insert({likeness.magnitudes, likeness.exact});
    ++counts_[likeness.sizes];
    const bool is_last_exact = ++of_kernel == max_exact;
    const bool is_last = ++recorded_ == max_recorded;
    if (is_last) is_full_ = true;
    lock.unlock();
    if (is_last_exact) {
      program.warn_once("many launches",
                        fmt::format("{} of its launches are recorded; from now on, only those "
                                    "whose sizes round up to other powers of two are",
                                    max_exact));
    }
    if (is_last)
      program.runtime->log(LogLevel::warn, "{} launches are recorded, and no more will be", max_recorded);
    return true;
  }

  std::string describe(Dispatcher& dispatcher, const Overload& overload, const Request& request) const {
    const Overrides& overrides = request.overrides;
    const bool can_read = !overload.backend.is_capturing(overrides.stream.handle());
    if (!can_read && settings_.record_data) {
      dispatcher.program().warn_once("record in capture",
                                     "a launch is recorded without its data, because its stream is being "
                                     "captured into a graph; launch or prepare it before the capture");
    }
    const LaunchLog* data = can_read && settings_.record_data ? &log_ : nullptr;
    JsonMembers members = describe_kernel(dispatcher, overrides, log_);
    members.insert(members.begin(), {"version", "1"});
    members.emplace_back("arguments", to_string(Value(spell_arguments(overload, request, data))));
    const auto variables = can_read ? spell_variables(overload, request, data) : std::vector<std::string>();
    if (!variables.empty()) members.emplace_back("variables", to_string(Value(variables)));
    if (settings_.specialize == Specialize::automatic) members.emplace_back("specialize", "\"auto\"");
    if (const Checks* checks = overrides.checks.get()) {
      members.emplace_back("reference",
                           to_object(describe_kernel(*checks->reference, checks->reference_overrides, log_)));
    }
    return to_object(members);
  }

  /// Adds a line for each new launch of a kernel. They are only built, so they need no values.
  void describe_op(Dispatcher& op, std::span<const ArgumentData> arguments, unsigned kinds,
                   const Overrides& overrides, std::vector<std::string>& lines) {
    const auto add = [&](const Config& config, LaunchList::Step& launch) {
      TableReader reader(*launch.kernel);
      const Overload& overload = reader.overload_for(launch.arguments.span(), launch.kinds, launch.overrides);
      if (!is_new(*launch.kernel, launch.request(), op.program().name())) return false;
      carefully(op.program(), [&] {
        JsonMembers members = describe_kernel(*launch.kernel, launch.overrides, log_);
        members.insert(members.begin(), {"version", "1"});
        members.emplace_back("arguments",
                             to_string(Value(spell_arguments(overload, launch.request(), nullptr))));
        members.emplace_back(
            "op", to_object({{"name", Value(valid_utf8(op.program().name())).to_json()},
                             {"config", to_string(Value(Value::Object(config.begin(), config.end())))}}));
        lines.push_back(to_object(members));
      });
      return true;
    };
    std::vector<ArgumentData> completed(arguments.begin(), arguments.end());
    TableReader reader(op);
    visit_launches_of_op(reader.overload_for(completed, kinds, overrides), {completed, overrides}, add);
  }

  LaunchLog log_;
  const Settings& settings_;
  std::atomic<bool> is_full_ = false;

  // All below is guarded by lock_state().
  std::map<cache::Digest, Sensitivity> sensitivities_;
  std::set<cache::Digest> seen_;
  /// Of the recorded launches, by kernel and by `Likeness::sizes`.
  std::map<cache::Digest, std::size_t> counts_;
  std::size_t recorded_ = 0;
};

}  // namespace

std::shared_ptr<Recorder> make_recorder(const Settings& settings) {
  return std::make_shared<FileRecorder>(settings);
}

}  // namespace hone::detail
