#include "backends/cpu/device.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/fftw.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/launch.h"
#include "backends/cpu/memory.h"
#include "backends/cpu/openblas.h"
#include "backends/cpu/owner_thread.h"
#include "backends/cpu/products.h"
#include "backends/cpu/session.h"
#include "backends/cpu/team.h"
#include "backends/cpu/transforms.h"
#include "sys/host_memory.h"

#include <dlpack/dlpack.h>
#include <stdio.h>

static bool is_usable(kk_status *status) {
  (void)status;
  return true;
}

static void summarize(kk_space space, bool is_started, char *text, size_t size) {
  const int threads = space == KK_SERIAL ? 1 : kk_cpu_threads;
  if (is_started)
    snprintf(text, size, "%d thread%s", threads, threads == 1 ? "" : "s");
  else
    snprintf(text, size, "unavailable: %.1000s", kk_cpu_problem());
}

// The child has lost the threads, and goes on with its one.
static bool survives_fork(void) {
  kk_owner_forget();
  kk_team_forget();
  return true;
}

static bool multiply_sparse(const kk_call *call, const kk_csr *matrix, const void *x, int64_t width,
                            void *y) {
  return KK_ENGINE(call, arrays->sparse_product, matrix, x, width, y);
}

static const kk_device_model *model(void) {
  static const kk_device_model cpu = {
      .launch_seconds = 1e-6, .byte_seconds = 1e-10, .costly_weight = 40, .team = 1};
  return &cpu;
}

// bind/host/machine.c expects the compiler first.
static const kk_optional_part parts[] = {
    {"C compiler", "Lua kernels on the CPU", kk_c_compiler_present},
    {"OpenBLAS", "kk.dot, kk.matmul on the CPU", kk_openblas_present},
    {"LAPACK", "kk.linalg on the CPU", kk_lapack_present},
    {"FFTW", "kk.fft on the CPU", kk_fftw_present},
    {NULL, NULL, NULL},
};

const kk_device kk_cpu_device = {
    .parts = parts,
    .target = "cpu",
    .title = "CPU engine",
    .dlpack_type = kDLCPU,
    .is_usable = is_usable,
    .start = kk_cpu_start,
    .summarize = summarize,
    .survives_fork = survives_fork,
    .most_kept_bytes = kk_cpu_most_kept_bytes,
    .capacity = kk_host_capacity,
    .allocate = kk_cpu_allocate,
    .deallocate = kk_cpu_deallocate,
    .load = kk_cpu_load,
    .unload = kk_cpu_unload,
    .launch = kk_cpu_launch,
    .choose_team = kk_cpu_choose_team,
    .most_copied = 8192,
    .model = model,
    .multiply = kk_cpu_multiply,
    .dot = kk_cpu_dot,
    .multiply_sparse = multiply_sparse,
    .decompose = kk_lapack_decompose,
    .transform = kk_cpu_transform,
};
