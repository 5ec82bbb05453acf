// The directives that divide attention among blocks. Include it just before the kernel.
//
// A block takes QUERIES rows, and KEYS keys at a step.
// clang-format off
#pragma hone tune CORES = hone::Cores::wgmma, hone::Cores::mma, hone::Cores::plain
// For few queries: the heads that share keys also share a tile, and SPLITS blocks divide its keys.
#pragma hone tune PACKED = false, true
#pragma hone tune QUERIES = 128, 192, 64, 32, 16
#pragma hone tune KEYS = 128, 64, 96, 32, 16
#pragma hone tune SPLITS = 1, 2, 4, 8, 16, 32, 64, 128
#pragma hone tune indexing = "tensor_descriptor", "block_ptr"
// If so, a block takes fewer stages, and one more fits on a processor.
#pragma hone tune CROWDED = false, true

// Cores. A thread's registers have its share of the sums, the scores and the weights, and if IS_HELD of the
// queries.
#pragma hone let WGMMA = CORES == hone::Cores::wgmma
#pragma hone let MMA = CORES == hone::Cores::mma
#pragma hone let TMA = indexing[0] == "tensor_descriptor"
#pragma hone let DIM = q.shape[3]
#pragma hone let WARP_ROWS = WGMMA || MMA ? 16 : 32
#pragma hone let num_warps = MMA ? min(QUERIES / 16, 4) : QUERIES / WARP_ROWS
#pragma hone let REGISTERS = QUERIES == 192 ? 120 : 200
#pragma hone let IS_HELD = WGMMA && !PACKED && (DIM + KEYS) * 3 / 4 <= REGISTERS
#pragma hone require device.cc >= 80 && sizeof(T) == 2 ? MMA || (WGMMA && device.cc == 90) : !MMA && !WGMMA
#pragma hone require TMA ? device.cc >= 90 && (WGMMA || (MMA && PACKED)) : !WGMMA
#pragma hone require !WGMMA || (QUERIES >= 64 && DIM / 2 + KEYS * 3 / 4 <= REGISTERS && num_stages >= 3)
#pragma hone require !MMA || (QUERIES <= 128 && (DIM + KEYS) * QUERIES <= 24576)

// Tiles. RUNS is the number of parts of k and v that have at most 16 MiB.
#pragma hone let GROUP = q.shape[1] / max(k.shape[1], 1)
#pragma hone let PACK = PACKED ? max(GROUP, 1) : 1
#pragma hone let SHEETS = q.shape[0] * q.shape[1] / PACK
#pragma hone let TILES = SHEETS * ceil_div(q.shape[2] * PACK, QUERIES)
#pragma hone let RUNS = ceil_div(q.shape[0] * k.shape[1], max((8 << 20) / max(k.shape[2] * DIM * sizeof(T), 1), 1))
#pragma hone let CLUSTER = TMA ? min(SPLITS, 16) : 1
#pragma hone let GROUPS = SPLITS / CLUSTER
#pragma hone require SPLITS == 1 || PACKED
#pragma hone let block_sizes = [1, 1]
#pragma hone let pid_type = WGMMA && !PACKED ? "persistent_interleaved" : "flat"
#pragma hone tiles TILES, GROUPS
#pragma hone cluster CLUSTER
#pragma hone arg pack = PACK
#pragma hone arg run = causal ? max(ceil_div(SHEETS, max(RUNS, 1)), 1) : 1
#pragma hone arg tiles = TILES
#pragma hone arg groups = GROUPS
#pragma hone scratch partials[GROUPS > 1 ? TILES * GROUPS * QUERIES * DIM / 4 : 0]
#pragma hone scratch arrivals[GROUPS > 1 ? TILES * CLUSTER : 0] zeroed

// Shared memory has the stages, the queries and the warps' panels, with rows padded to WIDTH. A split's
// results take the place of all that. Small blocks leave room for others.
#pragma hone let WIDTH = ceil_div(DIM * sizeof(T), 128) * 128 / sizeof(T)
#pragma hone let PANELS = IS_HELD ? 2 : 1
#pragma hone let STAGE_BYTES = KEYS * WIDTH * sizeof(T)
#pragma hone let OTHER_BYTES = (IS_HELD ? 8 : QUERIES) * WIDTH * sizeof(T) + PANELS * num_warps * WARP_ROWS * 128
#pragma hone let RESIDENT = (WGMMA && (!PACKED || STAGE_BYTES > 16384) ? 1 : num_warps > 2 ? 2 : 3) + CROWDED
#pragma hone let ROOM = (device.max_shared + 1024) / RESIDENT - 2048
#pragma hone let num_stages = device.cc < 80 ? 1 : max(min((ROOM - OTHER_BYTES) / STAGE_BYTES, WGMMA || PACKED ? 6 : 4), 2)
#pragma hone shared max(num_stages * STAGE_BYTES + OTHER_BYTES, PACKED ? ceil_div(QUERIES * (DIM + 10), 256) * 1024 : 0)
#pragma hone let range_warp_specializes = WGMMA && !PACKED ? [true] : [false]
#pragma hone let load_eviction_policies = PACKED ? ["", "first", "first"] : ["", "", ""]

// The rest only spares a tuning the configs that cannot win.
#pragma hone let IS_SMALL = device.cuda && device.max_shared < 128 * 1024
#pragma hone let ROWS = q.shape[2] * PACK
#pragma hone prune !PACKED && q.shape[2] <= 8
#pragma hone prune PACKED && q.shape[2] > 32 && (TILES > device.processors || k.shape[2] < 4 * q.shape[2])
#pragma hone prune WGMMA && PACKED && (QUERIES != 64 || (KEYS != 64 && KEYS != 128))
#pragma hone prune WGMMA && !PACKED && (KEYS < 64 || (DIM <= 128 && (KEYS == 96) != (QUERIES == 192)))
#pragma hone prune WGMMA && !PACKED && QUERIES <= 64 && TILES > 2 * device.processors
#pragma hone prune MMA && !PACKED && (QUERIES < 64 || (KEYS != 64 && KEYS != (DIM <= 192 ? 128 : IS_SMALL ? 32 : 64)))
#pragma hone prune MMA && PACKED && (KEYS != (DIM <= 128 ? 64 : 32) || (QUERIES == 16 ? ROWS > 32 : QUERIES != 64))
#pragma hone prune !MMA && !WGMMA && (KEYS != (DIM <= 128 ? 32 : 16) || QUERIES != (DIM > 128 || PACKED ? 32 : IS_SMALL ? 64 : 128))
#pragma hone prune SPLITS > 1 && (SPLITS * KEYS > k.shape[2] || TILES * SPLITS > 8 * device.processors)
#pragma hone prune PACKED && SPLITS < 128 && 2 * SPLITS * KEYS <= k.shape[2] && 4 * TILES * SPLITS <= device.processors
#pragma hone prune CROWDED && (!PACKED || !TMA || 2 * TILES * SPLITS <= device.processors)
// clang-format on
