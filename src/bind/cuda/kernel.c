// The kernels of CUDA libraries: their arguments, and their launches.
#include "backends/cuda/user_kernel.h"
#include "bind/common/arguments.h"
#include "bind/common/kernel_arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"

enum { SETTINGS = KK_LAUNCH_SETTINGS };

typedef struct {
  kk_gpu_library *library;
  const char *name, *signature;
  void **kernel;
} lookup;

static bool run_find(const kk_call *call, void *arguments) {
  const lookup *with = arguments;
  *with->kernel = kk_gpu_kernel_find(call, with->library, with->name, with->signature);
  return *with->kernel != NULL;
}

int kk_push_cuda_kernel(kk_frame *frame, const kk_resource_type *type) {
  lookup with = {.library = kk_check_resource(frame, 1, "self", type)};
  with.name = kk_check_text(frame, 2, "the name");
  with.signature = lua_isnil(frame->L, 3) ? "" : kk_check_text(frame, 3, "the signature");
  with.kernel = kk_push_resource(frame, &kk_kernel_type);
  frame->call.space = KK_CUDA;
  kk_run(frame, run_find, &with);
  return 1;
}

typedef struct {
  kk_gpu_kernel *kernel;
  kk_launch_grid grid;
  int shared;
  kk_element arguments[KK_MAX_PARAMETERS];
} launching;

// Gives their product.
static double read_extents(const kk_frame *frame, const char *name, const int most[3],
                           unsigned extents[3]) {
  int64_t given[3];
  kk_read_extents(frame, name, 1, (const int64_t[]){most[0], most[1], most[2]}, given);
  for (int axis = 0; axis < 3; axis++)
    extents[axis] = (unsigned)given[axis];
  return (double)extents[0] * extents[1] * extents[2];
}

static int shared_option(const kk_frame *frame, int most) {
  const int given = kk_option(frame, SETTINGS, "shared");
  return given ? (int)kk_check_integer(frame, given, "shared", 0, most) : 0;
}

static bool run_launch(const kk_call *call, void *arguments) {
  launching *with = arguments;
  return kk_gpu_kernel_launch(call, with->kernel, &with->grid, with->shared, with->arguments);
}

static int launch(lua_State *L) {
  kk_frame frame;
  launching with;
  const int count = lua_gettop(L) > SETTINGS ? lua_gettop(L) - SETTINGS : 0;
  kk_begin(&frame, L, "kernel:launch", SETTINGS + count);
  with.kernel = kk_check_resource(&frame, 1, "self", &kk_kernel_type);
  const kk_launch_limits limits = with.kernel->limits;
  if (!lua_istable(L, SETTINGS))
    kk_refuse(&frame, SETTINGS, "the first argument", "a table with grid and block");
  kk_check_options(&frame, SETTINGS,
                   (const char *const[]){"grid", "block", "shared", "stream", NULL});
  read_extents(&frame, "grid", limits.most_grid, with.grid.blocks);
  const double threads = read_extents(&frame, "block", limits.most_block, with.grid.threads);
  if (threads > limits.most_threads)
    kk_raise(&frame, "block has %.0f threads, and this kernel's limit is %d", threads,
             limits.most_threads);
  with.shared = shared_option(&frame, limits.most_shared);
  frame.call.stream = kk_stream_option(&frame, SETTINGS);
  frame.call.space = KK_CUDA;
  kk_expose_kernel_arguments(&frame, count);
  kk_check_not_closed(&frame, 1);
  kk_read_kernel_arguments(&frame, count, with.kernel->name, &with.kernel->signature,
                           with.arguments);
  frame.label = lua_pushstring(L, with.kernel->name);
  kk_run(&frame, run_launch, &with);
  return 0;
}

typedef struct {
  kk_gpu_kernel *kernel;
  int shared, most, block, grid;
} suggestion;

static bool run_suggest(const kk_call *call, void *arguments) {
  suggestion *with = arguments;
  return kk_gpu_kernel_suggest(call, with->kernel, with->shared, with->most, &with->block,
                               &with->grid);
}

static int block_size(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kernel:block_size", SETTINGS);
  suggestion with = {.kernel = kk_check_resource(&frame, 1, "self", &kk_kernel_type)};
  const kk_launch_limits limits = with.kernel->limits;
  kk_check_options(&frame, SETTINGS, (const char *const[]){"max", "shared", NULL});
  const int most = kk_option(&frame, SETTINGS, "max");
  const lua_Integer wanted = most ? kk_check_integer(&frame, most, "max", 1, LUA_MAXINTEGER) : 0;
  with.most = wanted < limits.most_threads ? (int)wanted : 0;
  with.shared = shared_option(&frame, limits.most_shared);
  frame.call.space = KK_CUDA;
  kk_run(&frame, run_suggest, &with);
  lua_pushinteger(L, with.block);
  lua_pushinteger(L, with.grid);
  return 2;
}

static int pointer(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kernel:pointer", 1);
  const kk_gpu_kernel *kernel = kk_check_resource(&frame, 1, "self", &kk_kernel_type);
  lua_pushlightuserdata(L, kernel->function);
  return 1;
}

static void release(void *kernel) { kk_gpu_kernel_release(kernel); }

static const luaL_Reg methods[] = {
    {"launch", launch}, {"block_size", block_size}, {"pointer", pointer}, {NULL, NULL}};

const kk_resource_type kk_kernel_type = {
    .name = "kokkos.kernel", .noun = "kernel", .release = release, .methods = methods};
