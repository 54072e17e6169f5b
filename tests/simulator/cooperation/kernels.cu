// Each kernel gets floats `x` and a zeroed `out`. It runs as a cooperative launch of 3 blocks of 64 x 2 threads.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/std/limits>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;

#define THREADS 128
#define N 384
#define TID (threadIdx.y * 64 + threadIdx.x)
#define ID (blockIdx.x * THREADS + TID)
#define KERNEL(name) extern "C" __global__ void name(const float* x, unsigned* out)
#define PUT(value) (*mine = (value), mine += N)
#define PUT_FLOAT(value) PUT(__float_as_uint(value))
#define START                              \
  auto block = cg::this_thread_block();    \
  unsigned* mine = out + ID;               \
  const float v = x[ID];                   \
  const unsigned bits = __float_as_uint(v) >> 3
using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ float sum_in(cg::thread_group group, float* room, float value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    room[rank] = value;
    group.sync();
    if (rank < half) value += room[rank + half];
    group.sync();
  }
  return value;
}

KERNEL(any_group) {
  START;
  __shared__ float room[THREADS];
  PUT_FLOAT(sum_in(block, room, v));
  cg::thread_group warp = cg::tiled_partition(block, 32), eight = cg::tiled_partition(warp, 8);
  PUT_FLOAT(sum_in(warp, room + TID / 32 * 32, v));
  PUT_FLOAT(sum_in(eight, room + TID / 8 * 8, v));
  PUT_FLOAT(sum_in(cg::tiled_partition<4>(block), room + TID / 4 * 4, v));
  PUT(eight.size() * 1000 + eight.thread_rank());
  auto grid = cg::this_grid();
  PUT(grid.size() * 1000 + grid.thread_rank());
  PUT(grid.num_blocks() * 100 + grid.block_rank() * 10 + grid.is_valid());
  PUT(grid.thread_index().x * 1000 + grid.dim_threads().x + block.dim_threads().y);
  PUT(cg::this_thread().size() + cg::group_size(block) + cg::thread_rank(block));
}

template <unsigned Size, class Parent> __device__ void try_tile(const Parent& parent, unsigned*& mine, float v, unsigned bits) {
  cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(parent);
  PUT(tile.meta_group_size() * 10000 + tile.meta_group_rank() * 100 + tile.thread_rank());
  PUT_FLOAT(tile.shfl(v, 3) + tile.shfl_up(v, 2));
  PUT_FLOAT(tile.shfl_down(v, 3) + tile.shfl_xor(v, 1));
  PUT_FLOAT(tile.shfl_down(make_float3(1, 2, v), 1).z + float(tile.shfl(double(v), bits % Size)));
  PUT(tile.ballot(bits & 1));
  PUT(tile.any(bits % 8 == 0) * 2 + tile.all(bits % 8));
  PUT(tile.match_any(bits % 3));
  int same;
  PUT(tile.match_all((unsigned long long)(TID / 8) << 32, same));
  PUT(same);
}

KERNEL(tiles) {
  START;
  try_tile<32>(block, mine, v, bits);
  try_tile<16>(block, mine, v, bits);
  try_tile<4>(cg::tiled_partition<16>(block), mine, v, bits);
}

template <class Group> __device__ void try_totals(const Group& group, unsigned*& mine, float v, unsigned bits) {
  PUT_FLOAT(cg::reduce(group, v, cg::plus<float>()));
  PUT_FLOAT(cg::reduce(group, v, cg::less<float>()));
  PUT(cg::reduce(group, bits, cg::greater<unsigned>()));
  PUT(cg::reduce(group, bits, [](unsigned a, unsigned b) { return a ^ b; }));
  PUT_FLOAT(cg::inclusive_scan(group, v));
  PUT_FLOAT(cg::exclusive_scan(group, v));
  PUT(cg::exclusive_scan(group, bits, cg::bit_xor<unsigned>()));
}

KERNEL(totals) {
  START;
  try_totals(cg::tiled_partition<32>(block), mine, v, bits);
  try_totals(cg::tiled_partition<8>(block), mine, v, bits);
}

KERNEL(large_tiles) {
  __shared__ cg::block_tile_memory<THREADS> memory;
  auto block = cg::this_thread_block(memory);
  unsigned* mine = out + ID;
  const float v = x[ID];
  const unsigned bits = __float_as_uint(v) >> 3;
  __shared__ float room[THREADS];
  auto whole = cg::tiled_partition<128>(block);
  auto half = cg::tiled_partition<64>(whole);
  PUT(half.meta_group_size() * 10000 + half.meta_group_rank() * 100 + half.thread_rank());
  PUT_FLOAT(half.shfl(v, 37));
  PUT(half.any(TID == 100) * 2 + half.all(TID != 40));
  for (int turn = 0; turn <= half.meta_group_rank(); turn++) {
    room[TID] = v + turn;
    half.sync();
    PUT_FLOAT(room[TID ^ 63]);
    half.sync();
  }
  mine = out + 5 * N + ID;
  try_totals(half, mine, v, bits);
  try_totals(whole, mine, v, bits);
}

