// The kernels that lua/kokkos/jit writes, as a back end loads and launches them.
#ifndef KK_DEVICE_LAUNCH_H
#define KK_DEVICE_LAUNCH_H

#include "device/buffer.h"
#include "device/services.h"

enum { KK_MAX_RANGE_RANK = 6, KK_MAX_SLOTS = 500, KK_MAX_TOTAL_SLOTS = 16 };

// A kernel's first parameters. A first and a count for each dimension follow, then its arguments.
// One that has teams ends with a workspace.
enum { KK_SLOT_CLAIM, KK_SLOT_FAILURE, KK_SLOT_KERNEL, KK_SLOT_OUT, KK_SLOT_RANGE };

// For the CPU. Unrolling compiles a quarter longer, which light kernels do not repay. For a large
// kernel, the usual effort would take minutes.
typedef enum { KK_USUAL_EFFORT, KK_UNROLLED, KK_LOW_EFFORT, KK_LEAST_EFFORT } kk_effort;

typedef struct kk_compilation {
  const char *source;
  bool fused; // may fuse multiplications with additions
  kk_effort effort;
  bool never_truncates; // a float to an integer
} kk_compilation;

// Each is the back end's own. `library` is NULL while nothing is loaded.
typedef struct kk_code_handles {
  void *library, *kernel;
  void *finish; // joins a reduction's partial results
} kk_code_handles;

// The first failed check, as a kernel writes it and lua/kokkos/jit/messages.lua reads it. `kernel`
// is 0 until there is one.
typedef struct kk_failure {
  int64_t kernel, site, shown[6], index[12];
} kk_failure;

// What a launch knows of a kernel's nested calls.
typedef struct kk_nesting {
  double outer, inner; // the iterations of its own range, and of the longest nested one
  bool is_guessed;     // a nested length is known only to the kernel
  int calls, scratch_bytes;
} kk_nesting;

// Where one Lua state's kernels on a device report. The first to fail claims a word there. On cuda
// it then writes a record in host memory, which can be looked at without waiting. On opencl the
// record stays on the device, and is read once the host has waited for something else.
typedef struct kk_failure_box {
  void *claim;
  volatile kk_failure *record;
  bool is_unread;
  uint64_t waits_before; // the last launch
} kk_failure_box;

typedef struct kk_launch {
  kk_code_handles code;
  const char *label;
  bool heavy;
  bool is_tiled;     // a GPU's blocks should be nearly square
  int64_t grain;     // the iterations in one of a CPU's tasks; 0 for the usual
  int team;          // the threads that share an iteration; 0 if it has no nested calls or scratch
  int block_threads; // on cuda, where a team is less than 64; 0 for the usual
  int team_bytes;    // of the workspace
  bool has_copies;   // each block begins and ends with some work, so they should be few
  kk_shape counts;
  int total_slots; // of a reduction's result; 0 for other kernels
  int slot_count;
  kk_element *slots;
  kk_failure_box *box;
  kk_failure failure;                   // on the CPU
  kk_element total[KK_MAX_TOTAL_SLOTS]; // a reduction's result
} kk_launch;

// For the loops in lua/kokkos/jit/render/device_loops.lua, which stride over whatever it does not
// cover.
kk_launch_grid kk_grid_for(const kk_launch *launch, int64_t block_threads);

// For a GPU whose threads can work together: a power of two, up to 1024.
int kk_team_on_gpu(const kk_call *call, const kk_nesting *nesting);

// A team of one warp has a block to itself, if the scratch of eight might not fit in one.
static inline bool kk_is_lone_warp(int team, int scratch_bytes) {
  return team == 32 && scratch_bytes > 4096;
}

// Gives each of the grid's teams its part of the workspace. `*workspace` is NULL if they need none.
bool kk_allocate_workspace(const kk_call *call, kk_launch *launch, const kk_launch_grid *grid,
                           kk_buffer **workspace);

// Room for `count` partial results of a reduction.
kk_buffer *kk_allocate_partials(const kk_call *call, const kk_launch *launch, int64_t count);

#endif
