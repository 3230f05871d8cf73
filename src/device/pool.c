#include "device/pool.h"

#include "device/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Large blocks are few, and the oldest goes first. Small ones come by the thousand, and are stacked
// by size.
enum { KEPT_BLOCKS = 256, SMALL_STEP = 64, LARGEST_SMALL = 120 << 10, MOST_SMALL_BYTES = 32 << 20 };

typedef struct {
  void **blocks;
  int count, room;
} stack;

typedef struct {
  kk_block kept[KEPT_BLOCKS]; // oldest first
  int count;
  size_t kept_bytes;
  stack small[LARGEST_SMALL / SMALL_STEP + 1];
  size_t small_bytes;
} shelf;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shelf shelves[KK_MEMORY_COUNT];
static bool pooling;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// KK_POOL=0 gives every view an allocation of its exact size, so that sanitizers see overruns.
__attribute__((constructor)) static void open_pool(void) {
  const char *setting = getenv("KK_POOL");
  pooling = !setting || strcmp(setting, "0") != 0;
  pthread_atfork(take_lock, drop_lock, drop_lock);
}

// Eight sizes to each doubling, so that near misses share blocks; finer where waste would hurt.
static size_t size_class(size_t bytes) {
  size_t step = SMALL_STEP;
  while (step * 16 <= bytes && step < (64 << 20))
    step *= 2;
  return (bytes + step - 1) / step * step;
}

// This fails only when the device is lost, and its memory with it.
static void deallocate(kk_memory memory, kk_block block) {
  kk_status ignored;
  const kk_call call = {.space = kk_space_of(memory), .status = &ignored};
  (void)KK_DEVICE(&call, deallocate, &block);
}

static kk_block remove_from(shelf *from, int index) {
  kk_block block = from->kept[index];
  from->count--;
  from->kept_bytes -= block.capacity;
  memmove(&from->kept[index], &from->kept[index + 1], (size_t)(from->count - index) * sizeof block);
  return block;
}

static bool take_kept(kk_memory memory, kk_block *block) {
  shelf *from = &shelves[memory];
  take_lock();
  if (block->capacity <= LARGEST_SMALL) {
    stack *small = &from->small[block->capacity / SMALL_STEP];
    block->data = small->count > 0 ? small->blocks[--small->count] : NULL;
    from->small_bytes -= block->data ? block->capacity : 0;
    drop_lock();
    return block->data != NULL;
  }
  int index = from->count - 1;
  while (index >= 0 && from->kept[index].capacity != block->capacity)
    index--;
  if (index >= 0)
    block->data = remove_from(from, index).data;
  drop_lock();
  return index >= 0;
}

// Returns with the lock held. It is let go around each deallocation, which may wait for the GPU.
static void lock_and_shrink(kk_memory memory, size_t most_bytes, int most_blocks) {
  shelf *from = &shelves[memory];
  take_lock();
  while (from->kept_bytes > most_bytes || from->count > most_blocks) {
    kk_block oldest = remove_from(from, 0);
    drop_lock();
    deallocate(memory, oldest);
    take_lock();
  }
}

static void trim_small(kk_memory memory) {
  shelf *from = &shelves[memory];
  take_lock();
  for (size_t capacity = 0; capacity <= LARGEST_SMALL && from->small_bytes > 0;
       capacity += SMALL_STEP) {
    const stack taken = from->small[capacity / SMALL_STEP];
    if (!taken.blocks)
      continue;
    from->small[capacity / SMALL_STEP] = (stack){0};
    from->small_bytes -= capacity * (size_t)taken.count;
    drop_lock();
    for (int i = 0; i < taken.count; i++)
      deallocate(memory, (kk_block){taken.blocks[i], capacity, true, false});
    free(taken.blocks);
    take_lock();
  }
  drop_lock();
}

// Gives false if there is no room. Then the stacks are emptied, unless this size is what fills
// them.
static bool keep_small(kk_memory memory, kk_block block) {
  shelf *onto = &shelves[memory];
  stack *small = &onto->small[block.capacity / SMALL_STEP];
  take_lock();
  const bool is_full = onto->small_bytes + block.capacity > MOST_SMALL_BYTES;
  const bool is_stale = is_full && (size_t)small->count * block.capacity < MOST_SMALL_BYTES / 8;
  if (!is_full && small->count == small->room) {
    void **grown = realloc(small->blocks, (size_t)(2 * small->room + 16) * sizeof *grown);
    *small = grown ? (stack){grown, small->count, 2 * small->room + 16} : *small;
  }
  const bool is_kept = !is_full && small->count < small->room;
  if (is_kept) {
    small->blocks[small->count++] = block.data;
    onto->small_bytes += block.capacity;
  }
  drop_lock();
  if (is_stale)
    trim_small(memory);
  return is_kept;
}

void kk_pool_trim(kk_memory memory) {
  trim_small(memory);
  lock_and_shrink(memory, 0, 0);
  drop_lock();
}

bool kk_pool_take(const kk_call *call, size_t bytes, kk_block *block) {
  const kk_memory memory = kk_memory_of(call->space);
  bytes = bytes ? bytes : 1;
  *block = (kk_block){.capacity = pooling ? size_class(bytes) : bytes, .is_pooled = pooling};
  if ((pooling && take_kept(memory, block)) || KK_DEVICE(call, allocate, block))
    return true;
  if (call->status->code != KK_NO_MEMORY)
    return false;
  kk_pool_trim(memory);
  return KK_DEVICE(call, allocate, block);
}

void kk_pool_give_back(kk_memory memory, kk_block block) {
  const bool is_small = block.capacity <= LARGEST_SMALL;
  if (block.is_pooled && is_small && keep_small(memory, block))
    return;
  const size_t most_bytes =
      block.is_pooled && !is_small ? kk_devices[memory]->most_kept_bytes() : 0;
  if (block.capacity > most_bytes) {
    deallocate(memory, block);
    return;
  }
  shelf *onto = &shelves[memory];
  lock_and_shrink(memory, most_bytes - block.capacity, KEPT_BLOCKS - 1);
  onto->kept[onto->count++] = block;
  onto->kept_bytes += block.capacity;
  drop_lock();
}
