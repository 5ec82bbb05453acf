// Sees through the shifts, masks and casts by which narrow values are packed into words and taken out again.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Value.h>

namespace hone::backend::cpu {

/// Adjacent bytes of `source`, from `from` on, that another value has from `to` on.
struct Piece {
  llvm::Value* source = nullptr;
  unsigned from = 0;
  unsigned to = 0;
  unsigned bytes = 0;
};

/// 0 unless it is a number of whole bytes, and at most eight.
unsigned bytes_of(const llvm::Value* value);

/// Lowest first; the other bytes are zero. A value that is not made of others is its own one piece. The
/// instructions between the value and the sources are added to `passed`.
llvm::SmallVector<Piece, 4> pieces_of(llvm::Value* value, llvm::SmallPtrSetImpl<const llvm::Value*>& passed);

}  // namespace hone::backend::cpu
