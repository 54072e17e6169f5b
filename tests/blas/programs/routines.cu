// What single recorded calls cannot show: settings, groups, scalars on the device, and whole workflows.
#include <cublas_v2.h>
#include "common.h"

const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
const cublasGemmAlgo_t ANY = CUBLAS_GEMM_DEFAULT;
const float one = 1, zero = 0;
cublasHandle_t h;

#define SETTING(Name, Type, good, bad)                                         \
  {                                                                            \
    Type value;                                                                \
    cublasGet##Name(h, &value);                                                \
    printf(#Name " is %d", (int)value);                                        \
    printf(", set %d", cublasSet##Name(h, (Type)good));                        \
    cublasGet##Name(h, &value);                                                \
    printf(", is %d", (int)value);                                             \
    printf(", set %d\n", wrongly ? cublasSet##Name(h, (Type)bad) : 0);         \
  }

void settings(bool wrongly) {
  SETTING(AtomicsMode, cublasAtomicsMode_t, 1, 5)
  SETTING(MathMode, cublasMath_t, 18, 64)
  SETTING(SmCountTarget, int, 2, -1)
  SETTING(EmulationStrategy, cublasEmulationStrategy_t, 2, 5)
  SETTING(EmulationSpecialValuesSupport, cudaEmulationSpecialValuesSupport, 1, 64)
  SETTING(FixedPointEmulationMantissaControl, cudaEmulationMantissaControl, 1, 5)
  SETTING(FixedPointEmulationMaxMantissaBitCount, int, 55, -1)
  SETTING(FixedPointEmulationMantissaBitOffset, int, -8, -9)
  int major;
  SHOW(cublasGetProperty(MAJOR_VERSION, &major));
  SHOW(major);
  char* workspace = fresh<char>(1 << 20);
  SHOW(cublasSetWorkspace(h, workspace, 1 << 20));
}

void groups(bool wrongly) {
  float *a[3], *b[3], *c[3];
  for (int i = 0; i < 3; i++) a[i] = numbers<float>(i ? 6 : 4, i), b[i] = numbers<float>(i ? 2 : 4, i + 3), c[i] = numbers<float>(i ? 3 : 4, 1);
  cublasOperation_t transa[] = {N, T}, transb[] = {N, N};
  int m[] = {2, 3}, n[] = {2, 1}, k[] = {2, 2}, lda[] = {2, wrongly ? 1 : 2}, ldb[] = {2, 2}, sizes[] = {1, 2};
  float alpha[] = {1, 2}, beta[] = {0, -1}, **A = upload(a, 3), **B = upload(b, 3), **C = upload(c, 3);
  SHOW(cublasSgemmGroupedBatched(h, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, m, 2, sizes));
  for (int i = 0; i < 3; i++) print("C", c[i], i ? 3 : 4);
  SHOW(cublasSgemmGroupedBatched(h, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, m, wrongly ? -1 : 0, sizes));
  if (!wrongly) return;
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  SHOW(cublasSgemmGroupedBatched(h, transa, transb, m, n, k, upload(alpha, 2), A, lda, B, ldb, upload(beta, 2), C, m, 1, sizes));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
}

void rotations() {
  float start[] = {3, 4, 0, 0, 2, 1, 3, 1, 9, 9, 9, 9, 9}, *s = upload(start, 13);
  float *x = numbers<float>(3, 1), *y = numbers<float>(3, 2);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  SHOW(cublasSrotg(h, s, s + 1, s + 2, s + 3));
  SHOW(cublasSrot(h, 3, x, 1, y, 1, s + 2, s + 3));
  SHOW(cublasSrotmg(h, s + 4, s + 5, s + 6, s + 7, s + 8));
  SHOW(cublasSrotm(h, 3, x, 1, y, 1, s + 8));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
  print("scalars", s, 13), print("x", x, 3), print("y", y, 3);
}

void inverses() {
  float values[] = {1, 4, 2, 2, 0, 1, 0, 2, 4}, *a = upload(values, 9), *c = fresh<float>(9), *b = numbers<float>(3, 2);
  float **A = upload(&a, 1), **B = upload(&b, 1), **C = upload(&c, 1);
  int *pivots = fresh<int>(3), *infos = fresh<int>(1), info = 9;
  SHOW(cublasSmatinvBatched(h, 3, A, 3, C, 3, infos, 1));
  print("inverse", c, 9);
  SHOW(cublasSgetrfBatched(h, 3, A, 3, pivots, infos, 1));
  print("LU", a, 9), print("pivots", pivots, 3), print("info", infos, 1);
  SHOW(cublasSgetriBatched(h, 3, A, 3, pivots, C, 3, infos, 1));
  print("inverse", c, 9);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);  // `info` stays on the host
  SHOW(cublasSgetrsBatched(h, N, 3, 1, A, 3, pivots, B, 3, &info, 1));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
  SHOW(info);
  print("solution", b, 3);
}

// Only the elements that the routines use are ever written.
void storage() {
  float *band = fresh<float>(9), *x = numbers<float>(3, 1), *y = fresh<float>(3), *packed = fresh<float>(6), *full = fresh<float>(12);
  cublasScopy(h, 7, numbers<float>(7, 2), 1, band + 1, 1);
  SHOW(cublasSgbmv(h, N, 3, 3, 1, 1, &one, band, 3, x, 1, &zero, y, 1));
  print("gbmv", y, 3);
  SHOW(cublasSsbmv(h, UPPER, 3, 1, &one, band, 3, x, 1, &zero, y, 1));
  print("sbmv", y, 3);
  SHOW(cublasStpttr(h, LOWER, 3, numbers<float>(6, 3), full, 4));
  SHOW(cublasSsyr(h, LOWER, 3, &one, x, 1, full, 4));
  SHOW(cublasStrttp(h, LOWER, 3, full, 4, packed));
  print("packed", packed, 6);
  SHOW(cublasSdgmm(h, CUBLAS_SIDE_LEFT, 3, 2, packed, 3, x, 1, packed, 3));
  print("scaled in place", packed, 6);
  int64_t largest = -1;
  SHOW(cublasIsamax_64(h, 6, packed, 1, &largest));
  SHOW(largest);
  float host[3];
  SHOW(cublasGetVector_64(3, sizeof(float), y, 1, host, 1));
  SHOW(host[2]);
}

void narrow_types() {
  const cudaDataType I8 = CUDA_R_8I, I32 = CUDA_R_32I, F32 = CUDA_R_32F;
  signed char *a = numbers<signed char>(64, 1), *b = numbers<signed char>(64, 2);
  int *c = fresh<int>(16), two = 2, none = 0;
  SHOW(cublasGemmEx(h, T, N, 4, 4, 8, &two, a, I8, 8, b, I8, 8, &none, c, I32, 4, CUBLAS_COMPUTE_32I, ANY));
  print("int8", c, 16);
  unsigned short bits[] = {0x3F80, 0x4000, 0xC040, 0x3F00}, *brain = upload(bits, 4);  // 1, 2, -3 and 0.5
  float* d = fresh<float>(4);
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, brain, CUDA_R_16BF, 2, brain, CUDA_R_16BF, 2, &zero, d, F32, 2, CUBLAS_COMPUTE_32F, ANY));
  print("bfloat16", d, 4);
  float* f = numbers<float>(4, 1);
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, f, F32, 2, f, F32, 2, &zero, d, F32, 2, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_GEMM_DEFAULT_TENSOR_OP));
  print("fast", d, 4);
}

