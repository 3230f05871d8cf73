#include "sys/blas.h"
#include "sys/library.h"

#include <pthread.h>

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

static struct {
  int (*threads)(void);
  void (*set_threads)(int count);
  double (*sdot)(int, const float *, int, const float *, int);
  double (*ddot)(int, const double *, int, const double *, int);
  void (*sgemv)(int, int, int, int, float, const float *, int, const float *, int, float, float *,
                int);
  void (*dgemv)(int, int, int, int, double, const double *, int, const double *, int, double,
                double *, int);
  void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int, float,
                float *, int);
  void (*dgemm)(int, int, int, int, int, int, double, const double *, int, const double *, int,
                double, double *, int);
} blas;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int callers, threads_before;

bool kk_openblas_present(kk_status *status) {
  static const kk_symbol symbols[] = {
      {"openblas_get_num_threads", &blas.threads},
      {"openblas_set_num_threads", &blas.set_threads},
      {"cblas_dsdot", &blas.sdot},
      {"cblas_ddot", &blas.ddot},
      {"cblas_sgemv", &blas.sgemv},
      {"cblas_dgemv", &blas.dgemv},
      {"cblas_sgemm", &blas.sgemm},
      {"cblas_dgemm", &blas.dgemm},
      {NULL, NULL},
  };
  static kk_library library;
  return kk_library_require(&library, "libopenblas.so.0", symbols, status) ||
         kk_fail(status, KK_FAILED, "cannot load libopenblas.so.0: install libopenblas0");
}

// The setting is the whole process's, so a host that uses OpenBLAS too gets its own back.
bool kk_openblas_enter(kk_status *status) {
  if (!kk_openblas_present(status))
    return false;
  pthread_mutex_lock(&lock);
  if (callers++ == 0) {
    threads_before = blas.threads();
    blas.set_threads(1);
  }
  pthread_mutex_unlock(&lock);
  return true;
}

void kk_openblas_leave(void) {
  pthread_mutex_lock(&lock);
  if (--callers == 0)
    blas.set_threads(threads_before);
  pthread_mutex_unlock(&lock);
}

#define CALL(routine, ...) (p->single ? blas.s##routine(__VA_ARGS__) : blas.d##routine(__VA_ARGS__))

void kk_openblas_multiply(const kk_product *p) {
  const kk_matrix a = p->a, b = p->b;
  const int a_form = a.transposed ? TRANSPOSED : AS_IT_IS;
  if (p->c_leading == 0)
    *(double *)p->c = CALL(dot, p->k, a.data, kk_row_step(a), b.data, kk_column_step(b));
  else if (p->n == 1)
    CALL(gemv, ROW_MAJOR, a_form, a.transposed ? p->k : p->m, a.transposed ? p->m : p->k, 1, a.data,
         a.leading, b.data, kk_column_step(b), 0, p->c, p->c_leading);
  else
    CALL(gemm, ROW_MAJOR, a_form, b.transposed ? TRANSPOSED : AS_IT_IS, p->m, p->n, p->k, 1, a.data,
         a.leading, b.data, b.leading, 0, p->c, p->c_leading);
}
