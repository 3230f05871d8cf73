#include "backends/cpu/products.h"

#include "backends/cpu/openblas.h"
#include "backends/cpu/session.h"
#include "device/device.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { DOT_CHUNK = 1 << 15, SMALLEST_TILE = 32 };

// What it costs to begin a product, in multiplications.
enum { CALL_WORK = 1000 };

// In multiplications: too few to share among threads, and too many to go between looks for Ctrl-C.
static const double small_task = 1 << 17, large_task = 1e10;

static int least(int64_t a, int64_t b) { return (int)(a < b ? a : b); }

static int threads_of(const kk_call *call) { return call->space == KK_OPENMP ? kk_cpu_threads : 1; }

// How the tasks of one call multiply.
typedef struct {
  kk_multiplier own; // the engine's; NULL for OpenBLAS
  atomic_bool is_out_of_memory;
} method;

static void multiply(method *way, const kk_product *product) {
  if (way->own && !way->own(product))
    way->is_out_of_memory = true;
  for (int64_t i = 0; !way->own && i < product->count; i++) {
    const kk_product one = kk_product_part(*product, i, 1);
    kk_openblas_multiply(&one);
  }
}

static bool share_out(const kk_call *call, const method *way, int64_t tasks,
                      void (*task)(const void *, int64_t), const void *context) {
  if (!way->own && !kk_openblas_enter(least(tasks, threads_of(call)), call->status))
    return false;
  const bool ran = KK_ENGINE(call, run_tasks, "kk.matmul", tasks, task, context);
  if (!way->own)
    kk_openblas_leave();
  return ran && (!way->is_out_of_memory || kk_fail(call->status, KK_NO_MEMORY, "out of memory"));
}

typedef struct {
  kk_dot_product whole;
  double *partials;
} chunked_dot;

static void multiply_chunk(const void *context, int64_t index) {
  const chunked_dot *dot = context;
  const kk_dot_product part = kk_dot_part(dot->whole, index * DOT_CHUNK, DOT_CHUNK);
  dot->partials[index] = kk_openblas_dot(&part);
}

bool kk_cpu_dot(const kk_call *call, const kk_dot_product *dot, double *total) {
  const int64_t chunks = kk_divide_up(dot->length, DOT_CHUNK);
  const chunked_dot chunked = {*dot, calloc((size_t)chunks, sizeof(double))};
  if (!chunked.partials)
    return kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  const bool ran = share_out(call, &(method){0}, chunks, multiply_chunk, &chunked);
  *total = 0;
  for (int64_t i = 0; i < chunks; i++)
    *total += chunked.partials[i];
  free(chunked.partials);
  return ran;
}

typedef struct {
  method *way;
  kk_product whole;
  int rows, columns; // of a tile
  // The tiles are square, and each above the diagonal is copied to its place below.
  bool is_mirrored;
} tiled_product;

static void mirror(const kk_product *whole, const kk_product *tile, int64_t row, int64_t column) {
  const int64_t leading = whole->c_leading;
  for (int64_t j = column; j < column + tile->n; j++)
    for (int64_t i = row; i < row + tile->m; i++)
      if (whole->dtype == KK_FLOAT32)
        ((float *)whole->c)[j * leading + i] = ((float *)whole->c)[i * leading + j];
      else
        ((double *)whole->c)[j * leading + i] = ((double *)whole->c)[i * leading + j];
}

static void multiply_tile(const void *context, int64_t index) {
  const tiled_product *tiled = context;
  kk_product part = tiled->whole;
  const int64_t across = kk_divide_up(part.n, tiled->columns);
  const int64_t row = index / across * tiled->rows, column = index % across * tiled->columns;
  if (tiled->is_mirrored && row > column)
    return;
  part.a = kk_matrix_from(part.a, part.dtype, row, 0);
  part.b = kk_matrix_from(part.b, part.dtype, 0, column);
  part.c =
      (void *)kk_matrix_from((kk_matrix){part.c, part.c_leading, false}, part.dtype, row, column)
          .data;
  part.m = least(tiled->rows, part.m - row);
  part.n = least(tiled->columns, part.n - column);
  multiply(tiled->way, &part);
  if (tiled->is_mirrored && row < column)
    mirror(&tiled->whole, &part, row, column);
}

// A matrix times its own transpose is symmetric, so nearly half of its tiles need no product.
static bool multiply_by_transpose(const kk_call *call, method *way, const kk_product *product) {
  enum { FEWEST_ACROSS = 6 };
  int side = SMALLEST_TILE * (int)kk_divide_up(product->m, (int64_t)FEWEST_ACROSS * SMALLEST_TILE);
  for (;; side = (int)kk_divide_up(side, SMALLEST_TILE) * (SMALLEST_TILE / 2)) {
    const int64_t across = kk_divide_up(product->m, side);
    if (side <= SMALLEST_TILE || (across * across >= 4 * (int64_t)threads_of(call) &&
                                  (double)side * side * product->k <= large_task))
      return share_out(call, way, across * across, multiply_tile,
                       &(tiled_product){way, *product, side, side, true});
  }
}

