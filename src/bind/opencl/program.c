// OpenCL queues, programs and kernels.
#include "backends/opencl/user_kernel.h"
#include "backends/opencl/user_program.h"
#include "bind/common/arguments.h"
#include "bind/common/failure.h"
#include "bind/common/kernel_arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "device/device.h"

enum { SETTINGS = KK_LAUNCH_SETTINGS };

// This fails only in a forked child, which leaves the object to its parent.
#define DEFINE_RELEASE(name, release)                                                              \
  static void name(void *object) {                                                                 \
    kk_status ignored;                                                                             \
    const kk_call call = {.space = KK_OPENCL, .status = &ignored};                                 \
    (void)KK_ON_DEVICE(&call, (release(object), true));                                            \
  }

DEFINE_RELEASE(release_queue, kk_cl_queue_release)
DEFINE_RELEASE(release_program, kk_cl_program_release)
DEFINE_RELEASE(release_kernel, kk_cl_kernel_release)

static void begin(kk_frame *frame, lua_State *L, const char *name, int arguments) {
  kk_begin(frame, L, name, arguments);
  frame->call.space = KK_OPENCL;
}

void *kk_queue_option(const kk_frame *frame, int options) {
  const int index = kk_option(frame, options, "queue");
  return index ? kk_check_resource(frame, index, "queue", &kk_queue_type) : NULL;
}

void kk_apply_queue_option(kk_frame *frame, int options, kk_space to, kk_space from) {
  void *queue = kk_queue_option(frame, options);
  if (!queue)
    return;
  if (to != KK_OPENCL && from != KK_OPENCL)
    kk_raise(frame, "a queue needs a view on opencl, and this work is on %s", kk_space_names[to]);
  frame->call.stream = queue;
}

static int new_queue(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "kk.opencl.queue", 1);
  kk_check_options(&frame, 1, kk_no_options);
  void **queue = kk_push_resource(&frame, &kk_queue_type);
  kk_check(&frame, KK_ON_DEVICE(&frame.call, (*queue = kk_cl_queue_create(&frame.status)) != NULL));
  return 1;
}

static int synchronize(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "queue:synchronize", 1);
  kk_finish_deferred(&frame, KK_OPENCL);
  frame.call.stream = kk_check_resource(&frame, 1, "self", &kk_queue_type);
  kk_check(&frame, kk_device_fence(&frame.call));
  kk_check_late_failure(&frame);
  return 1;
}

static int build(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "kk.opencl.build", 2);
  const char *source = kk_check_text(&frame, 1, "the source"), *options = "";
  kk_check_options(&frame, 2, (const char *const[]){"options", NULL});
  const int given = kk_option(&frame, 2, "options");
  if (given && lua_istable(L, given)) {
    lua_pushliteral(L, "");
    for (lua_Unsigned i = 1, count = kk_check_list(&frame, given, "options"); i <= count; i++) {
      lua_pushliteral(L, " ");
      lua_rawgeti(L, given, (lua_Integer)i);
      kk_check_text(&frame, -1, "each of options");
      lua_concat(L, 3);
    }
  }
  options = given ? kk_check_text(&frame, -1, "options") : options;
  char **log = (char **)kk_push_resource(&frame, &kk_allocation_type);
  void **program = kk_push_resource(&frame, &kk_program_type);
  const bool built = KK_ON_DEVICE(
      &frame.call, (*program = kk_cl_program_build(source, options, log, &frame.status)) != NULL);
  if (*log)
    return luaL_error(L, "%s: %s:\n%s", frame.name, frame.status.message, *log);
  kk_check(&frame, built);
  return 1;
}

static int load(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "kk.opencl.load", 2);
  if (lua_type(L, 1) != LUA_TSTRING)
    kk_refuse(&frame, 1, "the binary", "a string");
  kk_check_options(&frame, 2, kk_no_options);
  const kk_bytes saved = {(char *)lua_tostring(L, 1), lua_rawlen(L, 1)};
  void **program = kk_push_resource(&frame, &kk_program_type);
  kk_check(&frame, KK_ON_DEVICE(&frame.call,
                                (*program = kk_cl_program_load(saved, &frame.status)) != NULL));
  return 1;
}

static int binary(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "program:binary", 1);
  void **held = kk_push_resource(&frame, &kk_allocation_type);
  cl_program program = kk_check_resource(&frame, 1, "self", &kk_program_type);
  kk_bytes saved = {NULL, 0};
  kk_check(&frame, KK_ON_DEVICE(&frame.call,
                                (saved = kk_cl_program_save(program, &frame.status)).data != NULL));
  lua_pushlstring(L, *held = saved.data, saved.size);
  kk_close_resource(L, -2);
  return 1;
}

static int find_kernel(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "program:kernel", 3);
  void **kernel = kk_push_resource(&frame, &kk_opencl_kernel_type);
  const char *name = kk_check_text(&frame, 2, "the name");
  const char *signature = lua_isnil(L, 3) ? "" : kk_check_text(&frame, 3, "the signature");
  cl_program program = kk_check_resource(&frame, 1, "self", &kk_program_type);
  kk_check(&frame, KK_ON_DEVICE(&frame.call, (*kernel = kk_cl_kernel_find(program, name, signature,
                                                                          &frame.status)) != NULL));
  return 1;
}

typedef struct {
  const kk_cl_kernel *kernel;
  kk_cl_arguments arguments;
} launching;

