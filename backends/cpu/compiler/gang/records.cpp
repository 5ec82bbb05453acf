#include "backends/cpu/compiler/gang/records.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>

#include <map>

#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t max_fields = 8;

/// LLVM's reasoning about addresses, with all that it needs.
struct Distances {
  explicit Distances(llvm::Function& function)
      : library(known_functions),
        assumptions(function),
        dominators(function),
        loops(dominators),
        evolution(function, library, assumptions, dominators, loops) {}

  /// In bytes.
  std::optional<std::int64_t> between(Instruction& from, Instruction& to) {
    const auto address = [&](Instruction& access) {
      return evolution.getSCEV(llvm::getLoadStorePointerOperand(&access));
    };
    const auto* bytes =
        llvm::dyn_cast<llvm::SCEVConstant>(evolution.getMinusSCEV(address(to), address(from)));
    return bytes != nullptr ? bytes->getAPInt().trySExtValue() : std::nullopt;
  }

  llvm::TargetLibraryInfoImpl known_functions;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;
};

std::int64_t size_of(Instruction& access) {
  return static_cast<std::int64_t>(access.getDataLayout().getTypeAllocSize(llvm::getLoadStoreType(&access)));
}

/// How many elements lie from one lane's to the next; 0 unless they could be the fields of a record.
std::int64_t count_fields(Instruction& access, const Shapes& shapes) {
  const Value* address = llvm::getLoadStorePointerOperand(&access);
  if (address == nullptr || access.isAtomic() || access.isVolatile()) return 0;
  const Shape shape = shapes.of(address);
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const std::int64_t count = shape.stride / size_of(access);
  return !shape.varies && stored_type(type) == type && shape.stride % size_of(access) == 0 && count >= 2 &&
                 count <= max_fields
             ? count
             : 0;
}

class Finder {
 public:
  Finder(llvm::Function& thread, const Shapes& shapes) : thread_(thread), shapes_(shapes) {}

  std::optional<RecordAccess> starting_at(Instruction& first) {
    const std::int64_t count = count_fields(first, shapes_), size = count != 0 ? size_of(first) : 0;
    if (count == 0 || taken_.contains(&first)) return std::nullopt;
    if (!distances_) distances_.emplace(thread_);
    const bool is_load = llvm::isa<llvm::LoadInst>(first);
    std::map<std::int64_t, Instruction*> found{{0, &first}};
    Instruction* last = &first;
    for (Instruction* next = first.getNextNode(); next != nullptr && std::ssize(found) < count;
         next = next->getNextNode()) {
      const bool is_alike = next->getOpcode() == first.getOpcode() && !taken_.contains(next) &&
                            count_fields(*next, shapes_) == count &&
                            llvm::getLoadStoreType(next) == llvm::getLoadStoreType(&first);
      const std::optional<std::int64_t> bytes = is_alike ? distances_->between(first, *next) : std::nullopt;
      const std::int64_t field = bytes.value_or(0) / size;
      if (bytes && *bytes % size == 0 && field - found.begin()->first < count &&
          found.rbegin()->first - field < count && found.emplace(field, next).second) {
        last = next;
      } else if (!is_hint(*next) &&
                 (next->mayHaveSideEffects() || (!is_load && next->mayReadFromMemory() &&
                                                 !next->hasMetadata(llvm::LLVMContext::MD_invariant_load)))) {
        break;
      }
    }
    // What follows the last lane's last field may be on another page, unless the record is aligned.
    const auto& [least, lowest] = *found.begin();
    const bool is_readable = found.rbegin()->first - least == count - 1 ||
                             (llvm::isPowerOf2_64(count) && llvm::getLoadStoreAlignment(lowest).value() >=
                                                                static_cast<std::uint64_t>(count * size));
    if (is_load ? !is_readable || found.size() < 2 : std::ssize(found) < count) return std::nullopt;

    RecordAccess access{.leader = is_load ? &first : last};
    access.fields.resize(count);
    for (const auto& [field, member] : found) {
      access.fields[field - least] = member;
      taken_.insert(member);
    }
    return access;
  }

 private:
  llvm::Function& thread_;
  const Shapes& shapes_;
  std::optional<Distances> distances_;
  llvm::DenseSet<const Instruction*> taken_;
};

}  // namespace

std::vector<RecordAccess> find_record_accesses(llvm::Function& thread, const Shapes& shapes) {
  std::vector<RecordAccess> accesses;
  Finder finder(thread, shapes);
  for (llvm::BasicBlock& block : thread) {
    for (Instruction& instruction : block) {
      if (std::optional<RecordAccess> access = finder.starting_at(instruction))
        accesses.push_back(std::move(*access));
    }
  }
  // Then no breakup falls between them.
  for (const RecordAccess& access : accesses) {
    for (Instruction* field : access.fields) {
      if (field != access.leader && llvm::isa<llvm::StoreInst>(access.leader))
        field->moveBefore(access.leader);
    }
  }
  return accesses;
}

void emit_record_access(const RecordAccess& access, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  const unsigned count = access.fields.size();
  llvm::Type* type = llvm::getLoadStoreType(access.leader);
  Value* start =
      builder.CreateGEP(type, lanes.get(llvm::getLoadStorePointerOperand(access.leader)),
                        builder.getInt64(access.fields.begin() - llvm::find(access.fields, access.leader)));
  if (llvm::isa<llvm::StoreInst>(access.leader)) {
    llvm::SmallVector<Value*> columns;
    for (Instruction* field : access.fields) columns.push_back(lanes.vector(field->getOperand(0)));
    Value* records = builder.CreateShuffleVector(llvm::concatenateVectors(builder, columns),
                                                 llvm::createInterleaveMask(builder.width, count));
    builder.CreateAlignedStore(records, start, llvm::Align());
    return;
  }
  Value* records = builder.CreateAlignedLoad(llvm::FixedVectorType::get(type, count * builder.width), start,
                                             llvm::Align());
  for (unsigned i = 0; i < count; ++i) {
    if (access.fields[i] != nullptr)
      lanes.set(access.fields[i],
                builder.CreateShuffleVector(records, llvm::createStrideMask(i, count, builder.width)));
  }
}

}  // namespace hone::backend::cpu
