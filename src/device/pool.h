// Where owned memory comes from. Freed blocks are kept for reuse: asking CUDA for one waits for the
// GPU, and a fresh host block costs a page fault for every page.
//
// A device's block may be reused while work on it is still queued. Each back end keeps all our work
// in one order, whichever stream it is on, so the block's next user comes after its last.
#ifndef KK_DEVICE_POOL_H
#define KK_DEVICE_POOL_H

#include "base/call.h"

typedef struct kk_block {
  void *data;
  size_t capacity;
  bool is_pooled; // it will be kept once it is freed, if there is room
  bool zeroed;
} kk_block;

// The call's space must have been started.
bool kk_pool_take(const kk_call *call, size_t bytes, kk_block *block);
void kk_pool_give_back(kk_memory memory, kk_block block);

// Returns every kept block to the system.
void kk_pool_trim(kk_memory memory);

#endif
