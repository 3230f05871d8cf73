// Reductions, for lua/kokkos/jit/arrays/reduce.lua. Each work-item reduces a part of a lane, and
// further rounds reduce those parts, so the kernel needs no barrier and no local memory.
#include "backends/opencl/arrays.h"
#include "backends/opencl/recipe.h"
#include "backends/opencl/session.h"
#include "device/buffer.h"

enum { LEAST_IN_A_PART = 64, ITEMS_ON_A_GPU = 1 << 19, ITEMS_ON_A_CPU = 1 << 14 };

static const char *const reducer_names[] = {
    [KK_TOTAL] = "total",
    [KK_PRODUCT] = "product",
    [KK_REAL_TOTAL] = "real_total",
    [KK_SQUARES] = "squares",
    [KK_LEAST] = "least",
    [KK_GREATEST] = "greatest",
    [KK_PLACE_OF_LEAST] = "place_of_least",
    [KK_PLACE_OF_GREATEST] = "place_of_greatest",
    [KK_COUNT_NONZERO] = "count_nonzero",
    [KK_COUNT_NUMBERS] = "count_numbers",
    [KK_ALL_NONZERO] = "all_nonzero",
};

// A GPU's neighbouring work-items read neighbouring elements; a CPU's each read a run of them.
// After the first round, `in` has the parts' values, and `places` their places.
static bool reduce_round(const kk_call *call, const kk_reduce_job *job, const kk_lanes *in,
                         const void *places) {
  const bool in_runs = kk_cl_current.device->type & CL_DEVICE_TYPE_CPU;
  const int64_t lanes = in->outer * in->inner;
  const int64_t wanted = (in_runs ? ITEMS_ON_A_CPU : ITEMS_ON_A_GPU) / lanes;
  const int64_t parts = kk_clamp(in->length / LEAST_IN_A_PART, 1, wanted > 1 ? wanted : 1);
  const size_t bytes = (size_t)(lanes * parts) * sizeof(kk_element);
  kk_buffer *states =
      parts > 1 ? kk_buffer_allocate(call, 2 * bytes, "kk.reduce.parts", NULL) : NULL;
  if (parts > 1 && !states)
    return false;
  const char *part_values = states ? states->data : NULL;
  const char *part_places = states ? part_values + bytes : NULL;
  kk_cl_task task = {.items = lanes * parts, .loops = true};
  kk_cl_describe(&task, "reduce %s %s %s %s %s %s", reducer_names[job->reducer],
                 kk_dtype_names[job->in.dtype], kk_dtype_names[job->result_dtype],
                 job->skip_nan ? "skip" : "keep",
                 kk_cl_current.device->fp64 ? "float64" : "float32", places ? "parts" : "elements");
  const void *const pointers[] = {in->data,    places,      job->centres,
                                  part_values, part_places, job->result};
  for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++)
    kk_cl_pass_pointer(&task, pointers[i]);
  const int64_t integers[] = {lanes,
                              in->inner,
                              in->outer_stride,
                              in->inner_stride,
                              in->length,
                              in->stride,
                              parts,
                              in_runs ? kk_divide_up(in->length, parts) : 0};
  for (size_t i = 0; i < sizeof integers / sizeof *integers; i++)
    kk_cl_pass_integer(&task, integers[i]);
  const kk_lanes next = {part_values, in->dtype, lanes, parts, 1, parts, 1, 0};
  const bool reduced =
      kk_cl_run_task(call, &task) && (!states || reduce_round(call, job, &next, part_places));
  kk_buffer_release(states);
  return reduced;
}

bool kk_cl_reduce(const kk_call *call, const kk_reduce_job *job) {
  return job->in.outer * job->in.inner == 0 || reduce_round(call, job, &job->in, NULL);
}
