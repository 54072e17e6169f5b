// Products of halves on tensor cores. All three matrices are row-major.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;
using A = fragment<matrix_a, 16, 16, 16, half, row_major>;
using B = fragment<matrix_b, 16, 16, 16, half, row_major>;
using Sums = fragment<accumulator, 16, 16, 16, float>;

// Each of 2 x 2 warps has SIDE x SIDE fragments.
template <int SIDE> __global__ void from_global(int m, int n, int k, const half* a, const half* b, float* c) {
    int warp = threadIdx.x / 32, top = (blockIdx.y * 2 + warp / 2) * 16 * SIDE, left = (blockIdx.x * 2 + warp % 2) * 16 * SIDE;
    Sums sums[SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) fill_fragment(sums[i / SIDE][i % SIDE], 0);
    for (int p = 0; p < k; p += 16) {
        A from_a[SIDE];
        B from_b[SIDE];
        for (int i = 0; i < SIDE; i++) load_matrix_sync(from_a[i], a + (top + 16 * i) * k + p, k);
        for (int j = 0; j < SIDE; j++) load_matrix_sync(from_b[j], b + p * n + left + 16 * j, n);
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) mma_sync(sums[i][j], from_a[i], from_b[j], sums[i][j]);
    }
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) store_matrix_sync(c + (top + 16 * i) * n + left + 16 * j, sums[i][j], n, mem_row_major);
}

template <int SIDE, int PAD> __global__ void from_shared(int m, int n, int k, const half* a, const half* b, float* c) {
    constexpr int TILE = 32 * SIDE;
    __shared__ __align__(32) half as[TILE][32 + PAD], bs[32][TILE + PAD];
    int warp = threadIdx.x / 32, y = warp / 2 * 16 * SIDE, x = warp % 2 * 16 * SIDE;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    Sums sums[SIDE][SIDE];
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++) fill_fragment(sums[i / SIDE][i % SIDE], 0);
    for (int start = 0; start < k; start += 32) {
#pragma unroll
        for (int turn = 0; turn < SIDE; turn++) {
            int i = threadIdx.x + 128 * turn, p = i / (TILE / 8), col = i % (TILE / 8) * 8;
            *(float4*)&as[i / 4][i % 4 * 8] = *(const float4*)&a[(top + i / 4) * k + start + i % 4 * 8];
            *(float4*)&bs[p][col] = *(const float4*)&b[(start + p) * n + left + col];
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 32; p += 16) {
            A from_a[SIDE];
            B from_b[SIDE];
#pragma unroll
            for (int i = 0; i < SIDE; i++) {
                load_matrix_sync(from_a[i], &as[y + 16 * i][p], 32 + PAD);
                load_matrix_sync(from_b[i], &bs[p][x + 16 * i], TILE + PAD);
            }
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; i++)
                mma_sync(sums[i / SIDE][i % SIDE], from_a[i / SIDE], from_b[i % SIDE], sums[i / SIDE][i % SIDE]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++)
        store_matrix_sync(c + (top + y + i / SIDE * 16) * n + left + x + i % SIDE * 16, sums[i / SIDE][i % SIDE], n, mem_row_major);
}

// 128 x 128 tiles for 8 warps, by mma.sync. B is transposed, and the next tiles load in the background.
template <int STAGES> __global__ void pipelined(int m, int n, int k, const half* a, const half* b, float* c) {
    __shared__ __align__(16) half tiles[STAGES][256][24];
    int t = threadIdx.x, lane = t % 32, y = t / 128 * 64, x = t / 32 % 4 * 32;
    auto address = [&](int stage, int row, int p) { return (unsigned)__cvta_generic_to_shared(&tiles[stage][row][p]); };
    auto fetch = [&](int step) {
        if (16 * step < k) {
            const half* from_a = a + (blockIdx.y * 128 + t / 2) * k + 16 * step + t % 2 * 8;
            const half* from_b = b + (blockIdx.x * 128 + t / 2) * k + 16 * step + t % 2 * 8;
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address(step % STAGES, t / 2, t % 2 * 8)), "l"(from_a));
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address(step % STAGES, 128 + t / 2, t % 2 * 8)), "l"(from_b));
        }
        asm volatile("cp.async.commit_group;");
    };
    auto read = [&](unsigned* to, unsigned from) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(from));
    };
    float sums[16][4] = {};
    for (int step = 0; step < STAGES - 1; step++) fetch(step);
    for (int step = 0; step < k / 16; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2));
        __syncthreads();
        fetch(step + STAGES - 1);
        unsigned as[4][4], bs[8];
#pragma unroll
        for (int i = 0; i < 4; i++) read(as[i], address(step % STAGES, y + 16 * i + lane % 16, lane / 16 * 8));
#pragma unroll
        for (int j = 0; j < 2; j++) read(bs + 4 * j, address(step % STAGES, 128 + x + 16 * j + lane / 16 * 8 + lane % 8, lane / 8 % 2 * 8));
#pragma unroll
        for (int i = 0; i < 16; i++)
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                         : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
                         : "r"(as[i / 4][0]), "r"(as[i / 4][1]), "r"(as[i / 4][2]), "r"(as[i / 4][3]), "r"(bs[i % 4 * 2]), "r"(bs[i % 4 * 2 + 1]));
    }
#pragma unroll
    for (int i = 0; i < 32; i++) {
        int row = blockIdx.y * 128 + y + i / 8 * 16 + i % 2 * 8 + lane / 4, col = blockIdx.x * 128 + x + i / 2 % 4 * 8 + lane % 4 * 2;
        *(float2*)&c[row * n + col] = make_float2(sums[i / 2][i % 2 * 2], sums[i / 2][i % 2 * 2 + 1]);
    }
}
