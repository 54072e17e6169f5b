// Device memory that knows its type. Compile with -DOUT=float to try the old mistake.
#include <cstdio>
#include <cuda_runtime.h>

template <class T> struct DeviceArray {
    T* data;
    size_t bytes;
    explicit DeviceArray(size_t count) : bytes(count * sizeof(T)) { cudaMalloc(&data, bytes); }
    DeviceArray(const DeviceArray&) = delete;  // a copy would free the same memory again
    ~DeviceArray() { cudaFree(data); }
    void upload(const T* host) { cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice); }
    void download(T* host) const { cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost); }
};

#ifndef OUT
#define OUT double
#endif

int main() {
    double a[4] = {3, 1, 2, 4};
    OUT out[4];
    DeviceArray<double> d_a(4);
    d_a.upload(a);
    d_a.download(out);
    printf("%g %g %g %g\n", out[0], out[1], out[2], out[3]);
}
