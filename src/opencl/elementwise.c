// Fills, copies, conversions and operators: one kernel, with a statement for each element. The
// operators mean what they do in kernels/arrays/operators.hpp.
#include "opencl/engine.h"

#include "core/buffer.h"
#include "core/promotion.h"
#include "opencl/code.h"
#include "opencl/memory.h"

#include <stdio.h>
#include <string.h>

enum { OPERANDS = 4, WAYS = 4 }; // the first operand is the result

// Each operand has its own extents and strides, the fastest-varying first.
static const char kernel[] =
    "#define STEP(d) if (d < RANK - 1) at += i % extent.s##d * stride.s##d, i /= extent.s##d; \\\n"
    "  else if (d == RANK - 1) at += i * stride.s##d;\n"
    "long locate(long i, long8 extent, long8 stride) {\n"
    "  long at = 0;\n"
    "  STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)\n"
    "  return at;\n"
    "}\n"
    "#define OPERAND(n) long8 extent##n, long8 stride##n, __global uchar *base##n, long offset##n\n"
    "#define ELEMENT(n) ((__global T##n *)(base##n + offset##n))[locate(i, extent##n, stride##n)]\n"
    "#define CONSTANT(n) ((union { long bits; T##n value; }){extent##n.s0}).value\n"
    "#define REST(x) (sizeof(x) == 8 && (__typeof__(x))0.5f == 0 ? \\\n"
    "  (double)(x - (__typeof__(x))((ulong)x & 0xffffffff)) - (double)x + (double)((ulong)x & "
    "0xffffffff) : 0)\n"
    "#define EXACTLY(sign) ((double)a == (double)b ? REST(a) sign REST(b) : (double)a sign "
    "(double)b)\n"
    "#define AWKWARD (b == 0 || ((T)-1 < 0 && b == (T)-1))\n"
    "#define FLOORED(r) (r != 0 && (r < 0) != (b < 0))\n"
    "__kernel __attribute__((reqd_work_group_size(KK_GROUP, 1, 1)))\n"
    "void kk_kernel(long size, OPERAND(0), OPERAND(1), OPERAND(2), OPERAND(3)) {\n"
    "  const long first = get_group_id(0) * (4L * KK_GROUP) + get_local_id(0);\n"
    "  for (int way = 0; way < 4; way++) {\n"
    "    const long i = first + way * KK_GROUP;\n"
    "    if (i < size) { STATEMENT; }\n"
    "  }\n"
    "}\n";

typedef struct {
  int64_t size;
  kk_map_operand operands[OPERANDS];
  kk_dtype working;
  char statement[512];
} task;

// Leaves out extents of 1, and merges the dimensions that are evenly spaced. Gives the rank.
static int lay_out(const kk_map_operand *operand, kk_element *extent, kk_element *stride) {
  const kk_array *array = &operand->array;
  int rank = 0;
  for (int d = 0; d < KK_MAX_RANK; d++)
    extent[d].integer = 1, stride[d].integer = 0;
  for (int d = array->rank - 1; d >= 0 && array->data; d--) {
    if (array->shape[d] == 1)
      continue;
    if (rank == 0 || array->stride[d] != extent[rank - 1].integer * stride[rank - 1].integer)
      stride[rank++].integer = array->stride[d];
    extent[rank - 1].integer *= array->shape[d];
  }
  if (!array->data)
    extent[0] = operand->constant;
  return rank;
}

static bool run(const kk_call *call, const task *work) {
  enum { SLOTS_IN_OPERAND = 2 * KK_MAX_RANK + 1 };
  kk_element slots[1 + OPERANDS * SLOTS_IN_OPERAND] = {{.integer = work->size}};
  char head[1024];
  int length = 0, rank = 1;
  if (work->size == 0)
    return true;
  for (int i = 0; i < OPERANDS; i++) {
    const kk_array *array = &work->operands[i].array;
    kk_element *own = slots + 1 + (ptrdiff_t)i * SLOTS_IN_OPERAND;
    // Ranks go by powers of two, so that there are fewer kernels to build.
    for (const int needed = lay_out(&work->operands[i], own, own + KK_MAX_RANK); rank < needed;)
      rank *= 2;
    own[SLOTS_IN_OPERAND - 1].pointer = array->data;
    length += snprintf(
        head + length, sizeof head - (size_t)length, "#define T%d %s\n#define X%d (%s(%d)%s)\n", i,
        array->data || array->rank ? kk_cl_type_name(array->dtype) : "int", i,
        array->data ? "ELEMENT" : "CONSTANT", i, array->dtype == KK_BOOL ? " != 0" : "");
  }
  snprintf(head + length, sizeof head - (size_t)length,
           "#define RANK %d\n#define T %s\n#define STATEMENT %s\n", rank,
           kk_cl_type_name(work->working), work->statement);
  kk_cl_code *code =
      kk_cl_find_code(call, (kk_cl_source){head, kernel, false, strstr(head, "double") != NULL});
  return code && kk_cl_run(call, code,
                           &(kk_cl_launch){"ivvpvvpvvpvvp",
                                           slots,
                                           {kk_cl_groups_for((work->size + WAYS - 1) / WAYS)},
                                           false});
}

