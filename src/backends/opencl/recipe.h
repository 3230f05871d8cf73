// Runs the built-in kernel that a recipe describes. lua/kokkos/jit/arrays has the recipes, and the
// arguments that each takes.
#ifndef KK_BACKENDS_OPENCL_RECIPE_H
#define KK_BACKENDS_OPENCL_RECIPE_H

#include "base/array.h"
#include "base/call.h"

enum { KK_CL_MOST_ARGUMENTS = 4 * (1 + 2 * KK_MAX_RANK) };

typedef struct {
  char recipe[160];
  int64_t items;
  bool loops; // its iterations do, so a work-item takes just one
  int count;
  kk_element arguments[KK_CL_MOST_ARGUMENTS];
} kk_cl_task;

// Adds words to the recipe.
void kk_cl_describe(kk_cl_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline void kk_cl_pass_integer(kk_cl_task *task, int64_t value) {
  task->arguments[task->count++].integer = value;
}

static inline void kk_cl_pass_pointer(kk_cl_task *task, const void *pointer) {
  task->arguments[task->count++].pointer = (void *)pointer;
}

bool kk_cl_run_task(const kk_call *call, const kk_cl_task *task);

#endif
