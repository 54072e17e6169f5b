// A tensor core's product of doubles. It rounds as ordinary arithmetic does.
#pragma once

// c += a * b, for a 16 x 8 `a` and an 8 x 8 `b`. With y = lane / 4 and x = lane % 4, a lane has
//   a[h][i] = A(y + 8 * i, x + 4 * h),  b[h] = B(x + 4 * h, y),  c[i][j] = C(y + 8 * i, 2 * x + j).
__device__ inline void mma(double (&c)[2][2], const double (&a)[2][2], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900  // Hopper reaches its full speed only with the larger instruction
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0][0]), "+d"(c[0][1]), "+d"(c[1][0]), "+d"(c[1][1])
        : "d"(a[0][0]), "d"(a[0][1]), "d"(a[1][0]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#else
    for (int h = 0; h < 2; h++)
        for (int i = 0; i < 2; i++)
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                : "+d"(c[i][0]), "+d"(c[i][1]) : "d"(a[h][i]), "d"(b[h]));
#endif
}
