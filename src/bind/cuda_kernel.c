// The kernels of CUDA libraries: their arguments, and their launches.
#include "bind/arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/gpu_kernel.h"

#include <stdio.h>

enum { SETTINGS = 2, ARGUMENTS };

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
  kk_cuda_grid grid;
  int shared;
  kk_element arguments[KK_MAX_PARAMETERS];
} launching;

// A number, or a list of up to three. Gives their product.
static double read_extents(const kk_frame *frame, const char *name, const int most[3],
                           unsigned extents[3]) {
  lua_State *L = frame->L;
  const int given = kk_option(frame, SETTINGS, name);
  const bool listed = given && lua_istable(L, given);
  const lua_Unsigned count = listed ? kk_check_list(frame, given, name) : given != 0;
  if (count < 1 || count > 3)
    kk_raise(frame, "%s must be given, as a number or a list of up to three", name);
  for (int axis = 0; axis < 3; axis++) {
    char what[32];
    snprintf(what, sizeof what, listed ? "%s[%d]" : "%s", name, axis + 1);
    if (axis >= (int)count)
      lua_pushinteger(L, 1);
    else if (listed)
      lua_rawgeti(L, given, axis + 1);
    extents[axis] = (unsigned)kk_check_integer(frame, -1, what, 1, most[axis]);
  }
  lua_settop(L, given - 1);
  return (double)extents[0] * extents[1] * extents[2];
}

static int shared_option(const kk_frame *frame, int most) {
  const int given = kk_option(frame, SETTINGS, "shared");
  return given ? (int)kk_check_integer(frame, given, "shared", 0, most) : 0;
}

static void *check_address(kk_frame *frame, int index, kk_parameter parameter, const char *what) {
  const bool untyped = parameter.passing == KK_ANY_POINTER;
  if (lua_islightuserdata(frame->L, index) || (untyped && lua_isnil(frame->L, index)))
    return lua_touserdata(frame->L, index);
  if (untyped && !kk_is_view(frame->L, index))
    kk_refuse(frame, index, what, "a light userdata or a view");
  const kk_view *view = kk_check_view(frame, index, what);
  if (view->space != KK_CUDA)
    kk_raise(frame, "%s is on %s: move it with :to(\"cuda\")", what, kk_space_names[view->space]);
  if (!untyped && view->dtype != parameter.dtype)
    kk_raise(frame, "%s is a %s view (use :astype())", what, kk_dtype_names[view->dtype]);
  if (kk_view_layout(view) == KK_LAYOUT_STRIDE)
    kk_raise(frame, "%s is strided, and the kernel takes contiguous memory (use :clone())", what);
  if (!parameter.constant && view->buffer->read_only)
    kk_raise(frame, "%s is read-only, so the signature must say const %s*", what,
             kk_dtype_names[view->dtype]);
  return kk_view_data(view);
}

// True of a good argument, which is the usual case, and needs no phrase to be made for it.
static bool convert_quickly(lua_State *L, int index, kk_parameter parameter, kk_element *argument) {
  if (parameter.passing == KK_BY_VALUE)
    return kk_to_element(L, index, parameter.dtype, argument);
  const kk_view *view = kk_to_view(L, index);
  argument->pointer = view ? kk_view_data(view) : NULL;
  return view && view->space == KK_CUDA && view->dtype == parameter.dtype &&
         !view->buffer->read_only && kk_view_is_dense(view, KK_LAYOUT_RIGHT);
}

static void read_arguments(kk_frame *frame, int count, launching *with) {
  const kk_signature *signature = &with->kernel->signature;
  if (count != signature->count)
    kk_raise(frame, "'%.200s' takes %d arguments, not %d", with->kernel->name, signature->count,
             count);
  for (int i = 0; i < count; i++) {
    const kk_parameter parameter = signature->parameters[i];
    if (convert_quickly(frame->L, ARGUMENTS + i, parameter, &with->arguments[i]))
      continue;
    const bool by_value = parameter.passing == KK_BY_VALUE;
    char what[64];
    snprintf(what, sizeof what, by_value ? "argument %d: " : "argument %d (%.30s)", i + 1,
             kk_parameter_phrase(parameter).text);
    if (by_value)
      kk_refuse_element(frame, ARGUMENTS + i, parameter.dtype, what);
    with->arguments[i].pointer = check_address(frame, ARGUMENTS + i, parameter, what);
  }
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
  kk_check_not_closed(&frame, 1);
  read_arguments(&frame, count, &with);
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
