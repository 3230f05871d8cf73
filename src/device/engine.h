// An engine is a table of built-in kernels. For the CPU and CUDA it comes from a plug-in, and is
// the only way from C into Kokkos. An entry that a back end lacks is NULL.
//
// Every entry catches everything and returns false with `call->status` filled in. Arguments are
// validated before they get here. Change KK_ENGINE_VERSION whenever a table or a job changes.
#ifndef KK_DEVICE_ENGINE_H
#define KK_DEVICE_ENGINE_H

#include "base/array.h"
#include "device/products.h"
#include "device/services.h"

enum { KK_ENGINE_VERSION = 12 };

typedef struct {
  int threads;
  int device;
  bool lends_threads; // the engine's answer: whether `lend_threads` is to be called
} kk_settings;

typedef struct {
  // The text is in the space's memory, or, when `data` is NULL (CPU engine only), comes from
  // `read`, which many threads call at once.
  const uint8_t *data;
  bool (*read)(void *context, int64_t offset, uint8_t *into, int64_t bytes);
  int64_t size;
  int64_t offset; // of this text within the whole
  // Gives room for the positions, or NULL and a status. Absent when lines are only counted.
  int64_t *(*reserve)(void *context, int64_t count);
  void *context;
} kk_lines_job;

// A kernel written in Lua and compiled for the CPU, to be called for each `grain` of `count`.
typedef struct {
  const char *label;
  void (*kernel)(const kk_element *slots, int64_t begin, int64_t end, kk_element *partial);
  const kk_element *slots;
  int64_t count, grain;
  kk_element *partials; // `partial_slots` for each call
  int partial_slots;
  const int *failed; // once set, the remaining calls are skipped
} kk_compiled_job;

enum { KK_MOST_SMALL_COPIES = 32, KK_LARGEST_SMALL_COPY = 8192 };

// Between arrays that do not overlap. Where `from` is NULL, each element becomes `constant`.
typedef struct {
  void *to;
  const void *from;
  kk_element constant;
  int element_size, rows, columns;
  int64_t to_stride[2], from_stride[2];
} kk_small_copy;

typedef struct {
  int count;
  kk_small_copy copies[KK_MOST_SMALL_COPIES];
} kk_small_copies;

// What backends/cuda leaves to its engine, which has the CUDA run-time library.
typedef struct {
  // What a GPU must offer, to be checked before `start`: Kokkos aborts on a mismatch.
  const int *architectures; // 90 for sm_90; ends with 0
  int cuda_version;

  // As in device.h.
  bool (*allocate)(const kk_call *call, size_t bytes, void **data);
  bool (*deallocate)(const kk_call *call, void *data);
  bool (*transfer)(const kk_call *call, void *to, const void *from, size_t bytes);
  bool (*check_pointer)(const kk_call *call, const void *pointer);
  bool (*fence)(const kk_call *call);

  // Later work goes there. The caller has ordered it after the stream before.
  void (*use_stream)(void *stream);
  // Brackets a launch from outside, for Kokkos Tools and Nsight: with a label, and then with NULL.
  void (*mark)(const char *label, uint64_t *region);
} kk_gpu_engine;

typedef struct {
  // May lower `settings->threads` to what OpenMP permits.
  bool (*start)(const kk_call *call, const kk_services *services, kk_settings *settings);
  void (*stop)(void);
  bool (*describe)(const kk_call *call, const char **text);
  // Tells Kokkos Tools that a labelled allocation has begun or ended.
  void (*announce)(const char *label, const void *data, size_t bytes, bool allocated);

  // The CPU engine only.
  // Calls `help` on each of OpenMP's threads, with its number. For the thread that started it.
  void (*lend_threads)(void (*help)(int member));
  bool (*run_compiled)(const kk_call *call, const kk_compiled_job *job);
  // Calls `task` for each index below `count`, on the space's threads.
  bool (*run_tasks)(const kk_call *call, const char *label, int64_t count,
                    void (*task)(const void *context, int64_t index), const void *context);
  // For this product and any tile of it. NULL where BLAS is as fast.
  kk_multiplier (*multiplier_for)(const kk_product *product);

  bool (*fill)(const kk_call *call, const kk_array *to, kk_element value);
  // The arrays have one shape and dtype, and do not overlap.
  bool (*copy)(const kk_call *call, const kk_array *to, const kk_array *from);
  // One after another, in one launch.
  bool (*copy_in_turn)(const kk_call *call, const kk_small_copies *job);
  // The arrays are dense, in one order. `misfit` is the first element that `to` cannot hold, or
  // INT64_MAX.
  bool (*convert)(const kk_call *call, const kk_array *to, const kk_array *from, int64_t *misfit);
  // Gives `real` for floats and `integer` for all else.
  bool (*sum)(const kk_call *call, const kk_array *array, kk_element *total);
  // In place, on a dense list of float64 or int64.
  bool (*scan)(const kk_call *call, const kk_array *array, kk_op op, bool exclusive,
               kk_element *total);
  bool (*lines)(const kk_call *call, const kk_lines_job *job, int64_t *count);

  const struct kk_array_engine *arrays;    // array_engine.h
  const struct kk_spatial_engine *spatial; // spatial_engine.h
  const kk_gpu_engine *gpu;                // the CUDA engine only
} kk_engine;

// The plug-in's one exported symbol. NULL if it was built for another version.
#define KK_ENGINE_SYMBOL "kk_engine_table"
typedef const kk_engine *(*kk_engine_getter)(int version);

#endif
