// What the runtime's calls return and do, beyond the everyday ones. The recorded output is a GPU's.
#include <cublas_v2.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define RT(call) do { int status = (call); printf("%s: %d, then %d\n", #call, status, cudaGetLastError()); } while (0)
#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))

const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
const auto GLOBAL = cudaStreamCaptureModeGlobal;
int *d, *e, *pinned;  // 16 of each, all 0
cudaStream_t s, t;
cudaEvent_t fork_, join_;

struct Pair { int count; float weights[3]; };
struct Holder { int size, *data; };
__managed__ int total = 40;
__device__ __managed__ Pair pair = {1, {2, 3, 4}};
namespace inner { __managed__ int squares[2][4]; }
__constant__ float table[5];

__global__ void add(int* x, int n) { x[threadIdx.x] += n; }
__global__ void scale(int* x, int n) { x[threadIdx.x] *= n; }
__global__ void mixed(int* x, double a, char b) { x[blockIdx.x] = a * b; }
__global__ void add_held(Holder h) { h.data[threadIdx.x] += h.size; }
__global__ void use_managed(int* also) {
    atomicAdd(&total, pair.count);
    inner::squares[1][threadIdx.x] = threadIdx.x * threadIdx.x + also[0];
    if (threadIdx.x == 0) pair.weights[2] *= 2;
}
__global__ void __launch_bounds__(96) bounded(int* x) {
    __shared__ int tile[96];
    tile[threadIdx.x] = x[0];
    __syncthreads();
    x[1 + threadIdx.x] = tile[95 - threadIdx.x];
}

int first(const int* device) {
    int value;
    cudaDeviceSynchronize();
    cudaMemcpy(&value, device, 4, OUT);
    return value;
}

