// The part of an engine's table that does array work. Change KK_ENGINE_VERSION with anything here.
#ifndef KK_CORE_ARRAY_ENGINE_H
#define KK_CORE_ARRAY_ENGINE_H

#include "core/engine.h"

typedef enum {
  // For any dtype.
  KK_ADD,
  KK_SUBTRACT,
  KK_MULTIPLY,
  KK_MINIMUM,
  KK_MAXIMUM,
  KK_NEGATE,
  KK_ABS,
  KK_WHERE, // its mask is the third operand
  KK_LESS,
  KK_LESS_EQUAL,
  KK_EQUAL,
  KK_NOT_EQUAL,
  // For integers.
  KK_AND,
  KK_OR,
  KK_XOR,
  // For floats.
  KK_DIVIDE,
  KK_SQRT,
  KK_FLOOR,
  KK_CEIL,
  KK_TRUNCATE,
  KK_FRACTION,
  // From here on, arithmetic costs more than memory does. For any dtype:
  KK_FLOOR_DIVIDE,
  KK_MODULO,
  KK_FMOD,
  // For floats.
  KK_POWER,
  KK_EXP,
  KK_LOG,
  KK_LOG2,
  KK_LOG10,
  KK_LOG_BASE,
  KK_SIN,
  KK_COS,
  KK_TAN,
  KK_ASIN,
  KK_ACOS,
  KK_ATAN2,
  KK_TANH,
} kk_operator;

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
  kk_lanes sorted;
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
  int64_t *counts;
} kk_histogram_job;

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

struct kk_array_engine {
  bool (*map)(const kk_call *call, const kk_map_job *job);
  bool (*reduce)(const kk_call *call, const kk_reduce_job *job);
  // Running sums: floats keep their dtype, and all else becomes 64 bits.
  bool (*accumulate)(const kk_call *call, const kk_lanes *in, void *result);
  bool (*sort)(const kk_call *call, const kk_sort_job *job);
  bool (*quantile)(const kk_call *call, const kk_quantile_job *job);
  bool (*histogram)(const kk_call *call, const kk_histogram_job *job);
  // `bad` is the first index that is out of bounds or not whole, or INT64_MAX.
  bool (*take)(const kk_call *call, const kk_take_job *job, int64_t *bad);
  // The places, from 1, of one lane's true elements, up to `room` of them.
  bool (*places)(const kk_call *call, const kk_lanes *mask, int64_t *places, int64_t room);
  bool (*generate)(const kk_call *call, const kk_generate_job *job);
  // Of two integer matrices, in 64 bits that wrap.
  bool (*integer_product)(const kk_call *call, const kk_array *a, const kk_array *b, void *result);
  bool (*compress)(const kk_call *call, const kk_compress_job *job);
  // Into a zeroed, dense matrix.
  bool (*expand)(const kk_call *call, const kk_csr *matrix, void *dense);

  // The CPU engine only. `x` and `y` are dense, `width` to a row, in the matrix's dtype.
  bool (*sparse_product)(const kk_call *call, const kk_csr *matrix, const void *x, int64_t width,
                         void *y);
  // Calls `task` for each index below `count`, on the space's threads.
  bool (*run_tasks)(const kk_call *call, const char *label, int64_t count,
                    void (*task)(const void *context, int64_t index), const void *context);
};

#endif
