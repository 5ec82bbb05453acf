// The directives that divide a matmul among blocks. Include it just before the kernel.
//
// A block computes ROWS by COLUMNS of c, in steps of STEP bytes along k.
// clang-format off
#pragma hone tune CORES = hone::Cores::wgmma, hone::Cores::mma, hone::Cores::plain
#pragma hone tune COLUMNS = 128, 256, 192, 64
// Two blocks above each other share their loads of b, or two side by side those of a.
#pragma hone tune DOWN = 1, 2
#pragma hone tune ACROSS = 1, 2
// So many blocks divide a tile's k. They merge their sums within a cluster, or through scratch memory.
#pragma hone tune SPLITS = 1, 2, 3, 4, 6, 8, 12, 16, 32
#pragma hone tune IN_CLUSTER = false, true
#pragma hone tune STEP = 128, 256
// If so, b pushes nothing else out of the L2 cache.
#pragma hone tune STREAMS_B = true, false

// Each power of two has two records for m, and four for n.
#pragma hone let M_UP = next_pow2(max(m, 8))
#pragma hone key ceil_div(4 * max(m, 8), M_UP), M_UP, ceil_div(8 * n, next_pow2(n)), next_pow2(n), next_pow2(k)
#pragma hone arg m = a.shape[0]
#pragma hone arg n = b.shape[0]
#pragma hone arg k = a.shape[1]

// Cores. Older compilers lack fp8 for mma.
#pragma hone let WGMMA = CORES == hone::Cores::wgmma
#pragma hone let PLAIN = CORES == hone::Cores::plain
#pragma hone let HAS_TENSOR_CORES = device.cc >= (sizeof(T) == 1 ? 89 : 80) && (sizeof(T) < 4 || tf32)
#pragma hone let APART = !PLAIN && sizeof(T) == 1 && !fast_fp8
#pragma hone let num_warps = PLAIN ? COLUMNS / 32 : COLUMNS == 256 ? 8 : WGMMA ? COLUMNS / 16 : 4
#pragma hone require PLAIN ? !HAS_TENSOR_CORES || (sizeof(T) == 1 && device.cc != 90) : HAS_TENSOR_CORES
#pragma hone require WGMMA ? device.cc == 90 : COLUMNS != 192 && ACROSS * DOWN == 1 && STEP == 128 && STREAMS_B
#pragma hone require COLUMNS * sizeof(Out) % 128 == 0 && (COLUMNS <= 128 || (!PLAIN && !APART))

// Tiles. The tallest that fit in registers take some number of waves, and ROWS is the least height that takes
// no more. Large clusters leave some processors idle.
#pragma hone let IS_SPLIT = SPLITS > 1
#pragma hone let GROUPS = IN_CLUSTER ? ceil_div(SPLITS, 16) : SPLITS
#pragma hone let CLUSTER = ACROSS * DOWN * SPLITS / GROUPS
#pragma hone let TALLEST = !WGMMA ? (PLAIN || APART ? 64 : 128) : COLUMNS <= 128 ? 256 : COLUMNS == 192 ? 192 : 160
#pragma hone let AT_ONCE = max((device.processors - (CLUSTER > 8 ? 36 : CLUSTER > 2 ? 12 : 0)) / (CLUSTER * GROUPS), 1)
#pragma hone let WIDE = max(ceil_div(n, COLUMNS * ACROSS), 1)
#pragma hone let FEWEST = ceil_div(m, TALLEST * DOWN) * WIDE
#pragma hone let WAVES = max(ceil_div(FEWEST, AT_ONCE), 1)
#pragma hone let HEIGHT = WGMMA ? ceil_div(m, WAVES * AT_ONCE / WIDE * DOWN) : min(next_pow2(m), TALLEST)
#pragma hone let ROWS = m <= 8 ? 8 : max(ceil_div(HEIGHT, 16), 1) * 16
#pragma hone let BLOCKS = ceil_div(m, ROWS * DOWN) * WIDE * CLUSTER
#pragma hone require !IN_CLUSTER || (WGMMA && IS_SPLIT && ACROSS * DOWN == 1)
#pragma hone require !IS_SPLIT || k > 0
#pragma hone require min(ACROSS, DOWN) == 1 && (ACROSS * DOWN == 1 || m > 32)
#pragma hone let block_sizes = list(ROWS * DOWN, COLUMNS * ACROSS, 1)
#pragma hone let pid_type = WGMMA && !IS_SPLIT ? "persistent_interleaved" : "flat"
// Neighbouring blocks do best to read the same part of b, and neighbouring clusters the same part of a.
#pragma hone let loop_orders = IN_CLUSTER ? [[1, 0, 2]] : [[0, 1, 2]]
#pragma hone let l2_groupings = IN_CLUSTER ? [1] : [8]
#pragma hone tiles m, n, GROUPS
#pragma hone cluster CLUSTER
#pragma hone arg groups = GROUPS
#pragma hone scratch partials[GROUPS > 1 ? BLOCKS / CLUSTER * ACROSS * DOWN * GROUPS * ROWS * COLUMNS / 4 : 0]
#pragma hone scratch arrivals[GROUPS > 1 ? BLOCKS : 0] zeroed

