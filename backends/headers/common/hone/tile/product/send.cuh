// The ways from a Fragment to a tensor, through an outbox.
#pragma once

#include <hone/tile/outbox.cuh>
#include <hone/tile/product/fragment.cuh>

namespace hone {

/// The buffer of one warp for `send`: 128 bytes of each of its rows in a band.
template <Cores By, class T>
using Panel = SharedTile<T, warp_rows<By>, 128 / sizeof(T)>;

/// Stores a tile with its first element `at` that place, through an outbox of Panels for each warp. A tile
/// whose rows are no multiple of 128 bytes long must end at the tensor's edge.
template <Cores By, int Rows, int Columns, int Threads, class Tensor, class T, int Buffers, int Rank,
          bool IsTma, int PanelRows, int Width>
__device__ __forceinline__ void send(
    Outbox<Threads, Tensor, SharedTile<T, PanelRows, Width>, Buffers, Rank, IsTma>& outbox,
    const Fragment<By, Rows, Columns>& sums, const detail::Given<int64_t[Rank]>& at) {
  static_assert(Threads == 32, "hone::send takes an outbox for each warp, as hone::outbox<32> makes");
  static_assert(PanelRows == warp_rows<By>, "hone::send takes an outbox of hone::Panel");
  constexpr int in_band = Fragment<By, Rows, Columns>::in_band, in_panel = PanelRows * Width / 32;
  HONE_TILE_CHECK(Columns % Width == 0 || at[Rank - 1] + Columns >= outbox.tensor().shape[Rank - 1],
                  "a tile that does not fill its last panel must end at the tensor's edge");
  int64_t place[Rank];
#pragma unroll
  for (int axis = 0; axis < Rank; ++axis) place[axis] = at[axis];
#pragma unroll
  for (int band = 0; band < sums.bands; ++band) {
    place[Rank - 2] = at[Rank - 2] + band * sums.band_rows + threadIdx.x / 32 * PanelRows;
    HONE_TILE_UNROLL
    for (int first = 0; first < in_band; first += in_panel) {
      place[Rank - 1] = at[Rank - 1] + first / in_panel * Width;
      outbox.send(place, [&](auto& panel) {
        HONE_TILE_UNROLL
        for (int i = 0; i < in_panel; i += 2) {
          if (first + i >= in_band) break;
          const int from = band * in_band + first + i;
          auto& pair = panel(sums.row(sums.own_row(i)) % PanelRows, sums.column(i));
          reinterpret_cast<decltype(pack<T>(0, 0))&>(pair) = pack<T>(sums[from], sums[from + 1]);
        }
      });
    }
  }
}

namespace detail {

/// Writes the transpose of 16 rows and `Columns` columns for each warp, which are 8 or 16. Each of `pairs`
/// has two values of a Fragment.
template <int Columns, class T, int Chunk, int Rows>
__device__ __forceinline__ void write_transposed(SharedTile<T, Chunk, Rows>& buffer, int band,
                                                 int first_column, const uint32_t* pairs) {
  const int lane = threadIdx.x % 32, first_row = band * workers / 2 + threadIdx.x / 32 * 16;
#if HONE_TILE_ARCH >= 900
  const unsigned to =
      shared_address(&buffer(lane % 8 + lane / 16 * (Columns - 8), first_row + lane / 8 % 2 * 8)) +
      first_column * 128;
  if constexpr (Columns == 16) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(to), "r"(pairs[0]),
                 "r"(pairs[1])
                 : "memory");
  }
#else
#pragma unroll
  for (int i = 0; i < Columns / 2; ++i) {
    T& to = buffer(first_column + i / 4 * 8 + lane % 4 * 2 + i % 2, first_row + i / 2 % 2 * 8 + lane / 4);
    reinterpret_cast<uint16_t&>(to) = pairs[i / 2] >> i % 2 * 16;
  }
#endif
}

}  // namespace detail

/// Stores the transposes of tiles, through an outbox of all workers. Each buffer takes a *chunk* of a tile's
/// columns. All workers make the same calls.
///
/// Results of f16 or bf16 from tensor cores wait here in half the registers. So they can leave a chunk at a
/// time, while the next tile's products run. Any others leave at once.
template <class Sums, class Outbox>
class Backlog {
  static_assert(
      sizeof(Sums) == 0,
      "a hone::Backlog takes a Fragment, and an outbox of all workers whose buffers have a column for "
      "each of the fragment's rows");
};

template <Cores By, int Rows, int Columns, class Tensor, class T, int Chunk, int Buffers, int Rank,
          bool IsTma>
