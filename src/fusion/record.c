#include "fusion/record.h"

#include "array/promotion.h"

#include <string.h>

// On the host, less work than this is done sooner than it is recorded and planned.
enum { LEAST_DEFERRED = 256 };

static bool can_defer_over(const kk_queue *queue, kk_space space, const kk_shape *shape) {
  int rank = 0;
  for (int d = 0; d < shape->rank; d++)
    rank += shape->extent[d] != 1;
  return queue->mode != KK_FUSION_OFF && rank <= KK_FUSED_RANK && kk_shape_size(shape) > 0 &&
         kk_engine_of(space) && !kk_device_is_lost(space) && kk_device_of(space)->model();
}

// Such a result is refused by its operator, and not by some later call.
static bool is_beyond_memory(const kk_mapping *mapping) {
  const int64_t bytes = kk_shape_size(&mapping->plan.shape) * kk_dtype_size(mapping->plan.dtype);
  return bytes > 1 << 20 && (size_t)bytes > kk_device_of(mapping->space)->capacity();
}

static bool is_slight(const kk_queue *queue, kk_space space, const kk_shape *shape) {
  return kk_is_on_host(space) && kk_shape_size(shape) < LEAST_DEFERRED &&
         queue->mode != KK_FUSION_ALWAYS_COMPILES;
}

// A plain copy of bools keeps their bytes, where a fused one would make each 0 or 1.
static bool copies_bytes(kk_dtype to, const kk_view *from) {
  const kk_deferrals *deferred = &from->buffer->deferred;
  return to == KK_BOOL && from->dtype == KK_BOOL &&
         (!deferred->producer || deferred->producer->target.dtype != KK_BOOL ||
          deferred->assignments);
}

bool kk_defers_map(const kk_queue *queue, const kk_mapping *mapping) {
  bool is_ready = true;
  for (int i = 0; i < mapping->arity; i++) {
    const kk_view *view = mapping->operands[i].view;
    if (view && (!view->buffer->is_private ||
                 (mapping->op == KK_COPY && copies_bytes(mapping->working, view))))
      return false;
    is_ready &= !view || kk_can_be_read(view->buffer);
  }
  return !(is_ready && is_slight(queue, mapping->space, &mapping->plan.shape)) && !mapping->exact &&
         !kk_may_divide_by_zero(mapping) &&
         can_defer_over(queue, mapping->space, &mapping->plan.shape) && !is_beyond_memory(mapping);
}

bool kk_defers_assignment(const kk_queue *queue, const kk_view *to, const kk_operand *from) {
  const kk_view *view = from->view;
  if (view && (!view->buffer->is_private || kk_memory_of(view->space) != kk_memory_of(to->space) ||
               !kk_always_fits(to->dtype, view->dtype) || copies_bytes(to->dtype, view)))
    return false;
  const bool is_ready = kk_can_be_written(to->buffer) && (!view || kk_can_be_read(view->buffer));
  return to->buffer->is_private && !(is_ready && is_slight(queue, to->space, &to->shape)) &&
         can_defer_over(queue, to->space, &to->shape);
}

bool kk_defers_folding(const kk_queue *queue, const kk_view *view, unsigned dimensions) {
  int64_t length = 1;
  for (int d = 0; d < view->shape.rank; d++)
    length *= dimensions >> d & 1 ? view->shape.extent[d] : 1;
  return view->buffer->is_private && length > 1 &&
         !(kk_can_be_read(view->buffer) && is_slight(queue, view->space, &view->shape)) &&
         can_defer_over(queue, view->space, &view->shape);
}

// The view as it stretches over `range`.
static void describe(kk_access *access, const kk_view *view, const kk_shape *range) {
  const int added = range->rank - view->shape.rank;
  access->buffer = view->buffer;
  access->dtype = view->dtype;
  access->offset = view->offset >> __builtin_ctz((unsigned)kk_dtype_size(view->dtype));
  memset(access->stride, 0, sizeof access->stride);
  for (int d = 0, kept = 0; d < range->rank; d++)
    if (range->extent[d] != 1)
      access->stride[kept++] =
          d >= added && view->shape.extent[d - added] != 1 ? view->stride[d - added] : 0;
}

