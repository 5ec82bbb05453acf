#include "backends/cpu/compiler/strides.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::SCEV;
using llvm::Value;

/// What each round adds to a phi of the loop's head, if that is always the same.
Value* step_of(llvm::PHINode& counter, const llvm::Loop& loop) {
  Value *next = counter.getIncomingValueForBlock(loop.getLoopLatch()), *step = nullptr;
  const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(next);
  if (address != nullptr && address->getPointerOperand() == &counter && address->getNumIndices() == 1)
    step = address->getOperand(1);
  else if (!match(next, m_c_Add(m_Specific(&counter), m_Value(step))))
    return nullptr;
  return loop.isLoopInvariant(step) ? step : nullptr;
}

/// Works out an address for one thread of a usual launch. Whatever else it rests on is taken to be 1.
struct Sample {
  static constexpr std::uint64_t block_width = 256, grid_width = 1024;
  /// A chain of remainders doubles them at each link.
  static constexpr unsigned max_terms = 200;

  /// From where the first thread is in the first round.
  std::uint64_t bytes_from_first(const SCEV* address) const {
    return of(address) - Sample{loop, 0, 0}.of(address);
  }

  std::uint64_t of(const SCEV* expression) const {
    const auto part = [&](unsigned index) { return of(expression->operands()[index]); };
    std::uint64_t result = 1;
    if (expression->getExpressionSize() > max_terms) return result;
    switch (expression->getSCEVType()) {
      case llvm::scConstant: return llvm::cast<llvm::SCEVConstant>(expression)->getAPInt().getLimitedValue();
      case llvm::scUnknown: return of(llvm::cast<llvm::SCEVUnknown>(expression)->getValue());
      case llvm::scAddRecExpr:
        return part(0) +
               (llvm::cast<llvm::SCEVAddRecExpr>(expression)->getLoop() == loop ? round * part(1) : 0);
      case llvm::scUDivExpr: return part(0) / std::max<std::uint64_t>(part(1), 1);
      case llvm::scTruncate:
        return part(0) & llvm::maskTrailingOnes<std::uint64_t>(
                             std::min(64U, expression->getType()->getIntegerBitWidth()));
      case llvm::scZeroExtend:
      case llvm::scSignExtend: return part(0);
      case llvm::scAddExpr:
        result = 0;
        for (const SCEV* term : expression->operands()) result += of(term);
        return result;
      case llvm::scMulExpr:
        for (const SCEV* factor : expression->operands()) result *= of(factor);
        return result;
      default: return result;
    }
  }

  std::uint64_t of(const Value* value) const {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(value);
    switch (parameter != nullptr ? parameter->getArgNo() : unsigned{thread_parameters}) {
      case thread_index: return thread;
      case block_extent: return block_width;
      case grid_extent: return grid_width;
      default: return 1;
    }
  }

  const llvm::Loop* loop;
  std::uint64_t thread, round;
};

/// Whether a few steps of arithmetic lead to `value` from a load that `is_sought`.
bool rests_on(const Value* value, llvm::function_ref<bool(const Value*)> is_sought, unsigned steps = 6) {
  if (llvm::isa<llvm::LoadInst>(value)) return is_sought(value);
  return steps != 0 && llvm::isa<llvm::BinaryOperator, llvm::CastInst>(value) &&
         llvm::any_of(llvm::cast<llvm::User>(value)->operand_values(),
                      [&](const Value* operand) { return rests_on(operand, is_sought, steps - 1); });
}

}  // namespace

bool strides_over_grid(const llvm::Loop& loop) {
  return loop.isLoopSimplifyForm() && llvm::any_of(loop.getHeader()->phis(), [&](llvm::PHINode& counter) {
           const Value* step = step_of(counter, loop);
           return step != nullptr && derives_from(step, grid_extent) &&
                  derives_from(counter.getIncomingValueForBlock(loop.getLoopPreheader()), thread_index);
         });
}

bool strides_over_block(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  // With a row of the block or a warp to each row of an array, the threads' own order is that of memory.
  const llvm::Function& thread = *loop.getHeader()->getParent();
  if (!thread.getArg(thread_index + 1)->use_empty() || !thread.getArg(thread_index + 2)->use_empty())
    return false;
  constexpr std::uint64_t least_threads = std::uint64_t{2} * warp_size;
  const auto strides = [&](llvm::Instruction& instruction) {
    if (!llvm::isa<llvm::GetElementPtrInst>(instruction) || !instruction.getType()->isPointerTy())
      return false;
    const SCEV* address = evolution.getSCEV(&instruction);
    const auto bytes_to = [&](std::uint64_t index, std::uint64_t round) {
      return Sample{&loop, index, round}.bytes_from_first(address);
    };
    const std::uint64_t element = bytes_to(1, 0);
    if (element == 0 || bytes_to(least_threads - 1, 0) != (least_threads - 1) * element) return false;
    const std::uint64_t threads = bytes_to(0, 1) / element;
    return threads >= least_threads && threads <= max_block_threads;
  };
  return llvm::any_of(loop.blocks(), [&](llvm::BasicBlock* block) { return llvm::any_of(*block, strides); });
}

bool is_tail(const llvm::Loop& loop) {
  const llvm::ICmpInst* test = loop.getLatchCmpInst();
  const auto is_in_bound = [&](const Value* load) {
    return llvm::any_of(test->operand_values(), [&](const Value* side) {
      return loop.isLoopInvariant(side) && rests_on(side, [&](const Value* other) { return other == load; });
    });
  };
  return test != nullptr && llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode& counter) {
           return rests_on(counter.getIncomingValueForBlock(loop.getLoopPreheader()), is_in_bound);
         });
}

bool takes_adjacent_items(llvm::Instruction& access, const llvm::Loop& loop, unsigned trips,
                          llvm::ScalarEvolution& evolution) {
  const SCEV* address = evolution.getSCEV(llvm::getLoadStorePointerOperand(&access));
  const std::uint64_t size = access.getDataLayout().getTypeAllocSize(llvm::getLoadStoreType(&access));
  return Sample{&loop, 0, 1}.bytes_from_first(address) == size &&
         Sample{&loop, 1, 0}.bytes_from_first(address) == size * trips;
}

}  // namespace hone::backend::cpu