void settings() {
    size_t size;
    unsigned flags;
    int number, other;
    for (int limit = 0; limit < 7; limit++) {
        size = 7;
        RT(cudaDeviceGetLimit(&size, (cudaLimit)limit));
        if (limit != 1 && limit != 6) SHOW(size);
    }
    RT(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    cudaDeviceGetLimit(&size, cudaLimitStackSize); SHOW(size);
    RT(cudaDeviceSetLimit((cudaLimit)99, 1));
    RT(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    RT(cudaGetDeviceFlags(&flags)); SHOW(flags);
    RT(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    RT(cudaGetDeviceFlags(&flags)); SHOW(flags);
    cudaFuncCache cache;
    RT(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    RT(cudaDeviceGetCacheConfig(&cache)); SHOW(cache);
    cudaSharedMemConfig banks;
    RT(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    RT(cudaDeviceGetSharedMemConfig(&banks)); SHOW(banks);
    RT(cudaFuncSetCacheConfig(add, cudaFuncCachePreferShared));
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, bounded);
    SHOW(attributes.preferredShmemCarveout); SHOW(attributes.sharedSizeBytes); SHOW(attributes.maxThreadsPerBlock);
    RT(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
    cudaFuncGetAttributes(&attributes, bounded); SHOW(attributes.preferredShmemCarveout);
    RT(cudaDeviceCanAccessPeer(&number, 0, 0)); SHOW(number);
    RT(cudaGetSymbolSize(&size, table)); SHOW(size);
    cudaDeviceProp p;
    RT(cudaGetDeviceProperties(&p, 0));
    SHOW(p.cooperativeLaunch); SHOW(p.reservedSharedMemPerBlock); SHOW(p.maxGridSize[1]); SHOW(p.memoryPoolsSupported);
    RT(cudaGetDeviceProperties(&p, 1));
    puts(cudaGetErrorName(cudaErrorNoKernelImageForDevice));
    puts(cudaGetErrorName((cudaError_t)11));
    puts(cudaGetErrorString(cudaErrorCooperativeLaunchTooLarge));

    RT(cudaDeviceGetStreamPriorityRange(&number, &other)); SHOW(number); SHOW(other);
    RT(cudaDeviceGetStreamPriorityRange(nullptr, &other));
    cudaStream_t urgent;
    RT(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -100));
    RT(cudaStreamGetPriority(urgent, &number)); SHOW(number);
    RT(cudaStreamGetFlags(urgent, &flags)); SHOW(flags);
    RT(cudaStreamCreateWithPriority(&urgent, 0, 3));
    RT(cudaStreamGetPriority(urgent, &number)); SHOW(number);
    RT(cudaStreamGetFlags(0, &flags)); SHOW(flags);
    RT(cudaStreamCreateWithFlags(&urgent, 2));
    RT(cudaStreamDestroy(cudaStreamPerThread));
    cudaStreamAttrValue value = {}, again = {};
    value.accessPolicyWindow = {d, 64, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    RT(cudaStreamSetAttribute(s, cudaStreamAttributeAccessPolicyWindow, &value));
    RT(cudaStreamGetAttribute(s, cudaStreamAttributeAccessPolicyWindow, &again)); SHOW(again.accessPolicyWindow.hitProp);
    RT(cudaCtxResetPersistingL2Cache());
    cudaEvent_t untimed;
    float ms;
    RT(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    RT(cudaEventRecordWithFlags(untimed, s, cudaEventRecordDefault));
    while (cudaEventQuery(untimed) == cudaErrorNotReady) {}
    RT(cudaEventElapsedTime(&ms, untimed, untimed));
}

void launches() {
    int five = 5, blocks, grid, block, multiprocessors;
    size_t size;
    void* arguments[] = {&d, &five};
    RT(cudaLaunchKernel(add, 1, 16, arguments)); SHOW(first(d));
    RT(cudaLaunchCooperativeKernel(add, 1, 16, arguments, 0, s)); SHOW(first(d));
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    RT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 200, 0)); SHOW(blocks);
    RT(cudaLaunchCooperativeKernel((void*)add, blocks * multiprocessors + 1, 200, arguments));
    RT(cudaLaunchCooperativeKernel((void*)add, 1, 2000, arguments));
    cudaLaunchAttribute attribute = {cudaLaunchAttributePriority};
    cudaLaunchConfig_t config = {dim3(4), dim3(1), 0, s, &attribute, 1};
    RT(cudaLaunchKernelEx(&config, mixed, e, 7, 3)); SHOW(first(e + 3));
    RT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 0, 0));
    RT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 2048, 0)); SHOW(blocks);
    RT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 32, 50000)); SHOW(blocks);
    RT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0)); SHOW(blocks);
    RT(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add)); SHOW(block); SHOW(grid / multiprocessors);
    RT(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add, 0, 700)); SHOW(block); SHOW(grid / multiprocessors);
    RT(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add, 0, 50)); SHOW(block); SHOW(grid / multiprocessors);
    RT(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded)); SHOW(block); SHOW(grid / multiprocessors);
    RT(cudaOccupancyAvailableDynamicSMemPerBlock(&size, bounded, 1, 32)); SHOW(size);
    RT(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 3, 1024));
}

void managed() {
    int* row = inner::squares[0];
    row[0] = 100;
    pair.count++;
    use_managed<<<1, 4>>>(row);
    RT(cudaDeviceSynchronize());
    SHOW(total); SHOW(inner::squares[1][3]); SHOW(pair.weights[2]);
    add<<<1, 1>>>(&total, 2);
    SHOW(first(&total));
    int nine = 9;
    RT(cudaMemcpyToSymbol(total, &nine, 4)); SHOW(first(&total));
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, &total); SHOW(attributes.type);

    int* m;
    cudaMallocManaged(&m, 64);
    cudaMemLocation device = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0}, none = {cudaMemLocationTypeDevice, 5};
    RT(cudaMemPrefetchAsync(m, 64, device, 0, s));
    RT(cudaMemPrefetchAsync(m, 64, host, 0));
    RT(cudaMemPrefetchAsync(m, 64, none, 0));
    RT(cudaMemPrefetchAsync(d, 64, device, 0));
    RT(cudaMemAdvise(m, 64, cudaMemAdviseSetReadMostly, device));
    RT(cudaMemAdvise(d, 64, cudaMemAdviseSetReadMostly, device));
    RT(cudaStreamAttachMemAsync(s, m));
    RT(cudaStreamAttachMemAsync(s, m, 0, cudaMemAttachHost));
    RT(cudaStreamAttachMemAsync(0, m));
    RT(cudaStreamAttachMemAsync(s, d));
}

