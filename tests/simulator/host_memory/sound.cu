// Unusual but right uses of the host's memory. None may get a finding or a note.
#include <algorithm>
#include <array>
#include <cassert>
#include <complex>
#include <csetjmp>
#include <cstdio>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
struct Padded { double x; int i; };
__global__ void count_up(int* x) { x[threadIdx.x] += threadIdx.x; }
__global__ void move(Padded* p) { Padded own = p[threadIdx.x]; p[threadIdx.x].x = own.x + own.i; }

int before[4] = {4, 3, 2, 1}, after[4] = {8, 7, 6, 5};
struct Pair { int a, b; } pair = {1, 2};
int last_of(const int* end) { return end[-1]; }
float from_one(const float* a, int n) { return a[1] + a[n]; }

void pointers_at_the_edges() {
  std::sort(before, before + 4), std::sort(after, after + 4);
  assert(last_of(before + 4) == 4 && last_of(after + 4) == 8 && last_of(&pair.b + 1) == 2);
  std::vector<float> a(100, 1), b(100, 2), none;
  assert(from_one(b.data() - 1, 100) == 4 && &none[0] == none.data() && &a[100] - &a[0] == 100);
  float m[3][4] = {}, *flat = m[0];
  flat[11] = 1, memset(&a[0], 0, 100 * sizeof(float));
  assert(m[2][3] == 1 && !a[99]);
  struct Open { int n; float values[1]; }* open = (Open*)malloc(sizeof(Open) + 9 * sizeof(float));
  for (int i = 0; i < 10; i++) open->values[i] = i;
  free(open);
  struct Own { float* p; float& operator[](int i) { return p[i]; } } own = {b.data()};
  std::sort(&own[0], &own[100]);
  struct Bits { unsigned low : 3, high : 5; } bits[2];
  bits[1].low = 1;
}

void allocators() {
  int* grown = nullptr;
  for (int i = 0; i < 20000; i++) (grown = (int*)realloc(grown, (i + 1) * sizeof(int)))[i] = i;
  assert(grown[0] == 0 && grown[19999] == 19999);
  free(grown), free(nullptr), free(strdup("made by the C library")), free(malloc(0));
#ifndef _WIN32
  float* aligned = (float*)aligned_alloc(256, 1024);
  assert((size_t)aligned % 256 == 0);
  aligned[255] = 1, free(aligned);
#endif
  struct alignas(64) Wide { float x[16]; };
  std::vector<Wide> wide(3);
  alignas(128) char room[sizeof(std::string)];
  assert((size_t)wide.data() % 64 == 0 && (size_t)room % 128 == 0);
  std::string* text = new (room) std::string(100, 'x');
  text->append(1000, 'y'), text->~basic_string();
  std::unique_ptr<float, decltype(&free)> owned((float*)malloc(8), free);
  delete[] new std::string[3], delete[] new (std::nothrow) float[3];
  volatile size_t far_too_much = size_t(1) << 60;
  try { *(volatile char*)new char[far_too_much] = 1; assert(false); } catch (std::bad_alloc&) {}
}

void containers() {
  std::map<std::string, std::vector<std::complex<float>>> table;
  std::ostringstream out;
  for (int i = 0; i < 6000; i++) table[std::to_string(i % 50) + std::string(30, '.')].emplace_back(i, 1);
  for (auto& [key, values] : table) out << key << values[0] * values.back();
  std::vector<bool> bits(70);
  bits[69] = true;
  std::array<int, 5> five;
  std::iota(five.begin(), five.end(), 1);
  assert(out.str().size() > 1500 && bits[69] && five[4] == 5);
  unsigned char* bytes = new unsigned char[1024];
  for (int i = 0; i < 1024; i++) bytes[i] = i / 4, assert(bytes[i] == i / 4);
  delete[] bytes;
}

jmp_buf back;
void throws(int n) { float large[100000]; large[n] = 1; throw std::runtime_error("out"); }
void jumps(int n) { float large[100000]; large[n] = 1; longjmp(back, 1); }
int deep(int n) { int own[3] = {n, n, n}; return n ? deep(n - 1) + own[n % 3] : 0; }

void local_arrays() {
  for (int i = 0; i < 100; i++) try { throws(i); } catch (std::exception&) {}
  for (int n = 100000; n < 100100; n++) { float variable[n]; variable[n - 1] = 1; }
  if (!setjmp(back)) jumps(1);
  assert(deep(1000) == 500500);
}

void threads() {
  std::vector<std::thread> all;
  long sums[4] = {};
  for (int t = 0; t < 4; t++)
    all.emplace_back([&, t] {
      for (int round = 0; round < 3000; round++) {
        std::vector<int> own(1 + round % 9, 1);
        sums[t] += deep(2) + *std::max_element(own.begin(), own.end());
      }
    });
  for (auto& each : all) each.join();
  assert(std::accumulate(sums, sums + 4, 0L) == 4 * 3000 * 4);
}

void unused_parts() {
  int *h = new int[16], *d, *m;
  std::fill(h, h + 8, 1);
  cudaMalloc(&d, 64), cudaMemcpy(d, h, 64, IN);
  count_up<<<1, 8>>>(d);
  cudaMemcpy(h, d, 64, OUT);
  std::vector<int> copy(h, h + 16);
  h[12] = 5;
  assert(copy[7] == 8 && h[12] == 5);

  Padded structs[4], *on_device;
  for (Padded& each : structs) each.x = 1, each.i = 2;
  cudaMalloc(&on_device, sizeof structs), cudaMemcpy(on_device, structs, sizeof structs, IN);
  move<<<1, 4>>>(on_device);
  cudaMemcpy(structs, on_device, sizeof structs, OUT);
  assert(structs[3].x == 3);

  cudaMallocManaged(&m, 64);
  count_up<<<1, 16>>>(m), cudaDeviceSynchronize();
  assert(m[15] == 15);
}

void a_number_that_looks_unset() {
  int h[8] = {1, 2, 3, int(0x805af3a7), 5, int(0x8011f3a7), int(0x8011f3a7), 8}, *d;
  cudaMalloc(&d, sizeof h), cudaMemcpy(d, h, sizeof h, IN);
  count_up<<<1, 8>>>(d);
  assert(h[3] == int(0x805af3a7) && h[5] == int(0x8011f3a7));
}

void beside_unfinished_work() {
  int *p, *d;
  cudaMallocHost(&p, 3 * 4000), cudaMalloc(&d, 4000), memset(p, 0, 3 * 4000);
  cudaMemcpyAsync(d, p + 1000, 4000, IN);
  for (int round = 0; round < 200; round++)
    for (int i = 0; i < 1000; i++) p[i] = p[2000 + i] = p[1000 + i] + 1;
  cudaDeviceSynchronize();
  cudaMemcpy2DAsync(p, 40, d, 20, 20, 100, OUT);  // the first half of each row
  for (int round = 0; round < 500; round++)
    for (int row = 0; row < 100; row++) p[10 * row + 7] = round;
  cudaDeviceSynchronize();
}

int main() {
  pointers_at_the_edges(), allocators(), containers(), local_arrays(), threads();
  unused_parts(), a_number_that_looks_unset(), beside_unfinished_work();
  puts("done");
}
