// One mistake, or one right use that looks like a mistake, for each argument.
#include <cublasLt.h>
#include <cublas_v2.h>
#include "common.h"

#define CASE(name) if (!strcmp(argv[1], name))

int main(int, char** argv) {
  const cublasOperation_t N = CUBLAS_OP_N;
  const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;
  const cudaDataType F32 = CUDA_R_32F, BF16 = CUDA_R_16BF;
  cublasHandle_t h;
  cublasCreate(&h);
  float one = 1, zero = 0, host[16] = {}, *a = numbers<float>(16, 1), *x = numbers<float>(4, 2), *y = fresh<float>(4), *c = fresh<float>(16);
  float **A = upload(&a, 1), **C = upload(&c, 1);
  int *infos = fresh<int>(1), info, rows[] = {0, 1};

  CASE("band-ld") cublasSgbmv(h, N, 2, 2, 1, 1, &one, a, 2, x, 1, &zero, y, 1);
  CASE("band-unwritten") cublasScopy(h, 6, a, 1, c, 1), cublasSsbmv(h, LOWER, 4, 1, &one, c, 2, x, 1, &zero, y, 1);
  CASE("band-corner") cublasScopy(h, 7, a, 1, c, 1), cublasSsbmv(h, LOWER, 4, 1, &one, c, 2, x, 1, &zero, y, 1);
  CASE("packed-short") cublasSspmv(h, LOWER, 4, &one, numbers<float>(8, 1), x, 1, &zero, y, 1);
  CASE("update-unwritten") cublasSsyr(h, LOWER, 4, &one, x, 1, c, 4);
  CASE("one-triangle") cublasStpttr(h, LOWER, 4, a, c, 4), cudaMemcpy(host, c, 64, cudaMemcpyDeviceToHost);
  CASE("packed-tail") cublasStrttp(h, LOWER, 4, a, 4, c), cudaMemcpy(host, c, 64, cudaMemcpyDeviceToHost);
  CASE("vector-in-place") cublasSsymv(h, LOWER, 4, &one, a, 4, x, 1, &zero, x, 1);
  CASE("vector-strides") cublasSgemvStridedBatched(h, N, 2, 2, &one, a, 2, 4, x, 1, 2, &zero, y, 1, 1, 2);
  CASE("info-on-host") cublasSgetrfBatched(h, 2, A, 2, nullptr, &info, 1);
  CASE("info-on-device") cublasSgetrsBatched(h, N, 2, 1, A, 2, nullptr, upload(&x, 1), 2, infos, 1);
  CASE("pivots-short") cublasSgetrfBatched(h, 4, A, 4, fresh<int>(3), infos, 1);
  CASE("pivots-from-0") cublasSgetriBatched(h, 2, A, 2, upload(rows, 2), C, 2, infos, 1);
  CASE("inverse-in-place") cublasSgetriBatched(h, 2, A, 2, nullptr, A, 2, infos, 1);
  CASE("param-short") { float param[4] = {}; cublasSrotm(h, 2, a, 1, x, 1, param); }
  CASE("sizes-on-device") cublasSgemmGroupedBatched(h, &N, &N, upload(rows + 1, 1), rows + 1, rows + 1, &one, A, rows + 1, A, rows + 1, &zero, C, rows + 1, 1, rows + 1);
  CASE("groups-short") { int two = 2; cublasSgemmGroupedBatched(h, &N, &N, &two, &two, &two, &one, A, &two, A, &two, &zero, C, &two, 1, &two); }
  CASE("floats-as-bfloat16") cublasGemmEx(h, N, N, 2, 2, 2, &one, a, BF16, 2, a, BF16, 2, &zero, c, F32, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  CASE("bfloat16-as-half") {
    __nv_bfloat16* brain = numbers<__nv_bfloat16>(4, 1);
    cublasGemmEx(h, N, N, 2, 2, 2, &one, brain, CUDA_R_16F, 2, brain, CUDA_R_16F, 2, &zero, c, F32, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  CASE("float-scalars-for-int8") {
    signed char* bytes = numbers<signed char>(16, 1);
    cublasGemmEx(h, N, N, 4, 4, 4, &one, bytes, CUDA_R_8I, 4, bytes, CUDA_R_8I, 4, &zero, fresh<int>(16), CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  }
  CASE("wide-overrun") cublasSscal_64(h, 5, &one, x, 1);
  CASE("workspace-short") cublasSetWorkspace(h, c, 1024);
  CASE("fp8") cublasGemmEx(h, N, N, 2, 2, 2, &one, a, CUDA_R_8F_E4M3, 2, a, CUDA_R_8F_E4M3, 2, &zero, c, F32, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);

  cublasLtMatmulDesc_t desc;
  cublasLtMatrixLayout_t layout;
  cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, F32);
  cublasLtMatrixLayoutCreate(&layout, F32, 4, 4, 4);
  auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) { cublasLtMatmulDescSetAttribute(desc, attribute, &value, sizeof value); };
  auto multiply = [&](float* left, float* beta, float* old) {
    cublasLtMatmul((cublasLtHandle_t)h, desc, &one, left, layout, a, layout, beta, old, layout, c, layout, nullptr, nullptr, 0, 0);
  };
  CASE("lt-overrun") multiply(x, &zero, c);
  CASE("lt-host-matrix") multiply(host, &zero, c);
  CASE("lt-unwritten") multiply(a, &one, fresh<float>(16));
  CASE("lt-output-is-input") cublasScopy(h, 16, a, 1, c, 1), multiply(c, &zero, c);
  CASE("lt-destroyed") cublasLtMatrixLayoutDestroy(layout), multiply(a, &zero, c);
  CASE("lt-short-bias") set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS), set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x + 1), multiply(a, &zero, c);
  CASE("lt-bias-without-address") cublasLtMatmulDescSetAttribute(desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER, x, sizeof x);
  CASE("lt-device-scalar") multiply(a, x, c);
  CASE("lt-gradient") set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DGELU), multiply(a, &zero, c);
  CASE("lt-padded-rows") {
    cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
    cublasLtMatrixLayoutCreate(&layout, F32, 3, 3, 5);
    cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
    multiply(a, &zero, c), cudaMemcpy(host, c, 15 * sizeof(float), cudaMemcpyDeviceToHost);
  }
}
