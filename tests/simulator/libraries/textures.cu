// Samples small textures in every mode, inside them and outside. A line that starts with ~ is blended.
#include <cstdio>
#include <cstring>

constexpr int W = 5, H = 4, LAYERS = 6, N = 24;
enum Form { LINE, PLANE, VOLUME, LAYERED, CUBE, FETCH, FRACTIONS, INTEGERS };

__global__ void look(cudaTextureObject_t t, Form form, float scale, float* out) {
  int i = threadIdx.x;
  float x = (i * 37 % 29 * 0.113f - 1.07f) * scale, y = (i * 11 % 17 * 0.171f - 0.83f) * scale, z = (i % 7 * 0.29f - 0.41f) * scale;
  if (form == LINE) out[i] = tex1D<float>(t, x);
  if (form == PLANE) out[i] = tex2D<float>(t, x, y);
  if (form == VOLUME) out[i] = tex3D<float>(t, x, y, z);
  if (form == LAYERED) out[i] = tex2DLayered<float>(t, x, y, i % 8);
  if (form == CUBE) out[i] = texCubemap<float>(t, x - 0.5f, y - 0.5f, z - 0.45f);
  if (form == FETCH) out[i] = tex1Dfetch<float>(t, i - 2);
  if (form == FRACTIONS) out[i] = 100 * tex2D<float4>(t, x, y).z;
  if (form == INTEGERS) out[i] = tex2D<uchar4>(t, x, y).y;
}

__global__ void paint(cudaSurfaceObject_t s, float* out) {
  int x = threadIdx.x % 6, y = threadIdx.x / 6;
  surf2Dwrite(float(threadIdx.x), s, 4 * x, y, cudaBoundaryModeZero);
  __syncthreads();
  out[threadIdx.x] = surf2Dread<float>(s, 4 * (x + 1), y - 1, y % 2 ? cudaBoundaryModeZero : cudaBoundaryModeClamp);
}

float values[W * W * LAYERS], *out;

void print(const char* label) {
  float h[N];
  cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
  printf("%s", label);
  for (float x : h) printf(" %.3f", x);
  puts("");
}

cudaResourceDesc array_of(cudaChannelFormatDesc format, const void* data, int width, int height, int depth, int flags) {
  cudaResourceDesc resource = {};
  cudaMalloc3DArray(&resource.res.array.array, &format, make_cudaExtent(width, height, depth), flags);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr((void*)data, 4 * width, width, height ? height : 1);
  copy.dstArray = resource.res.array.array;
  copy.extent = make_cudaExtent(width, height ? height : 1, depth ? depth : 1);
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return resource;
}

void show(Form form, cudaResourceDesc resource, int mode, bool normalised, bool blends) {
  cudaTextureDesc how = {};
  how.addressMode[0] = how.addressMode[1] = how.addressMode[2] = (cudaTextureAddressMode)mode;
  how.filterMode = blends ? cudaFilterModeLinear : cudaFilterModePoint;
  how.readMode = form == FRACTIONS ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  how.normalizedCoords = normalised;
  cudaTextureObject_t texture;
  char label[40];
  snprintf(label, sizeof label, "%s%d,%d,%d", blends || form == FRACTIONS ? "~" : "", form, mode, normalised);
  if (cudaError_t error = cudaCreateTextureObject(&texture, &resource, &how, NULL)) {
    printf("%d,%d,%d %s\n", form, mode, normalised, cudaGetErrorName(error));
    return;
  }
  look<<<1, N>>>(texture, form, normalised ? 1 : 4, out);
  print(label);
  cudaDestroyTextureObject(texture);
}

int main() {
  unsigned char bytes[4 * W * H];
  for (int i = 0; i < W * W * LAYERS; i++) values[i] = i * 53 % 101;
  for (int i = 0; i < 4 * W * H; i++) bytes[i] = i * 71;
  cudaMalloc(&out, N * sizeof(float));
  cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), colours = cudaCreateChannelDesc<uchar4>();
  struct { Form form; cudaResourceDesc resource; } textures[] = {
      {LINE, array_of(floats, values, W, 0, 0, 0)},
      {PLANE, array_of(floats, values, W, H, 0, cudaArraySurfaceLoadStore)},
      {VOLUME, array_of(floats, values, W, H, 3, 0)},
      {LAYERED, array_of(floats, values, W, H, LAYERS, cudaArrayLayered)},
      {FRACTIONS, array_of(colours, bytes, W, H, 0, 0)},
      {INTEGERS, array_of(colours, bytes, W, H, 0, 0)},
  };
  for (auto& each : textures)
    for (int choice = 0; choice < 16; choice++) show(each.form, each.resource, choice / 4, choice & 2, choice & 1);
  cudaResourceDesc cube = array_of(floats, values, W, W, LAYERS, cudaArrayCubemap);
  for (int choice = 0; choice < 4; choice++) show(CUBE, cube, choice / 2, true, choice & 1);

  float* memory;
  size_t pitch;
  cudaMallocPitch(&memory, &pitch, W * sizeof(float), H);
  cudaMemcpy2D(memory, pitch, values, W * sizeof(float), W * sizeof(float), H, cudaMemcpyHostToDevice);
  cudaResourceDesc plane = {cudaResourceTypePitch2D}, line = {cudaResourceTypeLinear};
  plane.res.pitch2D = {memory, floats, W, H, pitch};
  line.res.linear = {memory, floats, W * sizeof(float)};
  show(PLANE, plane, cudaAddressModeWrap, true, false);
  show(FETCH, line, cudaAddressModeClamp, false, false);

  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &textures[1].resource);
  paint<<<1, N>>>(surface, out);
  print("surface");
  cudaMemcpy2DFromArray(values, W * sizeof(float), textures[1].resource.res.array.array, 4, 1, 8, 2, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", values[0], values[1], values[W]);
  for (auto& each : textures) cudaFreeArray(each.resource.res.array.array);
}
