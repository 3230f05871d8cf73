#include "core/buffer.h"

#include "core/pool.h"
#include "core/runtime.h"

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
  const kk_engine *engine = kk_runtime_engine(buffer->space);
  if (engine && engine->announce)
    engine->announce(buffer->label, buffer->data, buffer->bytes, allocated);
}

static void delete_owned(kk_buffer *buffer) {
  announce(buffer, false);
  accounts[buffer->space].used -= buffer->bytes;
  accounts[KK_SPACE_COUNT].used -= buffer->bytes;
  kk_pool_give_back(kk_memory_of(buffer->space),
                    (kk_block){.data = buffer->data, .capacity = buffer->capacity});
}

kk_buffer *kk_buffer_borrow(const kk_call *call, void *data, size_t bytes, const char *label) {
  if (!kk_runtime_start(call->space, call->status))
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

kk_buffer *kk_buffer_allocate(const kk_call *call, size_t bytes, const char *label, bool *zeroed) {
  kk_buffer *buffer = kk_buffer_borrow(call, NULL, bytes, label);
  kk_block block;
  if (!buffer || !kk_pool_take(call, bytes, &block)) {
    free(buffer);
    return NULL;
  }
  buffer->data = block.data;
  buffer->capacity = block.capacity;
  buffer->deleter = delete_owned;
  charge(&accounts[call->space], bytes);
  charge(&accounts[KK_SPACE_COUNT], bytes);
  announce(buffer, true);
  if (zeroed)
    *zeroed = block.zeroed;
  return buffer;
}

void kk_buffer_retain(kk_buffer *buffer) { buffer->references++; }

void kk_buffer_release(kk_buffer *buffer) {
  while (buffer && atomic_fetch_sub(&buffer->references, 1) == 1) {
    kk_buffer *lender = buffer->lender;
    if (buffer->deleter)
      buffer->deleter(buffer);
    free(buffer);
    buffer = lender;
  }
}