static int64_t size_of(const kk_array *array) {
  int64_t size = 1;
  for (int d = 0; d < array->rank; d++)
    size *= array->shape[d];
  return size;
}

static kk_map_operand as_list(const void *data, kk_dtype dtype, int64_t size) {
  return (kk_map_operand){{(void *)data, dtype, 1, {size}, {1}}, {0}};
}

// Moves bits, so that one kernel serves every dtype of a width, with or without fp64.
static bool assign(const kk_call *call, const kk_array *to, kk_map_operand from) {
  static const kk_dtype words[] = {
      [1] = KK_UINT8, [2] = KK_UINT16, [4] = KK_UINT32, [8] = KK_UINT64};
  task work = {size_of(to), {{*to, {0}}, from}, words[kk_dtype_size(to->dtype)], "ELEMENT(0) = X1"};
  work.operands[0].array.dtype = work.operands[1].array.dtype = work.working;
  return run(call, &work);
}

bool kk_cl_fill(const kk_call *call, const kk_array *to, kk_element value) {
  return assign(call, to, (kk_map_operand){{.rank = 1}, value});
}

static bool is_dense(const kk_array *array) {
  kk_element extent[KK_MAX_RANK], stride[KK_MAX_RANK];
  const int rank = lay_out(&(kk_map_operand){*array, {0}}, extent, stride);
  return rank == 0 || (rank == 1 && stride[0].integer == 1);
}

bool kk_cl_copy(const kk_call *call, const kk_array *to, const kk_array *from) {
  const size_t bytes = (size_t)(size_of(to) * kk_dtype_size(to->dtype));
  if (bytes > 0 && is_dense(to) && is_dense(from))
    return kk_cl_copy_bytes(call, kk_cl_locate(to->data), kk_cl_locate(from->data), bytes);
  return assign(call, to, (kk_map_operand){*from, {0}});
}

static bool has_misfit(const kk_call *call, const task *work, bool *found) {
  void *flag = work->operands[2].array.data;
  *found = false;
  return kk_cl_transfer(call, flag, found, 1) && run(call, work) &&
         kk_cl_transfer(call, found, flag, 1);
}

// The kernel only tells whether there is a misfit, since 64-bit atomics are optional.
static bool find_first_misfit(const kk_call *call, task *work, int64_t *misfit) {
  bool found = false;
  if (!has_misfit(call, work, &found))
    return false;
  if (!found)
    return true;
  int64_t fitting = 0;
  for (int64_t failing = work->size; failing - fitting > 1;
       *(found ? &failing : &fitting) = work->size) {
    work->size = fitting + (failing - fitting) / 2;
    if (!has_misfit(call, work, &found))
      return false;
  }
  *misfit = fitting;
  return true;
}

bool kk_cl_convert(const kk_call *call, const kk_array *to, const kk_array *from, int64_t *misfit) {
  const int64_t size = size_of(to);
  task work = {size,
               {as_list(to->data, to->dtype, size), as_list(from->data, from->dtype, size)},
               to->dtype,
               ""};
  *misfit = INT64_MAX;
  if (kk_is_real(to->dtype) || to->dtype == KK_BOOL || from->dtype == KK_BOOL) {
    snprintf(work.statement, sizeof work.statement, "ELEMENT(0) = (T)(X1%s)",
             to->dtype == KK_BOOL ? " != 0" : "");
    return run(call, &work);
  }
  const bool is_signed = kk_dtype_kind(to->dtype) == KK_KIND_SIGNED;
  char fits[128] = "(T1)(T)a == a && ((T)a > 0) == (a > 0)";
  if (kk_is_real(from->dtype))
    snprintf(fits, sizeof fits, "trunc(a) >= -%d * 0x1p%df && a < 0x1p%df", is_signed,
             8 * kk_dtype_size(to->dtype) - 1, 8 * kk_dtype_size(to->dtype) - is_signed);
  snprintf(work.statement, sizeof work.statement,
           "const T1 a = X1; if (%s) ELEMENT(0) = (T)a; else ELEMENT(2) = 1", fits);
  kk_buffer *flag = kk_buffer_allocate(call, 1, "kk.astype.misfit", NULL);
  if (!flag)
    return false;
  work.operands[2].array = (kk_array){.data = flag->data, .dtype = KK_UINT8};
  const bool converted = find_first_misfit(call, &work, misfit);
  kk_buffer_release(flag);
  return converted;
}

