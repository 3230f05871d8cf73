#include "device/launch.h"

#include "device/device.h"

// The ways are also in lua/kokkos/jit/render/device_loops.lua.
enum { LIGHT_WAYS = 4, TILE_WIDTH = 32, REDUCING_BLOCKS = 2048, MOST_ROW_BLOCKS = 65535 };
enum { LASTING_BLOCKS = 1024, MOST_WORKSPACE = 256 << 20 };
// A team of this many is a block, as in lua/kokkos/jit/render/cuda_teams.lua.
enum { WARP = 32, LEAST_BLOCK = 64, USUAL_BLOCK = 256, LARGEST_TEAM = 1024 };

static int grown(int team, double wanted) {
  while (team < wanted && team < LARGEST_TEAM)
    team *= 2;
  return team;
}

static double lesser(double a, double b) { return a < b ? a : b; }

// A thread should have 8 to 15 elements, which is one sweep with all its loads in flight. With
// more, too many rows are under way for the cache to keep one from call to call. A team grows from
// there to fill the GPU, and so that scratch does not limit how many threads a multiprocessor
// holds.
int kk_team_on_gpu(const kk_call *call, const kk_nesting *nesting) {
  enum { COALESCING = 8, TWO_SWEEPS = 16, FEW_TEAMS = 16, SCRATCH_FOR_A_THREAD = 128 };
  if (nesting->calls == 0)
    return 1;
  const double inner = nesting->inner,
               filling = (double)kk_device_of(call->space)->model()->threads / 2 / nesting->outer;
  int team = grown(1, lesser(inner / 4, nesting->is_guessed ? WARP : COALESCING));
  team = grown(team, lesser((inner + 1) / TWO_SWEEPS, USUAL_BLOCK * (nesting->calls > 1 ? 2 : 1)));
  const double if_guessed = nesting->outer < FEW_TEAMS ? LARGEST_TEAM : USUAL_BLOCK;
  team =
      grown(team, lesser(filling, nesting->is_guessed && inner < if_guessed ? if_guessed : inner));
  const double most_of_use = nesting->is_guessed ? LARGEST_TEAM : grown(WARP, inner);
  if (nesting->scratch_bytes > 0)
    team = grown(grown(team, lesser(inner, USUAL_BLOCK)),
                 lesser((double)nesting->scratch_bytes / SCRATCH_FOR_A_THREAD, most_of_use));
  return team;
}

bool kk_allocate_workspace(const kk_call *call, kk_launch *launch, const kk_launch_grid *grid,
                           kk_buffer **workspace) {
  *workspace = NULL;
  if (!launch->team_bytes)
    return true;
  const size_t teams = (size_t)grid->blocks[0] * (grid->threads[0] / (unsigned)launch->team);
  *workspace = kk_buffer_allocate(call, teams * (size_t)launch->team_bytes, "kk.scratch", NULL);
  launch->slots[launch->slot_count - 1].pointer = *workspace ? (*workspace)->data : NULL;
  return *workspace != NULL;
}

kk_buffer *kk_allocate_partials(const kk_call *call, const kk_launch *launch, int64_t count) {
  const size_t bytes = (size_t)(count + 1) * (size_t)launch->total_slots * sizeof(kk_element);
  return kk_buffer_allocate(call, bytes, "kk.parallel_reduce.partials", NULL);
}

static int64_t most_blocks(const kk_launch *launch, int64_t threads) {
  return launch->has_copies || launch->team_bytes ? LASTING_BLOCKS
         : launch->total_slots ? REDUCING_BLOCKS * kk_divide_up(USUAL_BLOCK, threads)
                               : INT32_MAX;
}

static kk_launch_grid grid_of_teams(const kk_launch *launch, int64_t block_threads) {
  const int64_t threads = launch->team >= LEAST_BLOCK ? launch->team : block_threads;
  const int64_t teams = threads / launch->team;
  const int64_t room =
      launch->team_bytes ? MOST_WORKSPACE / (teams * launch->team_bytes) : INT32_MAX;
  const int64_t most =
      kk_clamp(room, 1, most_blocks(launch, launch->team > 1 ? threads : USUAL_BLOCK));
  const int64_t blocks = kk_clamp(kk_divide_up(kk_shape_size(&launch->counts), teams), 1, most);
  return (kk_launch_grid){{(unsigned)blocks, 1, 1}, {(unsigned)threads, 1, 1}};
}

kk_launch_grid kk_grid_for(const kk_launch *launch, int64_t block_threads) {
  if (launch->team)
    return grid_of_teams(launch, block_threads);
  const int rank = launch->counts.rank;
  const int64_t *count = launch->counts.extent, columns = count[rank - 1];
  const int64_t ways = launch->heavy ? 1 : LIGHT_WAYS;
  int64_t width = block_threads, wanted[3] = {kk_divide_up(columns, width * ways), 1, 1};
  if (rank > 1) {
    while (width > 1 && (width / 2 >= columns || (launch->is_tiled && width > TILE_WIDTH)))
      width /= 2;
    wanted[0] = kk_divide_up(columns, width);
    wanted[1] = kk_divide_up(count[rank - 2], block_threads / width * ways);
    for (int d = 0; d < rank - 2; d++)
      wanted[2] *= count[d];
  }
  kk_launch_grid grid = {.threads = {(unsigned)width, (unsigned)(block_threads / width), 1}};
  int64_t budget = most_blocks(launch, USUAL_BLOCK);
  for (int axis = 0; axis < 3; axis++) {
    grid.blocks[axis] =
        (unsigned)kk_clamp(wanted[axis], 1, axis ? kk_clamp(budget, 1, MOST_ROW_BLOCKS) : budget);
    budget /= grid.blocks[axis];
  }
  return grid;
}
