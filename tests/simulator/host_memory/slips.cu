// Each case is one mistake in the host's own memory. The argument chooses it.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cuComplex.h>
#include <cuda_fp16.h>
#include <numeric>
#include <thread>
#include <vector>

#define CASE(name) static void name(int n); static Case name##_case(#name, name); static void name(int n)
struct Case {
  Case(const char* name, void (*run)(int)) : name(name), run(run), next(first) { first = this; }
  const char* name;
  void (*run)(int);
  Case* next;
  static inline Case* first;
};
const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
volatile double sink;

template <class T> __global__ void twice(T* x) { x[threadIdx.x] += x[threadIdx.x]; }  // reads
template <class T> __global__ void clear(T* x) { x[threadIdx.x] = T(); }
template <class T> T* on_device(int n) { T* d; cudaMalloc(&d, n * sizeof(T)); return d; }
template <class T> T* half_written(int n) { T* d = on_device<T>(n); clear<<<1, n / 2>>>(d); return d; }

CASE(size_in_elements) {
  int count = n * n;
  double* a = (double*)malloc(count);  // made
  for (int i = 0; i < count; i++) a[i] = i;  // here
}
CASE(one_too_far) {
  size_t size = n * sizeof(int);
  int* a = (int*)malloc(size);  // made
  for (int i = 0; i <= n; i++) a[i] = i;  // here
}
CASE(underrun) {
  float* a = new float[n]();  // made
  for (int i = 0; i < n; i++) sink = a[i - 1];  // here
}
CASE(into_a_neighbour) {
  float* a = (float*)calloc(n, sizeof(float));  // made
  float* b = (float*)calloc(n, sizeof(float));
  float* row = a + (b - a);
  row[1] = 1;  // here
}
CASE(moving_pointer) {
  float* a = new float[n];  // made
  for (float* p = a; p <= a + n; p++) *p = 0;  // here
}
CASE(round_brackets) {
  float* a = new float(n);  // made
  a[1] = 0;  // here
}
CASE(table_of_rows) {
  float** rows = (float**)malloc(n * sizeof(float));  // made
  for (int i = 0; i < n; i++) rows[i] = nullptr;  // here
}
CASE(one_of_the_rows) {
  float* rows[3];
  for (auto& row : rows) row = new float[n];  // made
  for (int i = 0; i < 3; i++) rows[i][n] = 0;  // here
}
CASE(shrunk) {
  int* a = (int*)calloc(n, sizeof(int));
  a = (int*)realloc(a, 2 * sizeof(int));  // made
  a[2] = 1;  // here
}
CASE(local_matrix) {
  float m[4][3];  // made
  for (int i = 0; i <= 4; i++) m[i][1] = 0;  // here
}
static void fill(float* x, int n) { for (int i = 0; i < n; i++) x[i] = 1; }  // fills
CASE(local_in_a_helper) {
  float few[8];  // made
  fill(few, n);
}
CASE(variable_length) {
  int v[n];  // made
  v[n] = 1;  // here
}
float first_global[8], second_global[8];
CASE(global_in_a_helper) { fill(first_global, n); }
CASE(global_underrun) { second_global[n - 17] = 1; }  // here
CASE(member) {
  struct { float v[4]; int count; } s = {};
  s.v[n / 4] = 1;  // here
}
CASE(std_array) {
  std::array<int, 4> a = {};
  sink = a[n / 4];  // here
}
CASE(vector_index) {
  std::vector<float> v(n);  // made
  v[n + 100] = 1;  // here
}
CASE(vector_reserved) {
  std::vector<float> v;
  v.reserve(n);  // made
  v[0] = 1;  // here
}
CASE(vector_of_rows) {
  std::vector<std::vector<float>> m(2, std::vector<float>(n));
  m[n / 8][0] = 1;  // here
}
struct Matrix {
  std::vector<float> values = std::vector<float>(16);
  float& operator()(int i, int j) { return values[i * 4 + j]; }  // indexes
};
CASE(far_outside_a_class) { Matrix()(100 * n, 0) = 1; }
CASE(just_outside_a_class) {
  Matrix m;
  m(n / 4, 0) = 1;  // here
}
__device__ int total;
CASE(device_variable) { total = n; }  // here
CASE(vector_grown) {
  std::vector<float> v(n);  // made
  float* p = v.data();
  v.resize(100 * n);  // freed
  p[0] = 1;  // here
}
CASE(in_memset) {
  float* a = new float[n];  // made
  memset(a, 0, n * sizeof(double));  // here
}
CASE(in_memcpy) {
  float a[4] = {}, b[16];  // made
  memcpy(b, a, n * sizeof(float));  // here
}
CASE(in_strcpy) {
  char name[10];  // made
  strcpy(name, "eleven long");  // here
}
CASE(in_fill) {
  float* a = new float[n];  // made
  std::fill(a, a + n + 1, 1.f);  // here
}
CASE(in_copy) {
  std::vector<double> from(n), to(n / 2);  // made
  std::copy(from.begin(), from.end(), to.begin());  // here
}
CASE(in_sscanf) {
  int* a = new int[n];  // made
  sscanf("1", "%d", &a[n]);  // here
}
CASE(in_a_thread) {
  float* a = new float[n];  // made
  std::thread([=] { a[n] = 1; }).join();  // here
}
CASE(pinned_overrun) {
  float* p; cudaMallocHost(&p, n * sizeof(float));  // made
  p[n] = 1;  // here
}
CASE(managed_underrun) {
  int* m; cudaMallocManaged(&m, n * sizeof(int));  // made
  sink = m[-1];  // here
}
CASE(after_free) {
  float* a = (float*)calloc(n, sizeof(float));  // made
  free(a);  // freed
  float* b = (float*)calloc(n, sizeof(float));
  sink = a[2] + b[2];  // here
}
static float* dangling() { float own[4] = {}; float* p = own; return p; }
CASE(after_return) { sink = dangling()[0]; }  // here
CASE(freed_twice) {
  float* a = new float[n];  // made
  delete[] a;  // freed
  delete[] a;  // here
}
CASE(free_for_new) {
  float* a = new float[n];  // made
  free(a);  // here
}
CASE(delete_for_array) {
  float* a = new float[n];  // made
  delete a;  // here
}
CASE(free_for_local) {
  float a[4], *p = a;  // made
  free(p);  // here
}
CASE(free_inside) {
  float* a = (float*)malloc(n * sizeof(float));  // made
  free(a + 2);  // here
}
CASE(free_for_pinned) {
  float* p; cudaMallocHost(&p, 64);  // made
  free(p);  // here
}
CASE(free_for_device) {
  float* d; cudaMalloc(&d, 64);  // made
  free(d);  // here
}
CASE(large_local) {
  float big[2048][2048];  // here
  big[n][n] = 1;
}
static int endless(int n) { sink = n; return endless(n + 1) * 3 + int(sink); }  // recurs
CASE(recursion) { endless(n); }
CASE(copy_from_freed) {
  float* h = new float[n]();  // made
  delete[] h;  // freed
  cudaMemcpy(on_device<float>(n), h, n * sizeof(float), IN);  // here
}
CASE(copy_from_vector) {
  std::vector<float> v(4);
  cudaMemcpy(on_device<float>(4), &v, 4 * sizeof(float), IN);  // here
}
CASE(copy_into_vector) {
  std::vector<float> v(n);
  cudaMemcpy(&v, half_written<float>(2 * n), n * sizeof(float), OUT);  // here
  sink = v[3];
}
CASE(copy_from_vectors) {
  std::vector<std::vector<float>> m(4, std::vector<float>(4));
  cudaMemcpy(on_device<float>(16), m.data(), 16 * sizeof(float), IN);  // here
}
CASE(copy_into_pointer) {
  float *h = new float, *d = half_written<float>(2);
  cudaMemcpy(&h, d, sizeof(float), OUT);  // here
  sink = *h;
}
CASE(copy_from_rows) {
  float *rows[2] = {new float[2](), new float[2]()}, *d = on_device<float>(4);
  cudaMemcpy(d, rows, 4 * sizeof(float), IN);  // here
}
template <class T> void upload_half_set(T* h, int n) {
  for (int i = 0; i < n / 2; i++) h[i] = T(1);
  T* d = on_device<T>(n);
  cudaMemcpy(d, h, n * sizeof(T), IN);
  twice<<<1, n>>>(d);
}
CASE(unset_ints) { upload_half_set(new int[n], n); }
CASE(unset_doubles) { double h[16]; upload_half_set(h, n); }
CASE(unset_bytes) { upload_half_set((unsigned char*)malloc(n), n); }
CASE(unset_pinned) { int* p; cudaMallocHost(&p, n * sizeof(int)); upload_half_set(p, n); }
CASE(unset_managed) {
  float* m; cudaMallocManaged(&m, n * sizeof(float));  // made
  m[0] = 1;
  twice<<<1, n>>>(m);
}
CASE(tail_used) {
  int h[16];
  cudaMemcpy(h, half_written<int>(n), sizeof h, OUT);  // here
  sink = h[7];
  sink = h[9];  // used
}
CASE(tail_used_from_a_copy) {
  std::vector<float> h(n);
  cudaMemcpy(h.data(), half_written<float>(n), n * sizeof(float), OUT);  // here
  std::vector<float> other = h;
  sink = std::accumulate(other.begin(), other.end(), 0.f);  // used
}
CASE(tail_used_as_a_struct) {
  cuComplex* h; cudaMallocHost(&h, n * sizeof *h);
  cudaMemcpy(h, half_written<cuComplex>(n), n * sizeof *h, OUT);  // here
  sink = cuCrealf(h[n - 1]);  // used
}
CASE(tail_of_halves_used) {
  half h[16];
  cudaMemcpy(h, half_written<half>(n), sizeof h, OUT);  // here
  sink = float(h[n - 1]);  // used
}
CASE(tail_written_out) {
  unsigned char h[16];
  cudaMemcpy(h, half_written<unsigned char>(n), sizeof h, OUT);  // here
  fwrite(h, 1, n, stdout);  // used
}
CASE(managed_tail_used) {
  float* m; cudaMallocManaged(&m, n * sizeof(float));  // made
  clear<<<1, n / 2>>>(m); cudaDeviceSynchronize();
  sink = m[n - 1];  // here
}
CASE(pitched_read_flat) {
  float h[16], *d; size_t pitch; cudaMallocPitch(&d, &pitch, 16, 4);  // made
  cudaMemset2D(d, pitch, 0, 16, 4);
  cudaMemcpy(h, d, sizeof h, OUT);  // here
  sink = h[5];  // used
}
CASE(pitched_filled_flat) {
  float h[16] = {}, *d; size_t pitch; cudaMallocPitch(&d, &pitch, 16, 4);  // made
  cudaMemcpy(d, h, sizeof h, IN);  // used
  twice<<<1, 4>>>(d + pitch / sizeof(float));
}
CASE(race_beside_a_harmless_access) {
  float *p, *d = half_written<float>(n); cudaMallocHost(&p, n * sizeof(float));  // made
  cudaMemcpyAsync(p, d, n / 2 * sizeof(float), OUT);
  p[n - 1] = 1;
  sink = p[0];  // here
}
CASE(write_after_a_harmless_read) {
  float *p, *d = half_written<float>(n); cudaMallocHost(&p, n * sizeof(float));  // made
  memset(p, 0, n * sizeof(float));
  cudaMemcpyAsync(p, d, 20, OUT); cudaMemcpyAsync(d, p + 8, 16, IN);
  sink = p[8];
  p[8] = 1;  // here
}
CASE(sum_into_fresh_memory) {
  int* counts = (int*)malloc(n * sizeof(int));
  counts[3] += 2;  // here
  printf("%d", counts[3]);
}
static void make(float* own, int n) { cudaMalloc(&own, n * sizeof(float)); }
CASE(allocated_by_value) {
  float h[16] = {}, *d = nullptr;
  make(d, n);
  cudaMemcpy(d, h, sizeof h, IN);  // here
}
CASE(allocated_by_value_for_a_kernel) {
  float* d;
  make(d, n);  // used
  twice<<<1, 1>>>(d);
}
char** arguments;
CASE(any_index) {
  int home = atoi(arguments[2]), count = atoi(arguments[3]), local[count], *pinned;
  std::vector<int> vector(count);
  cudaMallocHost(&pinned, count * sizeof(int));
  int* arrays[] = {local, new int[count], vector.data(), pinned};
  arrays[home][atoi(arguments[4])] = 1;
}

int main(int, char** words) {
  arguments = words;
  for (Case* each = Case::first; each; each = each->next)
    if (!strcmp(each->name, words[1])) return each->run(16), 0;
  return 2;
}
