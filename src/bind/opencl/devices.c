// kk.opencl.devices, info and use.
#include "backends/opencl/device.h"
#include "backends/opencl/properties.h"
#include "backends/opencl/session.h"
#include "bind/common/arguments.h"
#include "bind/common/failure.h"
#include "bind/functions.h"
#include "device/pool.h"
#include "fusion/kernels.h"

#include <string.h>

// Gives the text, which is empty if the device has none.
static const char *push_text(lua_State *L, cl_device_id device, cl_device_info property) {
  size_t size = 0;
  if (kk_cl.GetDeviceInfo(device, property, 0, NULL, &size))
    size = 0;
  luaL_Buffer text;
  char *room = memset(luaL_buffinitsize(L, &text, size + 1), 0, size + 1);
  kk_cl.GetDeviceInfo(device, property, size, room, NULL);
  luaL_pushresultsize(&text, strlen(room));
  return lua_tostring(L, -1);
}

static void push_sizes(lua_State *L, cl_device_id device, cl_device_info property) {
  size_t sizes[32] = {0};
  kk_cl.GetDeviceInfo(device, property, sizeof sizes - sizeof *sizes, sizes, NULL);
  lua_newtable(L);
  for (int i = 0; sizes[i]; i++) {
    lua_pushinteger(L, (lua_Integer)sizes[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

// A list of the names, which are also keys. Gives whether one is for sub-groups.
static bool push_extensions(lua_State *L, cl_device_id device) {
  const char *all = push_text(L, device, CL_DEVICE_EXTENSIONS), *next = all;
  lua_newtable(L);
  for (size_t size = 0; (size = strcspn(next += strspn(next, " "), " ")) > 0; next += size) {
    lua_pushlstring(L, next, size);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, (lua_Integer)lua_rawlen(L, -3) + 1);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
  }
  const bool has_subgroups = strstr(all, "cl_khr_subgroups") || strstr(all, "cl_intel_subgroups");
  lua_remove(L, -2);
  return has_subgroups;
}

// Each vendor tells it through an extension of its own.
static cl_ulong warp_size(const kk_cl_device *device) {
  enum { AMD = 0x1002, NVIDIA = 0x10de, INTEL = 0x8086 };
  const cl_ulong vendor = kk_cl_number(device->id, CL_DEVICE_VENDOR_ID);
  size_t sizes[32] = {0};
  if (!(device->type & CL_DEVICE_TYPE_GPU))
    return 1;
  if (vendor == INTEL)
    kk_cl.GetDeviceInfo(device->id, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, NULL);
  const cl_ulong size =
      vendor == NVIDIA  ? kk_cl_number(device->id, CL_DEVICE_WARP_SIZE_NV)
      : vendor == AMD   ? kk_cl_number(device->id, CL_DEVICE_WAVEFRONT_WIDTH_AMD)
      : vendor == INTEL ? sizes[0]
                        : kk_cl_number(device->id, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  return size ? size : 1;
}

#define SET(name, push) ((push), lua_setfield(L, -2, name))
#define SET_COUNT(name, value) SET(name, lua_pushinteger(L, (lua_Integer)(value)))

static void push_device(lua_State *L, const kk_cl_device *device) {
  char platform[256] = "", version[256] = "";
  kk_cl.GetPlatformInfo(device->platform, CL_PLATFORM_NAME, sizeof platform - 1, platform, NULL);
  kk_cl.GetDeviceInfo(device->id, CL_DEVICE_OPENCL_C_VERSION, sizeof version - 1, version, NULL);
  const char *digits = version + strcspn(version, "123456789");
  lua_newtable(L);
  SET("platform", lua_pushstring(L, platform));
  SET("vendor", push_text(L, device->id, CL_DEVICE_VENDOR));
  SET("name", lua_pushstring(L, device->name));
  SET("type", lua_pushstring(L, device->type & CL_DEVICE_TYPE_GPU   ? "gpu"
                                : device->type & CL_DEVICE_TYPE_CPU ? "cpu"
                                                                    : "accelerator"));
  SET("c_version",
      lua_pushnumber(L,
                     strlen(digits) >= 3 ? (10 * (digits[0] - '0') + digits[2] - '0') / 10.0 : 1));
  const bool has_subgroups =
      push_extensions(L, device->id) || kk_cl_number(device->id, CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0;
  lua_setfield(L, -2, "extensions");
  SET("subgroups", lua_pushboolean(L, has_subgroups));
  SET("fp64", lua_pushboolean(L, device->fp64));
  SET("max_item_sizes", push_sizes(L, device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES));
  SET_COUNT("memory", device->memory);
  SET_COUNT("compute_units", device->compute_units);
  SET_COUNT("clock", 1000000 * kk_cl_number(device->id, CL_DEVICE_MAX_CLOCK_FREQUENCY));
  SET_COUNT("max_group_size", device->largest_group);
  SET_COUNT("local_memory", device->local_memory);
  SET_COUNT("constant_memory", kk_cl_number(device->id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE));
  SET_COUNT("warp_size", warp_size(device));
}

static int devices(lua_State *L) {
  kk_status why_none;
  const kk_cl_device *found = NULL;
  const int count = kk_cl_list_devices(&found, &why_none);
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    push_device(L, &found[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

// Gives it from 0.
static int check_index(kk_frame *frame, const kk_cl_device **device) {
  kk_check(frame, kk_device_usable(KK_OPENCL, &frame->status));
  const int count = kk_cl_list_devices(device, &frame->status);
  const int index = (int)kk_check_integer(frame, 1, "the device's index", 1, count) - 1;
  *device += index;
  return index;
}

static int info(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.opencl.info", 2);
  const kk_cl_device *device = NULL;
  check_index(&frame, &device);
  const char *name = kk_check_text(&frame, 2, "the name");
  push_device(L, device);
  if (lua_getfield(L, -1, name) != LUA_TNIL)
    return 1;
  const kk_cl_property *property = kk_cl_find_property(name);
  size_t size = 0;
  if (!property)
    kk_raise(&frame,
             "'%.100s' is not a property that is known here, such as CL_DEVICE_MAX_MEM_ALLOC_SIZE",
             name);
  if (kk_cl.GetDeviceInfo(device->id, property->id, 0, NULL, &size))
    lua_pushnil(L);
  else if (property->kind == KK_CL_TEXT)
    push_text(L, device->id, property->id);
  else if (property->kind == KK_CL_SIZES)
    push_sizes(L, device->id, property->id);
  else if (property->kind == KK_CL_FLAG)
    lua_pushboolean(L, kk_cl_number(device->id, property->id) != 0);
  else
    lua_pushinteger(L, (lua_Integer)kk_cl_number(device->id, property->id));
  return 1;
}

static int current_index(kk_frame *frame) {
  int index = 0;
  frame->call.space = KK_OPENCL;
  kk_check(frame, KK_ON_DEVICE(&frame->call, (index = kk_cl_current.index) >= 0));
  return index;
}

static int use(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.opencl.use", 1);
  const kk_cl_device *device = NULL;
  const int index = lua_isnil(L, 1) ? current_index(&frame) : check_index(&frame, &device);
  kk_check(&frame, kk_cl_start_on(index, &frame.status));
  if (index != current_index(&frame)) {
    kk_fence_spaces(&frame, KK_OPENCL);
    kk_collect(L, frame.state);
    kk_forget_kernels(kk_queue_of(frame.state, KK_OPENCL));
    kk_failure_box_close(KK_OPENCL_MEMORY, &frame.state->failure_boxes[KK_OPENCL_MEMORY]);
    kk_pool_trim(KK_OPENCL_MEMORY);
    kk_check(&frame, KK_ON_DEVICE(&frame.call, kk_cl_switch(index, &frame.status)));
  }
  lua_pushinteger(L, index + 1);
  return 1;
}

const luaL_Reg kk_opencl_device_functions[] = {
    {"devices", devices}, {"info", info}, {"use", use}, {NULL, NULL}};
