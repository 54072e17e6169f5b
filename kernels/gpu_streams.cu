// Uploads a tall A, computes C = A * B and downloads C, in three ways. All are row-major.
#include <cstdio>
#include <cstring>
#include <cublas_v2.h>
#include <vector>

constexpr int M = 8192, N = 512, STREAMS = 4;  // A and C are M x N, and B is N x N
cublasHandle_t handle;
cudaStream_t streams[STREAMS];
float *d_a, *d_b, *d_c;

// Each piece of A's rows gives the same rows of C, so the pieces need not wait for each other.
void multiply(const float* a, float* c, int pieces) {
    const float one = 1, zero = 0;
    int rows = M / pieces;
    size_t bytes = sizeof(float) * rows * N;
    for (int i = 0; i < pieces; i++) {
        int at = i * rows * N;
        cudaMemcpyAsync(d_a + at, a + at, bytes, cudaMemcpyHostToDevice, streams[i]);
        cublasSetStream(handle, streams[i]);
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, rows, N, &one, d_b, N, d_a + at, N, &zero, d_c + at, N);
        cudaMemcpyAsync(c + at, d_c + at, bytes, cudaMemcpyDeviceToHost, streams[i]);
    }
    cudaDeviceSynchronize();
}

void report(const char* name, const float* a, float* c, int pieces) {
    cudaEvent_t start, stop;  // marks in a stream, at which the GPU notes the time
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    multiply(a, c, pieces);  // warm up
    cudaEventRecord(start);
    multiply(a, c, pieces);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("%s: %.2f ms\n", name, milliseconds);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
}

int main() {
    const size_t bytes = sizeof(float) * M * N;
    cublasCreate(&handle);
    for (int i = 0; i < STREAMS; i++) cudaStreamCreate(&streams[i]);
    cudaMalloc(&d_a, bytes);
    cudaMalloc(&d_b, sizeof(float) * N * N);
    cudaMalloc(&d_c, bytes);
    cudaMemset(d_b, 0, sizeof(float) * N * N);

    std::vector<float> a(M * N), c(M * N);
    report("pageable, 1 stream", a.data(), c.data(), 1);

    float *pinned_a, *pinned_c;
    cudaMallocHost(&pinned_a, bytes);
    cudaMallocHost(&pinned_c, bytes);
    memcpy(pinned_a, a.data(), bytes);
    report("pinned, 1 stream", pinned_a, pinned_c, 1);
    report("pinned, 4 streams", pinned_a, pinned_c, STREAMS);

    cublasDestroy(handle);
    for (int i = 0; i < STREAMS; i++) cudaStreamDestroy(streams[i]);
    cudaFreeHost(pinned_a);
    cudaFreeHost(pinned_c);
    cudaFree(d_a);
    cudaFree(d_b);
    cudaFree(d_c);
}
