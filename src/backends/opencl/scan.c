// Scans, for lua/kokkos/jit/arrays/scan.lua. Each work-item totals a run of the list, those totals
// are scanned in the same way, and then each work-item scans its run from there.
#include "backends/opencl/arrays.h"
#include "backends/opencl/memory.h"
#include "backends/opencl/recipe.h"
#include "device/buffer.h"

enum { RUN = 32 };
enum { TOTALS = 1, SCANS = 2, SEEDS = 4, EXCLUDES = 8 }; // what a pass does

static int64_t runs_in(int64_t size) { return size > RUN ? kk_divide_up(size, RUN) : 1; }

// `task` has only its recipe.
static bool run_pass(const kk_call *call, kk_cl_task task, void *values, int64_t size, void *totals,
                     int pass) {
  task.items = runs_in(size);
  kk_cl_pass_pointer(&task, values);
  kk_cl_pass_pointer(&task, totals);
  kk_cl_pass_integer(&task, size);
  kk_cl_pass_integer(&task, pass);
  return kk_cl_run_task(call, &task);
}

static bool scan(const kk_call *call, const kk_cl_task *task, void *values, int64_t size,
                 int excludes, kk_element *total) {
  const int64_t runs = runs_in(size);
  kk_buffer *totals =
      kk_buffer_allocate(call, (size_t)runs * sizeof *total, "kk.scan.totals", NULL);
  const bool scanned =
      totals &&
      (runs == 1 ? run_pass(call, *task, values, size, totals->data, TOTALS | SCANS | excludes) &&
                       kk_cl_transfer(call, total, totals->data, sizeof *total)
                 : run_pass(call, *task, values, size, totals->data, TOTALS) &&
                       scan(call, task, totals->data, runs, EXCLUDES, total) &&
                       run_pass(call, *task, values, size, totals->data, SEEDS | SCANS | excludes));
  kk_buffer_release(totals);
  return scanned;
}

bool kk_cl_scan(const kk_call *call, const kk_array *array, kk_op op, bool exclusive,
                kk_element *total) {
  static const kk_operator joins[] = {
      [KK_SUM] = KK_ADD, [KK_PROD] = KK_MULTIPLY, [KK_MIN] = KK_MINIMUM, [KK_MAX] = KK_MAXIMUM};
  kk_cl_task task = {.loops = true};
  kk_cl_describe(&task, "scan %s %s %d", kk_operators[joins[op]].name, kk_dtype_names[array->dtype],
                 RUN);
  return scan(call, &task, array->data, array->shape[0], exclusive ? EXCLUDES : 0, total);
}
