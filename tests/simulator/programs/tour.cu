// Right uses of the runtime, cuBLAS and the C++ library, as programs in the wild mix them.
#include <cublas_v2.h>
#include <cooperative_groups.h>
#include "device_launch_parameters.h"
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/host_vector.h>

#include <complex>
#include <iostream>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
using namespace std;
namespace cg = cooperative_groups;

__constant__ double weights[3];
__device__ int visits;

template <class F> __global__ void apply(double* x, int n, F f) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        x[i] = f(x[i]) * weights[i % 3];
        atomicAdd(&visits, 1);
    }
}
struct Shift { double by; __device__ double operator()(double x) const { return max(x + by, 2.0); } };

__global__ void tile_sums(const int* x, int* out) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int v = x[threadIdx.x];
    for (int d = 4; d; d /= 2) v += tile.shfl_down(v, d);
    if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = v;
    if (threadIdx.x == 9) printf("from the kernel\n");
}

template <class V> void show(const string& title, const V& values) {
    cout << title << ':';
    for (auto value : values) cout << ' ' << value;
    cout << endl;
}

int main() try {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    cout << device.warpSize << ' ' << device.maxThreadsPerBlock << ' ' << device.maxGridSize[1] << ' '
         << device.sharedMemPerBlock << ' ' << (device.totalGlobalMem > 1 << 30) << ' ' << (device.name[0] > ' ') << endl;

    thrust::host_vector<double> h(6);
    iota(h.begin(), h.end(), 0);
    thrust::device_vector<double> x = h, y(6, 1.0), c(8);
    double* px = thrust::raw_pointer_cast(x.data());
    double *py = thrust::raw_pointer_cast(&y[0]), *pc = c.data().get();
    const double w[3] = {1, 2, -1};
    cudaMemcpyToSymbol(weights, w, sizeof w);
    apply<<<2, 2>>>(px, 6, Shift{0.5});
    int count;
    cudaMemcpyFromSymbol(&count, visits, sizeof count);
    y[2] = count;
    show("applied", thrust::host_vector<double>(x));

    cublasHandle_t handle;
    cublasCreate(&handle);
    thrust::device_vector<double*> shared(2), outputs(2);
    thrust::fill(shared.begin(), shared.end(), px);
    thrust::fill(thrust::device, pc, pc + 8, 10.0);
    outputs[0] = pc, outputs[1] = pc + 4;
    const double one = 1;
    double** table = thrust::raw_pointer_cast(shared.data());
    cublasDgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, table, 2, table, 2, &one, outputs.data().get(), 2, 2);
    vector<double> back(8);
    thrust::copy(c.begin(), c.end(), back.begin());
    show("batched", back);

    double dot;
    int largest;
    auto routine = cublasDdot;
    routine(handle, 6, px, 1, py, 1, &dot);
    cublasIdamax(handle, 6, px, 1, &largest);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    cublasDasum(handle, 6, py, 1, pc);
    cublasDscal(handle, 6, pc, py, 1);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
    cout << dot << ' ' << largest << ' ' << y[2] << endl;

    complex<double>* z;
    cudaMallocManaged(&z, 5 * sizeof *z);
    z[0] = {1, 2}, z[1] = {3, -1};
    const cuDoubleComplex i = make_cuDoubleComplex(0, 1), nought = {};
    cublasZgemm(handle, CUBLAS_OP_C, CUBLAS_OP_N, 1, 1, 2, &i, (cuDoubleComplex*)z, 2, (cuDoubleComplex*)z, 2, &nought, (cuDoubleComplex*)z + 4, 1);
    cudaDeviceSynchronize();
    cout << z[4] << ' ' << cuCabs(cuCdiv(make_cuDoubleComplex(3, 4), i)) << endl;

    half* halves;
    cudaMallocManaged(&halves, 64 * sizeof(half));
    for (int k = 0; k < 8; k++) halves[k] = __float2half(k + 0.5f);
    const float alpha = 2, beta = 0;
    cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &alpha, halves, CUDA_R_16F, 2, 4, halves, CUDA_R_16F, 2, 0,
                               &beta, halves + 32, CUDA_R_16F, 2, 4, 2, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
    cudaDeviceSynchronize();
    show("halves", vector<float>(halves + 32, halves + 40));

    thrust::device_vector<int> numbers(16, 3), sums(2);
    tile_sums<<<1, 16>>>(numbers.data().get(), sums.data().get());
    cout << "from the host" << endl;
    show("sums", thrust::host_vector<int>(sums));
    throw runtime_error("the end");
} catch (const exception& e) {
    cout << e.what() << endl;
}
