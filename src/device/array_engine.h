// The part of an engine's table that does array work. See engine.h for the rules.
#ifndef KK_DEVICE_ARRAY_ENGINE_H
#define KK_DEVICE_ARRAY_ENGINE_H

#include "base/array.h"
#include "base/call.h"
#include "device/fused.h"

// Its elements in row-major order, with as few dimensions as that takes, and at least one. When
// `array.data` is NULL, every element is `constant`.
typedef struct {
  kk_array array;
  kk_element constant;
} kk_map_operand;

typedef struct {
  kk_operator op;
  kk_dtype working; // what the operands are converted to
  bool exact;       // a comparison that no dtype can hold both sides of
  int arity;
  kk_map_operand operands[3];
  int64_t size;
  void *result; // dense; bool for a comparison, and otherwise `working`
} kk_map_job;

// An array as `outer` by `inner` lanes, each of `length` elements. A job's results are dense: one
// for each lane, or [outer, length, inner].
typedef struct {
  const void *data;
  kk_dtype dtype;
  int64_t outer, length, inner;
  int64_t outer_stride, stride, inner_stride;
} kk_lanes;

typedef enum {
  KK_TOTAL,
  KK_PRODUCT,
  KK_REAL_TOTAL,
  KK_SQUARES, // of the distances from each lane's centre
  KK_LEAST,
  KK_GREATEST,
  KK_PLACE_OF_LEAST, // from 1; 0 if there is none
  KK_PLACE_OF_GREATEST,
  KK_COUNT_NONZERO,
  KK_COUNT_NUMBERS, // all but NaN
  KK_ALL_NONZERO,
} kk_reducer;

typedef struct {
  kk_lanes in;
  kk_reducer reducer;
  bool skip_nan;
  const double *centres;
  void *result;
  kk_dtype result_dtype;
} kk_reduce_job;

// The size is at most INT32_MAX. One of the two results is wanted.
typedef struct {
  kk_lanes in;
  bool descending;
  void *values;
  int64_t *places;
} kk_sort_job;

typedef struct {
  kk_lanes in;
  bool skip_nan;
  const double *fractions;
  int64_t count;
  void *result; // [count, lanes]
  kk_dtype result_dtype;
} kk_quantile_job;

typedef struct {
  kk_lanes in; // one lane
  const double *edges;
  int64_t bins;
  bool even;
  kk_lanes weights; // of float64; `data` is NULL for none
  void *totals;     // int64 counts, or float64 sums of weights
} kk_histogram_job;

// One lane each. Where `values.data` is NULL, the chosen elements' places are wanted, from 1.
typedef struct {
  kk_lanes mask, values;
  // Gives room for the results, or NULL and a status.
  void *(*reserve)(void *context, int64_t count);
  void *context;
} kk_filter_job;

typedef enum { KK_LAST_WINS, KK_NONE_REPEATS, KK_ALL_ADD } kk_repeats;

typedef struct {
  kk_lanes rows;    // which are written
  kk_lanes indices; // one lane, from 1
  kk_lanes values;  // of the rows' dtype, with a row for each index
  kk_repeats repeats;
} kk_put_job;

typedef struct {
  kk_lanes sorted, values; // one lane each, of one dtype
  bool after_equals;
  int64_t *places;
} kk_search_job;

typedef struct {
  kk_lanes rows;    // `length` rows of `inner` elements
  kk_lanes indices; // one lane, from 1
  bool has_missing;
  kk_element missing;
  void *result;
} kk_take_job;

typedef enum { KK_INTEGER_STEPS, KK_REAL_STEPS, KK_UNIFORM, KK_NORMAL } kk_sequence;

typedef struct {
  kk_sequence sequence;
  kk_element first, step, last; // for random numbers, `first` is the seed
  int64_t size;
  void *result;
  kk_dtype dtype;
} kk_generate_job;

// Compressed sparse rows, from 0, with columns ascending in each row.
typedef struct {
  int64_t rows, columns, count;
  kk_dtype dtype; // a float
  int32_t *row_starts, *column_of;
  void *values;
} kk_csr;

// `matrix` has room for every triplet, and gets its count.
typedef struct {
  kk_lanes rows, columns, values; // one lane each
  kk_csr *matrix;
  int64_t *bad; // the first triplet outside the shape, or INT64_MAX
} kk_compress_job;

typedef struct kk_array_engine {
  bool (*map)(const kk_call *call, const kk_map_job *job);
  bool (*reduce)(const kk_call *call, const kk_reduce_job *job);
  // KK_SQUARES is about each lane's own mean, and needs centres that are only near it.
  bool corrects_squares;
  // Running sums: floats keep their dtype, and all else becomes 64 bits.
  bool (*accumulate)(const kk_call *call, const kk_lanes *in, void *result);
  bool (*sort)(const kk_call *call, const kk_sort_job *job);
  // Of lanes that are sorted.
  bool (*quantile)(const kk_call *call, const kk_quantile_job *job);
  // Of lanes that are not. It may decline. The CPU engine only.
  bool (*select_quantiles)(const kk_call *call, const kk_quantile_job *job, bool *is_done);
  // The least and the greatest of one lane, but for NaN; infinity and its negative if there is
  // none.
  bool (*bounds)(const kk_call *call, const kk_lanes *in, double *least, double *greatest);
  bool (*histogram)(const kk_call *call, const kk_histogram_job *job);
  // `bad` is the first index that is out of bounds or not whole, or INT64_MAX.
  bool (*take)(const kk_call *call, const kk_take_job *job, int64_t *bad);
  // The same. Nothing is written if there is one.
  bool (*put)(const kk_call *call, const kk_put_job *job, int64_t *bad);
  bool (*filter)(const kk_call *call, const kk_filter_job *job);
  bool (*search)(const kk_call *call, const kk_search_job *job);
  bool (*generate)(const kk_call *call, const kk_generate_job *job);
  // Of two integer matrices, in 64 bits that wrap.
  bool (*integer_product)(const kk_call *call, const kk_array *a, const kk_array *b, void *result);
  bool (*compress)(const kk_call *call, const kk_compress_job *job);
  // Into a zeroed, dense matrix.
  bool (*expand)(const kk_call *call, const kk_csr *matrix, void *dense);

  // The CPU engine only.
  bool (*interpret)(const kk_call *call, const kk_fused_job *job);
  // The CPU engine only, for its back end. `x` and `y` are dense, `width` to a row, in the matrix's
  // dtype.
  bool (*sparse_product)(const kk_call *call, const kk_csr *matrix, const void *x, int64_t width,
                         void *y);
} kk_array_engine;

#endif
