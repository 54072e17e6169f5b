// cuBLASLt's matmul: its descriptors, orders, batches, epilogues and statuses.
#include <cublasLt.h>
#include "common.h"

const cudaDataType F16 = CUDA_R_16F, BF16 = CUDA_R_16BF, F32 = CUDA_R_32F, F64 = CUDA_R_64F;
cublasLtHandle_t lt;
cublasLtMatmulPreference_t preference;

template <class T> int set(cublasLtMatmulDesc_t desc, cublasLtMatmulDescAttributes_t attribute, T value) {
  return cublasLtMatmulDescSetAttribute(desc, attribute, &value, sizeof value);
}
template <class T> int set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
  return cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value);
}
cublasLtMatrixLayout_t layout(int rows, int columns, int ld, cublasLtOrder_t order = CUBLASLT_ORDER_COL, cudaDataType type = F32) {
  cublasLtMatrixLayout_t made = nullptr;
  if (int status = cublasLtMatrixLayoutCreate(&made, type, rows, columns, ld)) printf("layout: %d\n", status);
  set(made, CUBLASLT_MATRIX_LAYOUT_ORDER, order);
  return made;
}

// D (4 by 2) = 2 A (4 by 3) B (3 by 2) - C, until a case changes it.
struct Product {
  cublasLtMatmulDesc_t desc;
  cublasLtMatrixLayout_t a = layout(4, 3, 4), b = layout(3, 2, 3), c = layout(4, 2, 4), d = layout(4, 2, 4);
  float *A = numbers<float>(64, 1), *B = numbers<float>(64, 2), *C = numbers<float>(64, 3), *D = numbers<float>(64, 4);
  float scalars[2] = {2, -1}, *alpha = scalars, *beta = scalars + 1;
  Product() { cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, F32); }
  void batch(cublasLtMatrixLayout_t each, int count, int64_t stride) {
    set(each, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, count), set(each, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
  }
  void epilogue(int which) {
    set(desc, CUBLASLT_MATMUL_DESC_EPILOGUE, which);
    if (which & CUBLASLT_EPILOGUE_BIAS) set(desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER, numbers<float>(16, 5));
  }
  void run(const char* name, int shown = 8) {
    cublasLtMatmulHeuristicResult_t best = {};
    int count = -1, asked = cublasLtMatmulAlgoGetHeuristic(lt, desc, a, b, c, d, preference, 1, &best, &count);
    int status = cublasLtMatmul(lt, desc, alpha, A, a, B, b, beta, C, c, D, d, count > 0 ? &best.algo : nullptr, nullptr, 0, 0);
    printf("%s: heuristic %d, found %d, matmul %d\n", name, asked, count, status);
    if (!status && shown) print("D", D, shown);
  }
};
#define CASE(name, ...) { Product p; __VA_ARGS__; p.run(name); }
const cublasLtOrder_t ROW = CUBLASLT_ORDER_ROW;

void right() {
  CASE("plain")
  CASE("in place", p.D = p.C)
  CASE("no C", p.scalars[1] = 0, p.C = nullptr)
  CASE("fresh C", p.scalars[1] = 0, p.D = p.C = fresh<float>(8))
  CASE("alpha 0", p.scalars[0] = 0)
  CASE("k 0", p.a = layout(4, 0, 4), p.b = layout(0, 2, 1))
  CASE("row-major relu", p.c = p.d = layout(4, 2, 2, ROW), p.epilogue(2))
  CASE("row-major inputs and bias", p.a = layout(4, 3, 3, ROW), p.b = layout(3, 2, 2, ROW), p.epilogue(4))
  CASE("only the batch of D has a stride", p.batch(p.a, 2, 0), p.batch(p.b, 2, 0), p.batch(p.c, 2, 0), p.batch(p.d, 2, 8))
  CASE("padded", p.a = layout(4, 3, 5), p.c = layout(4, 2, 6))
  CASE("transposed", set(p.desc, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T), p.a = layout(3, 4, 3))
  CASE("row-major A", p.a = layout(4, 3, 3, ROW))
  CASE("row-major", p.a = layout(4, 3, 3, ROW), p.b = layout(3, 2, 2, ROW), p.c = p.d = layout(4, 2, 2, ROW))
  CASE("row-major, transposed", set(p.desc, CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T), p.b = layout(2, 3, 3, ROW))
  CASE("device scalars", set(p.desc, CUBLASLT_MATMUL_DESC_POINTER_MODE, 1), p.alpha = upload(p.scalars, 2), p.beta = p.alpha + 1)
  for (int which : {2, 4, 6, 32, 36}) CASE("epilogue", p.scalars[0] = 0.25, p.epilogue(which))
  CASE("bias, alpha 0 and beta 1", p.scalars[0] = 0, p.scalars[1] = 1, p.epilogue(4))
  CASE("out of place, alpha 0 and beta 1", p.scalars[0] = 0, p.scalars[1] = 1)
  for (int64_t bias_stride : {0, 4}) {
    Product p;
    p.batch(p.a, 2, 12), p.batch(p.b, 2, 0), p.batch(p.c, 2, 8), p.batch(p.d, 2, 8), p.epilogue(4);
    set(p.desc, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias_stride);
    p.run("batch", 16);
  }
  Product p;
  float *D = p.D, **all[] = {&p.A, &p.B, &p.C, &p.D};
  for (float** each : all) {
    float* pointers[] = {*each + 16, *each};
    *each = (float*)(void*)upload(pointers, 2);
  }
  for (cublasLtMatrixLayout_t each : {p.a, p.b, p.c, p.d}) p.batch(each, 2, 0), set(each, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, 1);
  p.run("arrays of pointers", 0);
  print("D", D, 24);
}

