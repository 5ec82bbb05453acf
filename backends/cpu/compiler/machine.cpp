#include "backends/cpu/compiler/machine.h"

#include <hone/error.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace hone::backend::cpu {
namespace {

/// A gang makes a call once for each lane, so this is eight times LLVM's own.
constexpr int inline_threshold = 2000;

/// Asks for loops over a few items per thread to be unrolled whole, as a GPU's compiler would: local arrays
/// then become values, and shuffles get constant sources.
struct UnrollShortLoops : llvm::PassInfoMixin<UnrollShortLoops> {
  static constexpr std::size_t max_trips = 16, max_instructions = 2000;

  static llvm::PreservedAnalyses run(llvm::Loop& loop, llvm::LoopAnalysisManager& /*analyses*/,
                                     llvm::LoopStandardAnalysisResults& results,
                                     llvm::LPMUpdater& /*updater*/) {
    const std::size_t trips = results.SE.getSmallConstantMaxTripCount(&loop);
    std::size_t instructions = 0;
    for (const llvm::BasicBlock* block : loop.blocks()) instructions += block->size();
    if (loop.isInnermost() && trips != 0 && trips <= max_trips && trips * instructions <= max_instructions &&
        llvm::hasUnrollTransformation(&loop) == llvm::TM_Unspecified) {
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
  llvm::cantFail(builder.parsePassPipeline(passes, names));
  return passes;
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

void Machine::simplify(llvm::Module& module) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    if (!optimizes_) return named_passes(builder, "globaldce,always-inline,globaldce");
    builder.registerLateLoopOptimizationsEPCallback(
        [](llvm::LoopPassManager& loops, llvm::OptimizationLevel) { loops.addPass(UnrollShortLoops()); });
    llvm::ModulePassManager passes = named_passes(builder, "globaldce");
    passes.addPass(builder.buildModuleSimplificationPipeline(llvm::OptimizationLevel::O3,
                                                             llvm::ThinOrFullLTOPhase::None));
    return passes;
  });
}

void Machine::tidy(llvm::Module& module) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    return named_passes(
        builder, optimizes_
                     ? "globaldce,function(scalarizer<load-store>,sroa,early-cse,instsimplify,simplifycfg,"
                       "lower-switch,adce,mergereturn,loop-simplify,lcssa)"
                     : "globaldce");
  });
}

std::string Machine::emit(llvm::Module& module, bool has_gang) const {
  run_passes(*target_, module, [&](llvm::PassBuilder& builder) {
    if (!optimizes_) return named_passes(builder, "globaldce");
    if (has_gang)
      return named_passes(builder,
                          "globaldce,function(mem2reg,instsimplify,simplifycfg,early-cse<memssa>,loop-mssa("
                          "licm),adce,simplifycfg)");
    return builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3);
  });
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
