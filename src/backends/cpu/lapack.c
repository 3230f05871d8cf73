#include "backends/cpu/lapack.h"

#include "backends/cpu/openblas.h"
#include "backends/cpu/owner_thread.h"
#include "backends/cpu/session.h"
#include "device/device.h"
#include "sys/host_memory.h"
#include "sys/library.h"
#include "sys/limits.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

// Fortran takes every argument by its address, and then the length of each letter. The complex
// routines have more arguments than the real ones, so these have no prototypes.
typedef void routine();

// By kk_routine_for.
static struct {
  routine *getrf, *getrs, *potrf, *geqrf, *orgqr, *syevd, *gesdd;
} lapack[KK_FLOATING_DTYPES];

static const size_t letter = 1;

bool kk_lapack_present(kk_status *status) {
#define ROUTINES(i, prefix, orgqr_name, syevd_name)                                                \
  {prefix "getrf_", &lapack[i].getrf}, {prefix "getrs_", &lapack[i].getrs},                        \
      {prefix "potrf_", &lapack[i].potrf}, {prefix "geqrf_", &lapack[i].geqrf},                    \
      {prefix orgqr_name, &lapack[i].orgqr}, {prefix syevd_name, &lapack[i].syevd}, {              \
    prefix "gesdd_", &lapack[i].gesdd                                                              \
  }
  static const kk_symbol symbols[] = {ROUTINES(0, "d", "orgqr_", "syevd_"),
                                      ROUTINES(1, "s", "orgqr_", "syevd_"),
                                      ROUTINES(2, "z", "ungqr_", "heevd_"),
                                      ROUTINES(3, "c", "ungqr_", "heevd_"),
                                      {NULL, NULL}};
  static kk_library library;
  return kk_openblas_present(status) &&
         kk_package_require(&library, "libopenblas.so.0", "libopenblas0", symbols, status);
}

// LAPACK's three kinds of workspace, and their lengths in elements.
typedef struct {
  void *work, *reals;
  int *integers;
  int work_length, real_length, integer_length;
} workspace;

static void solve(const kk_decomposition *job, int64_t index, int *pivots, int *info) {
  const int dtype = kk_routine_for(job->dtype), *n = &job->n;
  void *a = kk_operand_at(job, KK_A, index);
  lapack[dtype].getrf(n, n, a, n, pivots, info);
  if (*info == 0 && job->width > 0)
    lapack[dtype].getrs("N", n, &job->width, a, n, pivots, kk_operand_at(job, KK_B, index), n, info,
                        letter);
  for (int i = 0; i < *n; i++)
    ((int64_t *)kk_operand_at(job, KK_VALUES_OF_A, index))[i] = pivots[i];
}

// With a `work_length` of -1, the last four methods only give the best one, in `work`.
static int decompose(const kk_decomposition *job, int64_t index, const workspace *with) {
  const int dtype = kk_routine_for(job->dtype), *m = &job->m, *n = &job->n,
            *length = &with->work_length;
  void *a = kk_operand_at(job, KK_A, index), *values = kk_operand_at(job, KK_VALUES_OF_A, index);
  void *b = kk_operand_at(job, KK_B, index), *c = kk_operand_at(job, KK_C, index);
  const char *vectors = job->width == 0          ? "N"
                        : job->method == KK_EIGH ? "V"
                        : job->width == *n       ? "S"
                                                 : "A";
  const bool is_complex = kk_is_complex(job->dtype);
  int info = 0;
  if (job->method == KK_LU)
    solve(job, index, with->integers, &info);
  else if (job->method == KK_CHOLESKY)
    lapack[dtype].potrf("U", n, a, n, &info, letter);
  else if (job->method == KK_QR)
    lapack[dtype].geqrf(m, n, a, m, values, with->work, length, &info);
  else if (job->method == KK_FORM_Q)
    lapack[dtype].orgqr(m, n, &job->width, a, m, values, with->work, length, &info);
  else if (job->method == KK_EIGH && is_complex)
    lapack[dtype].syevd(vectors, "L", n, a, n, values, with->work, length, with->reals,
                        &with->real_length, with->integers, &with->integer_length, &info, letter,
                        letter);
  else if (job->method == KK_EIGH)
    lapack[dtype].syevd(vectors, "L", n, a, n, values, with->work, length, with->integers,
                        &with->integer_length, &info, letter, letter);
  else if (is_complex)
    lapack[dtype].gesdd(vectors, m, n, a, m, values, b, m, c, n, with->work, length, with->reals,
                        with->integers, &info, letter);
  else
    lapack[dtype].gesdd(vectors, m, n, a, m, values, b, m, c, n, with->work, length, with->integers,
                        &info, letter);
  return info;
}

