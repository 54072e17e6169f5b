// What kernels do with textures and surfaces, written out as loads and arithmetic.
#pragma once
#include "course/texture_objects.h"

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

namespace course_textures {
template <class T> constexpr int CHANNELS = sizeof(T) / sizeof(Channel<T>);
template <class T> COURSE_DEVICE Channel<T>& channel(T& value, int index) { return ((Channel<T>*)&value)[index]; }
COURSE_DEVICE int clamped(int index, int size) { return index < 0 ? 0 : index < size ? index : size - 1; }

COURSE_DEVICE char* address(const Texture& texture, int byte, int y, int z) {
  return texture.data + ((size_t)z * texture.size[1] + y) * texture.pitch + byte;
}

// An integer of 8 or 16 bits, as a fraction of the largest.
COURSE_DEVICE float fraction(const cudaChannelFormatDesc& format, const char* element, int index) {
  if (format.f == cudaChannelFormatKindUnsigned)
    return format.x == 8 ? ((unsigned char*)element)[index] / 255.f : ((unsigned short*)element)[index] / 65535.f;
  return fmaxf(-1, format.x == 8 ? ((signed char*)element)[index] / 127.f : ((short*)element)[index] / 32767.f);
}

// An index below 0 stands for the border.
template <class T> COURSE_DEVICE T element_at(const Texture& texture, int x, int y, int z) {
  T value{};
  int channels = texture.element * 8 / texture.format.x;
  const char* element = address(texture, x * texture.element, y, z);
  for (int c = 0; c < CHANNELS<T>; c++) {
    if (c >= channels) break;
    if (x < 0 || y < 0 || z < 0) channel(value, c) = texture.how.borderColor[c];
    else if (texture.how.readMode == cudaReadModeNormalizedFloat) channel(value, c) = fraction(texture.format, element, c);
    else channel(value, c) = ((const Channel<T>*)element)[c];
  }
  return value;
}

// Where an index outside the texture leads. Only normalised coordinates can wrap or mirror.
COURSE_DEVICE int inside(const Texture& texture, int axis, int index) {
  int size = texture.size[axis], mode = texture.how.addressMode[axis];
  if (index >= 0 && index < size) return index;
  if (mode == cudaAddressModeBorder) return -1;
  if (mode == cudaAddressModeClamp || !texture.how.normalizedCoords) return clamped(index, size);
  int turn = (index % (2 * size) + 2 * size) % (2 * size);  // there and back again
  return turn < size ? turn : mode == cudaAddressModeWrap ? turn - size : 2 * size - 1 - turn;
}

// The first AXES coordinates are filtered. `layer` takes the place of z where there are fewer than 3.
template <class T, int AXES> COURSE_DEVICE T sample(const Texture& texture, float x, float y, float z, int layer = 0) {
  bool blends = __is_floating_point(Channel<T>) && texture.how.filterMode == cudaFilterModeLinear;
  float given[3] = {x, y, z}, weight[3] = {};
  int low[3] = {0, 0, layer}, high[3] = {0, 0, layer};
  for (int axis = 0; axis < AXES; axis++) {
    float place = texture.how.normalizedCoords ? given[axis] * texture.size[axis] : given[axis];
    if (blends) place = floorf((place - 0.5f) * 256 + 0.5f) / 256;  // a GPU keeps 8 bits of each weight
    int index = floorf(place);
    weight[axis] = place - index;
    low[axis] = inside(texture, axis, index), high[axis] = inside(texture, axis, index + 1);
  }
  if (!blends) return element_at<T>(texture, low[0], low[1], low[2]);
  T sum{};
  for (int corner = 0; corner < 1 << AXES; corner++) {
    float share = 1;
    for (int axis = 0; axis < AXES; axis++) share *= corner >> axis & 1 ? weight[axis] : 1 - weight[axis];
    if (share == 0) continue;
    T value = element_at<T>(texture, corner & 1 ? high[0] : low[0], corner & 2 ? high[1] : low[1], corner & 4 ? high[2] : low[2]);
    for (int c = 0; c < CHANNELS<T>; c++) channel(sum, c) += share * channel(value, c);
  }
  return sum;
}

// A surface's x counts bytes. It gives null for a place that is left out.
template <class T> COURSE_DEVICE T* on_surface(const Texture& surface, int byte, int y, int z, cudaSurfaceBoundaryMode mode) {
  int last = surface.size[0] * surface.element - sizeof(T);
  int near_byte = clamped(byte, last + 1), near_y = clamped(y, surface.size[1]), near_z = clamped(z, surface.size[2]);
  bool is_inside = near_byte == byte && near_y == y && near_z == z;
  if (!is_inside && mode == cudaBoundaryModeTrap) __trap();
  return is_inside || mode == cudaBoundaryModeClamp ? (T*)address(surface, near_byte, near_y, near_z) : nullptr;
}
COURSE_DEVICE const Texture& described(unsigned long long object) { return *(const Texture*)object; }
}  // namespace course_textures

template <class T> COURSE_DEVICE T tex1Dfetch(cudaTextureObject_t texture, int x) {
  auto& described = course_textures::described(texture);
  return x >= 0 && x < described.size[0] ? course_textures::element_at<T>(described, x, 0, 0) : T{};
}
template <class T> COURSE_DEVICE T tex1D(cudaTextureObject_t texture, float x) {
  return course_textures::sample<T, 2>(course_textures::described(texture), x, 0, 0);  // as on a GPU, y has a border too
}
template <class T> COURSE_DEVICE T tex2D(cudaTextureObject_t texture, float x, float y) {
  return course_textures::sample<T, 2>(course_textures::described(texture), x, y, 0);
}
template <class T> COURSE_DEVICE T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
  return course_textures::sample<T, 3>(course_textures::described(texture), x, y, z);
}
template <class T> COURSE_DEVICE T tex2DLayered(cudaTextureObject_t texture, float x, float y, int layer) {
  auto& described = course_textures::described(texture);
  return course_textures::sample<T, 2>(described, x, y, 0, course_textures::clamped(layer, described.size[2]));
}

// The direction's largest part chooses one of six layers, and the other two give a place on it.
template <class T> COURSE_DEVICE T texCubemap(cudaTextureObject_t texture, float x, float y, float z) {
  float largest = fmaxf(fabsf(x), fmaxf(fabsf(y), fabsf(z)));
  int face = largest == fabsf(z) ? 4 + (z < 0) : largest == fabsf(y) ? 2 + (y < 0) : x < 0;
  float across = face == 0 ? -z : face == 1 ? z : face == 5 ? -x : x;
  float down = face == 2 ? z : face == 3 ? -z : -y;
  course_textures::Texture layers = course_textures::described(texture);
  layers.how.normalizedCoords = 1;
  return course_textures::sample<T, 2>(layers, (across / largest + 1) / 2, (down / largest + 1) / 2, 0, face);
}

template <class T>
COURSE_DEVICE void surf2Dwrite(T value, cudaSurfaceObject_t surface, int byte, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  if (T* place = course_textures::on_surface<T>(course_textures::described(surface), byte, y, 0, mode)) *place = value;
}
template <class T>
COURSE_DEVICE T surf2Dread(cudaSurfaceObject_t surface, int byte, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  T* place = course_textures::on_surface<T>(course_textures::described(surface), byte, y, 0, mode);
  return place ? *place : T{};
}
template <class T>
COURSE_DEVICE void surf2Dread(T* value, cudaSurfaceObject_t surface, int byte, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  *value = surf2Dread<T>(surface, byte, y, mode);
}
