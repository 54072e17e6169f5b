// Work on two streams. A comment marks the two lines of each race, and a case without one is right.
#include <cublas_v2.h>
#include <pthread.h>
#include <string.h>

float *a, *b, *pinned, one = 1, zero = 0;  // 64 of each
int* counter;
cudaStream_t s, t, apart;  // the last is non-blocking
cudaEvent_t event;
cublasHandle_t handle;
const auto N = CUBLAS_OP_N;
const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
__managed__ int result;

__global__ void increase(float* x, int step = 1) { x[threadIdx.x * step] += 1; }
__global__ void copy(float* to, const float* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void ends(float* x) { x[threadIdx.x * 63] += 1; }
__global__ void set(int* p, int value) { *p = value; }
__global__ void count(int* p) { atomicAdd(p, 1); }
__global__ void peek(const int* p, float* to) { *to = *p; }
__global__ void raise_to(int* p, int value) {
    for (int old = *p; old < value;) old = atomicCAS(p, old, value) == old ? value : *p;
}

// The 4 x 4 matrix at `c`, whose columns are 8 apart.
void gemm(float* c) { cublasSgemm(handle, N, N, 4, 4, 4, &one, b, 4, b, 4, &zero, c, 8); }  // gemm

void* in_own_stream(void*) {
    increase<<<1, 8, 0, cudaStreamPerThread>>>(a);  // two_threads
    return nullptr;
}

void launch(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
}
void fork_capture() {
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, s);
    cudaStreamWaitEvent(t, event);
}
void join_capture() {
    cudaEventRecord(event, t);
    cudaStreamWaitEvent(s, event);
}

