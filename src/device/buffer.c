#include "device/buffer.h"

#include "device/device.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  atomic_size_t used, peak;
} account;

static account accounts[KK_SPACE_COUNT + 1];

static void charge(account *to, size_t bytes) {
  size_t used = atomic_fetch_add(&to->used, bytes) + bytes;
  size_t peak = to->peak;
  while (peak < used && !atomic_compare_exchange_weak(&to->peak, &peak, used))
    continue;
}

kk_usage kk_buffer_usage(kk_space space) {
  return (kk_usage){accounts[space].used, accounts[space].peak};
}

static void announce(const kk_buffer *buffer, bool allocated) {
  const kk_engine *engine = kk_engine_of(buffer->space);
  if (engine && engine->announce)
    engine->announce(buffer->label, buffer->data, buffer->bytes, allocated);
}

void kk_buffer_give_up_memory(kk_buffer *buffer) {
  announce(buffer, false);
  accounts[buffer->space].used -= buffer->bytes;
  accounts[KK_SPACE_COUNT].used -= buffer->bytes;
  kk_pool_give_back(kk_memory_of(buffer->space), buffer->block);
  buffer->data = NULL;
  buffer->deleter = NULL;
}

kk_buffer *kk_buffer_borrow(const kk_call *call, void *data, size_t bytes, const char *label) {
  if (!kk_device_start(call->space, call->status))
    return NULL;
  size_t label_size = strlen(label) + 1;
  kk_buffer *buffer = malloc(sizeof *buffer + label_size);
  if (!buffer) {
    kk_fail(call->status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  *buffer = (kk_buffer){.data = data, .bytes = bytes, .space = call->space, .references = 1};
  buffer->label = memcpy(buffer + 1, label, label_size);
  return buffer;
}

bool kk_buffer_take_memory(const kk_call *call, kk_buffer *buffer) {
  if (!kk_pool_take(call, buffer->bytes, &buffer->block))
    return false;
  buffer->data = buffer->block.data;
  buffer->deleter = kk_buffer_give_up_memory;
  charge(&accounts[buffer->space], buffer->bytes);
  charge(&accounts[KK_SPACE_COUNT], buffer->bytes);
  announce(buffer, true);
  return true;
}

kk_buffer *kk_buffer_allocate(const kk_call *call, size_t bytes, const char *label, bool *zeroed) {
  kk_buffer *buffer = kk_buffer_borrow(call, NULL, bytes, label);
  if (!buffer || !kk_buffer_take_memory(call, buffer)) {
    free(buffer);
    return NULL;
  }
  buffer->is_private = true;
  if (zeroed)
    *zeroed = buffer->block.zeroed;
  return buffer;
}

void kk_buffer_swap_memory(kk_buffer *a, kk_buffer *b) {
  announce(a, false);
  announce(b, false);
  const kk_block block = a->block;
  a->block = b->block;
  b->block = block;
  a->data = a->block.data;
  b->data = b->block.data;
  announce(a, true);
  announce(b, true);
}

// Gives the new count. An atomic update takes as long as the rest of recording an operand.
static size_t count_references(kk_buffer *buffer, size_t change) {
  if (!buffer->is_private)
    return atomic_fetch_add(&buffer->references, change) + change;
  const size_t count = atomic_load_explicit(&buffer->references, memory_order_relaxed) + change;
  atomic_store_explicit(&buffer->references, count, memory_order_relaxed);
  return count;
}

void kk_buffer_retain(kk_buffer *buffer) { count_references(buffer, 1); }

void kk_buffer_release(kk_buffer *buffer) {
  while (buffer && count_references(buffer, SIZE_MAX) == 0) {
    kk_buffer *lender = buffer->lender;
    if (buffer->deleter)
      buffer->deleter(buffer);
    free(buffer);
    buffer = lender;
  }
}
