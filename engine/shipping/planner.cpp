#include "engine/shipping/planner.h"

#include "backends/architectures.h"
#include "backends/struct_layouts.h"
#include "backends/variable_names.h"
#include "engine/code/variable_access.h"
#include "engine/kernel/building.h"
#include "engine/kernel/variant_store.h"
#include "engine/resolve/selection.h"
#include "engine/shipping/finding_records.h"
#include "engine/shipping/neighbours.h"

namespace hone::detail {
namespace {

/// Of one launch: the binaries that other sizes get, and the numbers of processors that get their own.
constexpr std::size_t max_neighbours = 64;
constexpr std::size_t max_processor_counts = 16;
/// Launches that share a binary mostly share their neighbours too, which are slow to find.
constexpr int max_searches_for_binary = 4;
/// A guess at a launch is given up after so many configs that cannot run.
constexpr int max_rounds_for_neighbours = 8;

/// Says in which launch, and for which target, an error arose.
template <class Action>
void in_launch(const WantedLaunch& launch, const std::string& target, const Action& action) {
  const auto place = [&](const Error& error) {
    return fmt::format("{}, for {}: {}", launch.origin, target, error.what());
  };
  try {
    action();
  } catch (const CompileError& error) {
    throw CompileError(place(error));
  } catch (const ArgumentError& error) {
    throw ArgumentError(place(error));
  } catch (const ConfigError& error) {
    throw ConfigError(place(error));
  }
}

std::vector<std::string> targets_of(const std::vector<int>& capabilities) {
  std::vector<std::string> targets;
  targets.reserve(capabilities.size());
  for (const int cc : capabilities) targets.push_back(backend::describe_architecture(cc).target);
  return targets;
}

class Planner {
 public:
  Planner(TargetRuntime& runtime, const std::vector<int>& capabilities, const BuildOptions& options)
      : runtime_(runtime),
        capabilities_(capabilities),
        options_(options),
        contents_(targets_of(capabilities)) {}

  /// A launch's config is the first that compiles and fits, so each step is repeated until it queues no more.
  Bundle build(const std::deque<WantedLaunch>& launches) {
    for (const WantedLaunch& launch : launches) learn_models(launch);
    for (const WantedLaunch& launch : launches) place(launch);
    if (!options_.exact) add_relatives();
    for_each_goal(&Planner::count_configs);
    // First, so that a fault in a kernel shows at once.
    do for_each_goal(&Planner::queue_own_binary);
    while (queue_.run());
    judge_failures_in_ops();
    for_each_goal(&Planner::queue_extras);
    do for_each_goal(&Planner::queue_general_binaries);
    while (queue_.run());
    for (int round = 0; !options_.exact && round < max_rounds_for_neighbours; ++round) {
      searches_.clear();
      for_each_goal(&Planner::queue_neighbours);
      if (!queue_.run()) break;
    }
    note_unfinished_compiles();
    return contents_.finish(queue_, runtime_.settings.secret);
  }

 private:
  /// A wanted launch on one kind of GPU, with its default config or else a record's winner.
  struct Goal {
    BoundPointer launch;
    RecordPointer record;
    /// The record is another launch's, so its winner is only a guess at this one.
    bool is_relative = false;
  };

  void for_each_goal(void (Planner::*step)(const Goal&)) {
    for (const Goal& goal : goals_)
      in_launch(goal.launch->wanted, goal.launch->overload.info.target, [&] { (this->*step)(goal); });
  }

  void learn_models(const WantedLaunch& launch) {
    for (const int cc : capabilities_) {
      const Device device = runtime_.device_for(cc);
      const backend::CompilerInfo& compiler = launch.dispatcher->program().compiler(device);
      if (compiler.build.empty()) throw DeviceError("there is no compiler: " + compiler.problem);
      in_launch(launch, runtime_.open(device).info().target,
                [&] { records_.learn_models(*binder_.bind(launch, {device})); });
    }
  }

  /// An architecture that the launch's directives rule out does without it, unless all do.
  void place(const WantedLaunch& launch) {
    std::vector<std::pair<std::string, std::exception_ptr>> refusals;
    for (const int cc : capabilities_) {
      const Device device = runtime_.device_for(cc);
      const std::string& target = runtime_.open(device).info().target;
      in_launch(launch, target, [&] {
        if (const std::exception_ptr refusal = place_on(launch, device))
          refusals.emplace_back(target, refusal);
      });
    }
    for (const auto& [target, refusal] : refusals) {
      try {
        in_launch(launch, target, [&error = refusal] { std::rethrow_exception(error); });
      } catch (const Error& error) {
        if (refusals.size() == capabilities_.size() && launch.op.empty()) throw;
        contents_.note(fmt::format("left out {}", error.what()));
      }
    }
  }

