// The forms of mma.sync with other types than those in conformance/tensor.cu.
#include "harness.h"

#define FOUR "{%0,%1,%2,%3}"
#define TWO "{%0,%1}"
#define MMA(name, Factor, Sum, instruction, sums, factors)                                    \
    KERNEL(name, Factor, Sum) {                                                               \
        const u32 *a = (const u32*)((const Factor*)xs + 16 * ID), *b = (const u32*)((const Factor*)ys + 16 * ID); \
        const u32* c = (const u32*)((const Sum*)zs + 16 * ID);                                \
        u32 d[4] = {c[0], c[1], c[2], c[3]};                                                  \
        asm("mma.sync.aligned." instruction " " sums ", " factors ", " sums ";"               \
            : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                  \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));              \
        Rows{out + ID}(d[0], d[1], d[2], d[3]);                                               \
    }
#define LONG_K "{%4,%5,%6,%7}, {%8,%9}"
#define SHORT_K "{%4,%5}, {%8}"
MMA(mma_k16, bf16, f32, "m16n8k16.row.col.f32.bf16.bf16.f32", FOUR, LONG_K)
MMA(mma_k8, bf16, f32, "m16n8k8.row.col.f32.bf16.bf16.f32", FOUR, SHORT_K)
MMA(mma_k16, f16, f16, "m16n8k16.row.col.f16.f16.f16.f16", TWO, LONG_K)
MMA(mma_k8, f16, f16, "m16n8k8.row.col.f16.f16.f16.f16", TWO, SHORT_K)
MMA(mma_k32, s8, s32, "m16n8k32.row.col.s32.s8.s8.s32", FOUR, LONG_K)
MMA(mma_k32_saturated, s8, s32, "m16n8k32.row.col.satfinite.s32.s8.u8.s32", FOUR, LONG_K)
MMA(mma_k16, u8, s32, "m16n8k16.row.col.s32.u8.s8.s32", FOUR, SHORT_K)
MMA(mma_m8, s8, s32, "m8n8k16.row.col.s32.s8.s8.s32", TWO, "{%4}, {%8}")

KERNEL(mma_m8, f64, f64) {
    const f64 *a = (const f64*)xs + 16 * ID, *b = (const f64*)ys + 16 * ID, *c = (const f64*)zs + 16 * ID;
    f64 d[2] = {c[0], c[1]};
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(d[0]), "+d"(d[1]) : "d"(*a), "d"(*b));
    Rows{out + ID}(d[0], d[1]);
}
KERNEL(movmatrix, u32, u32) {
    u32 word = ((const u32*)xs)[ID];
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
    Rows{out + ID}(word);
}