__device__ void try_lanes(const cg::coalesced_group& group, unsigned*& mine, float v, unsigned bits) {
  PUT(group.meta_group_size() * 1000000 + group.meta_group_rank() * 10000 + group.size() * 100 + group.thread_rank());
  PUT_FLOAT(group.shfl(v, group.size() - 1) + group.shfl_up(v, 1));
  PUT_FLOAT(group.shfl_down(v, 2));
  PUT(group.ballot(bits & 8));
  PUT(group.match_any(bits % 5) * 4 + group.any(bits % 7 == 0) * 2 + group.all(bits % 7));
  PUT_FLOAT(cg::reduce(group, v, cg::plus<float>()));
  PUT(cg::exclusive_scan(group, bits % 100));
}

KERNEL(partitions) {
  START;
  auto warp = cg::tiled_partition<32>(block);
  auto side = cg::binary_partition(warp, TID >= 96 || bits & 1);
  try_lanes(side, mine, v, bits);
  try_lanes(cg::labeled_partition(warp, bits % 3), mine, v, bits);
  try_lanes(cg::labeled_partition(side, bits >> 4 & 1), mine, v, bits);
  auto four = cg::tiled_partition(side, 4);
  PUT(four.meta_group_rank() * 10000 + four.size() * 100 + four.thread_rank());
  if (TID % 3 == 0) {
    auto active = cg::coalesced_threads();
    unsigned first;
    if (active.thread_rank() == 0) first = bits;
    PUT(active.shfl(first, 0) + active.size());
    PUT(cg::invoke_one_broadcast(active, [](unsigned a) { return a + 1; }, 7u));
  }
}

KERNEL(warp_functions) {
  START;
  int same;
  PUT(__match_any_sync(~0u, double(bits % 4) / 3));
  PUT(__match_all_sync(~0u, TID / 48, &same));
  PUT(same);
#if __CUDA_ARCH__ >= 800
  PUT(__reduce_and_sync(~0u, bits | 0xff00) + __reduce_or_sync(~0u, bits & 0x80f) + __reduce_xor_sync(~0u, bits));
#endif
}

KERNEL(group_copies) {
  START;
  __shared__ __align__(16) float stage[2][200];
  __shared__ char letters[50];
  cg::memcpy_async(block, stage[0], x + blockIdx.x, sizeof stage[0]);
  cg::memcpy_async(block, stage[1], 200, x + 7, 150);
  cg::wait_prior<1>(block);
  PUT_FLOAT(stage[0][199 - TID]);
  cg::wait(block);
  PUT_FLOAT(stage[1][149 - TID]);
  block.sync();
  auto warp = cg::tiled_partition<32>(block);
  cg::memcpy_async(warp, stage[0] + TID / 32 * 48, x + TID / 32 * 4, cuda::aligned_size_t<16>(192));
  cg::wait(warp);
  PUT_FLOAT(stage[0][TID / 32 * 48 + 47 - TID % 32]);
  cg::memcpy_async(block, letters, (const char*)x + 1, 50);
  cg::wait(block);
  PUT((unsigned char)letters[TID % 50]);
}

KERNEL(barrier_phases) {
  START;
  __shared__ Barrier barrier;
  __shared__ float room[2][THREADS];
  if (TID == 0) init(&barrier, THREADS);
  block.sync();
  float value = v;
  for (int turn = 0; turn < 4; turn++) {
    if (turn == 2 && TID >= 70) return barrier.arrive_and_drop();
    room[turn % 2][TID] = value;
    auto token = barrier.arrive();
    PUT_FLOAT(value);
    barrier.wait(cuda::std::move(token));
    value += room[turn % 2][(TID * 3 + turn) % 70];
  }
  PUT_FLOAT(value);
}

KERNEL(barrier_copies) {
  START;
  __shared__ Barrier barriers[2];
  __shared__ __align__(16) float stage[2][THREADS];
  if (TID < 2) init(&barriers[TID], THREADS);
  block.sync();
  cuda::memcpy_async(block, stage[0], x, cuda::aligned_size_t<16>(sizeof stage[0]), barriers[0]);
  for (int turn = 0; turn < 5; turn++) {
    cuda::memcpy_async(&stage[1 - turn % 2][TID], &x[ID + turn], sizeof(float), barriers[1 - turn % 2]);
    barriers[turn % 2].arrive_and_wait();
    PUT_FLOAT(stage[turn % 2][127 - TID]);
    block.sync();
  }
  barriers[1].arrive_and_wait();
  cuda::memcpy_async(mine, (unsigned*)&stage[1][TID ^ 1], 4, barriers[0]);
  barriers[0].arrive_and_wait();
}

// The last warp fills two buffers in turn, and the others empty them.
KERNEL(producer_and_consumers) {
  START;
  __shared__ Barrier ready[2], filled[2];
  __shared__ float buffer[2][32];
  if (TID < 2) init(ready + TID, THREADS), init(filled + TID, THREADS);
  block.sync();
  if (TID >= 96) {
    for (int turn = 0; turn < 6; turn++) {
      ready[turn % 2].arrive_and_wait();
      buffer[turn % 2][TID - 96] = v * turn;
      (void)filled[turn % 2].arrive();
    }
  } else {
    (void)ready[0].arrive();
    (void)ready[1].arrive();
    for (int turn = 0; turn < 6; turn++) {
      filled[turn % 2].arrive_and_wait();
      PUT_FLOAT(buffer[turn % 2][(TID + turn) % 32]);
      (void)ready[turn % 2].arrive();
    }
  }
}

