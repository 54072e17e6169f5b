// Five Level-3 calls on one pair of matrices: a lower triangle L and a general G, both from 11 up.
#include <cublas_v2.h>
#include <stdio.h>

const int N = 6, K = 5;
const auto LEFT = CUBLAS_SIDE_LEFT;
const auto LOWER = CUBLAS_FILL_MODE_LOWER;
const auto AS_IS = CUBLAS_OP_N;
const auto NON_UNIT = CUBLAS_DIAG_NON_UNIT;

float real(float x) { return x; }
float real(cuComplex z) { return z.x; }

// Column by column. The upper triangle of L is never written.
template <class T> T* upload(int columns, bool triangle) {
    T host[N * N], *device;
    float next = 11;
    for (int j = 0; j < columns; j++)
        for (int i = triangle ? j : 0; i < N; i++) host[i + j * N] = T{next++};
    cudaMalloc(&device, N * columns * sizeof(T));
    cublasSetMatrix(N, columns, sizeof(T), host, N, device, N);
    return device;
}

template <class T> void print(const char* name, const T* device, int columns, bool triangle) {
    T host[N * N];
    cublasGetMatrix(N, columns, sizeof(T), device, N, host, N);
    printf("%s\n", name);
    for (int i = 0; i < N; i++, printf("\n"))
        for (int j = 0; j < columns; j++)
            if (triangle && j > i) printf("%11s", ".");
            else printf("%11.5f", real(host[i + j * N]));
}

int main() {
    cublasHandle_t handle;
    cublasCreate(&handle);
    const float one = 1;
    const cuComplex complex_one = {1, 0};

    float *L = upload<float>(N, true), *G = upload<float>(K, false), *C = upload<float>(K, false);
    cublasStrmm(handle, LEFT, LOWER, AS_IS, NON_UNIT, N, K, &one, L, N, G, N, C, N);
    print("cublasStrmm", C, K, false);
    cublasStrsm(handle, LEFT, LOWER, AS_IS, NON_UNIT, N, K, &one, L, N, G, N);
    print("cublasStrsm", G, K, false);

    cuComplex *H = upload<cuComplex>(N, true), *Z = upload<cuComplex>(K, false);
    cuComplex* R = upload<cuComplex>(K, false);
    cublasChemm(handle, LEFT, LOWER, N, K, &complex_one, H, N, Z, N, &complex_one, R, N);
    print("cublasChemm", R, K, false);
    R = upload<cuComplex>(N, true);
    cublasCherk(handle, LOWER, AS_IS, N, K, &one, Z, N, &one, R, N);
    print("cublasCherk", R, N, true);
    R = upload<cuComplex>(N, true);
    cublasCher2k(handle, LOWER, AS_IS, N, K, &complex_one, Z, N, Z, N, &one, R, N);
    print("cublasCher2k", R, N, true);
}
