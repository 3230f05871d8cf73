// A shared region's memory in this process. There is one mapping however often the region is
// opened, so that its views' overlaps show in their addresses, and CUDA is never asked to import
// its own.
#ifndef KK_IPC_REGION_MEMORY_H
#define KK_IPC_REGION_MEMORY_H

#include "ipc/region_file.h"
#include "runtime/view.h"

typedef struct kk_region_memory {
  kk_region_header *header;
  int file; // holds no lock that shows presence, so it sees them all
  void *data;
  size_t size;
  uint64_t id;
  kk_space space;
  bool has_plan;
  kk_view_plan plan; // what it was created from

  uint64_t inode;
  size_t mapped_bytes;
  size_t promised_bytes; // of host memory, by its creator
  bool exported;         // its GPU memory is this process's
  size_t references;
  struct kk_region_memory *next;
} kk_region_memory;

// Fails unless a region can be in the call's space.
bool kk_region_memory_fits(const kk_call *call);

// Each gives one reference, or NULL and a status. `file` stays the caller's.

// Zeroed, in the call's space, in an empty file. `plan` may be NULL.
kk_region_memory *kk_region_memory_create(const kk_call *call, const char *name, int file,
                                          size_t bytes, const kk_view_plan *plan);
kk_region_memory *kk_region_memory_open(const kk_call *call, const char *name, int file);

void kk_region_memory_release(kk_region_memory *memory); // accepts NULL

// Creates `view`, which keeps the memory alive.
bool kk_region_memory_view(const kk_call *call, kk_region_memory *memory, int64_t offset,
                           const kk_view_plan *plan, bool read_only, kk_view *view);

#endif
