// kk.topology, kk.devices, what kk.cuda says of GPUs, and the state of the optional parts.
#include "bind/arguments.h"
#include "bind/functions.h"
#include "core/runtime.h"
#include "io/geotiff.h"
#include "io/gzip.h"
#include "io/npz.h"
#include "io/png.h"
#include "mpi/job.h"
#include "sys/blas.h"
#include "sys/compiler.h"
#include "sys/cusparse.h"
#include "sys/gpu_report.h"
#include "sys/library.h"
#include "sys/limits.h"
#include "sys/topology.h"

#include <limits.h>
#include <sys/utsname.h>

// A negative number stands for an unknown, and leaves the field nil.
static void set_count(lua_State *L, const char *name, lua_Integer value) {
  if (value < 0)
    return;
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static void set_text(lua_State *L, const char *name, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

static void append(lua_State *L) { lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1); }

static int topology(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.topology", 0);
  kk_topology machine;
  kk_check(&frame, kk_topology_read(&machine, &frame.status));
  int most_cores = 0;
  for (int i = 0; i < machine.node_count; i++)
    most_cores = machine.nodes[i].cores > most_cores ? machine.nodes[i].cores : most_cores;
  lua_newtable(L);
  set_count(L, "numa_count", machine.node_count);
  set_count(L, "cores_per_numa", most_cores);
  set_count(L, "threads_per_core", machine.threads_per_core);
  set_count(L, "usable_threads", kk_usable_cpus());
  return 1;
}

static void push_cpus(lua_State *L, const kk_topology *machine) {
  struct utsname system = {0};
  uname(&system);
  lua_newtable(L);
  for (const kk_node *node = machine->nodes; node < machine->nodes + machine->node_count; node++) {
    lua_newtable(L);
    set_count(L, "id", node->id);
    set_text(L, "os", system.sysname);
    set_text(L, "arch", system.machine);
    set_count(L, "cores", node->cores);
    set_count(L, "threads", node->threads);
    set_count(L, "memory", (lua_Integer)node->memory);
    append(L);
  }
}

// Linux names no node for a device where there is only one. `machine` may be NULL.
static kk_gpu push_gpu(kk_frame *frame, int id, const kk_topology *machine) {
  lua_State *L = frame->L;
  kk_gpu_report report;
  kk_check(frame, kk_gpu_report_read(id, &report, &frame->status));
  if (report.numa < 0 && machine && machine->node_count == 1)
    report.numa = machine->nodes[0].id;
  lua_newtable(L);
  set_count(L, "id", id);
  set_text(L, "name", report.gpu.name);
  set_text(L, "arch", report.family);
  lua_pushnumber(L, report.gpu.architecture / 10.0);
  lua_setfield(L, -2, "compute_capability");
  set_count(L, "cores", report.cores);
  set_count(L, "multiprocessors", report.multiprocessors);
  set_count(L, "memory", (lua_Integer)report.gpu.memory);
  set_count(L, "memory_free", report.memory_free);
  set_count(L, "utilization", report.utilization);
  set_count(L, "numa", report.numa);
  set_text(L, "bus_id", report.bus_id);
  return report.gpu;
}

static int count_gpus(void) {
  int count = 0;
  kk_status none;
  return kk_cuda_count_gpus(&count, &none) ? count : 0;
}

static int devices(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.devices", 0);
  kk_topology machine;
  kk_check(&frame, kk_topology_read(&machine, &frame.status));
  lua_newtable(L);
  push_cpus(L, &machine);
  lua_setfield(L, -2, "cpus");
  lua_newtable(L);
  for (int id = 0, count = count_gpus(); id < count; id++) {
    push_gpu(&frame, id, &machine);
    append(L);
  }
  lua_setfield(L, -2, "gpus");
  return 1;
}

static int available(lua_State *L) {
  kk_status status;
  const bool usable = kk_runtime_usable(KK_CUDA, &status);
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
  kk_check(&frame, kk_runtime_device(&id, &frame.status));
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
      append(L);
    }
  }
}

static int properties(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.properties", 1);
  int id = 0;
  if (lua_isnil(L, 1))
    kk_check(&frame, kk_runtime_device(&id, &frame.status));
  else
    id = (int)kk_check_integer(&frame, 1, "the GPU's id", 0, INT_MAX);
  kk_topology machine;
  const kk_gpu gpu =
      push_gpu(&frame, id, kk_topology_read(&machine, &frame.status) ? &machine : NULL);
  for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
    push_attribute(L, &gpu, attributes[i].attribute, attributes[i].scale);
    lua_setfield(L, -2, attributes[i].name);
  }
  set_count(L, "driver_version", gpu.driver_version);
  return 1;
}

static bool driver_present(kk_status *status) {
  return kk_library_open("libcuda.so.1", &(kk_symbol){NULL, NULL}, status) ||
         kk_fail(status, KK_FAILED, "cannot load libcuda.so.1: install nvidia-driver");
}

static bool engine_present(kk_status *status) {
  return kk_plugin_exists("engine_cuda.so") ||
         kk_fail(status, KK_FAILED, "install the CUDA toolkit, and run scripts/setup --cuda");
}

static bool opencl_present(kk_status *status) { return kk_runtime_usable(KK_OPENCL, status); }

static bool editor_present(kk_status *status) {
  return kk_library_open("libedit.so.2", &(kk_symbol){NULL, NULL}, status) ||
         kk_fail(status, KK_FAILED, "install libedit2");
}

// Loads them all, so it is only for kkrun --info.
static int optional_parts(lua_State *L) {
  static const struct {
    const char *name, *purpose;
    bool (*present)(kk_status *status);
  } parts[] = {
      {"hwloc", "kk.topology, kk.devices", kk_hwloc_present},
      {"C compiler", "Lua kernels on the CPU", kk_c_compiler_present},
      {"OpenBLAS", "kk.dot, kk.matmul on the CPU", kk_openblas_present},
      {"libzip", ".npz files", kk_libzip_present},
      {"zlib", ".gz tables", kk_zlib_present},
      {"libtiff", "kk.write_geotiff", kk_libtiff_present},
      {"libpng", "kk.write_png", kk_libpng_present},
      {"CUDA driver", "the cuda space", driver_present},
      {"CUDA engine", "the cuda space", engine_present},
      {"NVRTC", "Lua kernels on the GPU, kk.cuda.compile", kk_nvrtc_present},
      {"cuBLAS", "kk.dot, kk.matmul on the GPU", kk_cublas_present},
      {"cuSPARSE", "sparse products on the GPU", kk_cusparse_present},
      {"NVML", "a GPU's free memory and use", kk_nvml_present},
      {"OpenCL", "the opencl space", opencl_present},
      {"MPI", "kk.mpi under a launcher", kk_mpi_present},
      {"libedit", "line editing at the prompt", editor_present},
  };
  lua_newtable(L);
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    kk_status status;
    lua_newtable(L);
    set_text(L, "name", parts[i].name);
    set_text(L, "purpose", parts[i].purpose);
    set_text(L, "problem", parts[i].present(&status) ? NULL : status.message);
    append(L);
  }
  return 1;
}

const luaL_Reg kk_machine_functions[] = {
    {"topology", topology}, {"devices", devices}, {NULL, NULL}};

const luaL_Reg kk_gpu_functions[] = {{"available", available},
                                     {"device_count", device_count},
                                     {"device", device},
                                     {"properties", properties},
                                     {NULL, NULL}};

const luaL_Reg kk_machine_internals[] = {{"optional_parts", optional_parts}, {NULL, NULL}};
