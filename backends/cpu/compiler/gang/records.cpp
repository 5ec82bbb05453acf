#include "backends/cpu/compiler/gang/records.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/VectorUtils.h>

#include <map>

#include "backends/cpu/compiler/analyses.h"
#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t max_fields = 16;

/// In bytes.
std::optional<std::int64_t> distance(Instruction& from, Instruction& to, llvm::ScalarEvolution& evolution) {
  const auto address = [&](Instruction& access) {
    return evolution.getSCEV(llvm::getLoadStorePointerOperand(&access));
  };
  const auto* bytes = llvm::dyn_cast<llvm::SCEVConstant>(evolution.getMinusSCEV(address(to), address(from)));
  return bytes != nullptr ? bytes->getAPInt().trySExtValue() : std::nullopt;
}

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
    if (!analyses_) analyses_.emplace(thread_);
    const bool is_load = llvm::isa<llvm::LoadInst>(first);
    std::map<std::int64_t, Instruction*> found{{0, &first}};
    Instruction* last = &first;
    for (Instruction* next = first.getNextNode(); next != nullptr && std::ssize(found) < count;
         next = next->getNextNode()) {
      const bool is_alike = next->getOpcode() == first.getOpcode() && !taken_.contains(next) &&
                            count_fields(*next, shapes_) == count &&
                            llvm::getLoadStoreType(next) == llvm::getLoadStoreType(&first);
      const std::optional<std::int64_t> bytes =
          is_alike ? distance(first, *next, analyses_->evolution) : std::nullopt;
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
  std::optional<Analyses> analyses_;
  llvm::DenseSet<const Instruction*> taken_;
};

Value* start_of(const RecordAccess& access, const Lanes& lanes) {
  const std::ptrdiff_t back = access.fields.begin() - llvm::find(access.fields, access.leader);
  return lanes.builder.CreateGEP(llvm::getLoadStoreType(access.leader),
                                 lanes.get(llvm::getLoadStorePointerOperand(access.leader)),
                                 lanes.builder.getInt64(back));
}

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

void load_records(const RecordAccess& access, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  const unsigned count = access.fields.size();
  Value* records =
      builder.CreateAlignedLoad(llvm::FixedVectorType::get(access.leader->getType(), count * builder.width),
                                start_of(access, lanes), llvm::Align());
  for (unsigned i = 0; i < count; ++i) {
    if (access.fields[i] != nullptr)
      lanes.set(access.fields[i],
                builder.CreateShuffleVector(records, llvm::createStrideMask(i, count, builder.width)));
  }
}

Value* loaded_records(Value* field, const Lanes& lanes) {
  return llvm::cast<llvm::ShuffleVectorInst>(lanes.get(field))->getOperand(0);
}

Value* interleave(llvm::ArrayRef<Value*> fields, const Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  const unsigned count = fields.size();
  if (count == 1) return lanes.vector(fields[0]);
  if (llvm::all_equal(fields)) {
    return lanes.shapes.of(fields[0]).is_uniform()
               ? builder.CreateVectorSplat(count * builder.width, lanes.get(fields[0]))
               : builder.CreateShuffleVector(lanes.vector(fields[0]),
                                             llvm::createReplicatedMask(count, builder.width));
  }
  llvm::SmallVector<Value*> columns;
  for (Value* field : fields) columns.push_back(lanes.vector(field));
  return builder.CreateShuffleVector(llvm::concatenateVectors(builder, columns),
                                     llvm::createInterleaveMask(builder.width, count));
}

void store_records(const RecordAccess& access, Value* records, Lanes& lanes) {
  store_vector(records, start_of(access, lanes), lanes.builder);
}

}  // namespace hone::backend::cpu
