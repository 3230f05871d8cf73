#include "fusion/arrange.h"

#include <stdlib.h>

// What a pass would cost with this dimension innermost.
static int64_t cost_of_following(const kk_group *group, int d) {
  enum { CACHE_LINE = 64 };
  int64_t bytes = 0;
  for (int i = 0; i < group->job.array_count; i++) {
    const kk_access *array = &group->arrays[i];
    const int64_t size = kk_dtype_size(array->dtype), gap = llabs(array->stride[d]) * size;
    bytes += gap <= size ? 0 : gap < CACHE_LINE ? gap : CACHE_LINE;
  }
  return bytes;
}

static void order_for_maps(const kk_group *group, int rank, int *order) {
  const int64_t *stride = group->roots[group->root_count - 1].access.stride;
  for (int d = 0; d < rank; d++) {
    int place = d;
    for (; place > 0 && llabs(stride[order[place - 1]]) < llabs(stride[d]); place--)
      order[place] = order[place - 1];
    order[place] = d;
  }
}

static bool is_staged(const kk_fused_job *job) {
  for (int i = 0; i < job->step_count; i++)
    if (job->steps[i].stage > 0)
      return true;
  return false;
}

// Kept dimensions stay in their order, so that results are dense by lane. The last of them goes
// after the reduced ones if it is the better one to follow.
static void order_for_reductions(const kk_group *group, int rank, int *order) {
  int placed = 0;
  for (int d = 0; d < rank; d++)
    if (!(group->reduced >> d & 1))
      order[placed++] = d;
  const int kept = placed;
  for (int d = 0; d < rank; d++) {
    if (!(group->reduced >> d & 1))
      continue;
    int place = placed++;
    for (; place > kept && cost_of_following(group, order[place - 1]) < cost_of_following(group, d);
         place--)
      order[place] = order[place - 1];
    order[place] = d;
  }
  if (kept == 0 || is_staged(&group->job))
    return;
  const int last_kept = order[kept - 1], last_reduced = order[rank - 1];
  const int64_t saving =
      cost_of_following(group, last_reduced) - cost_of_following(group, last_kept);
  if (saving < 0 || (saving == 0 && last_kept < last_reduced))
    return;
  for (int place = kept; place < rank; place++)
    order[place - 1] = order[place];
  order[rank - 1] = last_kept;
}

// Whether the range's dimension `inner` continues `outer` evenly, in every array.
static bool continues(const kk_group *group, int outer, int inner, int64_t inner_extent) {
  for (int i = 0; i < group->job.array_count; i++)
    if (group->arrays[i].stride[outer] != inner_extent * group->arrays[i].stride[inner])
      return false;
  return (group->reduced >> outer & 1) == (group->reduced >> inner & 1);
}

// Of a range whose last dimension is kept and follows the reduced ones. Any kept dimensions that it
// continues go with it, so that its runs are long.
static void lengthen_last(const kk_group *group, const kk_node *range, int *order) {
  const int rank = range->rank, reduced = __builtin_popcount(group->reduced);
  for (int before = rank - reduced - 2, first = order[rank - 1];
       before >= 0 && continues(group, order[before], first, range->extent[first]); before--) {
    first = order[before];
    for (int place = before; place < before + reduced; place++)
      order[place] = order[place + 1];
    order[before + reduced] = first;
  }
}

void kk_arrange(kk_group *group) {
  kk_fused_job *job = &group->job;
  const kk_node *range = group->roots[0].node;
  int order[KK_FUSED_RANK] = {0};
  (group->reduced ? order_for_reductions : order_for_maps)(group, range->rank, order);
  if (group->reduced && !(group->reduced >> order[range->rank - 1] & 1))
    lengthen_last(group, range, order);
  job->rank = job->first_reduced = job->beyond_reduced = 0;
  job->extent[0] = 1;
  for (int i = 0; i < job->array_count; i++)
    job->arrays[i] = (kk_fused_array){0};
  for (int n = 0; n < range->rank; n++) {
    const int d = order[n];
    if (n == 0 || !continues(group, order[n - 1], d, range->extent[d]))
      job->extent[job->rank++] = 1;
    job->extent[job->rank - 1] *= range->extent[d];
    for (int i = 0; i < job->array_count; i++)
      job->arrays[i].stride[job->rank - 1] = group->arrays[i].stride[d];
    if (group->reduced >> d & 1) {
      job->first_reduced = job->beyond_reduced ? job->first_reduced : job->rank - 1;
      job->beyond_reduced = job->rank;
    }
  }
  job->rank += job->rank == 0;
}

void kk_locate_arrays(kk_group *group) {
  for (int i = 0; i < group->job.array_count; i++) {
    const kk_access *array = &group->arrays[i];
    group->job.arrays[i].data =
        (char *)array->buffer->data + array->offset * kk_dtype_size(array->dtype);
  }
}
