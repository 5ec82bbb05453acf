// Three ways to run the blind rotation. Each gives a block to each polynomial of each ciphertext; they differ
// in how those blocks wait for each other's spectra.
//
// `key` has the shape [steps, columns, patterns, rows, levels, N / 2], and `let` reads the sizes from it: a
// new size is a new binary, with no switch over sizes anywhere.
//
// The launch bounds ask for only one block on a processor, which leaves registers for all of a step's loads
// to be in flight at once.
#include <cooperative_groups.h>

#include <utility>

#include "rotation.cuh"

namespace cg = cooperative_groups;

/// This block's `cells`: its dynamic shared memory, or else its part of `spill`.
template <bool IN_SCRATCH>
__device__ __forceinline__ double2* buffers_of_block(double2* spill, int cells) {
  extern __shared__ double2 shared[];
  return IN_SCRATCH ? spill + size_t{blockIdx.x} * cells : shared;
}

// Makes `key` from the same polynomials on the torus. The spectra hold the inverse transform's factor.
#pragma hone let N = 2 * key.shape[5]
#pragma hone grid key.size / key.shape[5]
#pragma hone block N / 16
#pragma hone shared 16 * (N / 2 + N / 16)
#pragma hone extent polynomials = 2 * key.size
#pragma hone output key
template <int N>
__global__ void __launch_bounds__(N / 16)
    transform_key(double2* key, const Torus* polynomials, const double2* twiddles) {
  using Transform = Fft<N, 8>;
  constexpr double scale = 0x1p-64 / Transform::size;
  const Torus* polynomial = polynomials + size_t{blockIdx.x} * N + threadIdx.x;
  double2 x[8];
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    x[r] = {scale * int64_t(polynomial[r * Transform::threads]),
            scale * int64_t(polynomial[r * Transform::threads + N / 2])};
  }
  Transform(twiddles).forward(x, buffers_of_block<false>(nullptr, 0));
  double2* spectrum = key + size_t{blockIdx.x} * Transform::size;
#pragma unroll
  for (int r = 0; r < 8; ++r) spectrum[key_position<N>(threadIdx.x * 8 + r)] = x[r];
}

#if defined(HONE_CPU) || __CUDA_ARCH__ >= 900
#define HAS_CLUSTERS

/// Tells the cluster that this thread's spectra are written.
template <bool IN_SCRATCH>
__device__ __forceinline__ void arrive() {
#if defined(HONE_CUDA) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  if constexpr (!IN_SCRATCH) {
    // Releasing only this block's shared memory is quicker. The last step's reads of the others' need no
    // fence: what is released here was computed from them.
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
    return __cluster_barrier_arrive_relaxed();
  }
#endif
  __cluster_barrier_arrive();
}
#endif

// A cluster for each ciphertext. A block has two buffers: the others read its spectra from one, through
// distributed shared memory, while it goes on in the other.
#pragma hone tune POINTS = 8, 4
#pragma hone tune IN_SCRATCH = false, true
#pragma hone let S = type(Shape<{2 * key.shape[5]}, {key.shape[1]}, {key.shape[4]}, {key.shape[2]}>)
#pragma hone let THREADS = key.shape[5] / POINTS
#pragma hone arg steps = key.shape[0]
#pragma hone grid inputs.shape[0] * key.shape[1]
#pragma hone cluster key.shape[1]
#pragma hone block THREADS
#pragma hone shared IN_SCRATCH ? 0 : 16 * (POINTS + 1) * 2 * key.shape[4] * THREADS
template <class S, int THREADS, int POINTS, bool IN_SCRATCH>
__global__ void __launch_bounds__(THREADS, 1)
    by_clusters(Torus* outputs, const Torus* inputs, const Torus* table, const double2* key,
                const double2* twiddles, int base_log, double2* spill, int steps) {
#ifdef HAS_CLUSTERS
  const cg::cluster_group cluster = cg::this_cluster();
  constexpr int cells = Rotation<S, POINTS>::buffer_size;
  double2* buffers = buffers_of_block<IN_SCRATCH>(spill, 2 * cells);
  Rotation<S, POINTS> rotation(key, twiddles, steps);
  rotation.select(inputs, blockIdx.x / S::polynomials);
  rotation.start(table);
  for (int step = 0; step < steps; ++step) {
    double2* mine = buffers + step % 2 * cells;
    rotation.prefetch(step + 1);
    rotation.publish(base_log, mine, mine);
    arrive<IN_SCRATCH>();
    const auto factors = rotation.factors(step);
    cluster.barrier_wait();
    const auto spectra_at = [&](int distance) {
      if (distance == 0) return mine;
      const int peer = rotation.peer(distance);
      return IN_SCRATCH ? mine + (peer - int(rotation.peer(0))) * 2 * cells
                        : cluster.map_shared_rank(mine, peer);
    };
    rotation.accumulate(factors, spectra_at, buffers + (step + 1) % 2 * cells);
  }
  rotation.extract(outputs);
  // A block's shared memory ends with it, and another may still be reading.
  cluster.sync();
#endif
}