static kk_node *begin(const kk_call *call, kk_queue *queue, const kk_shape *range,
                      const kk_operand *operands, int arity) {
  kk_node *node = kk_new_node(queue, call->status);
  if (!node)
    return NULL;
  node->space = call->space;
  node->size = kk_shape_size(range);
  node->rank = 0;
  memset(node->extent, 0, sizeof node->extent);
  for (int d = 0; d < range->rank; d++)
    if (range->extent[d] != 1)
      node->extent[node->rank++] = range->extent[d];
  node->arity = arity;
  for (int i = 0; i < arity; i++) {
    kk_input *input = &node->inputs[i];
    if (operands[i].view) {
      describe(&input->from, operands[i].view, range);
    } else {
      input->from = (kk_access){.dtype = operands[i].dtype};
      input->constant = operands[i].value;
    }
  }
  return node;
}

static void finish(kk_node *node, kk_node_role role, kk_operator op, kk_dtype working) {
  node->role = role;
  node->op = op;
  node->working = working;
  node->is_flat = true;
  for (int i = 0; i < node->arity; i++)
    node->is_flat &=
        !node->inputs[i].from.buffer ||
        memcmp(node->inputs[i].from.stride, node->target.stride, sizeof node->target.stride) == 0;
  kk_append_node(node);
}

static bool create_without_memory(const kk_call *call, const kk_view_plan *plan, kk_view *view) {
  *view = (kk_view){.space = call->space, .dtype = plan->dtype, .shape = plan->shape};
  kk_view_set_dense_strides(view, plan->layout);
  view->buffer = kk_buffer_borrow(call, NULL, kk_view_bytes(view), plan->label);
  if (view->buffer)
    view->buffer->is_private = true;
  return view->buffer != NULL;
}

bool kk_defer_map(const kk_call *call, kk_queue *queue, const kk_mapping *mapping,
                  kk_view *result) {
  const kk_shape *range = &mapping->plan.shape;
  kk_node *node = create_without_memory(call, &mapping->plan, result)
                      ? begin(call, queue, range, mapping->operands, mapping->arity)
                      : NULL;
  if (!node)
    return false;
  describe(&node->target, result, range);
  node->layout = mapping->plan.layout;
  finish(node, KK_MAPS, mapping->op, mapping->working);
  return true;
}

// Whether the assignment would replace all of a result that has not been computed yet.
static bool supersedes(const kk_view *to, const kk_operand *from) {
  const kk_deferrals *deferred = &to->buffer->deferred;
  return deferred->producer && !deferred->assignments && kk_view_bytes(to) == to->buffer->bytes &&
         kk_view_layout(to) != KK_LAYOUT_STRIDE &&
         (!from->view || to->dtype != KK_BOOL || from->view->dtype == KK_BOOL);
}

// It then becomes the buffer's producer, so that neither need be stored.
static bool supersede(const kk_call *call, kk_queue *queue, const kk_view *to,
                      const kk_operand *from) {
  const kk_call home = kk_call_on(call, to->buffer->space);
  kk_buffer *heir = kk_buffer_borrow(&home, NULL, to->buffer->bytes, "");
  kk_node *node = heir ? begin(call, queue, &to->shape, from, 1) : NULL;
  if (node) {
    kk_bequeath(to->buffer, heir);
    if (node->inputs[0].from.buffer == to->buffer)
      node->inputs[0].from.buffer = heir;
    describe(&node->target, to, &to->shape);
    node->layout = kk_view_layout(to);
    finish(node, KK_MAPS, KK_COPY, to->dtype);
  }
  kk_buffer_release(heir);
  return node != NULL;
}

bool kk_defer_assignment(const kk_call *call, kk_queue *queue, const kk_view *to,
                         const kk_operand *from) {
  if (supersedes(to, from))
    return supersede(call, queue, to, from);
  kk_node *node = begin(call, queue, &to->shape, from, 1);
  if (!node)
    return false;
  describe(&node->target, to, &to->shape);
  finish(node, KK_ASSIGNS, KK_COPY, to->dtype);
  return true;
}

bool kk_defer_folding(const kk_call *call, kk_queue *queue, const kk_folding *folding,
                      kk_view *result) {
  const kk_shape *range = &folding->view->shape;
  const kk_operand elements = kk_view_operand(folding->view);
  kk_view_plan plan = {folding->dtype, *range, KK_LAYOUT_RIGHT, ""};
  for (int d = 0; d < range->rank; d++)
    if (folding->dimensions >> d & 1)
      plan.shape.extent[d] = 1;
  kk_node *node =
      create_without_memory(call, &plan, result) ? begin(call, queue, range, &elements, 1) : NULL;
  if (!node)
    return false;
  describe(&node->target, result, range);
  for (int d = 0; d < node->rank; d++)
    node->reduced |= (unsigned)(node->target.stride[d] == 0) << d;
  finish(node, KK_REDUCES, folding->join, folding->working);
  return true;
}
