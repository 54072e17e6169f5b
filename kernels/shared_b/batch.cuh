// The argument of the shared-B kernels: C[i] = alpha * A[i] * B + beta * C[i], for i below count.
#pragma once
#include "../common.cuh"

// Steps are in elements. Column-major matrices have down = 1 and across = the leading dimension.
template <class T> struct Matrices {
    T* first;
    Index next, down, across;

    __device__ T& at(Index matrix, int row, int col) const {
        return first[matrix * next + row * down + col * across];
    }
};

template <class T> struct Batch {
    int count, m, n, k;  // count * m must fit in an int too
    T alpha, beta;
    Matrices<const T> a, b;  // there is only b's matrix 0
    Matrices<T> c;
};
