#include <cublas_v2.h>

template <class T> struct DeviceArray {
    T* data;
    size_t bytes;
    explicit DeviceArray(size_t count) : bytes(count * sizeof(T)) { cudaMalloc(&data, bytes); }
    DeviceArray(const DeviceArray&) = delete;  // a copy would free the same memory again
    ~DeviceArray() { cudaFree(data); }
    void upload(const T* host) { cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice); }
    void download(T* host) const { cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost); }
};

void gemm(cublasHandle_t handle, const float* a, const float* b, float* c, int m, int n, int k) {
    const float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m);
}

void gemm(cublasHandle_t handle, const double* a, const double* b, double* c, int m, int n, int k) {
    const double one = 1, zero = 0;
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m);
}

template <class T>
void multiply(cublasHandle_t handle, const T* a, const T* b, T* c, int m, int n, int k) {
    DeviceArray<T> d_a(m * k), d_b(k * n), d_c(m * n);
    d_a.upload(a);
    d_b.upload(b);
    gemm(handle, d_a.data, d_b.data, d_c.data, m, n, k);
    d_c.download(c);
}

void multiply_both(cublasHandle_t handle, const double* a, const double* b, double* c,
                   const float* x, const float* y, float* z, int m, int n, int k) {
    multiply(handle, a, b, c, m, n, k);
    multiply(handle, x, y, z, m, n, k);
}
