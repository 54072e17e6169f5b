// Instructions that a whole warp runs together, and copies that run in the background.
#include <cuda_pipeline.h>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define MMA(name, instruction, operands)                                                      \
    extern "C" __global__ void name(const unsigned* a, const unsigned* b, const float* c, float* d) { \
        a += 4 * ID, b += 2 * ID, c += 4 * ID, d += 4 * ID;                                   \
        asm("mma.sync.aligned." instruction " {%0,%1,%2,%3}, " operands ", {%10,%11,%12,%13};" \
            : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])                                  \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]),               \
              "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));                                    \
    }
MMA(mma_f16_k16, "m16n8k16.row.col.f32.f16.f16.f32", "{%4,%5,%6,%7}, {%8,%9}")
MMA(mma_f16_k8, "m16n8k8.row.col.f32.f16.f16.f32", "{%4,%5}, {%8}")
MMA(mma_tf32_k8, "m16n8k8.row.col.f32.tf32.tf32.f32", "{%4,%5,%6,%7}, {%8,%9}")
MMA(mma_tf32_k4, "m16n8k4.row.col.f32.tf32.tf32.f32", "{%4,%5}, {%8}")

extern "C" __global__ void to_tf32(const float* x, unsigned* out) {
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(out[2 * ID]) : "f"(x[ID]));
    float tie = __uint_as_float(__float_as_uint(x[ID]) >> 13 << 13 | 1 << 12);
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(out[2 * ID + 1]) : "f"(tie));
}

// Lane l gives the address of 16-byte row number l / group * stride.
#define LDMATRIX(name, form, registers)                                                       \
    extern "C" __global__ void name(const uint4* x, uint4* out, int stride, int group) {      \
        __shared__ uint4 tile[512];                                                           \
        for (int i = threadIdx.x; i < 512; i += blockDim.x) tile[i] = x[i];                   \
        __syncthreads();                                                                      \
        uint4 r = {};                                                                         \
        unsigned row = __cvta_generic_to_shared(&tile[threadIdx.x / group * stride]);         \
        asm volatile("ldmatrix.sync.aligned.m8n8." form ".shared.b16 " registers ", [%4];"    \
                     : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w) : "r"(row) : "memory");     \
        out[threadIdx.x] = r;                                                                 \
    }
LDMATRIX(ldmatrix_x1, "x1", "{%0}")
LDMATRIX(ldmatrix_x2, "x2", "{%0,%1}")
LDMATRIX(ldmatrix_x4, "x4", "{%0,%1,%2,%3}")
LDMATRIX(ldmatrix_x1_trans, "x1.trans", "{%0}")
LDMATRIX(ldmatrix_x2_trans, "x2.trans", "{%0,%1}")
LDMATRIX(ldmatrix_x4_trans, "x4.trans", "{%0,%1,%2,%3}")

extern "C" __global__ void copies(const unsigned* x, unsigned* out) {
    __shared__ __align__(16) unsigned tile[6][256];
    int t = threadIdx.x;
    for (int i = 0; i < 24; i++) tile[i / 4][4 * t + i % 4] = 7;
    auto to = [&](int row) { return (unsigned)__cvta_generic_to_shared(&tile[row][4 * t]); };
    const unsigned* from = x + 4 * t;
    asm volatile("cp.async.ca.shared.global [%0+4], [%1+8], 4;" :: "r"(to(0)), "l"(from) : "memory");
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" :: "r"(to(1)), "l"(from), "r"(t % 3 * 4) : "memory");
    asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" :: "r"(to(2)), "l"(from), "r"(t % 5 * 4) : "memory");
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }"
                 :: "r"(to(3)), "l"(t % 2 ? nullptr : from), "r"(t % 2) : "memory");
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    out[1536 + t] = tile[0][4 * t + 1] ^ tile[1][4 * t];
    __pipeline_memcpy_async(&tile[4][4 * t], from + 256, 16);
    __pipeline_memcpy_async(&tile[5][4 * t], from + 512, 16, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (int i = 0; i < 24; i++) out[i * 64 + t] = tile[i / 4][i % 4 * 64 + t];
}
