// Loads and runs the kernels that lua/kokkos/jit writes.
#ifndef KK_CORE_COMPILED_H
#define KK_CORE_COMPILED_H

#include "core/view.h"
#include "sys/compiler.h"

enum { KK_MAX_RANGE_RANK = 6, KK_MAX_SLOTS = 500, KK_MAX_TOTAL_SLOTS = 16 };

// A kernel's first parameters. A first and a count for each dimension follow, then its captures.
enum { KK_SLOT_CLAIM, KK_SLOT_FAILURE, KK_SLOT_KERNEL, KK_SLOT_OUT, KK_SLOT_RANGE };

// The first failed check, as a kernel writes it. `kernel` is 0 until there is one.
typedef struct {
  int64_t kernel, site, first, second;
} kk_failure;

// Where one Lua state's kernels on a device report. The first to fail claims a word there. On cuda
// it then writes a record in host memory, which can be looked at without waiting. On opencl the
// record stays on the device, and is read once the host has waited for something else.
typedef struct {
  void *claim;
  volatile kk_failure *record;
  bool is_unread;
  uint64_t waits_before; // the last launch
} kk_failure_box;

typedef struct {
  kk_code_handles code;
  const char *label;
  bool heavy;
  kk_shape counts;
  int total_slots; // of a reduction's result; 0 for other kernels
  int slot_count;
  kk_element *slots;
  kk_failure_box *box;
  kk_failure failure;                   // on the CPU
  kk_element total[KK_MAX_TOTAL_SLOTS]; // a reduction's result
} kk_launch;

bool kk_compiled_load(const kk_call *call, kk_compilation job, kk_code_handles *code);

// On a device, only a reduction waits.
bool kk_compiled_run(const kk_call *call, kk_launch *launch);

// Takes out the failure, if one has shown by now, and makes the box ready for the next.
bool kk_failure_box_take(const kk_call *call, kk_failure_box *box, kk_failure *failure);
void kk_failure_box_close(kk_space space, kk_failure_box *box);

#endif
