constexpr int BM = 8, BN = 32, BK = 16;

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float as[BM][BK], bs[BK][BN];
    int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * BM, left = blockIdx.x * BN;

    float sum = 0;
    for (int start = 0; start < k; start += BK) {
        for (int e = ty * BN + tx; e < BM * BK; e += BM * BN) {
            int i = top + e / BK, p = start + e % BK;
            as[e / BK][e % BK] = i < m && p < k ? a[i * k + p] : 0.0f;
        }
        for (int e = ty * BN + tx; e < BK * BN; e += BM * BN) {
            int p = start + e / BN, j = left + e % BN;
            bs[e / BN][e % BN] = p < k && j < n ? b[p * n + j] : 0.0f;
        }
        __syncthreads();
        for (int i = 0; i < BK; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();
    }
    if (top + ty < m && left + tx < n) c[(top + ty) * n + left + tx] = sum;
}
