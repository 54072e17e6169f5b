// The CUDA runtime. Names and numbers are NVIDIA's, so a program links with either library.
#pragma once

#define CUDART_VERSION 13000
#define CUDA_VERSION 13000
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define __managed__ _Pragma("GCC error \"the course does not support __managed__; use cudaMallocManaged\"")

typedef enum cudaError {
#include "course/generated/errors.inc"
} cudaError_t;
enum cudaMemcpyKind {
  cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaDeviceAttr {
#include "course/generated/attributes.inc"
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum cudaMemoryAdvise { cudaMemAdviseSetReadMostly = 1, cudaMemAdviseSetPreferredLocation = 3, cudaMemAdviseSetAccessedBy = 5 };
enum {
  cudaStreamDefault = 0, cudaStreamNonBlocking = 1, cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2,
  cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4,
  cudaHostRegisterDefault = 0, cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaCpuDeviceId = -1,
  cudaDeviceScheduleBlockingSync = 4, cudaDeviceMapHost = 8, cudaSharedmemCarveoutMaxShared = 100,
};
typedef enum cudaDataType_t {
  CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_C_32F, CUDA_C_64F, CUDA_C_16F, CUDA_C_8I,
  CUDA_R_8U, CUDA_C_8U, CUDA_R_32I, CUDA_C_32I, CUDA_R_32U, CUDA_C_32U, CUDA_R_16BF,
} cudaDataType;
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes, reserved[64];
};
struct cudaPointerAttributes { cudaMemoryType type; int device; void *devicePointer, *hostPointer; long reserved[8]; };
struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, totalConstMem, memPitch, textureAlignment;
  int major, minor, multiProcessorCount, warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], regsPerBlock,
      regsPerMultiprocessor, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, clockRate, memoryClockRate, memoryBusWidth,
      l2CacheSize, deviceOverlap, asyncEngineCount, concurrentKernels, kernelExecTimeoutEnabled, integrated, canMapHostMemory,
      computeMode, ECCEnabled, unifiedAddressing, managedMemory, concurrentManagedAccess, pciBusID, pciDeviceID;
};

extern "C" {
cudaError_t cudaMalloc(void** devPtr, size_t size);
cudaError_t cudaMallocPitch(void** devPtr, size_t* pitch, size_t width, size_t height);
cudaError_t cudaMallocHost(void** ptr, size_t size);
cudaError_t cudaHostAlloc(void** ptr, size_t size, unsigned flags);
cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned flags = cudaMemAttachGlobal);
cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t stream);
cudaError_t cudaFree(void* devPtr);
cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t stream);
cudaError_t cudaFreeHost(void* ptr);
cudaError_t cudaHostGetDevicePointer(void** devPtr, void* ptr, unsigned flags);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr);
cudaError_t cudaMemGetInfo(size_t* free, size_t* total);

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind, cudaStream_t stream = 0);
cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height, cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream = 0);
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice);
cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost);
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count, size_t offset, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaGetSymbolAddress(void** devPtr, const void* symbol);
cudaError_t cudaMemset(void* devPtr, int value, size_t count);
cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream = 0);
cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height);

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end);

cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceReset();
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaRuntimeGetVersion(int* version);
cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attribute, int value);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* func);

// What <<< >>> turns into.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
cudaError_t cudaLaunchKernel(const void* func, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t stream = 0);
}

