// The parts of the CUDA runtime that are written in terms of its other functions.
#pragma once
#include "course/runtime_api.h"

// ---- C++ forms, which spare the casts

#define COURSE_TYPED template <class T, class... Rest> inline cudaError_t
COURSE_TYPED cudaMalloc(T** p, size_t size) { return cudaMalloc((void**)p, size); }
COURSE_TYPED cudaMallocPitch(T** p, size_t* pitch, size_t w, size_t h) { return cudaMallocPitch((void**)p, pitch, w, h); }
COURSE_TYPED cudaMallocHost(T** p, size_t size, unsigned flags = 0) { return cudaHostAlloc((void**)p, size, flags); }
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
COURSE_TYPED cudaGetSymbolSize(size_t* size, const T& symbol) { return cudaGetSymbolSize(size, (const void*)&symbol); }
COURSE_TYPED cudaMallocFromPoolAsync(T** p, size_t size, cudaMemPool_t pool, cudaStream_t s) {
  return cudaMallocFromPoolAsync((void**)p, size, pool, s);
}
COURSE_TYPED cudaMallocAsync(T** p, size_t size, cudaMemPool_t pool, cudaStream_t s) { return cudaMallocFromPoolAsync(p, size, pool, s); }
COURSE_TYPED cudaStreamAttachMemAsync(cudaStream_t s, T* p, size_t length = 0, unsigned flags = cudaMemAttachSingle) {
  return cudaStreamAttachMemAsync(s, (void*)p, length, flags);
}
COURSE_TYPED cudaFuncSetCacheConfig(T* f, cudaFuncCache config) { return cudaFuncSetCacheConfig((const void*)f, config); }
COURSE_TYPED cudaFuncSetSharedMemConfig(T* f, cudaSharedMemConfig config) { return cudaFuncSetSharedMemConfig((const void*)f, config); }
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t*, char*, size_t) {
  return cudaGraphInstantiate(executable, graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* node, cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info = {};
  cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
  if (node) *node = info.errorNode;
  if (result) *result = info.result;
  return error;
}

// Gone from CUDA 13, and still in many programs.
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

// ---- Launches. Each system has its own way to pass a dim3 by value, so these pass a pointer to it.

template <class T>
inline cudaError_t cudaLaunchCooperativeKernel(T* kernel, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t stream = 0) {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config = {grid, block, shared, stream, &attribute, 1};
  return cudaLaunchKernelExC(&config, (const void*)kernel, args);
}
template <class... Parameters, class... Arguments>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), Arguments&&... arguments) {
  auto launch = [&](Parameters... converted) {
    void* addresses[] = {(void*)&converted..., nullptr};
    return cudaLaunchKernelExC(config, (const void*)kernel, addresses);
  };
  return launch(static_cast<Arguments&&>(arguments)...);
}
COURSE_TYPED cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, args, shared, stream);
}
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
COURSE_TYPED cudaLaunchKernel_ptsz(T* kernel, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel(kernel, grid, block, args, shared, stream ? stream : cudaStreamPerThread);
}
#define cudaLaunchKernel cudaLaunchKernel_ptsz
#endif

// ---- Occupancy

COURSE_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T* kernel, int blockSize, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, blockSize, shared);
}
COURSE_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T* kernel, int blockSize, size_t shared, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, blockSize, shared, flags);
}
COURSE_TYPED cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, T* kernel, int blocks, int blockSize) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void*)kernel, blocks, blockSize);
}
// The largest of the block sizes that keep the most threads resident, and the grid that then fills the device.
template <class Function, class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* grid, int* block, T kernel, Function shared_for, int limit = 0) {
  cudaFuncAttributes attributes;
  if (cudaError_t error = cudaFuncGetAttributes(&attributes, (const void*)kernel)) return error;
  int device, multiprocessors, room, most = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetAttribute(&room, cudaDevAttrMaxThreadsPerMultiProcessor, device);
  if (!limit || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  *grid = *block = 0;
  for (int size = limit; size > 0 && most < room; size = (size - 1) / 32 * 32) {
    int blocks;
    if (cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void*)kernel, size, shared_for(size))) return error;
    if (blocks * size > most) most = blocks * size, *block = size, *grid = blocks * multiprocessors;
  }
  return cudaSuccess;
}
COURSE_TYPED cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, T kernel, size_t shared = 0, int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, [=](int) { return shared; }, limit);
}
COURSE_TYPED cudaOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, T kernel, size_t shared = 0, int limit = 0, unsigned = 0) {
  return cudaOccupancyMaxPotentialBlockSize(grid, block, kernel, shared, limit);
}