void registered() {
    static int ordinary[64];
    int *h = ordinary + 3, *alias;
    for (int i = 0; i < 16; i++) h[i] = i;
    RT(cudaHostGetDevicePointer(&alias, h, 0));
    RT(cudaHostRegister(h, 64, cudaHostRegisterMapped));
    RT(cudaHostRegister(h + 4, 64, 0));
    RT(cudaHostRegister(pinned, 64, 0));
    RT(cudaHostRegister(nullptr, 64, 0));
    RT(cudaHostGetDevicePointer(&alias, h + 1, 0));
    add<<<1, 8>>>(alias, 10);
    cudaDeviceSynchronize();
    SHOW(h[0]); SHOW(h[1]); SHOW(h[8]); SHOW(h[9]);
    h[2] = 7;
    scale<<<1, 4>>>(h, 3);
    add_held<<<1, 4>>>({100, h});
    SHOW(first(alias + 1)); SHOW(h[2]);
    RT(cudaMemset(alias, 0, 4)); cudaDeviceSynchronize(); SHOW(h[1]);
    RT(cudaMemcpyAsync(d, h + 2, 4, IN, s)); SHOW(first(d));
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, h); SHOW(attributes.type);
    RT(cudaHostUnregister(h + 1));
    RT(cudaHostUnregister(h));
    RT(cudaHostUnregister(h));
}

void volumes() {
    int h[3][4][5], back[2][2][3] = {};
    for (int i = 0; i < 60; i++) h[i / 20][i / 5 % 4][i % 5] = i;
    cudaPitchedPtr volume;
    cudaExtent whole = make_cudaExtent(20, 4, 3);
    RT(cudaMalloc3D(&volume, whole)); SHOW(volume.pitch); SHOW(volume.xsize); SHOW(volume.ysize);
    RT(cudaMemset3D(volume, 1, whole)); SHOW(first((int*)((char*)volume.ptr + 11 * volume.pitch)));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_cudaPitchedPtr(h, 20, 5, 4), in.dstPtr = volume, in.extent = whole, in.kind = IN;
    RT(cudaMemcpy3D(&in));
    out.srcPtr = volume, out.srcPos = make_cudaPos(8, 1, 1), out.dstPtr = make_cudaPitchedPtr(back, 12, 3, 2);
    out.extent = make_cudaExtent(12, 2, 2), out.kind = OUT;
    RT(cudaMemcpy3DAsync(&out, s));
    cudaStreamSynchronize(s);
    SHOW(back[0][0][0]); SHOW(back[0][1][2]); SHOW(back[1][1][1]);
    in.extent.width = 24; RT(cudaMemcpy3D(&in));
    in.extent = make_cudaExtent(20, 5, 2); RT(cudaMemcpy3D(&in));
    in.extent = make_cudaExtent(20, 4, 0); RT(cudaMemcpy3D(&in));
    RT(cudaMemset2DAsync(volume.ptr, volume.pitch, 0, 20, 2, s)); SHOW(first((int*)volume.ptr + 1));
}