#define CASE(name) if (!strcmp(words[1], #name))
int main(int, char** words) {
    cudaMalloc(&a, 256), cudaMalloc(&b, 256), cudaMalloc(&counter, 4), cudaMallocHost(&pinned, 256);
    cudaMemset(a, 0, 256), cudaMemset(b, 0, 256), cudaMemset(counter, 0, 4), memset(pinned, 0, 256);
    cudaStreamCreate(&s), cudaStreamCreate(&t), cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaEventCreate(&event), cublasCreate(&handle), cudaDeviceSynchronize();

    CASE(two_kernels) {
        increase<<<1, 8, 0, s>>>(a);  // two_kernels
        increase<<<1, 8, 0, t>>>(a + 7);  // two_kernels
    }
    CASE(read_then_write) {
        copy<<<1, 8, 0, s>>>(b, a);  // read_then_write
        increase<<<1, 8, 0, t>>>(a);  // read_then_write
    }
    CASE(strides_that_meet) {
        increase<<<1, 8, 0, s>>>(a, 4);  // strides_that_meet
        increase<<<1, 8, 0, t>>>(a + 1, 3);  // strides_that_meet
    }
    CASE(interleaved) {
        increase<<<1, 32, 0, s>>>(a, 2);
        increase<<<1, 32, 0, t>>>(a + 1, 2);
    }
    CASE(copy_inside_a_kernels_range) {
        ends<<<1, 2, 0, s>>>(a);
        cudaMemcpyAsync(a + 1, pinned, 248, IN, t);
    }
    CASE(host_inside_a_kernels_range) {
        ends<<<1, 2, 0, s>>>(pinned);
        pinned[5] = 1;
    }
    CASE(both_read) {
        copy<<<1, 8, 0, s>>>(b, a);
        copy<<<1, 8, 0, t>>>(b + 8, a);
    }
    CASE(joined_by_an_event) {
        increase<<<1, 8, 0, s>>>(a);
        cudaEventRecord(event, s), cudaStreamWaitEvent(t, event);
        increase<<<1, 8, 0, t>>>(a);
    }
    CASE(event_too_early) {
        cudaEventRecord(event, s);
        increase<<<1, 8, 0, s>>>(a);  // event_too_early
        cudaStreamWaitEvent(t, event);
        increase<<<1, 8, 0, t>>>(a);  // event_too_early
    }
    CASE(joined_by_the_default_stream) {
        increase<<<1, 8, 0, s>>>(a);
        increase<<<1, 8>>>(b);
        increase<<<1, 8, 0, t>>>(a);
    }
    CASE(polled) {
        increase<<<1, 8, 0, s>>>(a);
        while (cudaStreamQuery(s) != cudaSuccess) {}
        increase<<<1, 8, 0, t>>>(a);
    }
    CASE(non_blocking) {
        increase<<<1, 8>>>(a);  // non_blocking
        increase<<<1, 8, 0, apart>>>(a);  // non_blocking
    }
    CASE(atomics) count<<<1, 8, 0, s>>>(counter), count<<<1, 8, 0, t>>>(counter);
    CASE(swap_loops) raise_to<<<1, 1, 0, s>>>(counter, 5), raise_to<<<1, 1, 0, t>>>(counter, 3);
    CASE(same_flag) set<<<1, 1, 0, s>>>(counter, 1), set<<<1, 1, 0, t>>>(counter, 1);
    CASE(other_values) {
        set<<<1, 1, 0, s>>>(counter, 1);  // other_values
        set<<<1, 1, 0, t>>>(counter, 2);  // other_values
    }
    CASE(atomic_and_read) {
        count<<<1, 8, 0, s>>>(counter);  // atomic_and_read
        peek<<<1, 1, 0, t>>>(counter, a);  // atomic_and_read
    }
    CASE(columns_side_by_side) {
        cudaMemcpy2DAsync(a, 32, pinned, 16, 16, 8, IN, s);
        cudaMemset2DAsync(a + 4, 32, 0, 16, 8, t);
    }
    CASE(columns_that_meet) {
        cudaMemcpy2DAsync(a, 32, pinned, 16, 16, 8, IN, s);  // columns_that_meet
        cudaMemset2DAsync(a + 3, 32, 0, 16, 8, t);  // columns_that_meet
    }
    CASE(submatrices) cublasSetStream(handle, s), gemm(a), cublasSetStream(handle, t), gemm(a + 4);
    CASE(kernel_between_columns) cublasSetStream(handle, s), gemm(a), increase<<<1, 4, 0, t>>>(a + 4);
    CASE(cublas_left_behind) {
        gemm(a);
        increase<<<1, 8, 0, apart>>>(a);  // cublas_left_behind
    }
    CASE(cublas_in_another_stream) {
        increase<<<1, 8, 0, t>>>(b);  // cublas_in_another_stream
        cublasSetStream(handle, s), gemm(a);
    }
    CASE(result_on_the_device) {
        cublasSetStream(handle, s), cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
        cublasSdot(handle, 4, b, 1, b, 1, a);  // result_on_the_device
        increase<<<1, 1, 0, t>>>(a);  // result_on_the_device
    }
    CASE(freed_too_soon) {
        increase<<<1, 8, 0, s>>>(a);  // freed_too_soon
        cudaFreeAsync(a, t);  // freed_too_soon
    }
    CASE(used_before_it_is_allocated) {
        cudaMallocAsync(&a, 256, s);  // used_before_it_is_allocated
        cudaMemsetAsync(a, 0, 256, t);  // used_before_it_is_allocated
    }
    CASE(two_threads) {
        pthread_t thread;
        increase<<<1, 8, 0, cudaStreamPerThread>>>(a);  // two_threads
        pthread_create(&thread, nullptr, in_own_stream, nullptr), pthread_join(thread, nullptr);
    }
    CASE(branches) {
        fork_capture();
        increase<<<1, 8, 0, s>>>(a);  // branches
        increase<<<1, 8, 0, t>>>(a);  // branches
        join_capture(), launch(s);
    }
    CASE(graph_and_another_stream) {
        fork_capture();
        increase<<<1, 8, 0, s>>>(b);
        increase<<<1, 8, 0, t>>>(a);  // graph_and_another_stream
        join_capture(), launch(s);
        increase<<<1, 8, 0, s>>>(b);
        increase<<<1, 8, 0, t>>>(a);  // graph_and_another_stream
    }
    CASE(managed_read_too_soon) {
        set<<<1, 1>>>(&result, 1);  // managed_read_too_soon
        one = result;  // managed_read_too_soon
    }
    cudaDeviceSynchronize();
}
