// Reference-counted memory. Owned and borrowed buffers differ only in their deleter.
#ifndef KK_CORE_BUFFER_H
#define KK_CORE_BUFFER_H

#include "core/engine.h"

#include <stdatomic.h>

struct kk_buffer {
  void *data;
  size_t bytes;
  size_t capacity; // of the pool's block
  kk_space space;
  atomic_size_t references;
  void (*deleter)(kk_buffer *buffer); // NULL when there is nothing to do
  void *context;                      // the deleter's
  bool read_only;
  kk_buffer *lender; // kept alive by this one; may be NULL
  const char *label;
};

// Each gives one reference, or NULL and a status. `zeroed`, if not NULL, tells whether the new
// memory happens to hold zeros already.
kk_buffer *kk_buffer_allocate(const kk_call *call, size_t bytes, const char *label, bool *zeroed);
kk_buffer *kk_buffer_borrow(const kk_call *call, void *data, size_t bytes, const char *label);

void kk_buffer_retain(kk_buffer *buffer);
void kk_buffer_release(kk_buffer *buffer); // accepts NULL

typedef struct {
  size_t used, peak;
} kk_usage;

// The bytes in owned buffers, across the process. KK_SPACE_COUNT gives all spaces together.
kk_usage kk_buffer_usage(kk_space space);

#endif
