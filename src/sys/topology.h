// The machine's NUMA nodes, cores and hardware threads, from hwloc.
#ifndef KK_SYS_TOPOLOGY_H
#define KK_SYS_TOPOLOGY_H

#include "base/status.h"

#include <stdint.h>

// Linux's own limit.
enum { KK_MAX_NODES = 1024 };

typedef struct {
  int id; // the operating system's
  int cores, threads;
  uint64_t memory;
} kk_numa_node;

typedef struct {
  int threads_per_core; // of the core that has most
  int node_count;
  kk_numa_node nodes[KK_MAX_NODES];
} kk_topology;

bool kk_hwloc_present(kk_status *status);

// Where nodes share CPUs, as high-bandwidth memory does, the first has them and the rest have none.
bool kk_topology_read(kk_topology *topology, kk_status *status);

#endif
