// Runs deferred work, with the collections that tell which of it is garbage. So each of these may
// run finalizers, which may close any view.
#ifndef KK_BIND_COMMON_SETTLE_H
#define KK_BIND_COMMON_SETTLE_H

#include "bind/common/frame.h"

typedef enum {
  KK_TO_READ,
  KK_TO_WRITE,
  KK_TO_EXPOSE, // to code that may keep its address; nothing is deferred over it again
} kk_purpose;

void kk_settle_buffer(const kk_frame *frame, kk_buffer *buffer, kk_purpose purpose);

// All that the script can reach, on the space's device; or on each, for KK_SPACE_COUNT.
void kk_finish_deferred(const kk_frame *frame, kk_space space);

// Runs the older part of the space's queue, if that is full. Gives the queue.
kk_queue *kk_queue_with_room(const kk_frame *frame, kk_space space);

// Collects if that is due, and then lets go of large views that only deferred work still holds.
void kk_tidy_memory(const kk_frame *frame);

// For when memory has run out. Frees all that it can.
void kk_reclaim_memory(const kk_frame *frame);

#endif
