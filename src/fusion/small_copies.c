#include "fusion/small_copies.h"

#include "fusion/access.h"

static bool is_small_copy(const kk_node *node) {
  const kk_access *to = &node->target, *from = &node->inputs[0].from;
  return node->role == KK_ASSIGNS && node->size <= KK_LARGEST_SMALL_COPY && node->rank <= 2 &&
         from->dtype == to->dtype && to->buffer->data &&
         (!from->buffer || (from->buffer->data && (from->buffer != to->buffer ||
                                                   !kk_accesses_may_overlap(to, from, node))));
}

static char *address_of(const kk_access *access) {
  return (char *)access->buffer->data + access->offset * kk_dtype_size(access->dtype);
}

bool kk_add_small_copy(kk_small_copies *batch, const kk_node *node) {
  if (batch->count == KK_MOST_SMALL_COPIES || !is_small_copy(node))
    return false;
  const kk_access *to = &node->target, *from = &node->inputs[0].from;
  const int last = node->rank == 2;
  const int rows = last ? (int)node->extent[0] : 1;
  batch->copies[batch->count++] = (kk_small_copy){
      .to = address_of(to),
      .from = from->buffer ? address_of(from) : NULL,
      .constant = from->buffer ? (kk_element){0} : node->inputs[0].constant,
      .element_size = kk_dtype_size(to->dtype),
      .rows = rows,
      .columns = node->rank ? (int)node->extent[last] : 1,
      .to_stride = {to->stride[0], to->stride[last]},
      .from_stride = {from->stride[0], from->stride[last]},
  };
  return true;
}
