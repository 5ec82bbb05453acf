// A kernel or an op: all that the resolver and the tuning must know of the difference. A warm launch calls
// none of it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stop_token>

#include "engine/dispatch/check_numbers.h"
#include "engine/dispatch/compiled_kernel.h"
#include "engine/dispatch/generation.h"
#include "engine/dispatch/record_slot.h"
#include "engine/records/dependencies.h"
#include "engine/trial/call.h"
#include "engine/tune/bench.h"

namespace hone::detail {

struct Overload;
struct OverloadTable;

/// The last handle of an op has gone while it was being tuned in the background.
struct WorkloadGone {};

/// A config built for a launch.
struct Built {
  /// Null if the launch cannot use it, for the reason in `error`.
  const Callee* callee = nullptr;
  std::uint64_t scratch_bytes = 0;
  std::exception_ptr error;
  /// If no config can serve, the launch throws the first error of the highest precedence. A `require` has the
  /// lowest.
  enum class Precedence : std::uint8_t { lowest, compile_error, highest } precedence = Precedence::lowest;
  /// What a compiler has refused. It is cached once another config works, and so shows that the input is
  /// good.
  std::vector<std::shared_ptr<Binary>> refusals;
};

/// A config built for a trial. It has a `call` if the result is ok.
struct BuiltTrial {
  tune::Result result;
  trial::Call call;
};

class Workload : public std::enable_shared_from_this<Workload> {
 public:
  /// `kinds` is the union of the arguments' kinds.
  using Launcher = void (*)(Dispatcher&, std::span<ArgumentData> arguments, unsigned kinds, const Overrides&);
  /// Which of a trial's tensors a kernel's argument lies in, by its position.
  using TensorOf = std::function<std::optional<trial::Address>(std::size_t)>;
  using KernelVisitor = std::function<void(const LaunchTarget&, const Request&, const TensorOf&)>;

  Workload(Runtime& runtime, frontend::Definition definition, std::vector<std::string> folders = {},
           std::vector<std::string> flags = {})
      : program{&runtime, std::move(definition), std::move(folders), std::move(flags)} {}
  /// The same kernel as `declared`, with the definition for one form of call.
  Workload(const Program& declared, frontend::Definition fitted)
      : program{declared.runtime, std::move(fitted), declared.include_folders, declared.flags,
                declared.headers} {
    program.load_call = declared.load_call;
  }
  virtual ~Workload() = default;

  /// It keeps all this alive.
  std::shared_ptr<Program> share_program() { return {shared_from_this(), &program}; }
  /// Likewise, for a part that has other owners.
  template <class Part>
  std::shared_ptr<Part> share_with(const std::shared_ptr<Part>& part) {
    return {std::make_shared<std::pair<std::shared_ptr<Workload>, std::shared_ptr<Part>>>(shared_from_this(),
                                                                                          part),
            part.get()};
  }

  // For the tables.

  /// Asked once for each Dispatcher, as is the next.
  virtual Launcher launcher() const = 0;
  /// Whether its launches depend on how many processors they have.
  virtual bool counts_processors() const = 0;
  /// A new workload for the calls of that form. Throws ArgumentError if there can be none, and SourceError.
  virtual std::shared_ptr<Workload> fit_to(const frontend::Form& /*form*/) const {
    throw ArgumentError(program.name() +
                        " is an op, which takes no lists or fields; pass each part by itself");
  }
  /// The callee of all configs, if they share one. Throws ArgumentError if the arguments do not suit it.
  virtual std::shared_ptr<const Callee> common_callee(const frontend::Scope&, const Request&) {
    return nullptr;
  }

  // For a miss. The candidate's conditions hold, unless its grid is empty.

  /// Whether a launch would run nothing. Compiles nothing.
  virtual bool is_empty(const Candidate& candidate, const Request& request) = 0;
  /// Compiles and loads. Completes `launch`, which has the conditions' geometry.
  virtual Built build(Candidate& candidate, const Request& request, Launch& launch) = 0;
  /// Whether every other config would get the same refusal. Then a typing error is reported at once.
  virtual bool fails_for_all(const Candidate&, const Binary& /*refusal*/, const Request&) { return false; }

  // For trials. Each may throw trial::Unavailable.

  virtual BuiltTrial build_trial(const Candidate& candidate, const Request& request,
                                 Dependencies& dependencies, const std::stop_token& stop) = 0;
  /// May put into the cache what `build_trial` will need. It stores no refusal.
  virtual void compile_ahead(const Candidate& /*candidate*/, const Request& /*request*/,
                             const std::stop_token& /*stop*/) {}
  /// For a target that is built already.
  virtual trial::Call trial_call(const LaunchTarget& target, const Request& request,
                                 const Launch& launch) = 0;
  /// Visits each kernel that `target` launches.
  virtual void for_each_kernel(const LaunchTarget& target, const Request& request,
                               const KernelVisitor& visit) = 0;
  /// As `Artifact::layouts`; empty where they are not known. Throws CompileError.
  virtual std::vector<StructLayout> struct_layouts(const LaunchTarget&, const Request&) { return {}; }
  /// Called once a tuning has built all its configs.
  virtual void warn_of_idle_tunables(const Dependencies&) {}

  // For records.

  /// What its source does not tell of a record's key.
  virtual std::optional<cache::Digest> key_part(OverloadTable&, const Request&) { return std::nullopt; }
  /// Stands for what a config does with these arguments, where its source does not tell that.
  virtual std::optional<cache::Digest> work_of(const Overload&, const tune::Point&, const Request&) {
    return std::nullopt;
  }
  /// Whether a certificate that one process has earned holds in another. If not, `work_of` spares it trials.
  virtual bool shares_certificates() const { return true; }
  /// For a launch that is covered: builds what another process needs to check it, so that a bundle has that.
  virtual void prepare_for_checks(OverloadTable&, const Request&) {}
  /// Notes what a record rests on that has `target` for its reference.
  virtual void add_as_reference(const LaunchTarget& target, const Request& request,
                                Dependencies& dependencies) = 0;
  /// What has changed since `record` was made, if anything.
  virtual std::optional<std::string> why_stale(const stored::Record& record, const Overload& overload,
                                               const Request& request) = 0;

  Program program;
  /// 0 where the source tells all that runs. Else a number that no other workload of the process has had.
  std::uint64_t identity = 0;
  /// What a handle must hold besides this, for as long as it may launch. Empty for a kernel.
  std::weak_ptr<void> lease;
  std::atomic<std::size_t> tunings = 0;
  RecordSlots records{program.runtime->settings.max_table_entries};
  CheckNumbers check_numbers;
  Generation generation{*program.runtime};

  // These three are guarded by lock_state().
  /// By their options.
  RecentMap<Dispatcher> dispatchers;
  std::shared_ptr<Dispatcher> default_dispatcher;
  /// What `fit_to` has made, by the digests of the forms.
  RecentMap<Workload> forms;
};

}  // namespace hone::detail
