#include "backends/cpu/compiler/machine.h"

#include <hone/error.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "backends/cpu/compiler/analyses.h"

namespace hone::backend::cpu {
namespace {

/// A gang makes a call once for each lane, so this is eight times LLVM's own.
constexpr int inline_threshold = 2000;

/// LLVM's own sequence, less what is slow, and less what copies code or merges values where branches meet:
/// jump threading, unswitching and the removal of partial redundancy. Those would part the lanes of a gang.
constexpr const char* simplification =
    "globalopt,"
    "cgscc(devirt<2>(inline,function-attrs,function("
    "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-simplify,twin-loops,loop(indvars,loop-deletion,unroll-short,loop-unroll-full),"
    "sroa,gvn<no-pre;no-load-pre>,correlated-propagation,memcpyopt,dse,instcombine<no-verify-fixpoint>,adce,"
    "simplifycfg))),"
    "globalopt,globaldce";

/// Gangs are vectors already, and threads beside them seldom run.
constexpr const char* gang_cleanup =
    "globaldce,function(mem2reg,instsimplify,jump-threading,simplifycfg,early-cse<memssa>,vector-combine,"
    "adce,simplifycfg)";

struct TwinLoopsOverItems : llvm::PassInfoMixin<TwinLoopsOverItems> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& /*analyses*/) {
    if (function.getName() != thread_name) return llvm::PreservedAnalyses::all();
    twin_loops_over_items(function);
    return llvm::PreservedAnalyses::none();
  }
};

/// Asks for short loops to be unrolled whole, unless they will run by rounds.
struct UnrollShortLoops : llvm::PassInfoMixin<UnrollShortLoops> {
  static llvm::PreservedAnalyses run(llvm::Loop& loop, llvm::LoopAnalysisManager& /*analyses*/,
                                     llvm::LoopStandardAnalysisResults& results,
                                     llvm::LPMUpdater& /*updater*/) {
    const std::size_t trips = results.SE.getSmallConstantMaxTripCount(&loop);
    if (trips > 1 && keep_for_rounds(loop, results.SE, results.DT)) return llvm::PreservedAnalyses::all();
    if (is_short(loop, trips) && llvm::hasUnrollTransformation(&loop) == llvm::TM_Unspecified) {
      llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", trips);
    }
    return llvm::PreservedAnalyses::all();
  }
};

/// Runs the passes that `build` makes with a PassBuilder.
template <class Build>
void run_passes(llvm::TargetMachine& target, llvm::Module& module, const Build& build) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  tuning.InlinerThreshold = inline_threshold;
  llvm::PassBuilder builder(&target, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  build(builder).run(module, modules);
}

llvm::ModulePassManager named_passes(llvm::PassBuilder& builder, llvm::StringRef names) {
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, names))
    throw DeviceError("this LLVM lacks a pass that hone needs: " + llvm::toString(std::move(error)));
  return passes;
}

/// Skylake and its kin decode a loop anew in each round if one of its jumps touches a 32-byte boundary. LLVM
/// pads against that only by an option of the whole process.
void pad_jumps_for(llvm::StringRef cpu) {
  auto* option = static_cast<llvm::cl::opt<bool>*>(
      llvm::cl::getRegisteredOptions().lookup("x86-branches-within-32B-boundaries"));
  if (option != nullptr) *option = cpu.starts_with("skylake") || cpu == "cascadelake" || cpu == "cooperlake";
}

}  // namespace

Machine::Machine(const Options& options) : optimizes_(options.debugging != Debugging::full) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const std::string triple = llvm::sys::getProcessTriple();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw DeviceError("LLVM cannot compile for " + triple + ": " + error);
  target_.reset(target->createTargetMachine(
      triple, options.cpu, options.features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      optimizes_ ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

Machine::~Machine() = default;

void Machine::flatten(llvm::Module& module) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    return named_passes(
        builder, optimizes_ ? "globaldce,inferattrs,function(lower-expect,simplifycfg,sroa),always-inline"
                            : "globaldce,always-inline,globaldce");
  });
}

void Machine::simplify(llvm::Module& module) const {
  if (!optimizes_) return;
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::LoopPassManager& loops, auto /*inner*/) {
          if (name == "unroll-short") loops.addPass(UnrollShortLoops());
          return name == "unroll-short";
        });
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::FunctionPassManager& functions, auto /*inner*/) {
          if (name == "twin-loops") functions.addPass(TwinLoopsOverItems());
          return name == "twin-loops";
        });
    return named_passes(builder, simplification);
  });
}

void Machine::tidy(llvm::Module& module) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    // A loop with two ways in would not be seen to poll.
    if (!optimizes_) return named_passes(builder, "globaldce,function(lower-switch,fix-irreducible)");
    llvm::ModulePassManager passes = named_passes(builder, "globaldce");
    // The calling convention has made vectors of pairs of floats.
    llvm::ScalarizerPass scalarizer;
    scalarizer.setScalarizeLoadStore(true);
    passes.addPass(llvm::createModuleToFunctionPassAdaptor(llvm::ScalarizerPass(scalarizer)));
    passes.addPass(
        named_passes(builder,
                     "function(sroa,early-cse,instsimplify,simplifycfg,lower-switch,fix-irreducible,"
                     "adce,mergereturn,loop-simplify,lcssa)"));
    return passes;
  });
}

std::string Machine::emit(llvm::Module& module, const StateMachine& states) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    if (!optimizes_) return named_passes(builder, "globaldce");
    if (states.gang == nullptr) return builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3);
    llvm::ModulePassManager passes = named_passes(builder, gang_cleanup);
    // If the loop over gangs holds several pieces of a kernel, each would pay for what is hoisted from the
    // others.
    if (states.places == nullptr) passes.addPass(named_passes(builder, "function(loop-mssa(licm))"));
    return passes;
  });
  pad_jumps_for(target_->getTargetCPU());
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (target_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
    throw DeviceError("LLVM cannot write object files for " + target_->getTargetTriple().str());
  }
  passes.run(module);
  return object.str().str();
}

}  // namespace hone::backend::cpu