/// Where the two variants without clusters publish: each block has two buffers in global memory, used in
/// turn.
template <class S, int POINTS>
struct Mailboxes {
  __device__ __forceinline__ double2* of(unsigned polynomial, unsigned turn) const {
    const size_t block = blockIdx.x / S::polynomials * S::polynomials + polynomial;
    return cells + (2 * block + turn % 2) * Rotation<S, POINTS>::buffer_size;
  }

  double2* cells;
};

// As many blocks as the device holds at once, which take the batch in waves and all meet at each step.
#pragma hone tune POINTS = 8, 4
#pragma hone tune IN_SCRATCH = false, true
#pragma hone let S = type(Shape<{2 * key.shape[5]}, {key.shape[1]}, {key.shape[4]}, {key.shape[2]}>)
#pragma hone let THREADS = key.shape[5] / POINTS
#pragma hone arg steps = key.shape[0]
#pragma hone arg batch = inputs.shape[0]
#pragma hone grid min(inputs.shape[0], (occupancy * device.processors) / key.shape[1]) * key.shape[1]
#pragma hone cooperative
#pragma hone block THREADS
#pragma hone shared IN_SCRATCH ? 0 : 16 * (POINTS + 1) * key.shape[4] * THREADS
template <class S, int THREADS, int POINTS, bool IN_SCRATCH>
__global__ void __launch_bounds__(THREADS, 1)
    by_grid(Torus* outputs, const Torus* inputs, const Torus* table, const double2* key,
            const double2* twiddles, int base_log, double2* spill, double2* spectra, int steps, int batch) {
  const cg::grid_group grid = cg::this_grid();
  double2* work = buffers_of_block<IN_SCRATCH>(spill, Rotation<S, POINTS>::buffer_size);
  const Mailboxes<S, POINTS> mailboxes{spectra};
  Rotation<S, POINTS> rotation(key, twiddles, steps);
  unsigned turn = 0;
  for (int first = 0; first < batch; first += gridDim.x / S::polynomials) {
    const int ciphertext = first + blockIdx.x / S::polynomials;
    // The last wave's spare blocks must meet the others too. They repeat the last ciphertext, and drop the
    // result.
    rotation.select(inputs, min(ciphertext, batch - 1));
    rotation.start(table);
    for (int step = 0; step < steps; ++step, ++turn) {
      rotation.prefetch(step + 1);
      rotation.publish(base_log, work, mailboxes.of(rotation.peer(0), turn));
      auto arrival = grid.barrier_arrive();
      const auto factors = rotation.factors(step);
      grid.barrier_wait(std::move(arrival));
      const auto spectra_at = [&](int distance) { return mailboxes.of(rotation.peer(distance), turn); };
      rotation.accumulate(factors, spectra_at, work);
    }
    if (ciphertext < batch) rotation.extract(outputs);
  }
}

// The end of a launch is the barrier: launch `step`, from 0 to `steps`, ends the step before it and begins
// its own.
#pragma hone tune POINTS = 8, 4
#pragma hone tune IN_SCRATCH = false, true
#pragma hone let S = type(Shape<{2 * key.shape[5]}, {key.shape[1]}, {key.shape[4]}, {key.shape[2]}>)
#pragma hone let THREADS = key.shape[5] / POINTS
#pragma hone arg steps = key.shape[0]
#pragma hone grid inputs.shape[0] * key.shape[1]
#pragma hone block THREADS
#pragma hone shared IN_SCRATCH ? 0 : 16 * (POINTS + 1) * key.shape[4] * THREADS
template <class S, int THREADS, int POINTS, bool IN_SCRATCH>
__global__ void __launch_bounds__(THREADS, 1)
    by_steps(Torus* outputs, const Torus* inputs, const Torus* table, const double2* key,
             const double2* twiddles, int base_log, double2* spill, double2* spectra, Torus* accumulators,
             int step, int steps) {
  double2* work = buffers_of_block<IN_SCRATCH>(spill, Rotation<S, POINTS>::buffer_size);
  const Mailboxes<S, POINTS> mailboxes{spectra};
  Torus* accumulator = accumulators + size_t{blockIdx.x} * S::n;
  Rotation<S, POINTS> rotation(key, twiddles, steps);
  rotation.select(inputs, blockIdx.x / S::polynomials);
  rotation.prefetch(step);
  if (step == 0) {
    rotation.start(table);
  } else {
    rotation.restore(accumulator);
    const auto spectra_at = [&](int distance) { return mailboxes.of(rotation.peer(distance), step - 1); };
    rotation.accumulate(rotation.factors(step - 1), spectra_at, work);
  }
  if (step == steps) {
    rotation.extract(outputs);
  } else {
    rotation.save(accumulator);
    rotation.publish(base_log, work, mailboxes.of(rotation.peer(0), step));
  }
}