// LAPACK counts in 32 bits, and does not notice when its own estimate overflows. So the bounds in
// its manual are checked first.
static bool measure(const kk_decomposition *job, workspace *sizes, kk_status *status) {
  const double m = job->m, n = job->n, square = job->width ? n * n : 0;
  const double reals = job->method == KK_EIGH  ? 2 * square + 6 * n + 1
                       : job->method != KK_SVD ? 0
                       : kk_is_complex(job->dtype)
                           ? fmax(5 * square, job->width ? 2 * m * n + 2 * square : 0) + 7 * n
                           : 4 * square + 7 * n;
  if (reals + 256 * (m + n) > INT_MAX || m * fmax(n, job->width) > INT_MAX)
    return kk_fail(status, KK_INVALID,
                   "a matrix of %d by %d is too large for LAPACK, which counts in 32 bits", job->m,
                   job->n);
  kk_complex128 best = {0}, ignored = {0};
  int integers = 0;
  if (job->method >= KK_QR)
    decompose(job, 0, &(workspace){&best, &ignored, &integers, -1, -1, -1});
  // A float32 may have rounded it down.
  const double work = kk_load_real(kk_part_dtype(job->dtype), &best) * (1 + 0x1p-22) + 1;
  *sizes = (workspace){.work_length = (int)fmin(work, INT_MAX),
                       .real_length = kk_is_complex(job->dtype) ? (int)reals : 0,
                       .integer_length = 8 * job->n + 3};
  return true;
}

static size_t bytes_of(const workspace *sizes, kk_dtype dtype) {
  return (size_t)sizes->work_length * (size_t)kk_dtype_size(dtype) +
         (size_t)sizes->real_length * sizeof(double) + (size_t)sizes->integer_length * sizeof(int);
}

typedef struct {
  const kk_decomposition *job;
  workspace sizes;
  int64_t grain;
  atomic_bool *is_out_of_memory;
} batch;

static void decompose_some(const void *context, int64_t task) {
  const batch *all = context;
  workspace with = all->sizes;
  if (!(with.work = malloc(bytes_of(&with, all->job->dtype)))) {
    *all->is_out_of_memory = true;
    return;
  }
  with.reals =
      (char *)with.work + (size_t)with.work_length * (size_t)kk_dtype_size(all->job->dtype);
  with.integers = (int *)((char *)with.reals + (size_t)with.real_length * sizeof(double));
  kk_openblas_take_seat();
  for (int64_t i = task * all->grain; i < (task + 1) * all->grain && i < all->job->count; i++)
    all->job->outcomes[i] = decompose(all->job, i, &with);
  kk_openblas_give_up_seat();
  free(with.work);
}

typedef struct {
  const kk_call *call;
  const batch *all;
  bool has_run;
} wide_run;

static double multiplications_in(const kk_decomposition *job) {
  return (double)job->m * job->n * (fmin(job->m, job->n) + job->width);
}

// OpenBLAS's threads spin as they wait for one another, so each that is not needed is a risk: one
// without a CPU holds up them all.
static int threads_worth_waking(const kk_decomposition *job) {
  enum { ROWS_FOR_A_THREAD = 120 };
  const double useful = cbrt(multiplications_in(job)) / ROWS_FOR_A_THREAD;
  return (int)kk_clamp((int64_t)fmin(useful, kk_usable_cpus()), 1, kk_cpu_threads);
}

static void decompose_each_widely(void *context) {
  wide_run *run = context;
  if (!kk_openblas_enter_widely(threads_worth_waking(run->all->job), run->call->status))
    return;
  run->has_run = true;
  for (int64_t i = 0; i < run->all->job->count && (run->has_run = kk_proceed(run->call)); i++)
    decompose_some(run->all, i);
  kk_openblas_leave();
}

// A few large matrices each get OpenBLAS's own threads. Otherwise, whole ones are shared among
// ours.
bool kk_lapack_decompose(const kk_call *call, const kk_decomposition *job) {
  const double least_wide = 5e7, task_work = 1e5, call_work = 1e3; // in multiplications
  const double work = multiplications_in(job);
  const int threads = call->space == KK_OPENMP ? kk_cpu_threads : 1;
  const bool is_wide = threads > 1 && job->count < threads && work >= least_wide;
  atomic_bool is_out_of_memory = false;
  batch all = {job, {0}, 1 + (int64_t)(task_work / (work + call_work)), &is_out_of_memory};
  const int64_t tasks = kk_divide_up(job->count, all.grain);
  const int at_once = is_wide ? 1 : (int)kk_clamp(tasks, 1, threads);
  if (!kk_lapack_present(call->status) || !measure(job, &all.sizes, call->status) ||
      !kk_host_has_room((double)bytes_of(&all.sizes, job->dtype) * at_once, call->status))
    return false;
  wide_run run = {call, &all, false};
  if (is_wide) {
    // OpenBLAS's threaded LU takes megabytes of stack, which a host's thread may lack.
    if (!kk_run_on_deep_stack(decompose_each_widely, &run, call->status))
      return false;
  } else if (kk_openblas_enter(at_once, call->status)) {
    run.has_run = KK_ENGINE(call, run_tasks, "kk.linalg", tasks, decompose_some, &all);
    kk_openblas_leave();
  }
  return run.has_run && (!is_out_of_memory ||
                         kk_fail(call->status, KK_FAILED, "out of memory for LAPACK's workspace"));
}