void pools() {
    cudaMemPool_t usual, current, own;
    unsigned long long number = ~0ull;
    int *p, *q, flag;
    RT(cudaDeviceGetDefaultMemPool(&usual, 0));
    RT(cudaDeviceGetMemPool(&current, 0)); SHOW(current == usual);
    RT(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrReleaseThreshold, &number));
    number = 0;
    RT(cudaMemPoolGetAttribute(usual, cudaMemPoolAttrReleaseThreshold, &number)); SHOW(number);
    RT(cudaMemPoolGetAttribute(usual, cudaMemPoolReuseAllowOpportunistic, &flag)); SHOW(flag);
    RT(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrUsedMemCurrent, &number));
    RT(cudaMallocAsync(&p, 1000, s));
    RT(cudaMallocAsync(&q, 24, s));
    RT(cudaFreeAsync(p, s));
    cudaStreamSynchronize(s);
    cudaMemPoolGetAttribute(usual, cudaMemPoolAttrUsedMemCurrent, &number); SHOW(number);
    cudaMemPoolGetAttribute(usual, cudaMemPoolAttrUsedMemHigh, &number); SHOW(number);
    cudaMemPoolGetAttribute(usual, cudaMemPoolAttrReservedMemCurrent, &number); SHOW(number >= 24);
    RT(cudaFree(q));
    RT(cudaMemPoolTrimTo(usual, 0));
    RT(cudaMemPoolDestroy(usual));
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned, properties.location = {cudaMemLocationTypeDevice, 0};
    RT(cudaMemPoolCreate(&own, &properties));
    RT(cudaMallocFromPoolAsync(&p, 64, own, s));
    cudaMemsetAsync(p, 0, 64, s);
    add<<<1, 16, 0, s>>>(p, 3); SHOW(first(p));
    RT(cudaDeviceSetMemPool(0, own));
    cudaMallocAsync(&q, 64, s);
    cudaMemPoolGetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &number); SHOW(number);
    RT(cudaFreeAsync(p, s));
    RT(cudaMemPoolDestroy(own));
    cudaDeviceGetMemPool(&current, 0); SHOW(current == usual);
    RT(cudaFreeAsync(e, s));
}

void doubling(void* p) { *(int*)p *= 2; }
void told(cudaStream_t stream, cudaError_t status, void* p) { printf("told %d %d %d\n", stream == s, status, *(int*)p); }
void* other_thread(void* x) {
    SHOW(cudaGetLastError());
    add<<<1, 8, 0, cudaStreamPerThread>>>((int*)x, 4);
    RT(cudaStreamSynchronize(cudaStreamPerThread));
    cudaSetDevice(3);
    return nullptr;
}

void callbacks() {
    add<<<1, 16, 0, s>>>(d, 21);
    cudaMemcpyAsync(pinned, d, 64, OUT, s);
    cudaLaunchHostFunc(s, doubling, pinned);
    cudaMemcpyAsync(e, pinned, 64, IN, s);
    cudaStreamAddCallback(s, told, pinned, 0);
    while (cudaStreamQuery(s) == cudaErrorNotReady) {}
    SHOW(first(e));
    RT(cudaStreamAddCallback(s, told, pinned, 1));
    RT(cudaLaunchHostFunc(s, nullptr, pinned));

    cudaMalloc((void**)nullptr, 4);  // each thread has its own last error
    pthread_t thread;
    pthread_create(&thread, nullptr, other_thread, d);
    pthread_join(thread, nullptr);
    SHOW(cudaGetLastError()); SHOW(first(d));
}

size_t count_nodes(cudaGraph_t graph) {
    size_t count = 99;
    cudaGraphGetNodes(graph, nullptr, &count);
    return count;
}

