// cuRAND. The argument is "kernel", "host", "device" or "statuses". A line that starts with ~ is right to within rounding.
#include <curand.h>
#include <curand_kernel.h>
#include <stdio.h>

#include <initializer_list>

const int DRAWS = 17, EXACT = 7;
const unsigned long long STARTS[][3] = {
    {0, 0, 0}, {1234, 1, 0}, {1234, 65535, 3}, {0xfedcba9876543210, 0x0123456789abcdef, 0xfedcba9876543210}, {7, ~0ull, ~0ull}};

template <class State> __global__ void start(State* state, unsigned long long seed, unsigned long long subsequence, unsigned long long offset) {
    curand_init(seed, subsequence, offset, state);
}

template <class State> __global__ void draw(State* stored, double* out) {
    State state = *stored;
    *out++ = curand(&state);
    *out++ = curand_uniform(&state);
    *out++ = curand_uniform_double(&state);
    skipahead(1001, &state);
    *out++ = curand(&state);
    skipahead_sequence(77, &state);
    for (int i = 0; i < 3; i++) *out++ = curand(&state);
    for (int i = 0; i < 3; i++) *out++ = curand_normal(&state);
    *out++ = curand_log_normal(&state, 0.5f, 0.25f);
    for (int i = 0; i < 3; i++) *out++ = curand_normal_double(&state);
    *out++ = curand_log_normal_double(&state, 0.5, 0.25);
    *out++ = curand_normal2(&state).y;
    *out++ = curand_normal2_double(&state).y;
    *stored = state;
}

__global__ void draw_fours(curandStatePhilox4_32_10_t* state, double* out) {
    out[0] = curand4(state).w;
    out[1] = curand_uniform4(state).z;
    out[2] = curand_uniform2_double(state).y;
    out[3] = curand_normal4(state).w;
}

void show(const double* values, int exact, int count) {
    cudaDeviceSynchronize();
    for (int i = 0; i < count; i++) printf("%s%.17g ", i == exact ? "\n~ " : "", values[i]);
    printf("\n");
}

template <class State> State* in_kernels(double* out) {
    State* state;
    cudaMalloc(&state, sizeof(State));
    printf("%d bytes\n", (int)sizeof(State));
    for (auto& each : STARTS) {
        start<<<1, 1>>>(state, each[0], each[1], each[2]);
        draw<<<1, 1>>>(state, out);
        show(out, EXACT, DRAWS);
    }
    return state;
}

template <class T> void sample(const char* mark, curandStatus_t status, T* values, int n) {
    cudaDeviceSynchronize();
    printf("%s%d", mark, status);
    for (int i : {0, 1, n / 2, n - 2, n - 1}) printf(" %.17g", (double)values[i]);
    printf("\n");
}

void generate(curandGenerator_t g, void* memory) {
    auto *u = (unsigned*)memory;
    auto *f = (float*)memory;
    auto *d = (double*)memory;
    sample("", curandGenerateUniform(g, f, 5), f, 5);
    curandSetPseudoRandomGeneratorSeed(g, 0x123456789abcdef);
    for (int n : {6, 4098, 600002}) {
        sample("", curandGenerate(g, u, n + 1), u, n + 1);
        sample("~ ", curandGenerateNormal(g, f, n, 1, 2), f, n);
        sample("", curandGenerateUniformDouble(g, d, n - 1), d, n - 1);
        sample("~ ", curandGenerateNormalDouble(g, d, n, -1, 3), d, n);
        sample("", curandGenerateUniform(g, f, n + 1), f, n + 1);
        sample("~ ", curandGenerateLogNormal(g, f, n, 0.5, 0.25), f, n);
        sample("~ ", curandGenerateLogNormalDouble(g, d, n, 0.5, 0.25), d, n);
    }
    curandSetPseudoRandomGeneratorSeed(g, 99);
    sample("", curandGenerate(g, u, 9000), u, 9000);
    for (unsigned long long offset : {0ull, 4099ull, (1ull << 40) + 7}) {
        curandSetGeneratorOffset(g, offset);
        sample("", curandGenerateUniformDouble(g, d, 9000), d, 9000);
        sample("", curandGenerate(g, u, 9000), u, 9000);
    }
}

#define STATUS(call) printf("%s: %d\n", #call, call)

void statuses(curandRngType_t type, float* memory) {
    curandGenerator_t g, other;
    STATUS(curandCreateGenerator(&g, type));
    STATUS(curandCreateGenerator(&other, (curandRngType_t)5));
    STATUS(curandGenerateNormal(g, memory, 3, 0, 1));
    STATUS(curandGenerateNormalDouble(g, (double*)memory, 3, 0, 1));
    STATUS(curandGenerateLogNormal(g, memory, 1, 0, 1));
    STATUS(curandGenerateNormal(g, memory, 2, 0, -1));
    STATUS(curandGenerateUniform(g, memory, 0));
    STATUS(curandGenerateUniform(g, nullptr, 0));
    STATUS(curandGenerateLongLong(g, (unsigned long long*)memory, 2));
    STATUS(curandSetQuasiRandomGeneratorDimensions(g, 2));
    STATUS(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_LEGACY));
    STATUS(curandSetGeneratorOrdering(g, CURAND_ORDERING_QUASI_DEFAULT));
    STATUS(curandGenerateSeeds(g));
    STATUS(curandGenerateUniform(nullptr, memory, 2));
    STATUS(curandSetPseudoRandomGeneratorSeed(nullptr, 2));
    STATUS(curandDestroyGenerator(nullptr));
    STATUS(curandDestroyGenerator(g));
}

void host_pointer(float* memory) {
    curandGenerator_t g;
    float on_host[4];
    curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT);
    STATUS(curandGenerateUniform(g, on_host, 4));
    STATUS(cudaDeviceSynchronize());
    STATUS(curandGenerateUniform(g, memory, 4));
}

int main(int, char** arguments) {
    const char mode = arguments[1][0];
    double* memory = (double*)malloc(8 * 600004);
    if (mode != 'h') cudaMallocManaged(&memory, 8 * 600004);
    if (mode == 'k') {
        in_kernels<curandState>(memory);
        draw_fours<<<1, 1>>>(in_kernels<curandStatePhilox4_32_10_t>(memory), memory);
        show(memory, 3, 4);
        return 0;
    }
    for (curandRngType_t type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
        if (mode == 's') {
            statuses(type, (float*)memory);
            continue;
        }
        curandGenerator_t g;
        (mode == 'h' ? curandCreateGeneratorHost : curandCreateGenerator)(&g, type);
        generate(g, memory);
        curandDestroyGenerator(g);
    }
    if (mode == 's') host_pointer((float*)memory);
}
