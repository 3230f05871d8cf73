#include "fusion/alone.h"

#include "array/assignment.h"
#include "array/lanes.h"
#include "fusion/access.h"

static kk_view view_of(const kk_node *node, const kk_access *access) {
  kk_view view = {.buffer = access->buffer,
                  .offset = access->offset * kk_dtype_size(access->dtype),
                  .space = node->space,
                  .dtype = access->dtype,
                  .shape.rank = node->rank};
  memcpy(view.shape.extent, node->extent, sizeof node->extent);
  memcpy(view.stride, access->stride, sizeof access->stride);
  return view;
}

kk_reducer kk_reducer_for(kk_operator join, kk_dtype working, kk_dtype elements) {
  if (join == KK_ADD)
    return kk_is_real(working) == kk_is_real(elements) ? KK_TOTAL : KK_REAL_TOTAL;
  if (join == KK_MULTIPLY)
    return KK_PRODUCT;
  if (working == KK_BOOL)
    return join == KK_MINIMUM ? KK_ALL_NONZERO : KK_COUNT_NONZERO;
  return join == KK_MINIMUM ? KK_LEAST : KK_GREATEST;
}

static bool reduce(const kk_call *call, const kk_node *node, const kk_view *view) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a reduction always has its input
  kk_reduce_job job = {.reducer = kk_reducer_for(node->op, node->working, view->dtype),
                       .result = node->target.buffer->data,
                       .result_dtype = node->target.dtype};
  const bool is_whole = node->reduced == (1U << node->rank) - 1;
  kk_view merged = {0}, copy = {0};
  int dimension = KK_ANY_ORDER;
  const bool reduced =
      (is_whole || kk_merge_dimensions(call, view, node->reduced, &merged, &dimension)) &&
      kk_lanes_of(call, is_whole ? view : &merged, dimension, &job.in, &copy) &&
      KK_ENGINE(call, arrays->reduce, &job);
  kk_view_release(&merged);
  kk_view_release(&copy);
  return reduced;
}

bool kk_is_swap(const kk_node *node) {
  const kk_access *to = &node->target, *from = &node->inputs[0].from;
  return node->role == KK_ASSIGNS && from->buffer && from->buffer->references == 1 &&
         node->is_flat && from->dtype == to->dtype && from->offset == to->offset &&
         from->buffer->space == to->buffer->space && from->buffer->bytes == to->buffer->bytes &&
         (int64_t)to->buffer->bytes == node->size * kk_dtype_size(to->dtype);
}

static bool run(const kk_call *call, const kk_node *node) {
  const kk_view target = view_of(node, &node->target);
  kk_view views[3];
  kk_mapping mapping = {.op = node->op,
                        .working = node->working,
                        .arity = node->arity,
                        .space = node->space,
                        .plan = {target.dtype, target.shape, node->layout, ""}};
  for (int i = 0; i < node->arity; i++) {
    const kk_input *input = &node->inputs[i];
    views[i] = view_of(node, &input->from);
    mapping.operands[i] = input->from.buffer
                              ? kk_view_operand(&views[i])
                              : (kk_operand){NULL, input->from.dtype, input->constant};
  }
  if (node->role == KK_REDUCES)
    return reduce(call, node, views);
  const bool copies = node->op == KK_COPY && node->inputs[0].from.dtype == target.dtype;
  return copies || node->role == KK_ASSIGNS ? kk_assign(call, &target, mapping.operands)
                                            : kk_map_into(call, &mapping, &target);
}

bool kk_run_alone(const kk_call *call, kk_node *node) {
  kk_call there = kk_call_on(call, node->space);
  // Half of an assignment could be neither left nor done again.
  if (node->role == KK_ASSIGNS)
    there.watcher.cancelled = NULL;
  if (kk_is_swap(node)) {
    kk_buffer_swap_memory(node->target.buffer, node->inputs[0].from.buffer);
  } else if (!kk_prepare_target(&there, node) || !run(&there, node)) {
    kk_abandon_target(node);
    return false;
  }
  kk_remove_node(node);
  return true;
}
