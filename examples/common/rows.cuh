// The directives of a kernel that reduces each row of `x` and writes that row of `y`. Include it just
// before the kernel.
//
// A block takes `block_sizes[0]` rows, with THREADS for each. A row too wide for one block's registers is
// spread over a CLUSTER, or else read twice, in chunks.
#pragma hone tune CLUSTER = 1, 2, 4, 8, 16
#pragma hone tune num_warps = 4, 2, 8, 16, 32
#pragma hone tune block_sizes[0] = 1, 2, 4, 8, 16, 32
#pragma hone tune reduction_loops[0] = null, 256, 8192
#pragma hone tune indexing = "block_ptr", "pointer"
#pragma hone tune load_eviction_policies[0] = "", "first"

#pragma hone let THREADS = 32 * num_warps / block_sizes[0]
#pragma hone let IS_WHOLE = reduction_loops[0] == null
// Four widths to each power of two share a binary.
#pragma hone let STEP = max(next_pow2(n) / 8, 64)
#pragma hone let WIDTH = IS_WHOLE ? max(ceil_div(n, STEP), 1) * STEP : reduction_loops[0]
#pragma hone let THREAD_BYTES = WIDTH * sizeof(T) / (THREADS * CLUSTER)

#pragma hone require y.shape[0] == x.shape[0] && y.shape[1] == x.shape[1]
#pragma hone require x.size == x.shape[0] * x.shape[1] && y.size == x.size
#pragma hone require n <= 1 || (x.stride[1] == 1 && y.stride[1] == 1)
#pragma hone require CLUSTER == 1 || (device.cuda && n >= 2048 * CLUSTER && num_warps <= 16)
#pragma hone require block_sizes[0] == 1 || (CLUSTER == 1 && num_warps <= 8)
// Memory is fastest when a block has about 4 KiB.
#pragma hone require block_sizes[0] == 1 || device.cpu || block_sizes[0] * WIDTH * sizeof(T) <= 4096
#pragma hone require device.cuda || (THREADS == 32 && num_warps == 4)
#pragma hone require IS_WHOLE || (n > WIDTH && device.cpu == (WIDTH == 256) && CLUSTER == 1)
#pragma hone require device.cuda ? THREAD_BYTES >= 16 && THREAD_BYTES <= 128 : WIDTH <= 256
#pragma hone require device.cuda ? indexing[0] != "pointer" : load_eviction_policies[0] == ""

#pragma hone arg rows = x.shape[0]
#pragma hone arg n = x.shape[1]
#pragma hone arg x_stride = x.stride[0]
#pragma hone arg y_stride = y.stride[0]
#pragma hone specialize n multiple 16 / sizeof(T)
#pragma hone specialize x_stride multiple 16 / sizeof(T)
#pragma hone specialize y_stride multiple 16 / sizeof(T)
#pragma hone tiles rows
#pragma hone cluster CLUSTER
#pragma hone output y
