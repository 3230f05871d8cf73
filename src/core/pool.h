// Where owned memory comes from. Freed blocks are kept for reuse: asking CUDA for one waits for the
// GPU, and a fresh host block costs a page fault for every page.
//
// A GPU block may be reused while work on it is still queued: a new view is first written on the
// default stream, which waits for all earlier work, on users' streams too.
#ifndef KK_CORE_POOL_H
#define KK_CORE_POOL_H

#include "core/engine.h"

typedef struct {
  void *data;
  size_t capacity;
  bool zeroed;
} kk_block;

// The call's space must have been started.
bool kk_pool_take(const kk_call *call, size_t bytes, kk_block *block);
void kk_pool_give_back(kk_memory memory, kk_block block);

// Returns every kept block to the system.
void kk_pool_trim(kk_memory memory);

// Whether the host can spare this much more, for Lua's own heap too.
bool kk_host_has_room(double bytes, kk_status *status);

// The same for memory that is about to be mapped, which then counts until it is released.
bool kk_host_promise(size_t bytes, kk_status *status);
void kk_host_release(size_t bytes);

// For fork handlers.
void kk_pool_lock(void);
void kk_pool_unlock(void);

#endif