void captures() {
    cudaGraph_t graph, other;
    cudaGraphExec_t executable;
    cudaStreamCaptureStatus capturing;
    int n = 3;
    RT(cudaStreamBeginCapture(s, GLOBAL));
    cudaMemcpyAsync(d, pinned, 64, IN, s);
    cudaEventRecord(fork_, s);
    cudaStreamWaitEvent(t, fork_);
    cudaStreamIsCapturing(t, &capturing); SHOW(capturing);
    add<<<1, 8, 0, s>>>(d, n);
    cudaMemsetAsync(e, 0, 64, t);
    add<<<1, 8, 0, t>>>(d + 8, 2 * n);
    cudaEventRecord(join_, t);
    cudaStreamWaitEvent(s, join_);
    cudaMemcpyAsync(pinned, d, 64, OUT, s);
    cudaLaunchHostFunc(s, doubling, pinned);
    RT(cudaStreamEndCapture(s, &graph)); SHOW(count_nodes(graph));
    cudaStreamIsCapturing(t, &capturing); SHOW(capturing);
    SHOW(first(d));
    n = 1000, pinned[0] = 1;  // the argument was taken at the capture, and the copy's data is taken at the launch
    RT(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    RT(cudaGraphDestroy(graph));
    RT(cudaGraphUpload(executable, t));
    RT(cudaGraphLaunch(executable, t));
    RT(cudaGraphLaunch(executable, s));  // it waits for its own earlier launch
    cudaStreamSynchronize(s); SHOW(pinned[0]); SHOW(pinned[8]);
    RT(cudaGraphExecDestroy(executable));

    cudaGraphExecUpdateResultInfo info;
    for (n = 1; n <= 3; n++) {
        cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
        add<<<1, 1, 0, cudaStreamPerThread>>>(e, n);
        if (n == 3) add<<<1, 1, 0, cudaStreamPerThread>>>(e, n);
        cudaStreamEndCapture(cudaStreamPerThread, &other);
        if (n == 1) cudaGraphInstantiate(&executable, other);
        RT(cudaGraphExecUpdate(executable, other, &info)); SHOW(info.result);
        cudaGraphLaunch(executable, 0); SHOW(first(e));
    }
    cudaStreamBeginCapture(s, GLOBAL);
    RT(cudaStreamEndCapture(s, &graph)); SHOW(count_nodes(graph));
}

void captured_blas() {
    cublasHandle_t handle;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    float *x, *factor, h[2] = {1, 2}, alpha = 3;
    cudaMalloc(&x, 16); cudaMalloc(&factor, 4);
    cudaMemcpy(x, h, 8, IN);
    cublasCreate(&handle);
    cublasSetStream(handle, s);
    cudaStreamBeginCapture(s, GLOBAL);
    RT(cublasSscal(handle, 2, &alpha, x, 1));
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    RT(cublasSscal(handle, 2, factor, x, 1));
    RT(cublasSdot(handle, 2, x, 1, x, 1, x + 2));
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
    RT(cudaStreamEndCapture(s, &graph));
    alpha = 10;
    cudaMemcpy(factor, &alpha, 4, IN);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    RT(cudaGraphLaunch(executable, t));
    cudaMemcpy(h, x + 1, 8, OUT); SHOW(h[0]); SHOW(h[1]);
    cudaStreamBeginCapture(s, GLOBAL);
    RT(cublasSdot(handle, 2, x, 1, x, 1, &alpha));
    RT(cudaStreamEndCapture(s, &graph));
}

#define WHILE_CAPTURING(mode, call) do { \
    cudaStreamBeginCapture(s, mode); \
    add<<<1, 1, 0, s>>>(d, 1); \
    cudaEventRecord(fork_, s); \
    RT(call); \
    cudaStreamIsCapturing(s, &capturing); \
    int next = cudaMemsetAsync(d, 0, 4, s), end = cudaStreamEndCapture(s, &graph); \
    printf("  capturing %d, next %d, end %d, last %d\n", capturing, next, end, cudaGetLastError()); \
} while (0)

