// The functions behind the array part of the engine's table. They report failure by throwing.
#ifndef KK_KERNELS_ARRAYS_ENTRIES_HPP
#define KK_KERNELS_ARRAYS_ENTRIES_HPP

#include "call.hpp"

extern "C" {
#include "device/array_engine.h"
}

namespace kk {

// From the engine's own folder.
void map(const Call &call, const kk_map_job *job);
void reduce(const Call &call, const kk_reduce_job *job);
void interpret(const Call &call, const kk_fused_job *job);
void sparse_product(const Call &call, const kk_csr *matrix, const void *x, int64_t width, void *y);
void select_quantiles(const Call &call, const kk_quantile_job *job, bool *is_done);
// These give false if the target has no better way with such lanes than the shared one.
bool accumulate_natively(const Call &call, const kk_lanes &in, void *result);
bool sort_short_lanes(const Call &call, const kk_sort_job &job);
bool sort_natively(const Call &call, const kk_sort_job &job); // with no NaN

// Shared by both engines.
void accumulate(const Call &call, const kk_lanes *in, void *result);
void sort(const Call &call, const kk_sort_job *job);
void quantile(const Call &call, const kk_quantile_job *job);
void histogram(const Call &call, const kk_histogram_job *job);
void take(const Call &call, const kk_take_job *job, int64_t *bad);
void scatter(const Call &call, const kk_put_job *job, int64_t *bad);
void filter(const Call &call, const kk_filter_job *job);
void search_sorted(const Call &call, const kk_search_job *job);
void bounds(const Call &call, const kk_lanes *in, double *least, double *greatest);
void generate(const Call &call, const kk_generate_job *job);
void integer_product(const Call &call, const kk_array *a, const kk_array *b, void *result);
void compress(const Call &call, const kk_compress_job *job);
void expand(const Call &call, const kk_csr *matrix, void *dense);

} // namespace kk

#endif
