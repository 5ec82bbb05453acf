#include "backends/cpu/compiler/gang/fields.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "backends/cpu/compiler/gang/bytes.h"
#include "backends/cpu/compiler/gang/emit.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Values of one type, which a vector holds for the first lane, then for the second, and so on.
using Fields = std::vector<Value*>;

constexpr std::size_t max_fields = 16;
/// Bounds the time and the stack that a long computation takes.
constexpr std::size_t max_steps = 256;

/// How the vector of some fields is made.
struct Step {
  enum class Kind : std::uint8_t {
    /// From the vector of each field.
    shuffle,
    /// As the gang loaded them.
    load,
    /// The same instruction makes each, from those of `inputs`.
    operation,
    /// Each is zero but for `piece` of its share of the one input.
    unpacking,
    /// Each is `piece` of several fields of the one input, end to end.
    packing,
  };

  Kind kind = Kind::shuffle;
  std::vector<Fields> inputs;
  Piece piece;
  Value* result = nullptr;
};

bool is_alike(const Instruction& one, const Value* value) {
  const auto* other = llvm::dyn_cast<Instruction>(value);
  return other != nullptr && one.isSameOperationAs(other) && one.getParent() == other->getParent() &&
         (!llvm::isa<llvm::FPMathOperator>(one) || !(one.getFastMathFlags() != other->getFastMathFlags()));
}

/// Whether that operand of an intrinsic stays a scalar, as its callee does.
bool stays_scalar(const llvm::Use& operand) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(operand.getUser());
  return call != nullptr && (call->isCallee(&operand) || llvm::isVectorIntrinsicWithScalarOpAtArg(
                                                             call->getIntrinsicID(), operand.getOperandNo()));
}

class Combiner {
 public:
  Combiner(llvm::ArrayRef<Instruction*> stores, const Plan& plan, Lanes& lanes)
      : plan_(plan), lanes_(lanes), builder_(lanes.builder), block_(stores[0]->getParent()) {
    passed_.insert(stores.begin(), stores.end());
  }

  void study(const Fields& fields) {
    if (steps_.contains(fields)) return;
    const Step& step = steps_[fields] = choose(fields);
    for (const Fields& input : step.inputs) study(input);
  }

  /// What is also needed field by field would be computed twice.
  bool gains() const {
    int spared = 0;
    bool spares_any = false;
    for (const auto& [fields, step] : steps_) {
      const auto is_used_elsewhere = [&](const Value* field) {
        return llvm::any_of(field->users(), [&](const Value* user) { return !passed_.contains(user); });
      };
      if (step.kind == Step::Kind::operation && llvm::any_of(fields, is_used_elsewhere)) return false;
      const bool spares =
          step.kind == Step::Kind::load || (step.kind == Step::Kind::unpacking && step.inputs[0].size() == 1);
      const bool costs = step.kind == Step::Kind::shuffle && fields.size() > 1 && !are_uniform(fields);
      spared += spares ? 1 : costs ? -1 : 0;
      spares_any |= spares;
    }
    return spares_any && spared >= 0;
  }

  Value* emit(const Fields& fields) {
    Step& step = steps_.at(fields);
    if (step.result == nullptr) step.result = emit(fields, step);
    return step.result;
  }

 private:
  bool are_uniform(const Fields& fields) const {
    return llvm::all_of(fields, [&](const Value* field) { return plan_.shapes.of(field).is_uniform(); });
  }

  Step choose(const Fields& fields) {
    if (are_uniform(fields) || (fields.size() > 1 && llvm::all_equal(fields)) || steps_.size() > max_steps)
      return {};
    const auto record = plan_.record_of.find(llvm::dyn_cast<Instruction>(fields[0]));
    if (record != plan_.record_of.end() && llvm::equal(plan_.records[record->second].fields, fields))
      return {.kind = Step::Kind::load};
    std::vector<llvm::SmallVector<Piece, 4>> pieces;
    for (Value* field : fields) pieces.push_back(pieces_of(field, passed_));
    std::optional<Step> step = as_packing(fields, pieces);
    if (!step && fields.size() > 1) step = as_unpacking(fields, pieces);
    if (!step && fields.size() > 1) step = as_operation(fields);
    return step.value_or(Step{});
  }

  static std::optional<Step> as_packing(const Fields& fields,
                                        llvm::ArrayRef<llvm::SmallVector<Piece, 4>> pieces) {
    const std::size_t count = pieces[0].size();
    if (count < 2 || count * fields.size() > max_fields) return std::nullopt;
    const Piece& first = pieces[0][0];
    Fields sources;
    if (count * first.bytes != bytes_of(fields[0])) return std::nullopt;
    for (const llvm::ArrayRef<Piece> parts : pieces) {
      if (parts.size() != count) return std::nullopt;
      for (const Piece& piece : parts) {
        if (piece.source->getType() != first.source->getType() || piece.from != first.from ||
            piece.bytes != first.bytes)
          return std::nullopt;
        sources.push_back(piece.source);
      }
    }
    return Step{.kind = Step::Kind::packing, .inputs = {sources}, .piece = first};
  }

