#include "backends/cpu/scratch.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace hone::backend::cpu {
namespace {

/// The memory follows it.
struct alignas(256) Piece {
  std::size_t bytes;
  Piece* next = nullptr;
};

/// From the smallest to the largest.
constinit thread_local Piece* idle = nullptr;
/// A destructor may still launch after that of `Sweeper`.
constinit thread_local bool has_ended = false;

struct Sweeper {
  ~Sweeper() {
    has_ended = true;
    while (idle != nullptr) std::free(std::exchange(idle, idle->next));
  }
};

}  // namespace

void* take_scratch(std::size_t bytes) {
  Piece** link = &idle;
  while (*link != nullptr && (*link)->bytes < bytes && (*link)->next != nullptr) link = &(*link)->next;
  if (Piece* const piece = *link) {
    *link = piece->next;
    if (piece->bytes >= bytes) return piece + 1;
    std::free(piece);
  }
  static thread_local const Sweeper sweeper;
  void* memory = nullptr;
  if (bytes >> 62 != 0 || posix_memalign(&memory, alignof(Piece), sizeof(Piece) + bytes) != 0) return nullptr;
  return new (memory) Piece{bytes} + 1;
}

void give_back_scratch(void* memory) noexcept {
  Piece* const piece = static_cast<Piece*>(memory) - 1;
  if (has_ended) return std::free(piece);
  Piece** link = &idle;
  while (*link != nullptr && (*link)->bytes < piece->bytes) link = &(*link)->next;
  piece->next = std::exchange(*link, piece);
}

}  // namespace hone::backend::cpu
