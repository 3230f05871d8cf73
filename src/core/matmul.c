#include "core/matmul.h"

#include "core/copy.h"
#include "core/elementwise.h"
#include "core/promotion.h"
#include "core/reshape.h"
#include "core/runtime.h"
#include "sys/blas.h"

#include <limits.h>
#include <stdlib.h>

enum { CPU_DOT_CHUNK = 1 << 15, GPU_DOT_CHUNK = 1 << 30, SMALLEST_TILE = 32 };

// In multiplications: too few to share among threads, and too many to go between looks for Ctrl-C.
static const double small_task = 1 << 17, large_task = 1e10;

bool kk_check_product(const kk_shape *a, const kk_shape *b, kk_status *status) {
  const bool ranked = a->rank >= 1 && a->rank <= 2 && b->rank >= 1 && b->rank <= 2;
  return (ranked && a->extent[a->rank - 1] == b->extent[0]) ||
         kk_fail(status, KK_INVALID, "shapes %s and %s cannot be multiplied: %s",
                 kk_shape_phrase(a).text, kk_shape_phrase(b).text,
                 ranked ? "the inner extents differ" : "each must be a vector or a matrix");
}

static void transpose(kk_view *matrix) { kk_view_permute(matrix, (const int[]){1, 0}); }

// A vector becomes one column.
static kk_view as_matrix(const kk_view *view) {
  kk_view matrix = *view;
  if (matrix.shape.rank == 1) {
    matrix.shape = (kk_shape){2, {view->shape.extent[0], 1}};
    matrix.stride[1] = 1;
  }
  return matrix;
}

static bool suits_blas(const kk_view *view, kk_matrix *matrix) {
  const int64_t *extent = view->shape.extent, *stride = view->stride;
  for (int slow = 0, fast = 1; slow < 2; slow++, fast--) {
    const int64_t leading = extent[slow] == 1 ? extent[fast] : stride[slow];
    *matrix = (kk_matrix){kk_view_data(view), (int)leading, slow == 1};
    if ((extent[fast] == 1 || stride[fast] == 1) && leading >= extent[fast] && leading <= INT_MAX)
      return true;
  }
  return false;
}

// Creates `held`, which has the elements if they had to be converted or moved.
static bool prepare(const kk_call *call, const kk_view *view, kk_dtype dtype, kk_matrix *matrix,
                    kk_view *held) {
  if (!kk_view_as(call, view, dtype, held))
    return false;
  if (suits_blas(held, matrix))
    return true;
  kk_view strided = *held;
  const bool copied = kk_view_clone(call, &strided, KK_LAYOUT_RIGHT, held);
  kk_view_release(&strided);
  return copied && suits_blas(held, matrix);
}

// The part of a matrix from this row and column on.
static kk_matrix skip(kk_matrix matrix, bool single, int64_t rows, int64_t columns) {
  const int64_t offset = rows * kk_column_step(matrix) + columns * kk_row_step(matrix);
  matrix.data = (const char *)matrix.data + offset * (single ? 4 : 8);
  return matrix;
}

static int least(int64_t a, int64_t b) { return (int)(a < b ? a : b); }
static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

typedef struct {
  kk_product whole;
  int64_t length, chunk;
  double *partials;
} chunked_dot;

static kk_product chunk_of(const chunked_dot *dot, int64_t index) {
  kk_product part = dot->whole;
  part.a = skip(part.a, part.single, 0, index * dot->chunk);
  part.b = skip(part.b, part.single, index * dot->chunk, 0);
  part.k = least(dot->chunk, dot->length - index * dot->chunk);
  part.c = dot->partials + index;
  return part;
}

static void multiply_chunk(const void *dot, int64_t index) {
  const kk_product part = chunk_of(dot, index);
  kk_openblas_multiply(&part);
}

static int threads_of(const kk_call *call) {
  return call->space == KK_OPENMP ? kk_runtime_settings().threads : 1;
}

static bool run_on_host(const kk_call *call, int64_t tasks, void (*task)(const void *, int64_t),
                        const void *context) {
  if (!kk_openblas_enter(least(tasks, threads_of(call)), call->status))
    return false;
  const bool ran = KK_ENGINE(call, arrays->run_tasks, "kk.matmul", tasks, task, context);
  kk_openblas_leave();
  return ran;
}

static bool add_up_chunks(const kk_call *call, chunked_dot *dot, double *total) {
  const bool on_gpu = call->space == KK_CUDA;
  dot->chunk = on_gpu ? GPU_DOT_CHUNK : CPU_DOT_CHUNK;
  const int64_t chunks = divide_up(dot->length, dot->chunk);
  dot->partials = calloc((size_t)chunks + 1, sizeof *dot->partials);
  if (!dot->partials)
    return kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  bool ran = on_gpu || run_on_host(call, chunks, multiply_chunk, dot);
  for (int64_t i = 0; ran && i < chunks; i++) {
    const kk_product part = chunk_of(dot, i);
    ran = !on_gpu || KK_ON_DEVICE(call, kk_cublas_multiply(&part, call->status));
    *total += dot->partials[i];
  }
  free(dot->partials);
  return ran;
}

