#include "core/elementwise.h"

#include "core/promotion.h"
#include "core/reduction.h"
#include "core/runtime.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_comparison(kk_operator op) { return op >= KK_LESS && op <= KK_NOT_EQUAL; }
static bool is_bitwise(kk_operator op) { return op >= KK_AND && op <= KK_XOR; }
static bool is_division(kk_operator op) { return op >= KK_FLOOR_DIVIDE && op <= KK_FMOD; }
static bool is_rounding(kk_operator op) { return op >= KK_FLOOR && op <= KK_TRUNCATE; }

static bool needs_reals(kk_operator op) {
  return op >= KK_DIVIDE && !is_division(op) && !is_rounding(op);
}

static kk_dtype dtype_of(const kk_operand *operand) {
  return operand->view ? operand->view->dtype : operand->dtype;
}

// A Lua value counts only if it is of a higher kind than the view.
static kk_dtype common_dtype(const kk_operand *a, const kk_operand *b) {
  if ((a->view != NULL) == (b->view != NULL))
    return kk_promote(dtype_of(a), dtype_of(b));
  const kk_dtype strong = dtype_of(a->view ? a : b), weak = dtype_of(a->view ? b : a);
  return strong == KK_BOOL || (weak == KK_FLOAT64 && !kk_is_real(strong)) ? weak : strong;
}

static bool holds(kk_dtype dtype, int64_t value) {
  return kk_is_real(dtype) || kk_load_integer(dtype, &value) == value;
}

static bool may_pass_53_bits(const kk_operand *operand) {
  return operand->view || fabs(kk_load_real(operand->dtype, &operand->value)) >= 0x1p53;
}

// Whether float64 could make different values equal, by rounding the first.
static bool outgrows_float64(const kk_operand *a, const kk_operand *b) {
  return !kk_is_real(dtype_of(a)) && kk_dtype_size(dtype_of(a)) == 8 && may_pass_53_bits(a) &&
         may_pass_53_bits(b);
}

static void settle_comparison(const kk_expression *expression, kk_map_job *job) {
  const kk_operand *a = &expression->operands[0], *b = &expression->operands[1];
  const kk_operand *constant = a->view ? b : a;
  if (expression->as_unsigned)
    job->working = KK_UINT64;
  else if (job->working == KK_FLOAT64)
    job->exact = outgrows_float64(a, b) || outgrows_float64(b, a);
  else if (!constant->view && !holds(job->working, constant->value.integer))
    job->working = KK_INT64;
}

// Settles the job's dtype, and its operator where that dtype has a simpler one.
static bool settle_types(const kk_expression *expression, kk_map_job *job, kk_status *status) {
  const kk_operand *a = &expression->operands[0], *b = a + (expression->arity > 1);
  const kk_operator op = expression->op;
  job->working = common_dtype(a, b);
  const bool has_real = kk_is_real(dtype_of(a)) || kk_is_real(dtype_of(b));
  if (expression->as_unsigned ? has_real : is_bitwise(op) && kk_is_real(job->working))
    return kk_fail(status, KK_INVALID, "%s and %s have no integer dtype in common",
                   kk_dtype_names[dtype_of(a)], kk_dtype_names[dtype_of(b)]);
  if (is_comparison(op))
    settle_comparison(expression, job);
  else if (needs_reals(op))
    job->working = kk_real_dtype(job->working);
  else if (is_rounding(op) ? !kk_is_real(job->working) : op == KK_ADD && job->working == KK_BOOL)
    job->op = KK_OR;
  else if (job->working != KK_BOOL)
    return true;
  else if (op == KK_SUBTRACT || op == KK_NEGATE)
    return kk_fail(status, KK_INVALID,
                   "bool has no minus: use kk.logical_not, kk.logical_xor or :astype()");
  else if (is_division(op))
    job->working = KK_INT8;
  return true;
}

static bool broadcast(const kk_expression *expression, kk_shape *shape, kk_status *status) {
  *shape = (kk_shape){0};
  for (int i = 0; i < expression->arity; i++) {
    const kk_view *view = expression->operands[i].view;
    if (!view)
      continue;
    const bool is_longer = view->shape.rank > shape->rank;
    const kk_shape shorter = is_longer ? *shape : view->shape;
    kk_shape joint = is_longer ? view->shape : *shape;
    int64_t *extent = joint.extent + joint.rank - shorter.rank;
    for (int d = 0; d < shorter.rank; d++) {
      if (extent[d] != shorter.extent[d] && extent[d] != 1 && shorter.extent[d] != 1)
        return kk_fail(status, KK_INVALID, "shapes %s and %s do not broadcast together",
                       kk_shape_phrase(shape).text, kk_shape_phrase(&view->shape).text);
      extent[d] = extent[d] == 1 ? shorter.extent[d] : extent[d];
    }
    *shape = joint;
  }
  return true;
}

