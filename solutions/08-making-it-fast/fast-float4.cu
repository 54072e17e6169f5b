__global__ void scale(const float* x, float* y, float alpha, int n) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first + 4 <= n) {
        float4 v = *reinterpret_cast<const float4*>(x + first);
        *reinterpret_cast<float4*>(y + first) = make_float4(alpha * v.x, alpha * v.y, alpha * v.z, alpha * v.w);
    } else {
        for (int i = first; i < n; i++) y[i] = alpha * x[i];
    }
}
