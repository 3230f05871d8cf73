// One process's hold on a shared region: its presence, its counters, and the region's name.
#ifndef KK_IPC_REGION_H
#define KK_IPC_REGION_H

#include "ipc/region_memory.h"

typedef enum { KK_CREATOR, KK_OPENER, KK_BYSTANDER } kk_role;

typedef struct kk_region {
  kk_region_memory *memory;
  char name[KK_LONGEST_REGION_NAME + 1];
  bool read_only;

  kk_role role; // a forked child is a bystander: it can use the region, but no one misses it
  int presence; // the descriptor that holds its lock
  int place;    // an opener's
  uint32_t deaths_seen, channel_deaths_seen[KK_REGION_CHANNELS];
  struct kk_region *previous, *next;
} kk_region;

// Each gives NULL and a status on failure.

// In the call's space. Holds `contents`, or else `bytes` zeros.
kk_region *kk_region_create(const kk_call *call, const char *name, size_t bytes,
                            const kk_view *contents);
// Waits up to `timeout` seconds for the region to exist.
kk_region *kk_region_open(const kk_call *call, const char *name, double timeout);

void kk_region_close(kk_region *region);
void kk_region_remove_name(const kk_region *region);

// Channels count from 0 here. Gives the new count.
int64_t kk_region_post(kk_region *region, int channel);

typedef enum { KK_REACHED, KK_TIMED_OUT, KK_CLOSED, KK_PEER_DIED } kk_wait_outcome;

typedef struct {
  int channel;
  int64_t count; // wanted, and then reached
  double timeout;
  kk_wait_outcome outcome;
} kk_wait;

// False only when interrupted.
bool kk_region_wait(const kk_call *call, kk_region *region, kk_wait *wait);

#endif