KERNEL(primitives) {
  START;
  __shared__ __mbarrier_t barrier;
  __shared__ float room[THREADS];
  if (TID == 0) __mbarrier_init(&barrier, THREADS);
  block.sync();
  __pipeline_memcpy_async(room + TID, x + ID, 4);
  __pipeline_arrive_on(&barrier);
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) __nanosleep(20);
  PUT_FLOAT(room[127 - TID]);
  PUT(__mbarrier_test_wait_parity(&barrier, 0) * 2 + __mbarrier_test_wait_parity(&barrier, 1));
  block.sync();
  if (TID == 0) __mbarrier_inval(&barrier);
}

KERNEL(own_pipeline) {
  START;
  __shared__ float stage[3][THREADS];
  auto pipe = cuda::make_pipeline();
  for (int turn = 0, fetched = 0; turn < 7; turn++) {
    for (; fetched < 7 && fetched < turn + 3; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stage[fetched % 3][TID], &x[ID + fetched], cuda::aligned_size_t<4>(4), pipe);
      pipe.producer_commit();
    }
    if (turn == 0) cuda::pipeline_consumer_wait_prior<2>(pipe);
    else pipe.consumer_wait();
    PUT_FLOAT(stage[turn % 3][TID]);
    pipe.consumer_release();
  }
}

KERNEL(shared_pipeline) {
  START;
  __shared__ float stage[2][THREADS];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto pipe = cuda::make_pipeline(block, &state);
  for (int turn = 0, fetched = 0; turn < 7; turn++) {
    for (; fetched < 7 && fetched < turn + 2; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, stage[fetched % 2], x + fetched + blockIdx.x, sizeof stage[0], pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    PUT_FLOAT(stage[turn % 2][127 - TID]);
    pipe.consumer_release();
  }
}

KERNEL(pipeline_with_roles) {
  START;
  __shared__ float stage[3][THREADS / 2];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 3> state;
  const bool produces = TID % 2;
  auto pipe = cuda::make_pipeline(block, &state, produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (int turn = 0; turn < 8; turn++) {
    if (produces) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stage[turn % 3][TID / 2], x + ID + turn, sizeof(float), pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      PUT_FLOAT(stage[turn % 3][63 - TID / 2]);
      pipe.consumer_release();
    }
  }
}

// Warp 3 feeds warps 0 and 1. Half of warp 1 and all of warp 2 have returned.
KERNEL(named_barriers) {
  START;
  __shared__ float buffer[32];
  if (TID >= 48 && TID < 96) return;
  for (int turn = 0; turn < 4; turn++) {
    if (TID >= 96) {
      if (turn) asm volatile("bar.sync 2, 96;" ::: "memory");
      buffer[TID - 96] = v * turn;
      asm volatile("bar.arrive 1, 96;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 96;" ::: "memory");
      PUT_FLOAT(buffer[(TID + turn) % 32]);
      if (turn < 3) asm volatile("bar.arrive 2, 96;" ::: "memory");
    }
  }
}

// Registers, shared memory, a local array and a barrier's phase all outlive each wait.
KERNEL(whole_grid) {
  START;
  auto grid = cg::this_grid();
  __shared__ Barrier barrier;
  __shared__ unsigned room[THREADS];
  if (TID == 0) init(&barrier, THREADS);
  unsigned own[8], value = bits;
  for (int i = 0; i < 8; i++) own[i] = bits * i;
  block.sync();
  for (int turn = 0; turn < 4; turn++) {
    out[ID] = value;
    room[TID] = value + turn;
    barrier.arrive_and_wait();
    grid.sync();
    value += out[(ID * 5 + 131) % N] + room[127 - TID] + own[value % 8];
    if (blockIdx.x == turn % 3) own[value % 8]++;
    cg::sync(grid);
  }
  out[N + ID] = value;
}

KERNEL(atomics) {
  START;
  __shared__ cuda::atomic<int, cuda::thread_scope_block> count, flag;
  __shared__ float message;
  if (TID == 0) count = 0, flag.store(0, cuda::memory_order_relaxed);
  block.sync();
  count += TID;
  count++;
  if (TID == 127) {
    message = v;
    flag.store(1, cuda::std::memory_order_release);
    flag.notify_all();
  }
  if (TID == 0) {
    flag.wait(0, cuda::memory_order_acquire);
    out[N + ID] = __float_as_uint(message);
  }
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> most(out[2 * N]), sum(out[2 * N + 1]);
  most.fetch_max(bits, cuda::memory_order_relaxed);
  if (TID % 16 == 0) {
    unsigned seen = sum.load(cuda::memory_order_relaxed);
    while (!sum.compare_exchange_weak(seen, seen + bits)) {}
  }
  block.sync();
  PUT(count.load() + cuda::std::numeric_limits<short>::max());
}