void capture_mistakes() {
    cudaGraph_t graph;
    cudaStreamCaptureStatus capturing;
    const auto RELAXED = cudaStreamCaptureModeRelaxed;
    cudaStream_t apart;
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    int h[4] = {}, *p;
    RT(cudaStreamBeginCapture(0, GLOBAL));
    RT(cudaStreamEndCapture(s, &graph));
    WHILE_CAPTURING(GLOBAL, cudaStreamBeginCapture(s, GLOBAL));
    WHILE_CAPTURING(GLOBAL, cudaStreamSynchronize(s));
    WHILE_CAPTURING(GLOBAL, cudaStreamQuery(s));
    WHILE_CAPTURING(GLOBAL, cudaStreamSynchronize(apart));
    WHILE_CAPTURING(RELAXED, cudaStreamSynchronize(apart));
    WHILE_CAPTURING(GLOBAL, cudaDeviceSynchronize());
    WHILE_CAPTURING(RELAXED, cudaDeviceSynchronize());
    WHILE_CAPTURING(GLOBAL, cudaEventSynchronize(fork_));
    WHILE_CAPTURING(GLOBAL, cudaEventQuery(fork_));
    WHILE_CAPTURING(GLOBAL, cudaMemcpy(h, d, 4, OUT));
    WHILE_CAPTURING(GLOBAL, cudaMemcpyAsync(h, d, 4, OUT, s));
    WHILE_CAPTURING(GLOBAL, cudaMemcpyAsync(d, h, 400, IN, s));
    WHILE_CAPTURING(GLOBAL, (add<<<1, 1>>>(e, 1), cudaPeekAtLastError()));
    WHILE_CAPTURING(GLOBAL, (add<<<1, 1, 0, apart>>>(e, 1), cudaPeekAtLastError()));
    WHILE_CAPTURING(GLOBAL, (add<<<1, 2000, 0, s>>>(e, 1), cudaPeekAtLastError()));
    WHILE_CAPTURING(GLOBAL, cudaMalloc(&p, 4));
    WHILE_CAPTURING(GLOBAL, cudaMallocHost(&p, 4));
    WHILE_CAPTURING(RELAXED, cudaMalloc(&p, 4));
    WHILE_CAPTURING(GLOBAL, cudaFree(p));
    WHILE_CAPTURING(RELAXED, cudaFree(p));
    WHILE_CAPTURING(GLOBAL, cudaStreamWaitEvent(t, fork_));
    WHILE_CAPTURING(GLOBAL, (cudaStreamWaitEvent(t, fork_), cudaMemsetAsync(e, 0, 4, t)));
    WHILE_CAPTURING(GLOBAL, (cudaStreamWaitEvent(t, fork_), cudaStreamEndCapture(t, &graph)));
    WHILE_CAPTURING(GLOBAL, cudaStreamWaitEvent(s, join_));
    cudaEventRecord(join_, apart);
    WHILE_CAPTURING(GLOBAL, cudaStreamWaitEvent(s, join_));
    WHILE_CAPTURING(GLOBAL, cudaStreamAddCallback(s, told, h, 0));
    WHILE_CAPTURING(GLOBAL, cudaSuccess);
    RT(cudaEventSynchronize(fork_));
    RT(cudaStreamWaitEvent(t, fork_));
    SHOW(first(d)); SHOW(first(e));
}

