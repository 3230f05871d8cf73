#include "sys/topology.h"

#include "sys/library.h"

#include <errno.h>
#include <hwloc.h>
#include <string.h>

static struct {
  __typeof__(hwloc_topology_init) *init;
  __typeof__(hwloc_topology_set_components) *set_components;
  __typeof__(hwloc_topology_load) *load;
  __typeof__(hwloc_topology_destroy) *destroy;
  __typeof__(hwloc_get_type_depth) *depth_of;
  __typeof__(hwloc_get_obj_by_depth) *object_at;
  __typeof__(hwloc_bitmap_isset) *has;
} hwloc;

bool kk_hwloc_present(kk_status *status) {
  static const kk_symbol symbols[] = {
      {"hwloc_topology_init", &hwloc.init},
      {"hwloc_topology_set_components", &hwloc.set_components},
      {"hwloc_topology_load", &hwloc.load},
      {"hwloc_topology_destroy", &hwloc.destroy},
      {"hwloc_get_type_depth", &hwloc.depth_of},
      {"hwloc_get_obj_by_depth", &hwloc.object_at},
      {"hwloc_bitmap_isset", &hwloc.has},
      {NULL, NULL},
  };
  static kk_library library;
  return kk_package_require(&library, "libhwloc.so.15", "libhwloc15", symbols, status);
}

static hwloc_obj_t first_of(hwloc_topology_t machine, hwloc_obj_type_t type) {
  return hwloc.object_at(machine, hwloc.depth_of(machine, type), 0);
}

// On a machine that reports no cores, each thread is one.
static hwloc_obj_t core_of(hwloc_obj_t thread) {
  for (hwloc_obj_t above = thread; above; above = above->parent)
    if (above->type == HWLOC_OBJ_CORE)
      return above;
  return thread;
}

static bool count(hwloc_topology_t machine, kk_topology *topology, kk_status *status) {
  hwloc_const_cpuset_t cpus[KK_MAX_NODES];
  topology->node_count = topology->threads_per_core = 0;
  for (hwloc_obj_t node = first_of(machine, HWLOC_OBJ_NUMANODE); node; node = node->next_cousin) {
    if (topology->node_count == KK_MAX_NODES)
      return kk_fail(status, KK_FAILED, "the limit is %d NUMA nodes", KK_MAX_NODES);
    cpus[topology->node_count] = node->cpuset;
    topology->nodes[topology->node_count++] =
        (kk_numa_node){.id = (int)node->os_index, .memory = node->attr->numanode.local_memory};
  }
  int in_core = 0;
  for (hwloc_obj_t thread = first_of(machine, HWLOC_OBJ_PU); thread; thread = thread->next_cousin) {
    const bool continues = thread->prev_cousin && core_of(thread->prev_cousin) == core_of(thread);
    in_core = continues ? in_core + 1 : 1;
    if (in_core > topology->threads_per_core)
      topology->threads_per_core = in_core;
    int home = 0;
    while (home < topology->node_count && !hwloc.has(cpus[home], thread->os_index))
      home++;
    // A container may have CPUs without their node's memory.
    kk_numa_node *node = &topology->nodes[home < topology->node_count ? home : 0];
    node->threads++;
    node->cores += !continues;
  }
  return true;
}

bool kk_topology_read(kk_topology *topology, kk_status *status) {
  // These start other drivers, or, in x86's case, move the calling thread over every CPU.
  static const char *const unwanted[] = {"x86", "opencl", "cuda",     "nvml",
                                         "gl",  "rsmi",   "levelzero"};
  hwloc_topology_t machine = NULL;
  if (!kk_hwloc_present(status))
    return false;
  if (hwloc.init(&machine) != 0)
    return kk_fail(status, KK_FAILED, "hwloc cannot start: %s", strerror(errno));
  for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
    hwloc.set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, unwanted[i]);
  const bool loaded =
      hwloc.load(machine) == 0
          ? count(machine, topology, status)
          : kk_fail(status, KK_FAILED, "hwloc cannot read the machine (check HWLOC_*)");
  hwloc.destroy(machine);
  return loaded;
}
