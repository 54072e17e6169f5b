// The two instructions that feed and run a tensor core. All 32 lanes of a warp must call them together.
// They need compute capability 8.0. Each `unsigned` holds two halves that are neighbours along k.
#pragma once

// c += a * b, for a 16 x 16 `a` in four registers and a 16 x 8 `b` in two. With row = lane / 4 and
// col = lane % 4 * 2, a lane's c holds (row, col), (row, col + 1), and the same two of row + 8.
__device__ inline void mma(float* c, const unsigned* a, const unsigned* b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Reads four 8 x 8 matrices of halves from shared memory, in the layout that mma wants.
// Lanes 8 * i to 8 * i + 7 point to the 16-byte rows of matrix i, and r[i] receives a part of it.
__device__ inline void load_matrices(unsigned* r, const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row)) : "memory");
}
