#include "backends/cpu/compiler/gang/bytes.h"

#include <llvm/IR/PatternMatch.h>

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned max_bytes = 8;
/// Enough for eight bytes that are joined one by one.
constexpr unsigned max_depth = 12;

/// With no source, it is zero.
struct Byte {
  Value* source = nullptr;
  unsigned index = 0;
};
using Bytes = std::array<Byte, max_bytes>;

class Tracer {
 public:
  explicit Tracer(llvm::SmallPtrSetImpl<const Value*>& passed) : passed_(passed) {}

  Bytes trace(Value* value, unsigned depth = max_depth) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    std::optional<Bytes> bytes =
        instruction != nullptr && depth != 0 ? follow(*instruction, depth - 1) : std::nullopt;
    if (bytes) {
      passed_.insert(value);
    } else {
      bytes.emplace();
      for (unsigned i = 0; i < max_bytes; ++i) (*bytes)[i] = {value, i};
    }
    std::fill(bytes->begin() + bytes_of(value), bytes->end(), Byte{});
    return *bytes;
  }

 private:
  std::optional<Bytes> follow(Instruction& instruction, unsigned depth) {
    Value *left = nullptr, *right = nullptr;
    std::uint64_t number = 0;
    if (llvm::isa<llvm::BitCastInst, llvm::TruncInst, llvm::ZExtInst>(instruction)) {
      left = instruction.getOperand(0);
      return bytes_of(left) != 0 ? std::optional(trace(left, depth)) : std::nullopt;
    }
    if (match(&instruction, m_LogicalShift(m_Value(left), m_ConstantInt(number)))) {
      if (number % 8 != 0 || number / 8 >= bytes_of(left)) return std::nullopt;
      const Bytes from = trace(left, depth);
      const auto count = static_cast<std::ptrdiff_t>(number / 8);
      Bytes to;
      if (instruction.getOpcode() == Instruction::Shl) {
        std::copy(from.begin(), from.end() - count, to.begin() + count);
      } else {
        std::copy(from.begin() + count, from.end(), to.begin());
      }
      return to;
    }
    if (match(&instruction, m_And(m_Value(left), m_ConstantInt(number)))) {
      Bytes bytes = trace(left, depth);
      for (Byte& byte : bytes) {
        const std::uint64_t kept = std::exchange(number, number >> 8) & 0xFF;
        if (kept == 0) byte = {};
        if (kept != 0xFF && byte.source != nullptr) return std::nullopt;
      }
      return bytes;
    }
    if (!match(&instruction, m_Or(m_Value(left), m_Value(right)))) return std::nullopt;
    Bytes bytes = trace(left, depth);
    const Bytes others = trace(right, depth);
    for (const auto [byte, other] : llvm::zip_equal(bytes, others)) {
      if (other.source == nullptr) continue;
      if (byte.source != nullptr) return std::nullopt;
      byte = other;
    }
    return bytes;
  }

  llvm::SmallPtrSetImpl<const Value*>& passed_;
};

}  // namespace

unsigned bytes_of(const Value* value) {
  const llvm::Type* type = value->getType();
  const unsigned bits = type->isIntegerTy() || type->isFloatingPointTy() ? type->getScalarSizeInBits() : 0;
  return bits % 8 == 0 && bits <= 8 * max_bytes ? bits / 8 : 0;
}

llvm::SmallVector<Piece, 4> pieces_of(Value* value, llvm::SmallPtrSetImpl<const Value*>& passed) {
  if (bytes_of(value) == 0) return {{.source = value}};
  const Bytes bytes = Tracer(passed).trace(value);
  llvm::SmallVector<Piece, 4> pieces;
  for (unsigned i = 0; i < max_bytes; ++i) {
    const auto [source, index] = bytes[i];
    if (source == nullptr) continue;
    if (i != 0 && bytes[i - 1].source == source && bytes[i - 1].index + 1 == index) {
      ++pieces.back().bytes;
    } else {
      pieces.push_back({.source = source, .from = index, .to = i, .bytes = 1});
    }
  }
  return pieces;
}

}  // namespace hone::backend::cpu
