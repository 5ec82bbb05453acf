// A row that several threads reduce: held whole in their registers, or read chunk by chunk.
#pragma once

#include <hone/tile/access.cuh>

namespace hone {

/// How `Threads` adjacent workers, in each of the `Blocks` of a cluster, share a row of `T`s. `Reduction` is
/// its place in `reduction_loops`. Where that is null the row is one chunk, and has at most `Width` elements.
template <int Reduction, class T, int Width, int Threads = workers, int Blocks = 1>
class Row {
  static_assert(Threads > 0 && (Threads & (Threads - 1)) == 0 && workers % Threads == 0,
                "a row's threads are a power of two that divides the workers");
  static_assert(Blocks == 1 || detail::has_clusters, "clusters need compute capability 9.0");
  static_assert(Blocks == 1 || block_threads == workers,
                "a row of a cluster cannot have loader warps beside it");
  static constexpr int lanes = Threads * Blocks;

 public:
  static constexpr bool is_whole = config::reduction_loops[Reduction].value_or(0) == 0;
  /// The elements of 16 bytes.
  static constexpr int vector = 16 / sizeof(T);
  /// A thread's values in a chunk.
  static constexpr int size =
      (((is_whole ? Width : config::reduction_loops[Reduction].value) - 1) / (lanes * vector) + 1) * vector;

  /// Workers whose row is not `present` read only the fill and write nothing, and still call `reduce`.
  __device__ __forceinline__ explicit Row(int64_t length, bool present = true)
      : length_(length),
        lane_(present && is_worker() ? blockIdx.x % Blocks * Threads + threadIdx.x % Threads : absent) {
    if constexpr (is_whole) HONE_TILE_CHECK(length <= size * lanes, "a row is longer than its Width");
  }

  __device__ __forceinline__ int chunks() const {
    return is_whole ? 1 : (length_ + size * lanes - 1) / (size * lanes);
  }
  /// The place in the row of value `i` of a chunk. It may be past the end.
  __device__ __forceinline__ int64_t index(int chunk, int i) const { return start(chunk) + offset(i); }

  /// Combines the `value`s of the row's threads, and gives each the result. All the workers must call it.
  /// `combine` is commutative, and `Value` is made of 4-byte words.
  template <class Value, class Combine>
  __device__ __forceinline__ Value reduce(Value value, Combine combine) const {
    constexpr int in_warp = Threads < 32 ? Threads : 32, in_block = Threads / in_warp,
                  parts = in_block * Blocks;
    static_assert((Blocks & (Blocks - 1)) == 0, "a row's blocks are a power of two");
    if (!is_worker()) return value;
    value = butterfly<in_warp>(value, combine);
    if constexpr (parts > 1) {
      constexpr int width = parts < in_warp ? parts : in_warp;
      __shared__ Words<Value> partials[workers / in_warp];
      if (threadIdx.x % in_warp == 0) partials[threadIdx.x / in_warp] = detail::bits_as<Words<Value>>(value);
      const auto part = [&](unsigned i) {
        const Words<Value>* place = partials + threadIdx.x / Threads * in_block + i % in_block;
        if constexpr (Blocks > 1) place = detail::in_block(place, i / in_block);
        return detail::bits_as<Value>(Words<Value>(*place));
      };
      if constexpr (Blocks > 1) {
        detail::sync_cluster();
      } else {
        sync_workers();
      }
      value = part(threadIdx.x % width);
#pragma unroll
      for (int first = width; first < parts; first += width)
        value = combine(value, part(first + threadIdx.x % width));
      value = butterfly<width>(value, combine);
      // No block may end, or reduce again, while its partial results are being read.
      if constexpr (Blocks > 1) {
        detail::meet_cluster();
      } else {
        sync_workers();
      }
    }
    return value;
  }

 private:
  template <class, int, class>
  friend class RowAccess;

  /// A lane that lies past the end of any chunk.
  static constexpr int absent = size * lanes;

  template <class Value>
  struct Words {
    static_assert(sizeof(Value) % 4 == 0, "Row::reduce takes a value made of 4-byte words");
    uint32_t words[sizeof(Value) / 4];
  };

  template <int Span, class Value, class Combine>
  __device__ __forceinline__ static Value butterfly(Value value, Combine combine) {
#pragma unroll
    for (int distance = Span / 2; distance > 0; distance /= 2) {
      auto other = detail::bits_as<Words<Value>>(value);
#pragma unroll
      for (uint32_t& word : other.words) word = __shfl_xor_sync(0xffffffff, word, distance);
      value = combine(value, detail::bits_as<Value>(other));
    }
    return value;
  }

  /// Whether a thread has runs of `vector` adjacent elements. If not, adjacent threads have adjacent ones.
  __device__ __forceinline__ bool has_runs() const {
    constexpr bool wants_runs = [] {
      constexpr auto modes = config::indexing;
      for (int access = 0; access <= modes.size(); ++access) {
        if (modes[access] != Indexing::pointer) return true;
      }
      return false;
    }();
    return wants_runs && length_ % vector == 0;
  }
  __device__ __forceinline__ int64_t start(int chunk) const {
    return is_whole ? 0 : int64_t{chunk} * (size * lanes);
  }
  __device__ __forceinline__ int run_offset(int run) const { return (run * lanes + lane_) * vector; }
  __device__ __forceinline__ int offset(int i) const {
    return has_runs() ? run_offset(i / vector) + i % vector : i * lanes + lane_;
  }
  /// The elements that a chunk has.
  __device__ __forceinline__ int left(int chunk) const {
    return is_whole ? int(length_) : int(min(length_ - start(chunk), int64_t{size * lanes}));
  }