void mistakes() {
  float *a = numbers<float>(2048, 1), *c = numbers<float>(2048, 2), **A = upload(&a, 1), **C = upload(&c, 1);
  int *ints = fresh<int>(64), two = 2, none = 0;
  const cudaDataType F32 = CUDA_R_32F;
  SHOW(cublasSmatinvBatched(h, 33, A, 33, C, 33, ints, 1));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, a, F32, 2, a, F32, 2, &zero, c, F32, 2, (cublasComputeType_t)3, ANY));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, a, F32, 2, a, F32, 2, &zero, c, F32, 2, (cublasComputeType_t)F32, ANY));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, a, F32, 2, a, F32, 2, &zero, c, F32, 2, CUDA_R_8I, ANY));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &one, a, F32, 2, a, F32, 2, &zero, c, F32, 2, CUBLAS_COMPUTE_32F, (cublasGemmAlgo_t)50));
  SHOW(cublasGemmEx(h, N, N, 0, 2, 2, &one, a, F32, 2, a, F32, 2, &zero, c, F32, 2, CUBLAS_COMPUTE_64F, ANY));
  signed char* bytes = numbers<signed char>(64, 1);
  SHOW(cublasGemmEx(h, T, N, 4, 4, 4, &two, bytes + 1, CUDA_R_8I, 4, bytes, CUDA_R_8I, 4, &none, ints, CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, ANY));
}

int main(int, char** argv) {
  setbuf(stdout, nullptr);
  cublasCreate(&h);
  if (!strcmp(argv[1], "right")) settings(false), groups(false), rotations(), inverses(), storage(), narrow_types();
  if (!strcmp(argv[1], "wrong")) mistakes(), groups(true), settings(true);
}