// Shared memory has the stages, and then buffers for CHUNK rows of c. A split's sums take the place of both.
// Blocks of a few warps leave room for a second.
#pragma hone let ROOM = device.max_shared / (WGMMA || COLUMNS == 256 ? 1 : 2) - 1024
#pragma hone let STAGE_BYTES = (ROWS + COLUMNS) * STEP
#pragma hone let CHUNK = m <= 8 ? 8 : COLUMNS * sizeof(Out) <= 256 && ROWS % 32 == 0 ? 32 : 16
#pragma hone let BUFFER_BYTES = CHUNK * COLUMNS * sizeof(Out)
#pragma hone let MOST_STAGES = !WGMMA ? 4 : STEP == 128 ? 8 : 5
#pragma hone let num_stages = device.cc < 80 ? 1 : max(min((ROOM - (WGMMA + 1) * BUFFER_BYTES) / STAGE_BYTES, MOST_STAGES), 2)
#pragma hone let BUFFERS = WGMMA ? max(min((ROOM - num_stages * STAGE_BYTES) / BUFFER_BYTES, ROWS / CHUNK), 1) : 1
#pragma hone let PART_BYTES = IS_SPLIT ? ceil_div(ROWS * (COLUMNS + 4), 256) * 1024 : 0
#pragma hone shared max(num_stages * STAGE_BYTES + BUFFERS * BUFFER_BYTES, PART_BYTES)

// Copies. With DEFERS, a tile's results leave while the next is computed.
#pragma hone let LOADS = WGMMA ? "tensor_descriptor" : "block_ptr"
#pragma hone let C_SUITS_TMA = aligned(c, 16) && c.stride[1] == 1 && (c.stride[0] | n) * sizeof(Out) % 16 == 0
#pragma hone let indexing = list(LOADS, LOADS, !IS_SPLIT && C_SUITS_TMA ? LOADS : "block_ptr")
#pragma hone let load_eviction_policies = STREAMS_B ? ["", "first"] : ["", ""]
#pragma hone let range_warp_specializes = WGMMA ? [true] : [false]
#pragma hone let DEFERS = WGMMA && !IS_SPLIT && !APART && COLUMNS == 128 && WAVES > 1

// The rest only spares a tuning the configs that cannot win.
#pragma hone prune m <= 32 && COLUMNS > 128
#pragma hone prune COLUMNS == 64 && m > 128 && FEWEST > device.processors
#pragma hone prune DOWN == 2 && (COLUMNS < ROWS || m <= 128)
#pragma hone prune WGMMA && ACROSS * DOWN != 2 && WAVES > 16 && m > 512
#pragma hone prune IS_SPLIT && (k * sizeof(T) < 512 * SPLITS || FEWEST * SPLITS > 3 * device.processors)
#pragma hone prune IS_SPLIT && WGMMA && WAVES > 1 && (COLUMNS > 64 || m > 64)
#pragma hone prune IS_SPLIT && !IN_CLUSTER && (WGMMA ? SPLITS > 3 || m <= 128 || COLUMNS == 64 : SPLITS % 3 == 0)
#pragma hone prune STEP == 256 && (m > 128 || COLUMNS > 128 || ACROSS * DOWN > 1)
#pragma hone prune STEP == 128 && WGMMA && m <= 16 && COLUMNS == 64
#pragma hone prune !STREAMS_B && (m <= 1024 || ACROSS * DOWN != 2)
// clang-format on
