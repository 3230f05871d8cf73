#include "bind/cuda/gpus.h"

#include "backends/cuda/device.h"
#include "backends/cuda/report.h"
#include "bind/common/arguments.h"
#include "bind/common/fields.h"
#include "bind/functions.h"

#include <limits.h>

// Linux names no node for a device where there is only one. `machine` may be NULL.
static kk_gpu push_gpu(kk_frame *frame, int id, const kk_topology *machine) {
  lua_State *L = frame->L;
  kk_gpu_report report;
  kk_check(frame, kk_gpu_report_read(id, &report, &frame->status));
  if (report.numa < 0 && machine && machine->node_count == 1)
    report.numa = machine->nodes[0].id;
  lua_newtable(L);
  kk_set_count(L, "id", id);
  kk_set_text(L, "name", report.gpu.name);
  kk_set_text(L, "arch", report.family);
  lua_pushnumber(L, report.gpu.architecture / 10.0);
  lua_setfield(L, -2, "compute_capability");
  kk_set_count(L, "cores", report.cores);
  kk_set_count(L, "multiprocessors", report.multiprocessors);
  kk_set_count(L, "memory", (lua_Integer)report.gpu.memory);
  kk_set_count(L, "memory_free", report.memory_free);
  kk_set_count(L, "utilization", report.utilization);
  kk_set_count(L, "numa", report.numa);
  kk_set_text(L, "bus_id", report.bus_id);
  return report.gpu;
}

static int count_gpus(void) {
  int count = 0;
  kk_status none;
  return kk_cuda_count_gpus(&count, &none) ? count : 0;
}

void kk_push_gpus(kk_frame *frame, const kk_topology *machine) {
  lua_newtable(frame->L);
  for (int id = 0, count = count_gpus(); id < count; id++) {
    push_gpu(frame, id, machine);
    kk_append(frame->L);
  }
}

static int available(lua_State *L) {
  kk_status status;
  const bool usable = kk_device_usable(KK_CUDA, &status);
  lua_pushboolean(L, usable);
  if (!usable)
    lua_pushstring(L, status.message);
  return usable ? 1 : 2;
}

static int device_count(lua_State *L) {
  lua_pushinteger(L, count_gpus());
  return 1;
}

static int device(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.device", KK_ANY_ARGUMENTS);
  if (!lua_isnoneornil(L, 1))
    kk_raise(&frame, "this only tells the GPU: choose one with kk.initialize{device = id}");
  int id = 0;
  kk_check(&frame, kk_cuda_device.find_number(&id, &frame.status));
  lua_pushinteger(L, id);
  return 1;
}

// By the driver's CUdevice_attribute. A scale of 0 marks a boolean, and -3 a list of three.
static const struct {
  const char *name;
  int attribute, scale;
} attributes[] = {
    {"max_threads_per_block", 1, 1},
    {"max_block", 2, -3},
    {"max_grid", 5, -3},
    {"shared_memory_per_block", 8, 1},
    {"max_shared_memory_per_block", 97, 1},
    {"shared_memory_per_multiprocessor", 81, 1},
    {"max_threads_per_multiprocessor", 39, 1},
    {"registers_per_block", 12, 1},
    {"constant_memory", 9, 1},
    {"l2_cache", 38, 1},
    {"warp_size", 10, 1},
    {"clock", 13, 1000},
    {"memory_clock", 36, 1000},
    {"memory_bus_width", 37, 1},
    {"major", 75, 1},
    {"minor", 76, 1},
    {"ecc", 32, 0},
    {"integrated", 18, 0},
    {"managed_memory", 83, 0},
    {"unified_function_pointers", 129, 0},
};

static void push_attribute(lua_State *L, const kk_gpu *gpu, int attribute, int scale) {
  if (scale > 0) {
    lua_pushinteger(L, (lua_Integer)kk_cuda_attribute(gpu, attribute) * scale);
  } else if (scale == 0) {
    lua_pushboolean(L, kk_cuda_attribute(gpu, attribute));
  } else {
    lua_newtable(L);
    for (int i = 0; i < -scale; i++) {
      lua_pushinteger(L, kk_cuda_attribute(gpu, attribute + i));
      kk_append(L);
    }
  }
}

static int properties(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.properties", 1);
  int id = 0;
  if (lua_isnil(L, 1))
    kk_check(&frame, kk_cuda_device.find_number(&id, &frame.status));
  else
    id = (int)kk_check_integer(&frame, 1, "the GPU's id", 0, INT_MAX);
  kk_topology machine;
  const kk_gpu gpu =
      push_gpu(&frame, id, kk_topology_read(&machine, &frame.status) ? &machine : NULL);
  for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
    push_attribute(L, &gpu, attributes[i].attribute, attributes[i].scale);
    lua_setfield(L, -2, attributes[i].name);
  }
  kk_set_count(L, "driver_version", gpu.driver_version);
  return 1;
}

const luaL_Reg kk_gpu_functions[] = {{"available", available},
                                     {"device_count", device_count},
                                     {"device", device},
                                     {"properties", properties},
                                     {NULL, NULL}};
