// Reductions, as kernels/arrays/reducers.hpp defines them. Each work-item reduces a part of a lane,
// and further rounds reduce those parts, so the kernel needs no barrier and no local memory.
#include "opencl/engine.h"

#include "core/buffer.h"
#include "core/promotion.h"
#include "opencl/code.h"

#include <stdio.h>
#include <string.h>

enum { STATE_BYTES = 16, LEAST_IN_A_PART = 64, ITEMS_ON_A_GPU = 1 << 19, ITEMS_ON_A_CPU = 1 << 14 };

// A place of 0 marks a state that holds no element.
static const char kernel[] =
    "typedef struct { V value; long place; } state;\n"
    "#define BEATS(a, b) (a.value SIGN b.value || (a.value != a.value && b.value == b.value))\n"
    "#define PICK if (b.place && (!a.place || BEATS(b, a) || (!BEATS(a, b) && b.place < a.place))) "
    "a = b\n"
    "#define AT(type, name) ((__global type *)(name + name##_offset))\n"
    "state join(state a, state b) { JOIN; return a; }\n"
    "ulong widen(float x) {\n"
    "  int exponent;\n"
    "  const ulong sign = (ulong)signbit(x) << 63, digits = as_uint(frexp(x, &exponent)) & "
    "0x7fffff;\n"
    "  return sign | (x == 0 ? 0 : isfinite(x) ? (ulong)(exponent + 1022) << 52 | digits << 29\n"
    "                                          : 0x7ffUL << 52 | (ulong)isnan(x) << 51);\n"
    "}\n"
    "__kernel __attribute__((reqd_work_group_size(KK_GROUP, 1, 1)))\n"
    "void kk_kernel(__global uchar *in, long in_offset, __global uchar *out, long out_offset,\n"
    "    __global uchar *centres, long centres_offset, long lanes, long inner, long outer_stride,\n"
    "    long inner_stride, long count, long stride, long parts, long run, long is_first) {\n"
    "  const long item = get_global_id(0);\n"
    "  if (item >= lanes * parts) return;\n"
    "  const long lane = inner > 1 ? item % lanes : item / parts;\n"
    "  const long part = inner > 1 ? item / lanes : item % parts;\n"
    "  const long start = lane / inner * outer_stride + lane % inner * inner_stride;\n"
    "  const long begin = run ? part * run : part, apart = run ? 1 : parts;\n"
    "  const long end = run ? min(begin + run, count) : count;\n"
    "  state a = {IDENTITY, 0};\n"
    "  if (is_first) {\n"
    "    for (long i = begin; i < end; i += apart) {\n"
    "      const T x = AT(T, in)[start + i * stride] AS_ELEMENT;\n"
    "      if (!SKIPS_NAN || x == x) a = join(a, (state){LIFT, i + 1});\n"
    "    }\n"
    "  } else {\n"
    "    for (long i = begin; i < end; i += apart) a = join(a, AT(state, in)[start + i]);\n"
    "  }\n"
    "  if (parts > 1) AT(state, out)[lane * parts + part] = a;\n"
    "  else AT(OUT, out)[lane] = STORE((RESULT));\n"
    "}\n";

#define ADD "a.value += b.value"
#define VALUE_OR_NAN "a.place || !SKIPS_NAN ? a.value : (V)NAN"

static const struct {
  enum { SUM, REAL, OWN, COUNT } state;
  const char *lift, *join, *sign, *result;
} reducers[] = {
    [KK_TOTAL] = {SUM, "x", ADD, "", "a.value"},
    [KK_PRODUCT] = {SUM, "x", "a.value *= b.value", "", "a.value"},
    [KK_REAL_TOTAL] = {REAL, "x", ADD, "", "a.value"},
    [KK_SQUARES] = {REAL, "(x - AT(V, centres)[lane]) * (x - AT(V, centres)[lane])", ADD, "",
                    "a.value"},
    [KK_LEAST] = {OWN, "x", "PICK", "<", VALUE_OR_NAN},
    [KK_GREATEST] = {OWN, "x", "PICK", ">", VALUE_OR_NAN},
    [KK_PLACE_OF_LEAST] = {OWN, "x", "PICK", "<", "a.place"},
    [KK_PLACE_OF_GREATEST] = {OWN, "x", "PICK", ">", "a.place"},
    [KK_COUNT_NONZERO] = {COUNT, "x != 0", ADD, "", "a.value"},
    [KK_COUNT_NUMBERS] = {COUNT, "x == x", ADD, "", "a.value"},
    [KK_ALL_NONZERO] = {COUNT, "x == 0", ADD, "", "a.value == 0"},
};