  int64_t length_;
  int lane_;
};

/// Moves a thread's share of a chunk between memory and 32-bit or 64-bit words. Not part of the API.
template <class Row, int Access, class T>
class RowAccess {
  static constexpr int run_bytes = Row::vector * sizeof(T), piece_bytes = run_bytes < 16 ? run_bytes : 16;
  static_assert(run_bytes >= 4, "make the Row of a narrower type");
  using Element = detail::Bits<sizeof(T)>;
  using Word = detail::Bits<sizeof(T) <= 4 ? 4 : 8>;
  static constexpr int in_word = sizeof(Word) / sizeof(T), in_piece = piece_bytes / sizeof(T);
  struct Piece {
    Word words[piece_bytes / sizeof(Word)];
  };

 public:
  __device__ __forceinline__ void load(const Row& row, const T* data, int chunk, Wide<T> fill) {
    data += row.start(chunk);
    const int left = row.left(chunk);
    const Word blank = detail::bits_as<Element>(T(fill));
    if (takes_pieces(row, data)) {
#pragma unroll
      for (int i = 0; i < Row::size; i += in_piece) {
        Piece& piece = pieces_[i / in_piece];
#pragma unroll
        for (Word& word : piece.words) word = blank * (Word(-1) / Element(-1));
        const int run = row.run_offset(i / Row::vector);
        if (run < left)
          piece =
              detail::bits_as<Piece>(detail::load_bits<Access, piece_bytes>(data + run + i % Row::vector));
      }
    } else {
#pragma unroll
      for (int i = 0; i < Row::size; ++i) {
        const int at = row.offset(i);
        const Word element = at < left ? detail::load_bits<Access, sizeof(T)>(data + at) : blank;
        word(i) = (i % in_word == 0 ? 0 : word(i)) | element << i % in_word * 8 * sizeof(T);
      }
    }
  }

  __device__ __forceinline__ void store(const Row& row, T* data, int chunk) {
    data += row.start(chunk);
    const int left = row.left(chunk);
    if (takes_pieces(row, data)) {
#pragma unroll
      for (int i = 0; i < Row::size; i += in_piece) {
        using Bits = detail::Bits<piece_bytes>;
        const int run = row.run_offset(i / Row::vector);
        if (run < left)
          *reinterpret_cast<Bits*>(data + run + i % Row::vector) =
              detail::bits_as<Bits>(pieces_[i / in_piece]);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Row::size; ++i) {
        const int at = row.offset(i);
        if (at < left) reinterpret_cast<Element*>(data)[at] = Element(word(i) >> i % in_word * 8 * sizeof(T));
      }
    }
  }

  __device__ __forceinline__ Values<Wide<T>, Row::size> get() {
    Values<Wide<T>, Row::size> values;
#pragma unroll
    for (int i = 0; i < Row::size; ++i) values[i] = detail::unpack<T>(word(i), i % in_word);
    return values;
  }

  template <class Value>
  __device__ __forceinline__ void set(const Values<Value, Row::size>& values) {
#pragma unroll
    for (int i = 0; i < Row::size; i += in_word) {
      if constexpr (in_word == 1) word(i) = detail::bits_as<Word>(T(values[i]));
      if constexpr (in_word >= 2) word(i) = pack<T>(values[i], values[i + 1]);
      if constexpr (in_word == 4) word(i) |= Word(pack<T>(values[i + 2], values[i + 3])) << 16;
    }
  }

 private:
  __device__ __forceinline__ static bool takes_pieces(const Row& row, const T* data) {
    return detail::indexing<Access> != Indexing::pointer && row.has_runs() &&
           reinterpret_cast<uintptr_t>(data) % piece_bytes == 0;
  }
  __device__ __forceinline__ Word& word(int i) { return pieces_[i / in_piece].words[i % in_piece / in_word]; }

  Piece pieces_[Row::size / in_piece];
};

/// Gives `[chunk]` of the row at `data`, as `Values<Wide<T>, Row::size>`, with `fill` past its end. A whole
/// row is loaded here, once; a chunk is loaded each time.
template <int Access, class Row, class T>
__device__ __forceinline__ auto read(const Row& row, const T* data, Wide<T> fill = 0) {
  struct Reader {
    __device__ __forceinline__ auto operator[](int chunk) const {
      RowAccess<Row, Access, T> access = held;
      if constexpr (!Row::is_whole) access.load(row, data, chunk, fill);
      return access.get();
    }

    Row row;
    const T* data;
    Wide<T> fill;
    RowAccess<Row, Access, T> held;
  } reader{row, data, fill, {}};
  if constexpr (Row::is_whole) reader.held.load(row, data, 0, fill);
  return reader;
}

/// Converts a chunk's values and stores them in the row at `data`, but for those past its end.
template <int Access, class Row, class T, class Value>
__device__ __forceinline__ void write(const Row& row, T* data, int chunk,
                                      const Values<Value, Row::size>& values) {
  RowAccess<Row, Access, T> access;
  access.set(values);
  access.store(row, data, chunk);
}

}  // namespace hone