// Halves the tiles until each thread has two.
static bool multiply_in_tiles(const kk_call *call, method *way, const kk_product *product) {
  enum { LEAST_MIRRORED = 384, LEAST_DEPTH = 64 };
  const kk_matrix a = product->a, b = product->b;
  if (a.data == b.data && a.leading == b.leading && a.transposed != b.transposed &&
      kk_is_real(product->dtype) && product->m == product->n && product->m >= LEAST_MIRRORED &&
      product->k >= LEAST_DEPTH)
    return multiply_by_transpose(call, way, product);
  const int threads = threads_of(call);
  tiled_product tiled = {way, *product, product->m, product->n, false};
  for (;;) {
    const int64_t tiles =
        kk_divide_up(product->m, tiled.rows) * kk_divide_up(product->n, tiled.columns);
    const double work = (double)tiled.rows * tiled.columns * product->k;
    int *longer = tiled.rows >= tiled.columns ? &tiled.rows : &tiled.columns;
    const bool starves_threads = threads > 1 && tiles < 2 * (int64_t)threads && work > small_task;
    if (*longer <= SMALLEST_TILE || !(starves_threads || work > large_task))
      return share_out(call, way, tiles, multiply_tile, &tiled);
    *longer = (int)kk_divide_up(*longer, SMALLEST_TILE) * (SMALLEST_TILE / 2);
  }
}

typedef struct {
  method *way;
  kk_product all;
  int64_t grain;
} batch;

static void multiply_some(const void *context, int64_t index) {
  const batch *products = context;
  const kk_product some = kk_product_part(products->all, index * products->grain, products->grain);
  multiply(products->way, &some);
}

// A deep product with a small result has too few tiles. So its terms are cut into slices, and the
// slices' products are added up. The cuts do not depend on the threads.
typedef struct {
  method *way;
  kk_product whole; // whose c has room for a result for each slice
  int64_t depth;    // of a slice
} sliced_product;

static int64_t depth_of_slices(const kk_product *product) {
  enum { LARGEST_RESULT = 4096, SHALLOWEST = 2048, FEWEST_SLICES = 4, MOST_SLICES = 64 };
  const int64_t size = (int64_t)product->m * product->n;
  const int64_t depth = kk_clamp(kk_divide_up(product->k, MOST_SLICES),
                                 SHALLOWEST + (int64_t)small_task / size, INT_MAX);
  return size <= LARGEST_RESULT && product->k >= FEWEST_SLICES * depth ? depth : 0;
}

static void multiply_slice(const void *context, int64_t index) {
  const sliced_product *sliced = context;
  const int64_t first = index * sliced->depth;
  kk_product part = sliced->whole;
  part.a = kk_matrix_from(part.a, part.dtype, 0, first);
  part.b = kk_matrix_from(part.b, part.dtype, first, 0);
  part.c = (char *)part.c + index * part.m * part.n * kk_dtype_size(part.dtype);
  part.k = least(sliced->depth, part.k - first);
  multiply(sliced->way, &part);
}

static bool multiply_in_slices(const kk_call *call, method *way, const kk_product *product,
                               int64_t depth) {
  const kk_dtype real = kk_part_dtype(product->dtype);
  const int64_t slices = kk_divide_up(product->k, depth), width = kk_dtype_size(real);
  const int64_t bytes = (int64_t)product->m * product->n * kk_dtype_size(product->dtype);
  char *partials = malloc((size_t)(slices * bytes));
  if (!partials)
    return kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  sliced_product sliced = {way, *product, depth};
  sliced.whole.c = partials;
  const bool ran = share_out(call, way, slices, multiply_slice, &sliced);
  for (int64_t i = 0; ran && i * width < bytes; i++) {
    double total = 0;
    for (int64_t slice = 0; slice < slices; slice++)
      total += kk_load_real(real, partials + slice * bytes + i * width);
    if (real == KK_FLOAT32)
      ((float *)product->c)[i] = (float)total;
    else
      ((double *)product->c)[i] = total;
  }
  free(partials);
  return ran;
}

// One row of results is also one column, which takes a quicker loop.
static kk_product as_column(kk_product row) {
  kk_product column = row;
  column.m = row.n;
  column.n = column.c_leading = 1;
  column.a = (kk_matrix){row.b.data, row.b.leading, !row.b.transposed};
  column.b = (kk_matrix){row.a.data, kk_row_step(row.a), false};
  column.a_step = row.b_step;
  column.b_step = row.a_step;
  return column;
}

// Whole products are shared among the threads, unless they are few or large.
bool kk_cpu_multiply(const kk_call *call, const kk_product *given) {
  const kk_product turned = given->m == 1 && given->n > 1 ? as_column(*given) : *given,
                   *product = &turned;
  method *way = &(method){.own = kk_engine_of(call->space)->multiplier_for(product)};
  const double work = (double)product->m * product->n * product->k;
  if (work <= small_task || (product->count >= 2 * threads_of(call) && work <= large_task)) {
    const batch products = {way, *product, 1 + (int64_t)(small_task / (work + CALL_WORK))};
    return share_out(call, way, kk_divide_up(product->count, products.grain), multiply_some,
                     &products);
  }
  const int64_t depth = depth_of_slices(product);
  bool ran = true;
  for (int64_t i = 0; ran && i < product->count; i++) {
    const kk_product one = kk_product_part(*product, i, 1);
    ran = depth ? multiply_in_slices(call, way, &one, depth) : multiply_in_tiles(call, way, &one);
  }
  return ran;
}
