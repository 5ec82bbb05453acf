// How each value of a thread differs between the lanes of a gang.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <optional>

namespace hone::backend::cpu {

/// Unless it varies freely, lane `k` holds `first + k * stride`, wrapping as its type does. The gang then
/// keeps only `first`, in a scalar.
struct Shape {
  bool varies = false;
  /// In bytes for a pointer.
  std::int64_t stride = 0;
  /// The lowest `known` bits of `first` are `low`.
  unsigned known = 0;
  std::uint64_t low = 0;

  bool is_uniform() const { return !varies && stride == 0; }
  bool operator==(const Shape&) const = default;
};

inline constexpr Shape varying{.varies = true};

/// What a gang may take for granted, provided that it checks, and breaks up if it is not so.
enum class Guesses : std::uint8_t {
  /// Some lanes may be idle, and the gang cannot break up.
  none,
  /// That no index wraps between the lanes.
  no_wrapping,
  /// Also that they share a quotient, as those of one row do in `i / columns`.
  same_quotient,
};

class Shapes {
 public:
  Shapes(llvm::Function& function, unsigned width, Guesses guesses)
      : function_(function), width_(width), guesses_(guesses) {}

  /// For parameters, and for the phis at which lanes that had parted meet. Returns whether that is news.
  bool assume(const llvm::Value* value, const Shape& shape);
  /// Derives the shapes of all instructions.
  void solve();

  Shape of(const llvm::Value* value) const;
  /// Whether the instruction's shape rests on a guess.
  bool is_guess(const llvm::Instruction* instruction) const { return guessed_.contains(instruction); }
  /// The least number of low bits in which the lanes can differ, if all the others are surely equal.
  std::optional<unsigned> differing_bits(const Shape& shape) const;
  unsigned width() const { return width_; }

 private:
  Shape derive(const llvm::Instruction& instruction, bool& is_guess) const;
  Shape derive_merge(llvm::ArrayRef<llvm::Use> inputs) const;
  Shape derive_address(const llvm::GetElementPtrInst& address) const;
  Shape derive_cast(const llvm::CastInst& cast, bool& is_guess) const;
  Shape derive_bits(const llvm::Instruction& instruction, bool& is_guess) const;
  Shape derive_division(const llvm::Instruction& instruction, bool& is_guess) const;
  Shape derive_comparison(const llvm::ICmpInst& compare) const;
  Shape fit(Shape shape, const llvm::Type* type) const;

  llvm::Function& function_;
  unsigned width_;
  Guesses guesses_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseSet<const llvm::Instruction*> guessed_;
};

}  // namespace hone::backend::cpu
