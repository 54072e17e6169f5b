// What the recorded programs share. Their numbers are small and whole, so results are exact.
#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>
#include <initializer_list>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

template <class T> T* upload(const T* host, int count) {
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <class T> T* numbers(int count, int seed) {
  static T host[4096];
  for (int i = 0; i < count; i++) host[i] = (T)(float)((i * i + seed * i + seed) % 7 - 3);
  return upload(host, count);
}

template <class T> T* fresh(int count) {
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  return device;
}

template <class T> void print(const char* name, const T* device, int count) {
  static T host[4096];
  cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost);
  printf("%s =", name);
  for (int i = 0; i < count; i++) printf(" %.2f", (float)host[i] + 0.001f);  // so that no -0 shows
  printf("\n");
}
