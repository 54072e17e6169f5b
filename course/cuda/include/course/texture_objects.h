// CUDA arrays, and the making of textures and surfaces. They are plain device memory on either device,
// so every check applies. An object is the address of a description that kernels read.
#pragma once

enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat };
struct cudaChannelFormatDesc { int x, y, z, w; cudaChannelFormatKind f; };  // the bits of each channel
enum { cudaArrayDefault = 0, cudaArrayLayered = 1, cudaArraySurfaceLoadStore = 2, cudaArrayCubemap = 4 };
struct cudaArray { cudaPitchedPtr memory; cudaChannelFormatDesc format; cudaExtent extent; };
typedef cudaArray* cudaArray_t;

enum cudaResourceType { cudaResourceTypeArray = 0, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D = 3 };
struct cudaResourceDesc {
  cudaResourceType resType;
  union {
    struct { cudaArray_t array; } array;
    struct { void* devPtr; cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
    struct { void* devPtr; cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
  } res;
};
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
struct cudaTextureDesc {
  cudaTextureAddressMode addressMode[3];
  cudaTextureFilterMode filterMode;
  cudaTextureReadMode readMode;
  float borderColor[4];
  int normalizedCoords;
};
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

namespace course_textures {
struct Texture {
  char* data;
  int size[3], pitch, element;  // the last two count bytes
  cudaChannelFormatDesc format;
  cudaTextureDesc how;
};

// The type of each channel of T, which is a number or a vector such as uchar4.
template <class T> __host__ __device__ auto channel_of(T value, int) -> decltype(value.x);
template <class T> __host__ __device__ T channel_of(T value, long);
template <class T> using Channel = decltype(channel_of(T(), 0));

inline int bytes_of(const cudaChannelFormatDesc& format) { return (format.x + format.y + format.z + format.w) / 8; }
inline int at_least_1(size_t size) { return size ? size : 1; }

inline cudaError_t publish(unsigned long long* object, const cudaResourceDesc& resource, const cudaTextureDesc& how) {
  Texture texture;
  if (resource.resType == cudaResourceTypeArray) {
    const cudaArray& array = *resource.res.array.array;
    int width = array.extent.width, pitch = array.memory.pitch;
    texture = {(char*)array.memory.ptr, {width, at_least_1(array.extent.height), at_least_1(array.extent.depth)}, pitch, 0, array.format, how};
  } else if (resource.resType == cudaResourceTypeLinear) {
    auto& line = resource.res.linear;
    texture = {(char*)line.devPtr, {int(line.sizeInBytes / at_least_1(bytes_of(line.desc))), 1, 1}, 0, 0, line.desc, how};
  } else {
    auto& plane = resource.res.pitch2D;
    texture = {(char*)plane.devPtr, {int(plane.width), int(plane.height), 1}, int(plane.pitchInBytes), 0, plane.desc, how};
  }
  texture.element = bytes_of(texture.format);
  bool holds_floats = texture.format.f == cudaChannelFormatKindFloat, gives_fractions = how.readMode == cudaReadModeNormalizedFloat;
  if (!texture.element || (holds_floats && texture.format.x != 32)) return cudaErrorInvalidChannelDescriptor;
  if (gives_fractions && texture.format.x > 16) return cudaErrorInvalidNormSetting;
  if (how.filterMode == cudaFilterModeLinear && !holds_floats && !gives_fractions) return cudaErrorInvalidFilterSetting;
  void* description;
  if (cudaError_t error = cudaMalloc(&description, sizeof texture)) return error;
  *object = (unsigned long long)description;
  return cudaMemcpy(description, &texture, sizeof texture, cudaMemcpyHostToDevice);
}

// Where an array takes part in a 3D copy, positions in it and the copy's width count elements.
inline cudaMemcpy3DParms in_bytes(cudaMemcpy3DParms copy) {
  cudaArray *from = (cudaArray*)copy.srcArray, *to = (cudaArray*)copy.dstArray;
  bool has_both_kinds = (from && copy.srcPtr.ptr) || (to && copy.dstPtr.ptr);  // which CUDA refuses
  if ((!from && !to) || has_both_kinds) return copy;
  int element = bytes_of((from ? from : to)->format);
  copy.extent.width *= element;
  if (from) copy.srcArray = nullptr, copy.srcPtr = from->memory, copy.srcPos.x *= element;
  if (to) copy.dstArray = nullptr, copy.dstPtr = to->memory, copy.dstPos.x *= element;
  return copy;
}
inline char* at(cudaArray_t array, size_t byte, size_t row) { return (char*)array->memory.ptr + row * array->memory.pitch + byte; }
}  // namespace course_textures

inline cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) { return {x, y, z, w, kind}; }
template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  using Channel = course_textures::Channel<T>;
  int bits = 8 * sizeof(Channel), count = sizeof(T) / sizeof(Channel);
  auto kind = __is_floating_point(Channel) ? cudaChannelFormatKindFloat
              : __is_signed(Channel)       ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

inline cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags = 0) {
  using namespace course_textures;
  size_t pitch = extent.width * bytes_of(*format), rows = at_least_1(extent.height);
  *array = new cudaArray{{nullptr, pitch, pitch, rows}, *format, extent};
  return cudaMalloc(&(*array)->memory.ptr, pitch * rows * at_least_1(extent.depth));
}
inline cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height = 0, unsigned flags = 0) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}
inline cudaError_t cudaFreeArray(cudaArray_t array) {
  cudaError_t error = cudaFree(array ? array->memory.ptr : nullptr);
  delete array;
  return error;
}

inline cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t byte, size_t row, const void* src, size_t count, cudaMemcpyKind kind) {
  return cudaMemcpy(course_textures::at(dst, byte, row), src, count, kind);
}
inline cudaError_t cudaMemcpyFromArray(void* dst, cudaArray_t src, size_t byte, size_t row, size_t count, cudaMemcpyKind kind) {
  return cudaMemcpy(dst, course_textures::at(src, byte, row), count, kind);
}
inline cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t byte, size_t row, const void* src, size_t spitch, size_t width,
                                       size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2D(course_textures::at(dst, byte, row), dst->memory.pitch, src, spitch, width, height, kind);
}
inline cudaError_t cudaMemcpy2DFromArray(void* dst, size_t dpitch, cudaArray_t src, size_t byte, size_t row, size_t width,
                                         size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2D(dst, dpitch, course_textures::at(src, byte, row), src->memory.pitch, width, height, kind);
}
inline cudaError_t cudaMemcpy3D(cudaMemcpy3DParms* parameters) {
  const cudaMemcpy3DParms plain = course_textures::in_bytes(*parameters);
  return cudaMemcpy3D(&plain);
}

inline cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource, const cudaTextureDesc* how, decltype(nullptr)) {
  return course_textures::publish(texture, *resource, *how);
}
inline cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return course_textures::publish(surface, *resource, {});
}
inline cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return cudaFree((void*)texture); }
inline cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaFree((void*)surface); }
