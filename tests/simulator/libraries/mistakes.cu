// Mistakes with Thrust and cuRAND. The argument is the line to run, and its comment gives the cause of the first finding.
#include <curand_kernel.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

struct Look {
    float* table;
    __device__ float operator()(float x) const { return table[100 + (int)x]; }
};
__global__ void draw(curandState* states, float* x) { x[threadIdx.x] = curand_uniform(states + threadIdx.x); }

int main(int, char** arguments) {
    thrust::device_vector<float> x(100, 1), quarter(25), empty, resized;
    resized.resize(3);
    float *fresh, host[100] = {}, few[10];
    cudaMalloc(&fresh, sizeof host);
    curandState* states;
    cudaMalloc(&states, 4 * sizeof *states);
    curandGenerator_t g, on_host;
    curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT);
    curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT);
    const thrust::negate<float> negate;
    switch (atoi(arguments[1])) {
        case __LINE__: thrust::transform(x.begin(), x.end(), quarter.begin(), negate); break;  // index-outside quarter
        case __LINE__: thrust::transform(x.begin(), x.end(), empty.begin(), negate); break;  // null-access
        case __LINE__: thrust::transform(x.begin(), x.end() - 1, x.begin() + 1, negate); break;  // race-in-block x
        case __LINE__: return thrust::reduce(fresh, fresh + 100);  // host-uses-device fresh
        case __LINE__: return thrust::reduce(thrust::device, fresh, fresh + 100);  // unwritten-read fresh
        case __LINE__: return thrust::reduce(thrust::device, host, host + 100);  // host-address
        case __LINE__: thrust::copy(x.begin(), x.end(), quarter.begin()); break;  // copy-overrun quarter
        case __LINE__: thrust::copy(x.begin(), x.end(), few); break;  // copy-overrun
        case __LINE__: thrust::copy(fresh, fresh + 100, x.begin()); break;  // wrong-direction
        case __LINE__: resized[3] = 1; break;  // copy-overrun resized
        case __LINE__: thrust::copy(x.begin(), x.begin() + 25, host); break;  // none
        case __LINE__: thrust::transform(x.begin(), x.end(), x.begin(), negate); break;  // none
        case __LINE__: curandGenerateUniform(g, fresh, 100 * sizeof(float)); break;  // copy-overrun fresh
        case __LINE__: curandGenerateUniform(on_host, few, 11); break;  // copy-overrun few
        case __LINE__: curandGenerateUniform(g, host, 100); break;  // host-argument host
        case __LINE__: curandGenerateUniform(on_host, fresh, 100); break;  // device-argument fresh
        case __LINE__: curandGenerateNormal(g, fresh, 99, 0, 1); break;  // odd-count
        case __LINE__: curandDestroyGenerator(g), curandGenerateUniform(g, fresh, 100); break;  // bad-generator
        case __LINE__: cudaFree(fresh), curandGenerateUniform(g, fresh, 100); break;  // call-uses-freed fresh
        case __LINE__: curandGenerateUniform(g, fresh, 100), thrust::reduce(thrust::device, fresh, fresh + 100); break;  // none
        case 1: thrust::transform(x.begin(), x.end(), x.begin(), Look{fresh}); break;
        case 2: draw<<<1, 4>>>(states, fresh); break;
        case 3: curandCreateGenerator(&g, CURAND_RNG_PSEUDO_MTGP32); break;
        case 4: curandGeneratePoisson(g, (unsigned*)fresh, 100, 2); break;
    }
}