// Left only if the views of the result's own shape are.
static kk_layout layout_for(const kk_expression *expression, const kk_shape *shape) {
  kk_layout layout = KK_LAYOUT_RIGHT;
  for (int i = 0; i < expression->arity; i++) {
    const kk_view *view = expression->operands[i].view;
    if (!view || !kk_shape_equal(&view->shape, shape))
      continue;
    if (kk_view_layout(view) != KK_LAYOUT_LEFT)
      return KK_LAYOUT_RIGHT;
    layout = KK_LAYOUT_LEFT;
  }
  return layout;
}

// The view's elements in the order in which the result's are stored.
static kk_array spread(const kk_view *view, const kk_shape *shape, kk_layout layout) {
  kk_array array = {.data = kk_view_data(view), .dtype = view->dtype, .shape = {1}};
  for (int step = 0; step < shape->rank; step++) {
    const int d = layout == KK_LAYOUT_LEFT ? shape->rank - 1 - step : step;
    const int own = d - (shape->rank - view->shape.rank);
    const int64_t extent = shape->extent[d];
    const int64_t stride = own >= 0 && view->shape.extent[own] != 1 ? view->stride[own] : 0;
    if (extent == 1)
      continue;
    const bool continues = array.rank > 0 && array.stride[array.rank - 1] == extent * stride;
    array.rank += !continues;
    array.shape[array.rank - 1] = continues ? array.shape[array.rank - 1] * extent : extent;
    array.stride[array.rank - 1] = stride;
  }
  array.rank += array.rank == 0;
  return array;
}

static bool make_constant(const kk_operand *from, const kk_map_job *job, kk_map_operand *to,
                          kk_status *status) {
  const kk_dtype dtype = job->exact ? from->dtype : job->working;
  const double real = kk_load_real(from->dtype, &from->value);
  *to = (kk_map_operand){{.dtype = dtype, .rank = 1}, from->value};
  if (dtype == KK_FLOAT64)
    to->constant.real = real;
  else if (dtype == KK_FLOAT32)
    memcpy(&to->constant, &(float){(float)real}, sizeof(float));
  else if (!holds(dtype, from->value.integer))
    return kk_fail(status, KK_INVALID,
                   "the view is %s, which cannot hold %" PRId64 " (use :astype())",
                   kk_dtype_names[dtype], from->value.integer);
  return true;
}

static bool check_divisor(const kk_call *call, const kk_operand *divisor) {
  kk_element all_nonzero = divisor->value;
  kk_dtype dtype = KK_BOOL;
  if (divisor->view &&
      !kk_reduce_whole(call, &(kk_reduction){.view = divisor->view, .statistic = KK_STATISTIC_ALL},
                       &all_nonzero, &dtype))
    return false;
  return all_nonzero.bits || kk_fail(call->status, KK_INVALID, "integer division by zero");
}

bool kk_evaluate(const kk_call *call, const kk_expression *expression, kk_view *result) {
  kk_map_job job = {.op = expression->op, .arity = expression->arity};
  kk_view_plan plan = {.label = ""};
  kk_space space = KK_SPACE_COUNT;
  for (int i = 0; i < job.arity; i++)
    if (expression->operands[i].view &&
        !kk_join_space(&space, expression->operands[i].view, call->status))
      return false;
  const kk_call there = kk_call_on(call, space == KK_SPACE_COUNT ? KK_SERIAL : space);
  if (!settle_types(expression, &job, call->status) ||
      !broadcast(expression, &plan.shape, call->status))
    return false;
  plan.dtype = is_comparison(job.op) ? KK_BOOL : job.working;
  plan.layout = layout_for(expression, &plan.shape);
  if (!kk_shape_check(&plan.shape, plan.dtype, call->status))
    return false;
  job.size = kk_shape_size(&plan.shape);
  for (int i = 0; i < job.arity; i++) {
    const kk_operand *operand = &expression->operands[i];
    if (operand->view)
      job.operands[i].array = spread(operand->view, &plan.shape, plan.layout);
    else if (!make_constant(operand, &job, &job.operands[i], call->status))
      return false;
  }
  if (is_division(job.op) && !kk_is_real(job.working) && job.size > 0 &&
      !check_divisor(&there, &expression->operands[1]))
    return false;
  if (!kk_view_create_uninitialized(&there, &plan, result))
    return false;
  job.result = kk_view_data(result);
  return job.size == 0 || KK_ENGINE(&there, arrays->map, &job);
}

bool kk_update(const kk_call *call, kk_view *view, kk_operator op, kk_operand other) {
  kk_view old = *view;
  view->buffer = NULL;
  const bool done =
      kk_evaluate(call, &(kk_expression){op, 2, {kk_view_operand(&old), other}, false}, view);
  kk_view_release(&old);
  return done;
}
