#include "sys/blas.h"
#include "sys/cuda_toolkit.h"

typedef int gemv_routine(void *, int, int, int, const void *, const void *, int, const void *, int,
                         const void *, void *, int);
typedef int gemm_routine(void *, int, int, int, int, int, const void *, const void *, int,
                         const void *, int, const void *, void *, int);

// The routines are by whether they are single.
static struct {
  int (*create)(void **handle);
  const char *(*error_text)(int error);
  int (*dot[2])(void *, int, const void *, int, const void *, int, void *);
  gemv_routine *gemv[2];
  gemm_routine *gemm[2];
} cublas;

static void *handle;

bool kk_cublas_present(kk_status *status) {
  static const kk_symbol symbols[] = {
      {"cublasCreate_v2", &cublas.create},
      {"cublasGetStatusString", &cublas.error_text},
      {"cublasDdot_v2", &cublas.dot[0]},
      {"cublasSdot_v2", &cublas.dot[1]},
      {"cublasDgemv_v2", &cublas.gemv[0]},
      {"cublasSgemv_v2", &cublas.gemv[1]},
      {"cublasDgemm_v2", &cublas.gemm[0]},
      {"cublasSgemm_v2", &cublas.gemm[1]},
      {NULL, NULL},
  };
  static kk_library library;
  return kk_toolkit_require(&library, "cublas", symbols, status);
}

static bool check(int error, kk_status *status) {
  const int allocation_failed = 3;
  const bool is_full = error == allocation_failed;
  return !error || kk_fail(status, is_full ? KK_NO_MEMORY : KK_FAILED, "%scuBLAS: %s",
                           is_full ? "out of memory: " : "", cublas.error_text(error));
}

// cuBLAS is column-major, so it sees each matrix transposed, and is asked for b' a'.
bool kk_cublas_multiply(const kk_product *p, kk_status *status) {
  if (!handle && !(kk_cublas_present(status) && check(cublas.create(&handle), status))) {
    handle = NULL;
    return false;
  }
  const kk_matrix a = p->a, b = p->b;
  const void *one = p->single ? (void *)&(float){1} : &(double){1}, *zero = &(double){0};
  if (p->c_leading == 0) {
    float single = 0;
    const int error = cublas.dot[p->single](handle, p->k, a.data, kk_row_step(a), b.data,
                                            kk_column_step(b), p->single ? &single : p->c);
    if (p->single)
      *(double *)p->c = single;
    return check(error, status);
  }
  if (p->n == 1)
    return check(cublas.gemv[p->single](handle, !a.transposed, a.transposed ? p->m : p->k,
                                        a.transposed ? p->k : p->m, one, a.data, a.leading, b.data,
                                        kk_column_step(b), zero, p->c, p->c_leading),
                 status);
  return check(cublas.gemm[p->single](handle, b.transposed, a.transposed, p->n, p->m, p->k, one,
                                      b.data, b.leading, a.data, a.leading, zero, p->c,
                                      p->c_leading),
               status);
}
