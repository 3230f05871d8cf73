// Each work-item totals a run of the list, those totals are scanned in the same way, and then each
// work-item scans its run from there.
#include "opencl/engine.h"

#include "core/buffer.h"
#include "opencl/code.h"
#include "opencl/memory.h"

#include <stdio.h>

enum { RUN = 32 };
enum { TOTALS = 1, SCANS = 2, SEEDS = 4, EXCLUDES = 8 }; // what a pass does

static const char kernel[] =
    "__kernel __attribute__((reqd_work_group_size(KK_GROUP, 1, 1)))\n"
    "void kk_kernel(__global uchar *list, long list_offset, __global uchar *sums, long "
    "sums_offset,\n"
    "               long size, long pass) {\n"
    "  __global T *values = (__global T *)(list + list_offset);\n"
    "  __global T *totals = (__global T *)(sums + sums_offset);\n"
    "  const long item = get_global_id(0), end = min((item + 1) * RUN, size);\n"
    "  if (item > 0 && item * RUN >= size) return;\n"
    "  T a = pass & 4 ? totals[item] : IDENTITY;\n"
    "  for (long i = item * RUN; i < end; i++) {\n"
    "    const T before = a, b = values[i];\n"
    "    a = JOIN;\n"
    "    if (pass & 2) values[i] = pass & 8 ? before : a;\n"
    "  }\n"
    "  if (pass & 1) totals[item] = a;\n"
    "}\n";

static bool run_pass(const kk_call *call, kk_cl_code *code, void *values, int64_t size,
                     void *totals, int pass) {
  const kk_element slots[] = {
      {.pointer = values}, {.pointer = totals}, {.integer = size}, {.integer = pass}};
  return kk_cl_run(
      call, code,
      &(kk_cl_launch){"ppii", slots, {kk_cl_groups_for((size + RUN - 1) / RUN)}, false});
}

static bool scan(const kk_call *call, kk_cl_code *code, void *values, int64_t size, int excludes,
                 kk_element *total) {
  const int64_t runs = size > RUN ? (size + RUN - 1) / RUN : 1;
  kk_buffer *totals =
      kk_buffer_allocate(call, (size_t)runs * sizeof *total, "kk.scan.totals", NULL);
  const bool scanned =
      totals &&
      (runs == 1 ? run_pass(call, code, values, size, totals->data, TOTALS | SCANS | excludes) &&
                       kk_cl_transfer(call, total, totals->data, sizeof *total)
                 : run_pass(call, code, values, size, totals->data, TOTALS) &&
                       scan(call, code, totals->data, runs, EXCLUDES, total) &&
                       run_pass(call, code, values, size, totals->data, SEEDS | SCANS | excludes));
  kk_buffer_release(totals);
  return scanned;
}

bool kk_cl_scan(const kk_call *call, const kk_array *array, kk_op op, bool exclusive,
                kk_element *total) {
  static const char *const joins[] = {"(W)a + (W)b", "(W)a * (W)b", "b < a || b != b ? b : a",
                                      "a < b || b != b ? b : a"};
  static const char *const identities[][2] = {
      {"0", "0"}, {"1", "1"}, {"LONG_MAX", "INFINITY"}, {"LONG_MIN", "-INFINITY"}};
  const bool real = array->dtype == KK_FLOAT64;
  char head[256];
  snprintf(head, sizeof head,
           "#define RUN %d\n#define T %s\n#define W %s\n#define IDENTITY (T)%s\n#define JOIN %s\n",
           RUN, real ? "double" : "long", real ? "double" : "ulong", identities[op][real],
           joins[op]);
  kk_cl_code *code = kk_cl_find_code(call, (kk_cl_source){head, kernel, false, real});
  return code && scan(call, code, array->data, array->shape[0], exclusive ? EXCLUDES : 0, total);
}