void nodes() {
    cudaGraph_t graph, child, clone;
    cudaGraphExec_t executable, cloned;
    cudaGraphNode_t fill, left, right, both[2], empty, inner, copy, host, listed[8];
    int n = 2, *half = d + 8;
    void *arguments[] = {&d, &n}, *other_arguments[] = {&half, &n};
    RT(cudaGraphCreate(&graph, 0));
    cudaMemsetParams filling = {d, 0, 70000, 4, 16, 1};
    RT(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
    cudaKernelNodeParams kernel = {(void*)add, dim3(1), dim3(8), 0, arguments, nullptr};
    RT(cudaGraphAddKernelNode(&left, graph, &fill, 1, &kernel));
    n = 3, kernel.kernelParams = other_arguments;
    RT(cudaGraphAddKernelNode(&right, graph, &fill, 1, &kernel));
    both[0] = left, both[1] = right;
    RT(cudaGraphAddEmptyNode(&empty, graph, both, 2));
    cudaStreamBeginCapture(s, GLOBAL);
    scale<<<1, 16, 0, s>>>(d, 10);
    cudaStreamEndCapture(s, &child);
    RT(cudaGraphAddChildGraphNode(&inner, graph, &empty, 1, child));
    RT(cudaGraphDestroy(child));
    cudaMemcpy3DParms copying = {};
    copying.srcPtr = make_cudaPitchedPtr(d, 64, 16, 1), copying.dstPtr = make_cudaPitchedPtr(pinned, 64, 16, 1);
    copying.extent = make_cudaExtent(64, 1, 1), copying.kind = OUT;
    RT(cudaGraphAddMemcpyNode(&copy, graph, &inner, 1, &copying));
    cudaHostNodeParams calling = {doubling, pinned + 1};
    RT(cudaGraphAddHostNode(&host, graph, &copy, 1, &calling));
    RT(cudaGraphAddMemcpyNode1D(&copy, graph, &host, 1, e, pinned + 1, 4, IN));
    size_t count = 8;
    RT(cudaGraphGetRootNodes(graph, listed, &count)); SHOW(count); SHOW(listed[0] == fill); SHOW(listed[1] == nullptr);
    count = 8;
    RT(cudaGraphGetNodes(graph, listed, &count));
    int kinds[6] = {};
    for (cudaGraphNode_t node : listed) {
        cudaGraphNodeType type;
        cudaGraphNodeGetType(node, &type);
        kinds[type]++;
    }
    for (int each : kinds) SHOW(each);
    RT(cudaGraphInstantiate(&executable, graph));
    RT(cudaGraphClone(&clone, graph));
    n = 5;
    RT(cudaGraphKernelNodeSetParams(right, &kernel));  // neither the executable nor the clone sees this
    RT(cudaGraphLaunch(executable, s)); SHOW(first(e)); SHOW(pinned[0]); SHOW(pinned[8]);
    n = 7;
    RT(cudaGraphExecKernelNodeSetParams(executable, right, &kernel));
    RT(cudaGraphLaunch(executable, 0)); SHOW(first(d + 8));
    cudaGraphInstantiate(&cloned, clone);
    cudaGraphLaunch(cloned, s); SHOW(first(d + 8));
    cudaGraphInstantiate(&cloned, graph);
    cudaGraphLaunch(cloned, s); SHOW(first(d + 8));

    RT(cudaGraphExecKernelNodeSetParams(executable, fill, &kernel));
    RT(cudaGraphAddEmptyNode(&empty, clone, &fill, 1));
    RT(cudaGraphAddEmptyNode(&empty, nullptr, nullptr, 0));
    RT(cudaGraphLaunch(nullptr, s));
    kernel.blockDim = dim3(2000);
    RT(cudaGraphAddKernelNode(&left, graph, nullptr, 0, &kernel));
    filling.elementSize = 3;
    RT(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
    RT(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, e, d, 400, cudaMemcpyDeviceToDevice));
    cudaStreamBeginCapture(s, GLOBAL);
    RT(cudaGraphLaunch(executable, s));
    RT(cudaStreamEndCapture(s, &child));
}

int main(int, char** words) {
    setvbuf(stdout, nullptr, _IONBF, 0);
    cudaMalloc(&d, 64); cudaMalloc(&e, 64); cudaMallocHost(&pinned, 64);
    cudaMemset(d, 0, 64); cudaMemset(e, 0, 64); memset(pinned, 0, 64);
    cudaStreamCreate(&s); cudaStreamCreate(&t);
    cudaEventCreate(&fork_); cudaEventCreate(&join_);
    cudaDeviceSynchronize();
#define PART(name) if (!strcmp(words[1], #name)) name()
    PART(settings); PART(launches); PART(managed); PART(registered); PART(volumes); PART(pools);
    PART(callbacks); PART(captures); PART(captured_blas); PART(capture_mistakes); PART(nodes);
}
