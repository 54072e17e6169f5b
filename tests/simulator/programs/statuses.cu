// What the runtime and cuBLAS return for right and wrong calls. The recorded output is a GPU's.
#include <cublas_v2.h>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#define RT(call) do { cudaError_t s = (call); printf("%s: %d, then %d\n", #call, s, cudaGetLastError()); } while (0)
#define BL(call) do { int s = (call); fflush(stdout); printf("%s: %d, then %d\n", #call, s, cudaGetLastError()); } while (0)

__constant__ float table[4];
__global__ void nothing() {}
__global__ void store(float* p) { *(volatile float*)p = 1; }
__global__ void insist(int n) { if (n) __trap(); }

void memory(float* d, float* e, float* h, float* pinned) {
    float* p = h;
    size_t pitch;
    RT(cudaMalloc(&p, 0)); printf("%d\n", p == nullptr);
    RT(cudaMalloc(&p, (size_t)-8)); printf("%d\n", p == nullptr);
    RT(cudaMalloc((void**)nullptr, 4));
    RT(cudaMallocManaged(&p, 0));
    RT(cudaMallocPitch(&p, &pitch, 600, 3)); printf("%zu\n", pitch);
    RT(cudaFree(p + 1));
    RT(cudaFree(p));
    RT(cudaFree(p));
    RT(cudaFree(nullptr));
    RT(cudaFree(h));
    RT(cudaFree(pinned));
    RT(cudaFreeHost(d));
    RT(cudaFreeHost(h));
    RT(cudaFreeHost(nullptr));
    RT(cudaMemcpy(d, h, 64, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(d, h, 68, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(h, d + 1, 64, cudaMemcpyDeviceToHost));
    RT(cudaMemcpy(d, h, 64, cudaMemcpyDeviceToHost));
    RT(cudaMemcpy(h, d, 64, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(e, d, 64, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(e, d, 64, cudaMemcpyDeviceToHost));
    RT(cudaMemcpy(e, d, 64, cudaMemcpyHostToHost));
    RT(cudaMemcpy(d, h, 64, cudaMemcpyDeviceToDevice));
    RT(cudaMemcpy(h, d, 64, cudaMemcpyDeviceToDevice));
    RT(cudaMemcpy(d, h, 64, cudaMemcpyHostToHost));
    RT(cudaMemcpy(h + 16, h, 64, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(h + 16, h, 64, cudaMemcpyDeviceToHost));
    RT(cudaMemcpy(pinned, d, 64, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(d, pinned, 64, cudaMemcpyDeviceToDevice));
    RT(cudaMemcpy(h, d, 64, cudaMemcpyDefault));
    RT(cudaMemcpy(h, d, 64, (cudaMemcpyKind)7));
    RT(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(nullptr, h, 4, cudaMemcpyHostToDevice));
    RT(cudaMemcpy(d, nullptr, 4, cudaMemcpyHostToDevice));
    RT(cudaMemcpy2D(d, 16, h, 12, 12, 4, cudaMemcpyHostToDevice));
    RT(cudaMemcpy2D(d, 4, h, 12, 12, 4, cudaMemcpyHostToDevice));
    RT(cudaMemcpy2D(d, 4, h, 12, 12, 1, cudaMemcpyHostToDevice));
    RT(cudaMemcpy2D(d, 32, h, 12, 12, 4, cudaMemcpyHostToDevice));
    RT(cudaMemset(d, 0, 65));
    RT(cudaMemset(h, 0, 4));
    RT(cudaMemset(pinned, 0, 4));
    RT(cudaMemset2D(d, 8, 0, 12, 2));
    RT(cudaMemcpyToSymbol(table, h, 16));
    RT(cudaMemcpyToSymbol(table, h, 16, 4));
    RT(cudaMemcpyToSymbol("table", h, 16));
    RT(cudaMemcpyToSymbol(table, h, 16, 0, cudaMemcpyDeviceToHost));
    RT(cudaMemcpyFromSymbol(h, table, 8, 8));
}

void launches() {
    cudaEvent_t start, stop;
    float ms;
    RT((nothing<<<1, 2000>>>(), cudaPeekAtLastError()));
    RT((nothing<<<0, 1>>>(), cudaDeviceSynchronize()));
    RT((nothing<<<1, 1, 60000>>>(), cudaPeekAtLastError()));
    RT(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    RT((nothing<<<1, 1, 60000>>>(), cudaPeekAtLastError()));
    RT(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 600000));
    RT(cudaSetDevice(99));
    RT(cudaEventCreate(&start));
    RT(cudaEventCreate(&stop));
    RT(cudaEventElapsedTime(&ms, start, stop));
    RT(cudaEventSynchronize(stop));
}

void blas(float* d, float* e, float* h) {
    cublasHandle_t handle;
    const float one = 1, zero = 0;
    const auto N = CUBLAS_OP_N;
    BL(cublasCreate(&handle));
    BL(cublasSgemm(nullptr, N, N, 2, 2, 2, &one, d, 2, d, 2, &zero, e, 2));
    BL(cublasSgemm(handle, N, N, 2, 2, 2, nullptr, d, 2, d, 2, &zero, e, 2));
    BL(cublasSgemm(handle, N, N, 2, 2, 0, &one, nullptr, 2, nullptr, 2, &zero, e, 2));
    BL(cublasSgeam(handle, CUBLAS_OP_T, N, 2, 2, &one, d, 2, &zero, e, 2, d, 2));
    BL(cublasSgeam(handle, N, N, 2, 2, &one, d, 3, &zero, e, 2, d, 2));
    BL(cublasSgeam(handle, N, N, 2, 2, &one, d, 2, &zero, nullptr, 2, d, 2));
    BL(cublasSetMatrix(2, 3, 4, h, 2, d, 4));
    BL(cublasSetMatrix(2, 3, 4, h, 1, d, 4));
    BL(cublasSetMatrix(2, 1, 4, h, 2, d, 1));
    BL(cublasSetMatrix(2, 3, 4, h, 0, d, 4));
    BL(cublasSetMatrix(-1, 3, 4, h, 2, d, 4));
    BL(cublasSetMatrix(0, 3, 4, h, 2, d, 4));
    BL(cublasSetMatrix(2, 3, 0, h, 2, d, 4));
    BL(cublasSetMatrix(4, 5, 4, h, 4, d, 4));
    BL(cublasSetMatrix(2, 2, 4, d, 2, h, 2));
    BL(cublasGetMatrix(2, 2, 4, h, 2, d, 2));
    BL(cublasSetVector(4, 4, h, 0, d, 1));
    BL(cublasSetVector(-1, 4, h, 1, d, 1));
    BL(cublasSetVector(4, 4, h, 2, d, 3));
    BL(cublasGetVector(17, 4, d, 1, h, 1));
    BL(cublasSetPointerMode(handle, (cublasPointerMode_t)5));
    const cudaDataType types[] = {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    const double nought[2] = {};
    for (auto in : types) for (auto out : types) for (int compute : {64, 65, 68, 69, 70, 71, 72, 74, 75, 77})
        printf("%d%c", cublasGemmEx(handle, N, N, 1, 1, 1, nought, d, in, 1, d, in, 1, nought, e, out, 1,
                                    (cublasComputeType_t)compute, CUBLAS_GEMM_DEFAULT), compute == 77 ? '\n' : ' ');
    BL(cublasGemmEx(handle, N, N, 1, 1, 1, &one, d, CUDA_R_16F, 1, d, CUDA_R_32F, 1, &zero, e, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    BL(cublasGemmEx(handle, N, N, 2, 1, 1, &one, d, CUDA_R_32F, 1, d, CUDA_R_32F, 1, &zero, e, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    for (int s : {0, 1, 3, 7, 8, 11, 13, 14, 15})
        printf("%s: %s\n", cublasGetStatusName((cublasStatus_t)s), cublasGetStatusString((cublasStatus_t)s));
    BL(cublasDestroy(handle));
}

int main(int, char** argv) {
    float *d, *e, *pinned, h[64] = {};
    cudaMalloc(&d, 64); cudaMalloc(&e, 64); cudaMallocHost(&pinned, 64);
    cudaMemset(d, 0, 64);
    if (!strcmp(argv[1], "calls")) {
        memory(d, e, h, pinned);
        launches();
        blas(d, e, h);
        for (int code : {0, 1, 2, 9, 12, 13, 21, 35, 100, 101, 400, 600, 700, 701, 710, 716, 719, 801, 999})
            printf("%s: %s\n", cudaGetErrorName((cudaError_t)code), cudaGetErrorString((cudaError_t)code));
        return 0;
    }
    cublasHandle_t handle;
    const float one = 1;
    cublasCreate(&handle);
    cublasSscal(handle, 4, &one, d, 1);
    if (!strcmp(argv[1], "host")) store<<<1, 1>>>(h);
    if (!strcmp(argv[1], "misaligned")) store<<<1, 1>>>((float*)((char*)d + 1));
    if (!strcmp(argv[1], "trap")) insist<<<1, 1>>>(1);
    if (!strcmp(argv[1], "blas")) printf("%d\n", cublasSaxpy(handle, 4, &one, h, 1, d, 1));
    RT(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));
    RT(cudaDeviceSynchronize());
    RT(cudaMalloc(&e, 4));
    BL(cublasSaxpy(handle, 4, &one, d, 1, d + 4, 1));
    BL(cublasGetVector(1, 4, d, 1, h, 1));
    RT(cudaFree(d));
    RT(cudaDeviceReset());
}