  static std::optional<Step> as_unpacking(const Fields& fields,
                                          llvm::ArrayRef<llvm::SmallVector<Piece, 4>> pieces) {
    Fields sources;
    for (const auto [field, parts] : llvm::zip_equal(fields, pieces)) {
      if (parts.size() != 1 || parts[0].source->getType() != pieces[0][0].source->getType())
        return std::nullopt;
      if (sources.empty() || sources.back() != parts[0].source) sources.push_back(parts[0].source);
    }
    const Piece& first = pieces[0][0];
    const std::size_t size = bytes_of(first.source), share = size * sources.size() / fields.size();
    if (sources == fields || !llvm::isPowerOf2_64(share) || share * fields.size() != size * sources.size() ||
        first.from + first.bytes > share)
      return std::nullopt;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Piece& piece = pieces[i][0];
      if (piece.source != sources[i * share / size] || piece.from != i * share % size + first.from ||
          piece.to != first.to || piece.bytes != first.bytes)
        return std::nullopt;
    }
    return Step{.kind = Step::Kind::unpacking, .inputs = {sources}, .piece = first};
  }

  std::optional<Step> as_operation(const Fields& fields) {
    auto* first = llvm::dyn_cast<Instruction>(fields[0]);
    if (first == nullptr || first->getParent() != block_ || first->isIntDivRem() ||
        first->getType()->isStructTy() || !plan_.shapes.of(first).varies ||
        is_lanewise(*first, plan_.shapes) ||
        !llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                   llvm::IntrinsicInst>(first) ||
        !llvm::all_of(fields, [&](const Value* field) { return is_alike(*first, field); }))
      return std::nullopt;
    Step step{.kind = Step::Kind::operation};
    for (const llvm::Use& operand : first->operands()) {
      Fields input;
      for (Value* field : fields)
        input.push_back(llvm::cast<Instruction>(field)->getOperand(operand.getOperandNo()));
      if (!stays_scalar(operand)) {
        step.inputs.push_back(std::move(input));
      } else if (!llvm::all_equal(input)) {
        return std::nullopt;
      }
    }
    passed_.insert(fields.begin(), fields.end());
    return step;
  }

  llvm::Type* vector_of(llvm::Type* type, std::size_t fields) const {
    return llvm::FixedVectorType::get(type, fields * builder_.width);
  }

  /// Sees `values` as `fields` integers for each lane, and moves the piece of each to one of `bytes`.
  Value* take_piece(Value* values, std::size_t fields, const Piece& piece, unsigned bytes) {
    const std::uint64_t bits = values->getType()->getPrimitiveSizeInBits() / (fields * builder_.width);
    values = builder_.CreateBitCast(values, vector_of(builder_.getIntNTy(bits), fields));
    if (piece.from != 0) values = builder_.CreateLShr(values, std::uint64_t{8} * piece.from);
    values = builder_.CreateZExtOrTrunc(values, vector_of(builder_.getIntNTy(8 * bytes), fields));
    if (piece.to != 0) values = builder_.CreateShl(values, std::uint64_t{8} * piece.to);
    const bool has_more = piece.from + piece.bytes < bits / 8 && piece.to + piece.bytes < bytes;
    return has_more ? builder_.CreateAnd(values,
                                         llvm::APInt::getLowBitsSet(8 * bytes, 8 * (piece.to + piece.bytes)))
                    : values;
  }

  Value* emit(const Fields& fields, const Step& step) {
    llvm::Type* type = vector_of(fields[0]->getType(), fields.size());
    switch (step.kind) {
      case Step::Kind::shuffle: return interleave(fields, lanes_);
      case Step::Kind::load: return loaded_records(fields[0], lanes_);
      case Step::Kind::unpacking:
        return builder_.CreateBitCast(
            take_piece(emit(step.inputs[0]), fields.size(), step.piece, bytes_of(fields[0])), type);
      case Step::Kind::packing:
        return builder_.CreateBitCast(
            take_piece(emit(step.inputs[0]), step.inputs[0].size(), step.piece, step.piece.bytes), type);
      case Step::Kind::operation: break;
    }
    auto* first = llvm::cast<Instruction>(fields[0]);
    llvm::SmallVector<Value*> operands;
    auto input = step.inputs.begin();
    for (const llvm::Use& operand : first->operands())
      operands.push_back(stays_scalar(operand) ? lanes_.get(operand) : emit(*input++));
    if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(first)) {
      return builder_.CreateIntrinsic(type, call->getIntrinsicID(), llvm::ArrayRef(operands).drop_back(),
                                      llvm::isa<llvm::FPMathOperator>(call) ? call : nullptr);
    }
    Instruction* made = builder_.copy(*first, operands);
    made->mutateType(type);
    made->dropPoisonGeneratingAnnotations();
    return made;
  }

  const Plan& plan_;
  Lanes& lanes_;
  GangBuilder& builder_;
  const llvm::BasicBlock* block_;
  std::map<Fields, Step> steps_;
  /// The instructions whose work the steps do.
  llvm::SmallPtrSet<const Value*, 32> passed_;
};

}  // namespace

Value* emit_fields_together(llvm::ArrayRef<Instruction*> stores, const Plan& plan, Lanes& lanes) {
  Fields fields;
  for (const Instruction* store : stores) fields.push_back(store->getOperand(0));
  Combiner combiner(stores, plan, lanes);
  combiner.study(fields);
  return combiner.gains() ? combiner.emit(fields) : nullptr;
}

}  // namespace hone::backend::cpu
