// Whether the host has memory to spare. Linux promises memory that it lacks, and kills the process
// that then touches it, so we ask first.
#ifndef KK_SYS_HOST_MEMORY_H
#define KK_SYS_HOST_MEMORY_H

#include "base/status.h"

// Physical memory, or the process's limit if that is less.
size_t kk_host_capacity(void);

// Whether the host can spare this much more, for Lua's own heap too.
bool kk_host_has_room(double bytes, kk_status *status);

// The same for memory that is about to be mapped, which then counts, touched or not, until it is
// released.
bool kk_host_promise(size_t bytes, kk_status *status);
void kk_host_release(size_t bytes);

#endif
