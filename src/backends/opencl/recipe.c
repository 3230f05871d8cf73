#include "backends/opencl/recipe.h"

#include "backends/opencl/code.h"
#include "device/device.h"
#include "device/launch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// There are only so many recipes, so their code is kept for good.
typedef struct written {
  kk_cl_code *code;
  struct written *next;
  char recipe[sizeof((kk_cl_task *)NULL)->recipe];
} written;

static written *known;

void kk_cl_describe(kk_cl_task *task, const char *format, ...) {
  const size_t length = strlen(task->recipe);
  va_list words;
  va_start(words, format);
  vsnprintf(task->recipe + length, sizeof task->recipe - length, format, words);
  va_end(words);
}

static kk_cl_code *find_code(const kk_call *call, const kk_cl_task *task) {
  for (const written *each = known; each; each = each->next)
    if (strcmp(each->recipe, task->recipe) == 0)
      return each->code;
  written *made = malloc(sizeof *made);
  if (!made) {
    kk_fail(call->status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  char *source = call->caller->write_kernel(call, task->recipe);
  *made = (written){source ? kk_cl_find_code(call, source, false) : NULL, known, ""};
  free(source);
  if (!made->code) {
    free(made);
    return NULL;
  }
  memcpy(made->recipe, task->recipe, sizeof made->recipe);
  known = made;
  return made->code;
}

bool kk_cl_run_task(const kk_call *call, const kk_cl_task *task) {
  enum { FIRST = KK_SLOT_RANGE, COUNT, ARGUMENTS };
  if (task->items == 0)
    return true;
  kk_element slots[ARGUMENTS + KK_CL_MOST_ARGUMENTS] = {[COUNT].integer = task->items};
  memcpy(slots + ARGUMENTS, task->arguments, (size_t)task->count * sizeof *slots);
  const kk_launch launch = {.heavy = task->loops, .counts = {1, {task->items}}};
  const kk_launch_grid grid = kk_grid_for(&launch, (int64_t)kk_cl_current.group);
  kk_cl_code *code = find_code(call, task);
  return code && kk_cl_run(call, code, slots, grid.blocks);
}
