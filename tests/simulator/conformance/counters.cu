// Access patterns whose counts are compared with Nsight Compute's.
template <class T> __device__ void through_shared(const T* x, T* out, int stride, int group) {
    __shared__ T tile[2048];
    int lane = threadIdx.x % 32, at = threadIdx.x / 32 * 1024 + lane / group * stride;
    if (lane % group == 0) tile[at] = x[at];
    __syncthreads();
    out[threadIdx.x * stride] = tile[at ^ 1024];
}
extern "C" __global__ void floats(const float* x, float* out, int stride, int group) { through_shared(x, out, stride, group); }
extern "C" __global__ void doubles(const double* x, double* out, int stride, int group) { through_shared(x, out, stride, group); }
extern "C" __global__ void quads(const float4* x, float4* out, int stride, int group) { through_shared(x, out, stride, group); }
extern "C" __global__ void shorts(const short* x, short* out, int stride, int group) { through_shared(x, out, stride, group); }