class Backlog<Fragment<By, Rows, Columns>,
              Outbox<workers, Tensor, SharedTile<T, Chunk, Rows>, Buffers, Rank, IsTma>> {
  using Sums = Fragment<By, Rows, Columns>;
  using Way = Outbox<workers, Tensor, SharedTile<T, Chunk, Rows>, Buffers, Rank, IsTma>;
  static_assert(Chunk <= Columns, "a buffer has at most as many rows as the tile has columns");

 public:
  __device__ __forceinline__ explicit Backlog(Way& outbox) : outbox_(outbox) {}
  Backlog(const Backlog&) = delete;
#ifndef HONE_CUDA
  ~Backlog() { HONE_TILE_CHECK(sent_ == chunks, "flush a hone::Backlog before it ends"); }
#endif

  /// Takes a tile whose first element belongs `at` that place. The one before must have been flushed.
  __device__ __forceinline__ void take(const Sums& sums, const detail::Given<int64_t[Rank]>& at) {
    HONE_TILE_CHECK(sent_ == chunks, "flush a hone::Backlog before it takes another tile");
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) place_[axis] = at[axis];
    if constexpr (counts) sent_ = 0;
    if constexpr (can_wait) {
#pragma unroll
      for (int i = 0; i < Sums::size; i += 2) waiting_[i / 2] = pack<T>(sums[i], sums[i + 1]);
    } else {
      constexpr int in_chunk = Sums::in_band * Chunk / Columns;
      HONE_TILE_UNROLL
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const int first = Sums::in_band * start_of(chunk) / Columns;
        send(chunk, [&](auto& buffer) {
          HONE_TILE_UNROLL
          for (int i = 0; i < Sums::bands * in_chunk; ++i) {
            const int from = i / in_chunk * Sums::in_band + first + i % in_chunk;
            buffer(Sums::column(i % in_chunk), Sums::row(Sums::own_row(from))) = T(sums[from]);
          }
        });
      }
    }
  }

  /// Sends one chunk, if any is left.
  __device__ __forceinline__ void send_chunk() {
    if constexpr (can_wait) {
      if (sent_ == chunks) return;
      send(sent_, [&](auto& buffer) { write_next<0, chunks>(buffer); });
      ++sent_;
    } else if constexpr (counts) {
      sent_ = min(sent_ + 1, chunks);
    }
  }

  __device__ __forceinline__ void flush() {
    if constexpr (can_wait) {
#pragma unroll
      for (int chunk = 0; chunk < chunks; ++chunk) {
        if (chunk >= sent_) send(chunk, [&](auto& buffer) { write(buffer, chunk); });
      }
    }
    if constexpr (counts) sent_ = chunks;
  }

 private:
  static constexpr int chunks = (Columns + Chunk - 1) / Chunk;
  static constexpr bool can_wait = By != Cores::plain && sizeof(T) == 2;
  /// Nothing waits on the CPU, but it finds the missing flush that would lose results on a GPU.
  static constexpr bool counts = can_wait || HONE_TILE_ARCH == 0;

  /// The last chunk may overlap the one before it.
  __device__ static constexpr int start_of(int chunk) {
    return chunk < Columns / Chunk ? chunk * Chunk : Columns - Chunk;
  }

  template <class Fill>
  __device__ __forceinline__ void send(int chunk, Fill fill) {
    outbox_.send(place_, fill);
    place_[Rank - 2] += start_of(chunk + 1) - start_of(chunk);
  }

  __device__ __forceinline__ void write(SharedTile<T, Chunk, Rows>& buffer, int chunk) const {
#pragma unroll
    for (int band = 0; band < Sums::bands; ++band) {
      const uint32_t* const pairs = waiting_ + (band * Columns + start_of(chunk)) / 4;
#pragma unroll
      for (int column = 0; column + 16 <= Chunk; column += 16)
        detail::write_transposed<16>(buffer, band, column, pairs + column / 4);
      if constexpr (Chunk % 16 != 0)
        detail::write_transposed<8>(buffer, band, Chunk - 8, pairs + (Chunk - 8) / 4);
    }
  }

  /// Registers have no index that varies, so each chunk has code of its own.
  template <int First, int End>
  __device__ __forceinline__ void write_next(SharedTile<T, Chunk, Rows>& buffer) const {
    if constexpr (End - First == 1) {
      write(buffer, First);
      // Keeps the compiler from merging the branches.
      asm volatile("// chunk %0" ::"n"(First));
    } else if (sent_ < (First + End) / 2) {
      write_next<First, (First + End) / 2>(buffer);
    } else {
      write_next<(First + End) / 2, End>(buffer);
    }
  }

  Way& outbox_;
  uint32_t waiting_[can_wait ? Sums::size / 2 : 1] = {};
  int64_t place_[Rank] = {};
  int sent_ = chunks;
};

}  // namespace hone
