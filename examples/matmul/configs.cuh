// The directives that divide a matmul among blocks. Include it just before the kernel.
//
// A block computes ROWS by COLUMNS of c, in steps of STEP bytes along k.
// clang-format off
#pragma hone tune CORES = hone::Cores::wgmma, hone::Cores::mma, hone::Cores::plain
// ROWS follows the shape, in steps of GRAIN. With 0 it is fixed, so that no new batch size waits for a compile.
#pragma hone tune GRAIN = 0, 8, 16
#pragma hone tune COLUMNS = 128, 256, 192, 64
// Blocks above each other share their loads of b, and blocks side by side those of a.
#pragma hone tune DOWN = 1, 2
#pragma hone tune ACROSS = 1, 2, 4
// So many blocks divide a tile's k. They merge their sums within a cluster, or through scratch memory.
#pragma hone tune SPLITS = 1, 2, 3, 4, 6, 8, 16, 32
#pragma hone tune IN_CLUSTER = false, true
#pragma hone tune STEP = 128, 256
// If so, b pushes nothing else out of the L2 cache.
#pragma hone tune STREAMS_B = true, false
// The processors that are not counted on. How many a large cluster leaves idle differs from chip to chip.
#pragma hone tune SPARE = 0, 12

#pragma hone arg m = a.shape[0]
#pragma hone arg n = b.shape[0]
#pragma hone arg k = a.shape[1]
// Each power of two has two records for m, and four for n.
#pragma hone let M_UP = next_pow2(max(m, 8))
#pragma hone key M_UP, 4 * max(m, 16) > 3 * M_UP, next_pow2(n), ceil_div(8 * n, next_pow2(n)), next_pow2(k)

// Cores. Older compilers lack fp8 for mma.
#pragma hone let WGMMA = CORES == hone::Cores::wgmma
#pragma hone let PLAIN = CORES == hone::Cores::plain
#pragma hone let HAS_TENSOR_CORES = device.cc >= (sizeof(T) == 1 ? 89 : 80) && (sizeof(T) < 4 || tf32)
#pragma hone let APART = !PLAIN && sizeof(T) == 1 && !fast_fp8
#pragma hone let num_warps = PLAIN ? COLUMNS / 32 : COLUMNS == 256 ? 8 : WGMMA ? COLUMNS / 16 : 4
#pragma hone require PLAIN ? !HAS_TENSOR_CORES || (sizeof(T) == 1 && device.cc != 90) : HAS_TENSOR_CORES
#pragma hone require WGMMA ? device.cc == 90 : GRAIN == 8 && COLUMNS != 192 && SHARERS == 1 && STEP == 128 && STREAMS_B
#pragma hone require COLUMNS * sizeof(Out) % 128 == 0 && (COLUMNS <= 128 || (!PLAIN && !APART))

// Clusters.
#pragma hone let SHARERS = ACROSS * DOWN
#pragma hone let IS_SPLIT = SPLITS > 1
#pragma hone let GROUPS = IN_CLUSTER ? ceil_div(SPLITS, 16) : SPLITS
#pragma hone let CLUSTER = SHARERS * SPLITS / GROUPS
#pragma hone require IS_SPLIT ? SHARERS == 1 && k > 0 : SHARERS <= 4
#pragma hone require !IN_CLUSTER || (WGMMA && IS_SPLIT)
#pragma hone require SHARERS == 4 || (SPARE > 0) == (CLUSTER > 2)
#pragma hone cluster CLUSTER
#pragma hone arg groups = GROUPS

// Tiles. The tallest that fit in registers take some number of waves, and ROWS is the least height that takes
// no more.
#pragma hone require GRAIN <= 8 || (ACROSS == 1 && COLUMNS <= 128)
#pragma hone let WGMMA_ROWS = COLUMNS <= 128 ? 256 : COLUMNS == 256 ? 176 : ACROSS == 1 ? 200 : 192
#pragma hone let TALLEST = WGMMA ? WGMMA_ROWS : PLAIN || APART ? 64 : 128
#pragma hone let AT_ONCE = max((device.processors - SPARE) / (SHARERS * SPLITS), 1)
#pragma hone let WIDE = max(ceil_div(n, COLUMNS * ACROSS), 1)
#pragma hone let FEWEST = ceil_div(max(m, 1), TALLEST * DOWN) * WIDE
#pragma hone let WAVES = ceil_div(FEWEST, AT_ONCE)
#pragma hone let HEIGHT = WGMMA ? ceil_div(m, WAVES * AT_ONCE / WIDE * DOWN) : min(next_pow2(m), TALLEST)
#pragma hone let ROWS = GRAIN == 0 ? 128 : ceil_div(max(HEIGHT, 1), GRAIN * ACROSS) * GRAIN * ACROSS
#pragma hone let HAS_ONE_TILE = !WGMMA || IS_SPLIT || (GRAIN != 0 && WAVES == 1)
#pragma hone let block_sizes = list(ROWS * DOWN, COLUMNS * ACROSS, 1)
#pragma hone let pid_type = HAS_ONE_TILE ? "flat" : "persistent_interleaved"
// Neighbouring blocks do best to read the same part of b, and neighbouring splits the same part of a.
#pragma hone let loop_orders = IN_CLUSTER ? [[1, 0, 2]] : [[0, 1, 2]]
#pragma hone let l2_groupings = IN_CLUSTER ? [1] : [8]
#pragma hone tiles m, n, GROUPS