// Without fp64, float32 is added up as it is, and a float64 result is put together from its bits.
static kk_cl_code *find_code(const kk_call *call, const kk_reduce_job *job) {
  const kk_dtype dtype = job->in.dtype;
  const int kind = reducers[job->reducer].state;
  const bool widens = job->result_dtype == KK_FLOAT64 && !kk_cl_current.device->fp64;
  const char *state = kind == OWN                                          ? kk_cl_type_name(dtype)
                      : kind == REAL || (kind == SUM && kk_is_real(dtype)) ? "double"
                                                                           : "ulong";
  char head[1024];
  snprintf(head, sizeof head,
           "#define T %s\n#define AS_ELEMENT %s\n#define V %s\n#define SKIPS_NAN %d\n#define "
           "IDENTITY %d\n"
           "#define LIFT %s\n#define JOIN %s\n#define SIGN %s\n#define RESULT %s\n#define OUT "
           "%s\n#define STORE %s\n",
           kk_cl_type_name(dtype), dtype == KK_BOOL ? "!= 0" : "", state, job->skip_nan,
           job->reducer == KK_PRODUCT, reducers[job->reducer].lift, reducers[job->reducer].join,
           reducers[job->reducer].sign, reducers[job->reducer].result,
           widens ? "ulong" : kk_cl_type_name(job->result_dtype),
           widens                         ? "widen"
           : job->result_dtype == KK_BOOL ? "!!"
                                          : "");
  return kk_cl_find_code(call,
                         (kk_cl_source){head, kernel, false, dtype == KK_FLOAT64 || kind == REAL});
}

// A GPU's neighbouring work-items read neighbouring elements; a CPU's each read a run of them.
static bool reduce_round(const kk_call *call, kk_cl_code *code, const kk_reduce_job *job,
                         const kk_lanes *in) {
  const bool in_runs = kk_cl_current.device->type & CL_DEVICE_TYPE_CPU;
  const int64_t lanes = in->outer * in->inner,
                wanted = (in_runs ? ITEMS_ON_A_CPU : ITEMS_ON_A_GPU) / lanes;
  int64_t parts = in->length / LEAST_IN_A_PART < wanted ? in->length / LEAST_IN_A_PART : wanted;
  parts = parts > 1 ? parts : 1;
  kk_buffer *states = parts > 1 ? kk_buffer_allocate(call, (size_t)(lanes * parts * STATE_BYTES),
                                                     "kk.reduce.parts", NULL)
                                : NULL;
  if (parts > 1 && !states)
    return false;
  const kk_element slots[] = {{.pointer = (void *)in->data},
                              {.pointer = states ? states->data : job->result},
                              {.pointer = (void *)job->centres},
                              {.integer = lanes},
                              {.integer = in->inner},
                              {.integer = in->outer_stride},
                              {.integer = in->inner_stride},
                              {.integer = in->length},
                              {.integer = in->stride},
                              {.integer = parts},
                              {.integer = in_runs ? (in->length + parts - 1) / parts : 0},
                              {.integer = in == &job->in}};
  const bool reduced =
      kk_cl_run(call, code,
                &(kk_cl_launch){"pppiiiiiiiii", slots, {kk_cl_groups_for(lanes * parts)}, false}) &&
      (!states || reduce_round(call, code, job,
                               &(kk_lanes){states->data, in->dtype, lanes, parts, 1, parts, 1, 0}));
  kk_buffer_release(states);
  return reduced;
}

bool kk_cl_reduce(const kk_call *call, const kk_reduce_job *job) {
  if (job->in.outer * job->in.inner == 0)
    return true;
  kk_cl_code *code = find_code(call, job);
  return code && reduce_round(call, code, job, &job->in);
}