  /// Returns why no GPU of that architecture can run it, if none can.
  std::exception_ptr place_on(const WantedLaunch& launch, Device device) {
    const std::vector<RecordOfModel> records = records_.records_of(launch, device);
    const std::size_t before = goals_.size();
    std::exception_ptr refusal;
    const auto admit = [&](const BoundPointer& bound) {
      try {
        default_config(bound->overload, bound->request());
        goals_.push_back({bound});
        return true;
      } catch (const Error&) {
        refusal = std::current_exception();
        return false;
      }
    };
    for (const int processors : processor_counts(launch, device, !records.empty()))
      admit(binder_.bind(launch, {device, processors}));
    for (const RecordOfModel& one : records) {
      // A check at new sizes runs the default too.
      if (admit(one.launch)) add_record(one, false);
    }
    if (goals_.size() == before) return refusal;
    const BoundLaunch& bound = *goals_[before].launch;
    contents_.add_launch(bound);
    if (bound.overload.has_checks && bound.overload.is_tunable && records.empty()) {
      contents_.note(
          fmt::format("{} has a reference or a verifier, and no record for {}. It must be tuned before it "
                      "runs in cached-only mode",
                      launch.origin, bound.overload.info.target));
    }
    return nullptr;
  }

  void add_record(const RecordOfModel& one, bool is_relative) {
    const Overload& overload = one.launch->overload;
    goals_.push_back({one.launch, one.found.record, is_relative});
    contents_.add_record(overload, one.key, one.found);
    if (one.found.tool == overload.program.compiler(overload.device).build) return;
    contents_.note(
        fmt::format("{} was not tuned with this build of the compiler, so each host checks the "
                    "winner before it serves",
                    overload.program.name()));
  }

  /// A kernel may have been tuned at more sizes than it is given with here.
  void add_relatives() {
    const std::vector<Goal> given = goals_;
    for (const Goal& goal : given) {
      if (goal.record) continue;
      for (const RecordOfModel& one : records_.relatives_of(*goal.launch)) add_record(one, true);
    }
  }

  /// 0 stands for any.
  std::vector<int> processor_counts(const WantedLaunch& launch, Device device, bool has_records) {
    const Program& program = launch.dispatcher->program();
    if (!depends_on_processors(program.definition)) return {0};
    if (!options_.processors.empty()) return options_.processors;
    const std::vector<int> counts = processors_that_differ(binder_, queue_, launch, device);
    if (counts.size() <= max_processor_counts) return counts.empty() ? std::vector{0} : counts;
    const std::string problem =
        fmt::format("{} compiles in device.processors, which differs among the models of one architecture",
                    program.name());
    if (!has_records) throw ConfigError(problem + "; give their numbers with --processors");
    contents_.note(problem + ". It is built for those that have records; --processors adds others");
    return {};
  }

  bool wants_all_configs(const Goal& goal) const {
    return options_.all_configs && !goal.record && goal.launch->overload.is_tunable &&
           !goal.launch->wanted.is_reference;
  }

  /// Too many are refused before any compile.
  void count_configs(const Goal& goal) {
    if (wants_all_configs(goal)) all_configs_of(*goal.launch);
  }

  void queue_own_binary(const Goal& goal) {
    Chooser chooser(queue_, goal.launch, goal.record.get());
    const WantedLaunch& wanted = goal.launch->wanted;
    if (chooser.queue(Assumed::all) || !wanted.op.empty() || goal.is_relative) return;
    if (chooser.failure) std::rethrow_exception(chooser.failure);
    if (options_.exact && !goal.record)
      contents_.note(fmt::format("{} has an empty grid, and so needs no binary", wanted.origin));
  }

  /// An op passes over a config that cannot run. But a kernel that compiles for none of them has a fault.
  void judge_failures_in_ops() {
    using KernelOfOp = std::array<std::string, 3>;
    std::set<KernelOfOp> compiled;
    std::vector<std::tuple<KernelOfOp, const BoundLaunch*, std::exception_ptr>> failures;
    for (const Goal& goal : goals_) {
      const BoundLaunch& launch = *goal.launch;
      if (launch.wanted.op.empty()) continue;
      const KernelOfOp kernel{launch.wanted.op, launch.overload.program.name(), launch.overload.info.target};
      Chooser chooser(queue_, goal.launch);
      if (chooser.choose(Assumed::all)) compiled.insert(kernel);
      if (chooser.failure) failures.emplace_back(kernel, &launch, chooser.failure);
    }
    for (const auto& [kernel, launch, failure] : failures) {
      try {
        in_launch(launch->wanted, kernel[2], [&error = failure] { std::rethrow_exception(error); });
      } catch (const Error& error) {
        if (dynamic_cast<const CompileError*>(&error) != nullptr && !compiled.contains(kernel)) throw;
        const std::string_view cause = error.what();
        contents_.note(fmt::format("left out {}", cause.substr(0, cause.find(":\n"))));
      }
    }
  }

  void queue_general_binaries(const Goal& goal) {
    for (const Assumed assumed : {Assumed::divisibility, Assumed::alignment, Assumed::nothing}) {
      if (!options_.exact) Chooser(queue_, goal.launch, goal.record.get()).queue(assumed);
    }
  }