// C++ forms, which spare the casts.
#define COURSE_TYPED template <class T, class... Rest> inline cudaError_t
COURSE_TYPED cudaMalloc(T** p, size_t size) { return cudaMalloc((void**)p, size); }
COURSE_TYPED cudaMallocPitch(T** p, size_t* pitch, size_t w, size_t h) { return cudaMallocPitch((void**)p, pitch, w, h); }
COURSE_TYPED cudaMallocHost(T** p, size_t size, unsigned = 0) { return cudaHostAlloc((void**)p, size, 0); }
COURSE_TYPED cudaHostAlloc(T** p, size_t size, unsigned flags) { return cudaHostAlloc((void**)p, size, flags); }
COURSE_TYPED cudaMallocManaged(T** p, size_t size, unsigned flags = 1) { return cudaMallocManaged((void**)p, size, flags); }
COURSE_TYPED cudaMallocAsync(T** p, size_t size, cudaStream_t s) { return cudaMallocAsync((void**)p, size, s); }
COURSE_TYPED cudaHostGetDevicePointer(T** p, void* host, unsigned flags) { return cudaHostGetDevicePointer((void**)p, host, flags); }
COURSE_TYPED cudaGetSymbolAddress(void** p, const T& symbol) { return cudaGetSymbolAddress(p, (const void*)&symbol); }
COURSE_TYPED cudaMemcpyToSymbol(const T& symbol, const void* src, size_t n, size_t at = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, src, n, at, kind);
}
COURSE_TYPED cudaMemcpyFromSymbol(void* dst, const T& symbol, size_t n, size_t at = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(dst, (const void*)&symbol, n, at, kind);
}
COURSE_TYPED cudaMemcpyToSymbolAsync(const T& symbol, const void* src, size_t n, size_t at = 0,
                                     cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t s = 0) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, src, n, at, kind, s);
}
COURSE_TYPED cudaMemcpyFromSymbolAsync(void* dst, const T& symbol, size_t n, size_t at = 0,
                                       cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t s = 0) {
  return cudaMemcpyFromSymbolAsync(dst, (const void*)&symbol, n, at, kind, s);
}
COURSE_TYPED cudaFuncSetAttribute(T* f, cudaFuncAttribute a, int value) { return cudaFuncSetAttribute((const void*)f, a, value); }
COURSE_TYPED cudaFuncGetAttributes(cudaFuncAttributes* a, T* f) { return cudaFuncGetAttributes(a, (const void*)f); }
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

// Gone from CUDA 13, and still in many programs.
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

// Hints, which change no result.
#define COURSE_HINT(name) template <class... Any> inline cudaError_t name(Any...) { return cudaSuccess; }
COURSE_HINT(cudaMemPrefetchAsync) COURSE_HINT(cudaMemAdvise) COURSE_HINT(cudaFuncSetCacheConfig)
COURSE_HINT(cudaDeviceSetCacheConfig) COURSE_HINT(cudaDeviceSetLimit) COURSE_HINT(cudaSetDeviceFlags)
COURSE_HINT(cudaHostRegister) COURSE_HINT(cudaHostUnregister)
COURSE_HINT(cudaProfilerStart) COURSE_HINT(cudaProfilerStop)

inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return *least = *greatest = 0, cudaSuccess; }
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* s, unsigned flags, int) { return cudaStreamCreateWithFlags(s, flags); }

// A launch that is valid and fills the device, though it may not be the fastest.
COURSE_TYPED cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, T* kernel, size_t = 0, int limit = 0) {
  cudaFuncAttributes attributes;
  if (cudaError_t error = cudaFuncGetAttributes(&attributes, kernel)) return error;
  *block = limit && limit < attributes.maxThreadsPerBlock ? limit : attributes.maxThreadsPerBlock;
  return cudaDeviceGetAttribute(grid, cudaDevAttrMultiProcessorCount, 0);
}

// NVIDIA's own struct changes with each version. Only its first fields stay put, so ask for the rest.
namespace course_library { extern "C" cudaError_t cudaGetDeviceProperties(void* properties, int device); }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* p, int device) {
  size_t theirs[512] = {};
  if (cudaError_t error = course_library::cudaGetDeviceProperties(theirs, device)) return error;
  __builtin_memcpy(p->name, theirs, sizeof p->name);
  p->totalGlobalMem = theirs[36];
  auto ask = [=](cudaDeviceAttr attribute) { int value = 0; cudaDeviceGetAttribute(&value, attribute, device); return value; };
#include "course/generated/properties.inc"
  return cudaSuccess;
}
