// Where a thread is, and how threads cooperate.
#pragma once

// The compiler replaces these with values.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

// None of these has a definition: a kernel that reaches one is refused.
void __syncthreads();
int __syncthreads_count(int predicate);
int __syncthreads_and(int predicate);
int __syncthreads_or(int predicate);
void __syncwarp(unsigned mask = 0xFFFFFFFF);
unsigned __activemask();
unsigned __ballot_sync(unsigned mask, int predicate);
int __all_sync(unsigned mask, int predicate);
int __any_sync(unsigned mask, int predicate);
int __uni_sync(unsigned mask, int predicate);
template <class Value>
Value __shfl_sync(unsigned mask, Value value, int lane, int width = warpSize);
template <class Value>
Value __shfl_up_sync(unsigned mask, Value value, unsigned delta, int width = warpSize);
template <class Value>
Value __shfl_down_sync(unsigned mask, Value value, unsigned delta, int width = warpSize);
template <class Value>
Value __shfl_xor_sync(unsigned mask, Value value, int lane_mask, int width = warpSize);
template <class Value>
unsigned __match_any_sync(unsigned mask, Value value);
template <class Value>
unsigned __match_all_sync(unsigned mask, Value value, int* all_match);
template <class Value>
Value __reduce_add_sync(unsigned mask, Value value);
template <class Value>
Value __reduce_min_sync(unsigned mask, Value value);
template <class Value>
Value __reduce_max_sync(unsigned mask, Value value);
unsigned __reduce_and_sync(unsigned mask, unsigned value);
unsigned __reduce_or_sync(unsigned mask, unsigned value);
unsigned __reduce_xor_sync(unsigned mask, unsigned value);