#pragma hone let MERGED = GROUPS > 1 ? ceil_div(m, ROWS) * WIDE : 0
#pragma hone scratch partials[MERGED * GROUPS * ROWS * COLUMNS / 4]
#pragma hone scratch arrivals[MERGED * CLUSTER] zeroed

// Shared memory has the stages, and buffers for CHUNK rows of c. Blocks of a few warps leave room for a second.
#pragma hone let ROOM = device.max_shared / (WGMMA || COLUMNS == 256 ? 1 : 2) - 1024
#pragma hone let CHUNK = HAS_ONE_TILE ? ROWS : min(ROWS, 16)
#pragma hone let BUFFER_BYTES = 16 * COLUMNS * sizeof(Out)
#pragma hone let FITTING = (ROOM - (HAS_ONE_TILE ? 0 : 2 * BUFFER_BYTES)) / ((ROWS + COLUMNS) * STEP)
#pragma hone let num_stages = device.cc < 80 ? 1 : max(min(FITTING, !WGMMA ? 4 : STEP == 128 ? 8 : 5), 2)
#pragma hone let RING_BYTES = num_stages * (ROWS + COLUMNS) * STEP
#pragma hone let BUFFERS = HAS_ONE_TILE ? 1 : max(min((ROOM - RING_BYTES) / BUFFER_BYTES, ROWS <= 32 ? 2 : 8), 1)
#pragma hone let RESULT_BYTES = ceil_div(ROWS * (IS_SPLIT ? 4 * COLUMNS + 16 : COLUMNS * sizeof(Out)), 1024) * 1024
#pragma hone shared HAS_ONE_TILE ? max(RING_BYTES, RESULT_BYTES) : RING_BYTES + BUFFERS * BUFFER_BYTES

// Copies. With DEFERS, a tile's results leave while the next is computed.
#pragma hone let LOADS = WGMMA ? "tensor_descriptor" : "block_ptr"
#pragma hone let C_SUITS_TMA = aligned(c, 16) && c.stride[1] == 1 && (c.stride[0] | n) * sizeof(Out) % 16 == 0
#pragma hone let indexing = list(LOADS, LOADS, !IS_SPLIT && C_SUITS_TMA ? LOADS : "block_ptr")
#pragma hone let load_eviction_policies = STREAMS_B ? ["", "first"] : ["", ""]
#pragma hone let range_warp_specializes = WGMMA ? [true] : [false]
#pragma hone let DEFERS = !HAS_ONE_TILE && !APART && COLUMNS == 128

// The rest only spares a tuning the configs that cannot win.
#pragma hone prune GRAIN == 0 && (COLUMNS != 128 || SHARERS > 1 || IS_SPLIT || STEP != 128)
#pragma hone prune GRAIN == 16 && (DOWN > 1 || IS_SPLIT || WAVES > 1 || m <= 8)
#pragma hone prune COLUMNS > 128 && (n <= 256 || (m <= 32 && (!WGMMA || IS_SPLIT || n <= 128 * device.processors)))
#pragma hone prune COLUMNS > 128 && WGMMA && n < 2048 && (m <= 128 || COLUMNS == 256)
#pragma hone prune COLUMNS == 64 && m > 128 && (FEWEST * SHARERS > device.processors || (WGMMA && IS_SPLIT))
#pragma hone prune STEP == 256 && (m > (IS_SPLIT ? 32 : 128) || COLUMNS > 128 || SHARERS > 2)
#pragma hone prune STEP == 128 && WGMMA && m <= 16 && COLUMNS == 64
#pragma hone prune !STREAMS_B && (m <= 1024 || SHARERS != 2 || HAS_ONE_TILE)

#pragma hone prune SHARERS > 1 && m <= 32
#pragma hone prune SHARERS == 1 && WGMMA && GRAIN != 0 && WAVES > 16 && m > 512
#pragma hone prune SHARERS == 2 && DOWN == 2 && (m <= 128 || (COLUMNS < ROWS && WIDE % 2 == 0))
#pragma hone prune SHARERS == 4 && (!HAS_ONE_TILE || COLUMNS > 128)

#pragma hone prune IS_SPLIT && (k * sizeof(T) < 512 * SPLITS || FEWEST * SPLITS > 3 * device.processors)
#pragma hone prune IS_SPLIT && !WGMMA && (SPLITS % 3 == 0 || (device.cc == 90 && SPLITS != 4))
#pragma hone prune IS_SPLIT && WGMMA && (WAVES > 1 ? COLUMNS > 64 || m > 64 : COLUMNS > (SPLITS > 4 ? 128 : 192))
#pragma hone prune IS_SPLIT && WGMMA && !IN_CLUSTER && (SPLITS > 3 || COLUMNS == 64 || m <= 128 || k < 8192)
#pragma hone prune SPLITS == 32 && WGMMA && m * n > 16384
// clang-format on