bool kk_dot(const kk_call *call, const kk_view *a, const kk_view *b, kk_element *value,
            kk_dtype *dtype) {
  if (!kk_require_kokkos(call) || !kk_check_product(&a->shape, &b->shape, call->status))
    return false;
  const kk_dtype working = kk_sum_dtype(kk_promote(a->dtype, b->dtype));
  kk_view first = {0}, second = {0};
  bool done = false;
  *dtype = kk_is_real(working) ? KK_FLOAT64 : working;
  value->bits = 0;
  if (a->shape.extent[0] == 0)
    return true;
  if (kk_is_real(working)) {
    const kk_view left = as_matrix(a), right = as_matrix(b);
    chunked_dot dot = {
        {.single = working == KK_FLOAT32, .m = 1, .n = 1}, a->shape.extent[0], 0, NULL};
    done = prepare(call, &left, working, &dot.whole.a, &first) &&
           prepare(call, &right, working, &dot.whole.b, &second);
    dot.whole.a.transposed = !dot.whole.a.transposed;
    done = done && add_up_chunks(call, &dot, &value->real);
  } else {
    done = kk_view_as(call, a, working, &first) &&
           kk_update(call, &first, KK_MULTIPLY, kk_view_operand(b)) &&
           kk_view_sum(call, &first, value);
  }
  kk_view_release(&first);
  kk_view_release(&second);
  return done;
}

typedef struct {
  kk_product whole;
  int rows, columns; // of a tile
} tiled_product;

static void multiply_tile(const void *context, int64_t index) {
  const tiled_product *tiled = context;
  kk_product part = tiled->whole;
  const int64_t across = divide_up(part.n, tiled->columns);
  const int64_t row = index / across * tiled->rows, column = index % across * tiled->columns;
  part.a = skip(part.a, part.single, row, 0);
  part.b = skip(part.b, part.single, 0, column);
  part.c = (void *)skip((kk_matrix){part.c, part.c_leading, false}, part.single, row, column).data;
  part.m = least(tiled->rows, part.m - row);
  part.n = least(tiled->columns, part.n - column);
  kk_openblas_multiply(&part);
}

// Halves the tiles until each thread has two.
static bool multiply_on_host(const kk_call *call, const kk_product *product) {
  const int threads = threads_of(call);
  tiled_product tiled = {*product, product->m, product->n};
  for (;;) {
    const int64_t tiles = divide_up(product->m, tiled.rows) * divide_up(product->n, tiled.columns);
    const double work = (double)tiled.rows * tiled.columns * product->k;
    int *longer = tiled.rows >= tiled.columns ? &tiled.rows : &tiled.columns;
    const bool starves_threads = threads > 1 && tiles < 2 * (int64_t)threads && work > small_task;
    if (*longer <= SMALLEST_TILE || !(starves_threads || work > large_task))
      return run_on_host(call, tiles, multiply_tile, &tiled);
    *longer = (int)divide_up(*longer, SMALLEST_TILE) * (SMALLEST_TILE / 2);
  }
}

static bool multiply_reals(const kk_call *call, kk_view a, kk_view b, const kk_view *result) {
  // One row of the result is also one column, which BLAS has a routine for.
  if (a.shape.extent[0] == 1) {
    const kk_view row = a;
    a = b;
    b = row;
    transpose(&a);
    transpose(&b);
  }
  const int64_t m = a.shape.extent[0], k = a.shape.extent[1], n = b.shape.extent[1];
  if (m > INT_MAX || n > INT_MAX || k > INT_MAX)
    return kk_fail(call->status, KK_INVALID, "a matrix's extents may be at most %d", INT_MAX);
  kk_product product = {.single = result->dtype == KK_FLOAT32,
                        .m = (int)m,
                        .n = (int)n,
                        .k = (int)k,
                        .c = kk_view_data(result),
                        .c_leading = (int)n};
  kk_view first = {0}, second = {0};
  const bool done =
      prepare(call, &a, result->dtype, &product.a, &first) &&
      prepare(call, &b, result->dtype, &product.b, &second) &&
      (call->space == KK_CUDA ? KK_ON_DEVICE(call, kk_cublas_multiply(&product, call->status))
                              : multiply_on_host(call, &product));
  kk_view_release(&first);
  kk_view_release(&second);
  return done;
}

static bool multiply_integers(const kk_call *call, const kk_view *a, const kk_view *b,
                              const kk_view *result) {
  kk_view first = {0}, second = {0};
  bool done =
      kk_view_as(call, a, result->dtype, &first) && kk_view_as(call, b, result->dtype, &second);
  if (done) {
    const kk_array left = kk_view_array(&first), right = kk_view_array(&second);
    done = KK_ENGINE(call, arrays->integer_product, &left, &right, kk_view_data(result));
  }
  kk_view_release(&first);
  kk_view_release(&second);
  return done;
}

bool kk_matmul(const kk_call *call, const kk_view *a, const kk_view *b, kk_view *result) {
  if (!kk_require_kokkos(call) || !kk_check_product(&a->shape, &b->shape, call->status))
    return false;
  kk_view left = as_matrix(a);
  const kk_view right = as_matrix(b);
  kk_shape shape = {0};
  if (a->shape.rank == 2)
    shape.extent[shape.rank++] = a->shape.extent[0];
  else
    transpose(&left);
  if (b->shape.rank == 2)
    shape.extent[shape.rank++] = b->shape.extent[1];
  const kk_dtype dtype = kk_sum_dtype(kk_promote(a->dtype, b->dtype));
  if (!kk_view_create_result(call, dtype, shape, result))
    return false;
  if (kk_shape_size(&shape) == 0 || b->shape.extent[0] == 0)
    return kk_view_fill(call, result, (kk_element){0});
  return kk_is_real(dtype) ? multiply_reals(call, left, right, result)
                           : multiply_integers(call, &left, &right, result);
}