static void read_sizes(const kk_frame *frame, const kk_cl_kernel *kernel, kk_cl_arguments *to) {
  static const int64_t most_items[] = {INT64_C(1) << 38, INT32_MAX, INT32_MAX};
  const size_t *largest = kernel->device->largest_extents, *required = kernel->required_group;
  const int64_t most_in_group[] = {(int64_t)largest[0], (int64_t)largest[1], (int64_t)largest[2]};
  int64_t global[3], group[3] = {(int64_t)required[0], (int64_t)required[1], (int64_t)required[2]};
  to->rank = kk_read_extents(frame, "global", 0, most_items, global);
  if (kk_option(frame, SETTINGS, "group") &&
      kk_read_extents(frame, "group", 1, most_in_group, group) > to->rank)
    kk_raise(frame, "group has more dimensions than global");
  if ((double)global[0] * (double)global[1] * (double)global[2] > (double)most_items[0])
    kk_raise(frame, "global has more than 2^38 work-items");
  for (int axis = 0; axis < 3; axis++) {
    to->global[axis] = (size_t)global[axis];
    to->group[axis] = (size_t)group[axis];
    if (required[0] && to->group[axis] != required[axis])
      kk_raise(frame, "the kernel requires group = {%zu, %zu, %zu}", required[0], required[1],
               required[2]);
    if (group[axis] && global[axis] % group[axis])
      kk_raise(frame, "global must be a multiple of group, and %zu is not one of %zu",
               to->global[axis], to->group[axis]);
  }
  if (!required[0] && to->group[0] * to->group[1] * to->group[2] > kernel->largest_group)
    kk_raise(frame, "group has %zu work-items, and this kernel's limit is %zu",
             to->group[0] * to->group[1] * to->group[2], kernel->largest_group);
}

static bool run_launch(const kk_call *call, void *arguments) {
  const launching *with = arguments;
  return KK_ON_DEVICE(call, kk_cl_kernel_launch(call, with->kernel, &with->arguments));
}

static int launch(lua_State *L) {
  kk_frame frame;
  launching with;
  const int count = lua_gettop(L) > SETTINGS ? lua_gettop(L) - SETTINGS : 0;
  begin(&frame, L, "kernel:launch", SETTINGS + count);
  kk_check_resource(&frame, 1, "self", &kk_opencl_kernel_type);
  if (!lua_istable(L, SETTINGS))
    kk_refuse(&frame, SETTINGS, "the first argument", "a table with global");
  kk_check_options(&frame, SETTINGS, (const char *const[]){"global", "group", "queue", NULL});
  frame.call.stream = kk_queue_option(&frame, SETTINGS);
  // A copy, since a finalizer could close the kernel while its settings are read.
  const kk_cl_kernel limits =
      *(kk_cl_kernel *)kk_check_resource(&frame, 1, "self", &kk_opencl_kernel_type);
  read_sizes(&frame, &limits, &with.arguments);
  kk_expose_kernel_arguments(&frame, count);
  with.kernel = kk_check_resource(&frame, 1, "self", &kk_opencl_kernel_type);
  kk_read_kernel_arguments(&frame, count, with.kernel->name, &with.kernel->signature,
                           with.arguments.values);
  for (int i = 0; i < count; i++) {
    const kk_view *view = kk_to_view(L, KK_LAUNCH_ARGUMENTS + i);
    with.arguments.views[i] =
        view ? (kk_cl_span){kk_view_data(view), kk_view_bytes(view)} : (kk_cl_span){NULL, 0};
  }
  frame.label = lua_pushstring(L, with.kernel->name);
  frame.state->initialized[KK_OPENCL] = true;
  kk_run(&frame, run_launch, &with);
  return 0;
}

static int group_size(lua_State *L) {
  kk_frame frame;
  begin(&frame, L, "kernel:group_size", SETTINGS);
  kk_check_options(&frame, SETTINGS, (const char *const[]){"max", NULL});
  const int given = kk_option(&frame, SETTINGS, "max");
  const size_t most =
      given ? (size_t)kk_check_integer(&frame, given, "max", 1, LUA_MAXINTEGER) : SIZE_MAX;
  size_t group = 0, groups = 0;
  kk_cl_kernel_suggest(kk_check_resource(&frame, 1, "self", &kk_opencl_kernel_type), most, &group,
                       &groups);
  lua_pushinteger(L, (lua_Integer)group);
  lua_pushinteger(L, (lua_Integer)groups);
  return 2;
}

static const luaL_Reg queue_methods[] = {{"synchronize", synchronize}, {NULL, NULL}};
static const luaL_Reg program_methods[] = {
    {"kernel", find_kernel}, {"binary", binary}, {NULL, NULL}};
static const luaL_Reg kernel_methods[] = {
    {"launch", launch}, {"group_size", group_size}, {NULL, NULL}};

const kk_resource_type kk_queue_type = {
    .name = "kokkos.queue", .noun = "queue", .release = release_queue, .methods = queue_methods};
const kk_resource_type kk_program_type = {.name = "kokkos.program",
                                          .noun = "program",
                                          .release = release_program,
                                          .methods = program_methods};
const kk_resource_type kk_opencl_kernel_type = {.name = "kokkos.opencl_kernel",
                                                .noun = "kernel of OpenCL",
                                                .release = release_kernel,
                                                .methods = kernel_methods};

const luaL_Reg kk_opencl_program_functions[] = {
    {"queue", new_queue}, {"build", build}, {"load", load}, {NULL, NULL}};
