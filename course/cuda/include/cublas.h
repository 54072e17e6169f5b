// The legacy cuBLAS interface, written on top of the one with handles.
#pragma once
#define CUBLAS_H_
#ifdef CUBLAS_V2_H_
#error "cublas.h and cublas_v2.h cannot be used in one file: they give the same names different parameters"
#endif
#include "cublas_api.h"

typedef cublasStatus_t cublasStatus;

namespace course_legacy {
inline cublasStatus_t status;
inline cublasHandle_t current;
inline cublasHandle_t handle() {
  if (!current) cublasCreate_v2(&current);
  return current;
}
// A letter that is none of the choices stays as it is, and is then an illegal value.
inline int choice(char letter, const char* choices) {
  for (int i = 0; choices[i]; i++)
    if ((letter & ~32) == choices[i]) return i;
  return letter;
}
}  // namespace course_legacy

inline cublasStatus cublasInit() { return course_legacy::handle() ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED; }
inline cublasStatus cublasShutdown() {
  if (course_legacy::current) cublasDestroy_v2(course_legacy::current);
  course_legacy::current = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus cublasGetError() {
  cublasStatus status = course_legacy::status;
  course_legacy::status = CUBLAS_STATUS_SUCCESS;
  return status;
}
inline cublasStatus cublasGetVersion(int* version) { return cublasGetVersion_v2(course_legacy::handle(), version); }
inline cublasStatus cublasAlloc(int n, int elemSize, void** devicePtr) {
  if (n <= 0 || elemSize <= 0) return CUBLAS_STATUS_INVALID_VALUE;
  return cudaMalloc(devicePtr, (size_t)n * elemSize) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus cublasFree(void* devicePtr) { return cudaFree(devicePtr) ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS; }
inline cublasStatus cublasSetKernelStream(cudaStream_t stream) { return cublasSetStream_v2(course_legacy::handle(), stream); }
#include "course/generated/legacy.inc"