  void queue_neighbours(const Goal& goal) {
    const BoundLaunch& launch = *goal.launch;
    const stored::Record* record = goal.record.get();
    const CandidatePointer own = Chooser(queue_, goal.launch, record).choose(Assumed::nothing);
    if (record == nullptr && own &&
        ++searches_[binary_of(launch, *own, Assumed::nothing)] > max_searches_for_binary)
      return;
    std::vector<BoundPointer> neighbours = neighbours_of(binder_, queue_, launch, record);
    if (neighbours.size() > max_neighbours) {
      neighbours.resize(max_neighbours);
      contents_.note(
          fmt::format("{} needs too many binaries for all sizes, so it has those for the {} ranges that are "
                      "nearest to each launch",
                      launch.overload.program.name(), max_neighbours));
    }
    for (const BoundPointer& neighbour : neighbours) {
      for (const Assumed assumed : {Assumed::divisibility, Assumed::nothing})
        Chooser(queue_, neighbour, record).queue(assumed);
    }
  }

  void queue_extras(const Goal& goal) {
    const BoundLaunch& launch = *goal.launch;
    const CandidatePointer chosen = Chooser(queue_, goal.launch, goal.record.get()).choose(Assumed::all);
    if (!chosen) return;
    const CompiledKernel& kernel = queue_.add(goal.launch, *chosen, Assumed::all).kernel;
    queue_variables(launch.overload, *kernel.binary->content.artifact);
    queue_variants(launch, chosen->config, kernel);
    if (!wants_all_configs(goal)) return;
    for (const Config& config : all_configs_of(launch))
      queue_.add(goal.launch, Candidate(launch.overload, config), Assumed::all);
    contents_.add_tunable(launch, default_config(launch.overload, launch.request()));
  }

  /// `Kernel::variable` has a small kernel for each name of a variable.
  void queue_variables(const Overload& overload, const backend::Artifact& artifact) {
    std::set<std::string> names;
    for (const backend::SharedVariable& variable : artifact.shared_variables)
      names.insert({variable.name, std::string(backend::identifier_of(variable.name))});
    for (const auto& [name, facts] : overload.program.definition.file.findings.variables) names.insert(name);
    for (const std::string& name : names) {
      if (!variables_.emplace(&overload.program, overload.info.cc, name).second) continue;
      try {
        const std::shared_ptr<Program> probe = probe_for(overload.program, name);
        contents_.add(probe);
        queue_.add([probe, name, &overload] { compile_probes(*probe, name, overload); });
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the host cannot name it either
      }
    }
  }

  static void compile_probes(Program& probe, const std::string& name, const Overload& overload) try {
    const auto binary = compile_probe(probe, name, overload.device, overload.info.target, "", true);
    if (binary->content.artifact->parameters.at(0).dtype == DType::opaque)
      compile_probe(probe, name, overload.device, overload.info.target, backend::layout_query, true);
  } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): as above
  }

  /// The outcomes of `specialize auto`.
  void queue_variants(const BoundLaunch& launch, const Config& config, const CompiledKernel& general) {
    for (const std::string& model : VariantStore::models_of(launch.overload, *general.binary)) {
      const BoundPointer bound =
          binder_.bind(launch.wanted, {runtime_.device_for(launch.overload.info.cc, model)});
      const auto candidate = std::make_shared<const Candidate>(bound->overload, config);
      const VariantStore store({candidate.get(), &general}, bound->request());
      const std::optional<cache::Hit> hit = runtime_.cache.find(store.query()).hit;
      if (!hit || !contents_.add(store.query(), hit->manifest, hit->payload)) continue;
      for (const stored::Variant& variant : store.read()) {
        if (variant.facts.empty()) continue;
        queue_.add([bound, candidate, variant] {
          compile_variant(*candidate, bound->request(), variant.folding, true);
        });
      }
    }
  }

  void note_unfinished_compiles() {
    for (const auto& [key, job] : queue_.jobs()) {
      if (!job.kernel.binary || job.kernel.binary->failure <= worker::Compiled::Failure::refused) continue;
      const Overload& overload = job.launch->overload;
      contents_.note(fmt::format("left out a binary of {} with {}, for {}: {}", overload.program.name(),
                                 to_string(job.config), overload.info.target, job.kernel.errors));
    }
  }

  TargetRuntime& runtime_;
  const std::vector<int>& capabilities_;
  const BuildOptions& options_;
  Binder binder_;
  RecordFinder records_{runtime_, binder_};
  CompileQueue queue_{runtime_, options_.on_progress};
  BundleContents contents_;
  std::vector<Goal> goals_;
  std::map<cache::Digest, int> searches_;
  std::set<std::tuple<const Program*, int, std::string>> variables_;
};

}  // namespace

Bundle build_bundle(TargetRuntime& runtime, const std::deque<WantedLaunch>& launches,
                    const std::vector<int>& capabilities, const BuildOptions& options) {
  return Planner(runtime, capabilities, options).build(launches);
}

}  // namespace hone::detail