void on_the_stack() {
  cublasLtMatmulDescOpaque_t desc;
  cublasLtMatrixLayoutOpaque_t square;
  SHOW(cublasLtMatmulDescInit(&desc, CUBLAS_COMPUTE_32F, F32));
  SHOW(cublasLtMatrixLayoutInit(&square, F16, 8, 8, 8));
  __half *A = numbers<__half>(64, 1), *D = fresh<__half>(64);
  set(&desc, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS), set(&desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER, A + 8);
  float one = 1, zero = 0;
  SHOW(cublasLtMatmul(lt, &desc, &one, A, &square, A, &square, &zero, D, &square, D, &square, nullptr, nullptr, 0, 0));
  print("half", D, 16);
  cublasLtMatrixLayoutOpaque_t bytes;
  signed char *I = numbers<signed char>(256, 1), *J = fresh<signed char>(256);
  float scale = 2.5;
  cublasLtMatmulDescInit(&desc, CUBLAS_COMPUTE_32I, F32), cublasLtMatrixLayoutInit(&bytes, CUDA_R_8I, 16, 16, 16);
  set(&desc, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  SHOW(cublasLtMatmul(lt, &desc, &scale, I, &bytes, I, &bytes, &zero, J, &bytes, J, &bytes, nullptr, nullptr, 0, 0));
  print("int8", J, 32);
  for (int attribute = 0; attribute < 9; attribute++) {
    int64_t value = 0;
    size_t size = 0;
    cublasLtMatrixLayoutGetAttribute(&square, (cublasLtMatrixLayoutAttribute_t)attribute, nullptr, 0, &size);
    int status = cublasLtMatrixLayoutGetAttribute(&square, (cublasLtMatrixLayoutAttribute_t)attribute, &value, size, &size);
    printf("layout attribute %d: status %d, %d bytes, %lld\n", attribute, status, (int)size, (long long)value);
  }
  cublasLtMatmulDescInit(&desc, CUBLAS_COMPUTE_32F, F32);
  for (int attribute : {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 31, 32, 33, 34, 35, 36, 37, 38}) {
    int64_t value = 0;
    size_t size = 0;
    cublasLtMatmulDescGetAttribute(&desc, (cublasLtMatmulDescAttributes_t)attribute, nullptr, 0, &size);
    int status = cublasLtMatmulDescGetAttribute(&desc, (cublasLtMatmulDescAttributes_t)attribute, &value, size, &size);
    printf("matmul attribute %d: status %d, %d bytes, %lld\n", attribute, status, (int)size, (long long)value);
  }
  for (int attribute : {0, 1, 3, 5, 6, 7, 8, 9, 12}) {
    int64_t value = 0;
    size_t size = 0;
    cublasLtMatmulPreferenceGetAttribute(preference, (cublasLtMatmulPreferenceAttributes_t)attribute, nullptr, 0, &size);
    int status = cublasLtMatmulPreferenceGetAttribute(preference, (cublasLtMatmulPreferenceAttributes_t)attribute, &value, size, &size);
    printf("preference attribute %d: status %d, %d bytes, %lld\n", attribute, status, (int)size, (long long)value);
  }
}

void wrong() {
  CASE("k differs", p.b = layout(2, 2, 3))
  CASE("rows of C", p.c = layout(3, 2, 4))
  CASE("columns of D", p.d = layout(4, 3, 4))
  CASE("op not in the layout", set(p.desc, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T))
  CASE("transposed C", set(p.desc, CUBLASLT_MATMUL_DESC_TRANSC, CUBLAS_OP_T), p.c = layout(2, 4, 2))
  CASE("small lda", p.a = layout(4, 3, 3))
  CASE("small ldd", p.d = layout(4, 2, 3))
  CASE("small row-major ld", p.a = layout(4, 3, 2, ROW))
  CASE("orders of C and D", p.d = layout(4, 2, 2, ROW))
  CASE("types of A and B", p.a = layout(4, 3, 4, CUBLASLT_ORDER_COL, F64))
  CASE("types of C and D", p.c = layout(4, 2, 4, CUBLASLT_ORDER_COL, F16))
  CASE("scale type", set(p.desc, CUBLASLT_MATMUL_DESC_SCALE_TYPE, F64))
  CASE("batch counts", p.batch(p.a, 2, 12), p.batch(p.c, 2, 8), p.batch(p.d, 2, 8))
  CASE("batch of D alone", p.batch(p.d, 2, 8))
  CASE("no bias", set(p.desc, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS))
  CASE("bias type", p.epilogue(4), set(p.desc, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, F16))
  CASE("row-major bias", p.c = p.d = layout(4, 2, 2, ROW), p.epilogue(4))
  CASE("bias with no epilogue", p.epilogue(4), p.epilogue(1))
  CASE("bias with relu", p.epilogue(4), p.epilogue(2))
  CASE("all row-major and bias", p.a = layout(4, 3, 3, ROW), p.b = layout(3, 2, 2, ROW), p.c = p.d = layout(4, 2, 2, ROW), p.epilogue(4))
  CASE("in place, another ld", p.D = p.C, p.c = layout(4, 2, 5))
  Product p;
  SHOW(set(p.a, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 12));
  SHOW(set(p.a, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, (int64_t)2));
  SHOW(set(p.desc, (cublasLtMatmulDescAttributes_t)63, 0));
  SHOW(cublasLtMatmulDescSetAttribute(p.desc, CUBLASLT_MATMUL_DESC_TRANSA, nullptr, 4));
  SHOW(cublasLtMatmulDescDestroy(nullptr));
  SHOW(cublasLtMatmul(nullptr, p.desc, p.alpha, p.A, p.a, p.B, p.b, p.beta, p.C, p.c, p.D, p.d, nullptr, nullptr, 0, 0));
  SHOW(cublasLtMatmul(lt, p.desc, p.alpha, p.A, p.a, p.B, p.b, p.beta, p.C, p.c, p.D, p.d, nullptr, nullptr, 1024, 0));
  cublasLtMatmulHeuristicResult_t best = {};
  int count;
  SHOW(cublasLtMatmul(lt, p.desc, p.alpha, p.A, p.a, p.B, p.b, p.beta, p.C, p.c, p.D, p.d, &best.algo, nullptr, 0, 0));
  SHOW(cublasLtMatmulAlgoGetHeuristic(lt, p.desc, p.a, p.b, p.c, p.d, preference, 0, &best, &count));
  SHOW(cublasLtMatmulAlgoGetHeuristic(lt, p.desc, p.a, p.b, p.c, p.d, nullptr, 1, &best, &count));
}

// Each mixture that the heuristic accepts, with the epilogues and the types of bias that it then takes.
void types() {
  const cudaDataType all[] = {F16, BF16, F32, F64, CUDA_C_32F, CUDA_C_64F, CUDA_R_8I, CUDA_R_32I};
  for (int compute : {64, 65, 68, 69, 70, 71, 72, 73, 74, 75, 77, 78, 79})
    for (cudaDataType scale : all) for (cudaDataType in : all) for (cudaDataType out : all) {
      cublasLtMatmulDescOpaque_t desc;
      cublasLtMatrixLayoutOpaque_t a, c;
      if (cublasLtMatmulDescInit(&desc, (cublasComputeType_t)compute, scale)) continue;
      cublasLtMatrixLayoutInit(&a, in, 32, 32, 32), cublasLtMatrixLayoutInit(&c, out, 32, 32, 32);
      set(&desc, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
      auto works = [&] {
        cublasLtMatmulHeuristicResult_t best;
        int count = 0;
        return !cublasLtMatmulAlgoGetHeuristic(lt, &desc, &a, &a, &c, &c, preference, 1, &best, &count) && count;
      };
      if (!works()) continue;
      printf("%d %d %d %d, epilogues", compute, scale, in, out);
      for (int which : {2, 32, 4}) if (set(&desc, CUBLASLT_MATMUL_DESC_EPILOGUE, which), works()) printf(" %d", which);
      printf(", bias");
      for (cudaDataType bias : all) if (set(&desc, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, bias), works()) printf(" %d", bias);
      printf("\n");
    }
}

int main(int, char** argv) {
  setbuf(stdout, nullptr);
  cublasLtCreate(&lt), cublasLtMatmulPreferenceCreate(&preference);
  if (!strcmp(argv[1], "right")) right(), on_the_stack();
  if (!strcmp(argv[1], "wrong")) wrong();
  if (!strcmp(argv[1], "null-A")) CASE("null A", p.A = nullptr)
  if (!strcmp(argv[1], "null-C")) CASE("null C", p.C = nullptr)
  if (!strcmp(argv[1], "null-D")) CASE("null D", p.D = nullptr)
  if (!strcmp(argv[1], "null-C-layout")) CASE("null layout of C", p.scalars[1] = 0, p.C = nullptr, p.c = nullptr)
  if (!strcmp(argv[1], "null-layout")) CASE("null layout", p.a = nullptr)
  if (!strcmp(argv[1], "types")) types();
  cublasLtMatmulPreferenceDestroy(preference), cublasLtDestroy(lt);
}
