void upload_transposed(const float* a, float* d_t, int count, int m, int n) {
    size_t bytes = sizeof(float) * m * n;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    float* staging;
    cudaMallocHost(&staging, bytes);

    for (int i = 0; i < count; i++) {
        for (int row = 0; row < m; row++)
            for (int col = 0; col < n; col++) staging[col * m + row] = a[(i * m + row) * n + col];
        cudaMemcpyAsync(d_t + i * m * n, staging, bytes, cudaMemcpyHostToDevice, stream);
        cudaStreamSynchronize(stream);  // the next turn overwrites the buffer
    }

    cudaFreeHost(staging);
    cudaStreamDestroy(stream);
}
