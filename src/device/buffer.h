// Reference-counted memory. Owned and borrowed buffers differ only in their deleter.
#ifndef KK_DEVICE_BUFFER_H
#define KK_DEVICE_BUFFER_H

#include "base/array.h"
#include "device/pool.h"
#include "device/services.h"

#include <stdatomic.h>

// What deferred work has to do with a buffer. src/fusion keeps this.
typedef struct {
  struct kk_node *producer; // of its elements; until that has run, it has no memory
  struct kk_input *readers; // the newest first
  uint64_t last_change;     // the place in the queue where its readers last expired
  int assignments;
  int references; // of the buffer's, those that the queue holds
} kk_deferrals;

struct kk_buffer {
  void *data;
  size_t bytes;
  kk_block block; // if it came from the pool
  kk_space space;
  atomic_size_t references;
  void (*deleter)(kk_buffer *buffer); // NULL when there is nothing to do
  void *context;                      // the deleter's
  bool read_only;
  bool is_private; // only one Lua state can see or change its memory, and only through views
  kk_deferrals deferred;
  kk_buffer *lender; // kept alive by this one; may be NULL
  const char *label;
};

// Each gives one reference, or NULL and a status. `zeroed`, if not NULL, tells whether the new
// memory happens to hold zeros already.
kk_buffer *kk_buffer_allocate(const kk_call *call, size_t bytes, const char *label, bool *zeroed);
kk_buffer *kk_buffer_borrow(const kk_call *call, void *data, size_t bytes, const char *label);

// For a buffer that was borrowed with no memory. The second undoes the first.
bool kk_buffer_take_memory(const kk_call *call, kk_buffer *buffer);
void kk_buffer_give_up_memory(kk_buffer *buffer);

// Of two owned buffers of one size and space.
void kk_buffer_swap_memory(kk_buffer *a, kk_buffer *b);

void kk_buffer_retain(kk_buffer *buffer);
void kk_buffer_release(kk_buffer *buffer); // accepts NULL

typedef struct {
  size_t used, peak;
} kk_usage;

// The bytes in owned buffers, across the process. KK_SPACE_COUNT gives all spaces together.
kk_usage kk_buffer_usage(kk_space space);

#endif