// For floats, and then for integers where that differs. Those wrap, which only unsigned ones may.
static const char *const expressions[][2] = {
    [KK_ADD] = {"a + b", "(ulong)a + (ulong)b"},
    [KK_SUBTRACT] = {"a - b", "(ulong)a - (ulong)b"},
    [KK_MULTIPLY] = {"a * b", "(ulong)a * (ulong)b"},
    [KK_MINIMUM] = {"b < a || b != b ? b : a"},
    [KK_MAXIMUM] = {"a < b || b != b ? b : a"},
    [KK_NEGATE] = {"-a", "-(ulong)a"},
    [KK_ABS] = {"fabs(a)", "a < 0 ? -(ulong)a : (ulong)a"},
    [KK_WHERE] = {"X3 ? a : b"},
    [KK_LESS] = {"<"},
    [KK_LESS_EQUAL] = {"<="},
    [KK_EQUAL] = {"=="},
    [KK_NOT_EQUAL] = {"!="},
    [KK_AND] = {"a & b"},
    [KK_OR] = {"a | b"},
    [KK_XOR] = {"a ^ b"},
    [KK_DIVIDE] = {"a / b"},
    [KK_SQRT] = {"sqrt(a)"},
    [KK_FLOOR] = {"floor(a)"},
    [KK_CEIL] = {"ceil(a)"},
    [KK_TRUNCATE] = {"trunc(a)"},
    [KK_FRACTION] = {"a == trunc(a) ? 0 : a - trunc(a)"},
    [KK_FLOOR_DIVIDE] = {"floor(a / b)", "AWKWARD ? -(ulong)a : (ulong)(a / b - FLOORED(a % b))"},
    [KK_MODULO] = {"FLOORED(fmod(a, b)) ? fmod(a, b) + b : fmod(a, b)",
                   "AWKWARD ? 0 : FLOORED(a % b) ? a % b + b : a % b"},
    [KK_FMOD] = {"fmod(a, b)", "AWKWARD ? 0 : a % b"},
    [KK_POWER] = {"b == 2 ? a * a : pow(a, b)"},
    [KK_EXP] = {"exp(a)"},
    [KK_LOG] = {"log(a)"},
    [KK_LOG2] = {"log2(a)"},
    [KK_LOG10] = {"log10(a)"},
    [KK_LOG_BASE] = {"log(a) / log(b)"},
    [KK_SIN] = {"sin(a)"},
    [KK_COS] = {"cos(a)"},
    [KK_TAN] = {"tan(a)"},
    [KK_ASIN] = {"asin(a)"},
    [KK_ACOS] = {"acos(a)"},
    [KK_ATAN2] = {"atan2(a, b)"},
    [KK_TANH] = {"tanh(a)"},
};

bool kk_cl_map(const kk_call *call, const kk_map_job *job) {
  const bool compares = job->op >= KK_LESS && job->op <= KK_NOT_EQUAL;
  const char *const *forms = expressions[job->op];
  const char *expression = forms[!kk_is_real(job->working) && forms[1]];
  task work = {job->size,
               {as_list(job->result, compares ? KK_BOOL : job->working, job->size)},
               job->working,
               ""};
  memcpy(work.operands + 1, job->operands, (size_t)job->arity * sizeof *job->operands);
  if (job->exact)
    snprintf(work.statement, sizeof work.statement,
             "const T1 a = X1; const T2 b = X2; ELEMENT(0) = EXACTLY(%s)", expression);
  else
    snprintf(work.statement, sizeof work.statement,
             compares ? "const T a = X1, b = X%d; ELEMENT(0) = a %s b"
                      : "const T a = X1, b = X%d; ELEMENT(0) = (T)(%s)",
             job->arity > 1 ? 2 : 1, expression);
  return run(call, &work);
}