// ---- Three dimensions, as a stack of pitched slices

inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }
inline cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
inline cudaPitchedPtr make_cudaPitchedPtr(void* p, size_t pitch, size_t xsize, size_t ysize) { return {p, pitch, xsize, ysize}; }
inline cudaError_t cudaMalloc3D(cudaPitchedPtr* p, cudaExtent extent) {
  p->xsize = extent.width, p->ysize = extent.height;
  return cudaMallocPitch(&p->ptr, &p->pitch, extent.width, extent.height * extent.depth);
}
inline cudaError_t cudaMemset3DAsync(cudaPitchedPtr p, int value, cudaExtent extent, cudaStream_t stream = 0) {
  for (size_t z = 0; z < extent.depth; z++) {
    char* slice = (char*)p.ptr + z * p.pitch * p.ysize;
    if (cudaError_t error = cudaMemset2DAsync(slice, p.pitch, value, extent.width, extent.height, stream)) return error;
  }
  return cudaSuccess;
}
inline cudaError_t cudaMemset3D(cudaPitchedPtr p, int value, cudaExtent extent) { return cudaMemset3DAsync(p, value, extent); }

// ---- What differs between CUDA 12 and 13. Programs may use either form, and link with either library.

namespace course_library {
extern "C" {
cudaError_t cudaGetDeviceProperties(void* properties, int device);
// As in CUDA 13. Every system passes the eight bytes of a cudaMemLocation as it does one integer.
cudaError_t cudaMemPrefetchAsync(const void* devPtr, size_t count, long long location, unsigned flags, cudaStream_t stream);
cudaError_t cudaMemAdvise(const void* devPtr, size_t count, cudaMemoryAdvise advice, long long location);
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t edgeData, size_t count);
}
inline bool is_version_13() { int version = 0; return cudaRuntimeGetVersion(&version), version >= 13000; }
inline cudaMemLocation location_of(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost, 0} : cudaMemLocation{cudaMemLocationTypeDevice, device};
}
}

// These two change no result, so an older library does without them.
inline cudaError_t cudaMemPrefetchAsync(const void* p, size_t count, cudaMemLocation to, unsigned flags, cudaStream_t stream = 0) {
  if (!course_library::is_version_13()) return cudaSuccess;
  return course_library::cudaMemPrefetchAsync(p, count, __builtin_bit_cast(long long, to), flags, stream);
}
inline cudaError_t cudaMemAdvise(const void* p, size_t count, cudaMemoryAdvise advice, cudaMemLocation location) {
  if (!course_library::is_version_13()) return cudaSuccess;
  return course_library::cudaMemAdvise(p, count, advice, __builtin_bit_cast(long long, location));
}
inline cudaError_t cudaMemPrefetchAsync(const void* p, size_t count, int device, cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(p, count, course_library::location_of(device), 0, stream);
}
inline cudaError_t cudaMemAdvise(const void* p, size_t count, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(p, count, advice, course_library::location_of(device));
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  size_t fourth = course_library::is_version_13() ? 0 : count;  // no edge data, where there once was the count
  return course_library::cudaGraphAddDependencies(graph, from, to, fourth, count);
}
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, decltype(nullptr), size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* p, int device) {
  size_t theirs[512] = {};
  if (cudaError_t error = course_library::cudaGetDeviceProperties(theirs, device)) return error;
  __builtin_memcpy(p, theirs, __builtin_offsetof(cudaDeviceProp, totalGlobalMem) + sizeof p->totalGlobalMem);
  // The rest are asked for one by one, and kept, since a program may want them before every launch.
  static const int attributes[] = {
#include "course/generated/field_attributes.inc"
  };
  constexpr int count = sizeof attributes / sizeof *attributes;
  static int values[count], device_asked = -1;
  for (int i = 0; i < count && device_asked != device; i++)
    if (cudaDeviceGetAttribute(&values[i], (cudaDeviceAttr)attributes[i], device)) cudaGetLastError();  // too new for this library
  device_asked = device;
#include "course/generated/properties.inc"
  return cudaSuccess;
}

// The first device with at least the compute capability that is wanted, or else the first of all.
inline cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  int count;
  if (cudaError_t error = cudaGetDeviceCount(&count)) return error;
  *device = 0;
  for (int each = count - 1, major, minor; each >= 0; each--) {
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, each);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, each);
    if (major > wanted->major || (major == wanted->major && minor >= wanted->minor)) *device = each;
  }
  return cudaSuccess;
}
