#include <assert.h>
#include <stdio.h>
#include "harness.h"

KERNEL(collatz, unsigned, int) {
    int steps = 0;
    for (unsigned n = R(0) % 1000 + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    OUT(0) = steps;
}
KERNEL(break_and_continue, unsigned, unsigned) {
    unsigned sum = 0;
    for (int i = 0; i < 20; i++) {
        if ((R(0) >> i) % 3 == 0) continue;
        for (int j = 0; j < i; j++) {
            if (x[N + ID + j] % 11 == 0) break;
            if (x[N + ID + j] % 97 == 0) { OUT(1) = sum; return; }
            sum = sum * 31 + j;
        }
    }
    OUT(0) = sum;
}
KERNEL(switch_and_goto, unsigned, unsigned) {
    unsigned v = R(0), turns = 0;
    if (v & 64) goto middle;
top:
    switch (v % 9) {
        case 0: v += 17;
        case 1: v ^= 0x55; break;
        case 2: case 5: v *= 3; break;
        case 3: v >>= 1; break;
        case 4: v = ~v; break;
        case 6: v -= turns; break;
        default: v += x[v % N];
    }
middle:
    v += turns;
    if (++turns < v % 7 + 2) goto top;
    OUT(0) = v;
}
KERNEL(lookup_switch, unsigned, int) {
    int v;
    switch (R(0) % 6) { case 0: v = 11; break; case 1: v = -4; break; case 2: v = 97; break; case 3: v = 5; break; default: v = 1; }
    OUT(0) = v;
}

struct Complex {
    double re, im;
    __device__ Complex operator+(Complex o) const { return {re + o.re, im + o.im}; }
    __device__ Complex scaled(double s) const { return {re * s, -im * s}; }
};
struct Mixed { char tag; double value; short counts[3]; };
__device__ __noinline__ Mixed bump(Mixed m, int which) { m.counts[which] += m.tag; m.value /= 2; return m; }
KERNEL(structs, double, double) {
    Complex z = (Complex{R(0), R(1)} + Complex{R(2), R(3)}).scaled(0.25);
    Mixed m = bump({(char)(ID % 100), R(4), {1, 2, 3}}, ID % 3);
    OUT(0) = z.re; OUT(1) = z.im; OUT(2) = m.value; OUT(3) = m.counts[0] + 10 * m.counts[1] + 100 * m.counts[2];
}
template <int Power> __device__ unsigned power(unsigned v) { return v * power<Power - 1>(v); }
template <> __device__ unsigned power<0>(unsigned) { return 1; }
template <class F> __device__ unsigned twice(F f, unsigned v) { return f(f(v)); }
KERNEL(templates_and_lambdas, unsigned, unsigned) {
    unsigned c = C;
    OUT(0) = twice([&](unsigned v) { return power<5>(v) + c++; }, R(0)); OUT(1) = c;
}
KERNEL(local_sort, int, int) {
    int v[12];
    for (int i = 0; i < 12; i++) {
        int j = i, next = x[N + ID * 3 + i];
        for (; j > 0 && v[j - 1] > next; j--) v[j] = v[j - 1];
        v[j] = next;
    }
    for (int i = 0; i < 12; i++) OUT(i) = v[i];
}
KERNEL(local_histogram, unsigned, int) {
    int bins[4][8] = {}, table[5] = {3, 1, 4, 1, 5};
    for (int i = 0; i < 30; i++) bins[x[N + ID + i] % 4][x[N + ID + i] / 4 % 8] += table[i % 5];
    for (int i = 0; i < 8; i++) OUT(i) = bins[ID % 4][i];
}
KERNEL(set_on_some_paths, int, int) {
    int v, row[4];
    bool has = R(0) > 0;
    if (has) v = R(1);
    for (int i = 0; i < (R(2) & 3); i++) row[i] = i + ID;
    OUT(0) = has && v > 0 ? v / 3 : 7;
    OUT(1) = R(2) & 3 ? row[0] : -1;
}

__constant__ float weights[2][3] = {{0.5f, -1.25f, 3}, {7, 0.1f}};
__device__ int primes[] = {2, 3, 5, 7, 11, -13};
__device__ const int* odd_primes = primes + 1;
__device__ unsigned scratch[N];
KERNEL(constant_and_device_data, float, float) {
    scratch[ID] = ID * 3;
    __syncthreads();
    OUT(0) = weights[ID % 2][ID % 3] * R(0); OUT(1) = odd_primes[ID % 5]; OUT(2) = scratch[ID ^ 1]; OUT(3) = "tile"[ID % 4];
}
KERNEL(vector_types, float, float) {
    float4 v = ((const float4*)x)[N + ID];
    float2 w = __ldg((const float2*)x + N + ID);
    float3 u = make_float3(v.x + w.x, v.y - w.y, v.z * v.w);
    ((float4*)out)[ID] = make_float4(u.z, u.y, u.x, w.y);
    ((double2*)out)[N + ID] = make_double2(v.x, u.y);
}
KERNEL(pointer_into_any_space, int, int) {
    __shared__ int tile[THREADS];
    int own[2] = {ID, -(int)ID};
    tile[TID] = R(0);
    __syncthreads();
    const int* p = ID % 3 == 0 ? tile + 4 : ID % 3 == 1 ? own : x;
    OUT(0) = p[R(1) & 1];
}
KERNEL(shared_transpose, double, double) {
    __shared__ double tile[8][11];
    tile[TID / 10][TID % 10] = R(0);
    __syncthreads();
    OUT(0) = tile[TID % 8][TID / 8];
}
KERNEL(dynamic_shared_scan, unsigned, unsigned) {
    extern __shared__ unsigned buffer[];
    unsigned *from = buffer, *to = buffer + THREADS;
    from[TID] = R(0);
    for (int step = 1; step < THREADS; step *= 2) {
        __syncthreads();
        to[TID] = from[TID] + (TID >= step ? from[TID - step] : 0);
        unsigned* other = from; from = to; to = other;
    }
    OUT(0) = from[TID];
}
KERNEL(shared_bytes, unsigned char, unsigned) {
    __shared__ __align__(4) unsigned char bytes[THREADS];
    bytes[TID] = R(0);
    __syncthreads();
    OUT(0) = ((unsigned*)bytes)[TID % 20] + bytes[THREADS - 1 - TID];
}
KERNEL(tree_sum_with_early_exit, float, float) {
    __shared__ float part[64];
    if (TID >= 64) return;
    part[TID] = R(0);
    for (int half = 32; half; half /= 2) {
        __syncthreads();
        if (TID < half) part[TID] += part[TID + half];
    }
    if (TID == 0) out[blockIdx.x] = part[0];
}
KERNEL(barrier_votes, int, int) {
    OUT(0) = __syncthreads_count(R(0) > 0); OUT(1) = __syncthreads_and(R(0) != 5) != 0;
    OUT(2) = __syncthreads_or(ID == 100) != 0; OUT(3) = __syncthreads_and(ID != 100) != 0;
}
KERNEL(printing, int, int) {
    if (ID == 17)
        out[0] = printf("%d %5u|%-6x|%#o %c %s %lld %.3f %e %8.2g %+04d %hd %%\n", R(0), 7u, 255, 8, 'q', "tile",
                        (i64)R(1) << 20, 1.0f / 3, 1234.5, 0.000012, 5, R(2));
    assert(ID < N);
}
