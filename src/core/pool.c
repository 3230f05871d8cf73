#include "core/pool.h"

#include "core/runtime.h"
#include "sys/limits.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  ALIGNMENT = 64,
  MAPPED_FROM = 128 << 10, // smaller host blocks are malloc's to keep
  HUGE_PAGES_FROM = 4 << 20,
  MOST_UNCHECKED = 64 << 20, // reading /proc costs more than a smaller block does
  HOST_KEPT_BYTES = 512 << 20,
  KEPT_BLOCKS = 256,
  PAGE_BYTES = 4096,
  STAGGER_BYTES = 17 * ALIGNMENT,
};

typedef struct {
  kk_block kept[KEPT_BLOCKS]; // oldest first
  int count;
  size_t kept_bytes;
} shelf;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shelf shelves[KK_MEMORY_COUNT];
static atomic_size_t promised_bytes;
static atomic_llong unchecked_bytes_left = MOST_UNCHECKED;
static atomic_size_t mappings;
static bool pooling;

// KK_POOL=0 gives every view an allocation of its exact size, so that sanitizers see overruns.
__attribute__((constructor)) static void read_switch(void) {
  const char *setting = getenv("KK_POOL");
  pooling = !setting || strcmp(setting, "0") != 0;
}

void kk_pool_lock(void) { pthread_mutex_lock(&lock); }
void kk_pool_unlock(void) { pthread_mutex_unlock(&lock); }

static bool is_pooled(kk_memory memory, size_t bytes) {
  return pooling && (memory != KK_HOST_MEMORY || bytes >= MAPPED_FROM);
}

// Eight sizes to each doubling, so that near misses share blocks; finer where waste would hurt.
static size_t size_class(size_t bytes) {
  size_t step = 512;
  while (step * 16 <= bytes && step < (64 << 20))
    step *= 2;
  return (bytes + step - 1) / step * step;
}

static bool refuse(double bytes, double available, kk_status *status) {
  return kk_fail(status, KK_NO_MEMORY, "out of memory: %s are needed, and the host has %s to spare",
                 kk_bytes_phrase(bytes).text, kk_bytes_phrase(available).text);
}

// Small requests add up, so the machine is asked again once they have come to half of its answer.
bool kk_host_has_room(double bytes, kk_status *status) {
  if (bytes < MAPPED_FROM ||
      (bytes < MOST_UNCHECKED &&
       atomic_fetch_sub(&unchecked_bytes_left, (long long)bytes) > (long long)bytes))
    return true;
  const double available = (double)kk_memory_available();
  unchecked_bytes_left = (long long)fmin(MOST_UNCHECKED, (available - bytes) / 2);
  return bytes <= available || refuse(bytes, available, status);
}

// Linux promises memory that it does not have, and kills the process that then touches it. So count
// what is mapped but not yet touched, too.
bool kk_host_promise(size_t bytes, kk_status *status) {
  const double unpromised = (double)kk_runtime_capacity(KK_HOST_MEMORY) - (double)promised_bytes;
  if (!kk_host_has_room((double)bytes, status))
    return false;
  if ((double)bytes > unpromised)
    return refuse((double)bytes, fmax(0, unpromised), status);
  promised_bytes += bytes;
  return true;
}

void kk_host_release(size_t bytes) { promised_bytes -= bytes; }

static bool map_host_block(kk_block *block, kk_status *status) {
  if (!kk_host_promise(block->capacity, status))
    return false;
  const size_t length = block->capacity + PAGE_BYTES;
  char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    kk_host_release(block->capacity);
    return kk_fail(status, KK_NO_MEMORY, "out of memory: the system refused %s",
                   kk_bytes_phrase((double)block->capacity).text);
  }
  if (block->capacity >= HUGE_PAGES_FROM)
    madvise(start, length, MADV_HUGEPAGE);
  // A CPU stalls a load whose address matches a recent store's within a page. With all blocks at
  // one offset, that halves the speed of a stencil.
  block->data = start + mappings++ * STAGGER_BYTES % PAGE_BYTES;
  block->zeroed = true;
  return true;
}

static bool allocate(const kk_call *call, kk_block *block) {
  // Whole words, since a GPU's atomic operation on a narrower element works on the word around it.
  if (kk_memory_of(call->space) != KK_HOST_MEMORY)
    return KK_ENGINE(call, allocate, (block->capacity + 3) / 4 * 4, &block->data);
  if (is_pooled(KK_HOST_MEMORY, block->capacity))
    return map_host_block(block, call->status);
  return kk_host_has_room((double)block->capacity, call->status) &&
         (posix_memalign(&block->data, ALIGNMENT, block->capacity) == 0 ||
          kk_fail(call->status, KK_NO_MEMORY, "out of memory"));
}

static void deallocate(kk_memory memory, kk_block block) {
  if (memory != KK_HOST_MEMORY) {
    // This fails only when the device is lost, and its memory with it.
    kk_status ignored;
    const kk_call call = {.space = memory == KK_CUDA_MEMORY ? KK_CUDA : KK_OPENCL,
                          .status = &ignored};
    (void)KK_ENGINE(&call, deallocate, block.data);
  } else if (is_pooled(memory, block.capacity)) {
    munmap((char *)block.data - (uintptr_t)block.data % PAGE_BYTES, block.capacity + PAGE_BYTES);
    kk_host_release(block.capacity);
  } else {
    free(block.data);
  }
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
  kk_pool_lock();
  int index = from->count - 1;
  while (index >= 0 && from->kept[index].capacity != block->capacity)
    index--;
  if (index >= 0)
    block->data = remove_from(from, index).data;
  kk_pool_unlock();
  return index >= 0;
}

// Returns with the lock held. It is let go around each deallocation, which may wait for the GPU.
static void lock_and_shrink(kk_memory memory, size_t most_bytes, int most_blocks) {
  shelf *from = &shelves[memory];
  kk_pool_lock();
  while (from->kept_bytes > most_bytes || from->count > most_blocks) {
    kk_block oldest = remove_from(from, 0);
    kk_pool_unlock();
    deallocate(memory, oldest);
    kk_pool_lock();
  }
}

void kk_pool_trim(kk_memory memory) {
  lock_and_shrink(memory, 0, 0);
  kk_pool_unlock();
}

bool kk_pool_take(const kk_call *call, size_t bytes, kk_block *block) {
  kk_memory memory = kk_memory_of(call->space);
  bytes = bytes ? bytes : 1;
  bool pooled = is_pooled(memory, bytes);
  *block = (kk_block){.capacity = pooled ? size_class(bytes) : bytes};
  if ((pooled && take_kept(memory, block)) || allocate(call, block))
    return true;
  if (call->status->code != KK_NO_MEMORY)
    return false;
  kk_pool_trim(memory);
  return allocate(call, block);
}

static size_t most_kept_bytes(kk_memory memory) {
  size_t capacity = kk_runtime_capacity(memory);
  if (memory != KK_HOST_MEMORY)
    return capacity / 4;
  return capacity / 16 < HOST_KEPT_BYTES ? capacity / 16 : HOST_KEPT_BYTES;
}

void kk_pool_give_back(kk_memory memory, kk_block block) {
  size_t most_bytes = most_kept_bytes(memory);
  if (!is_pooled(memory, block.capacity) || block.capacity > most_bytes) {
    deallocate(memory, block);
    return;
  }
  shelf *onto = &shelves[memory];
  lock_and_shrink(memory, most_bytes - block.capacity, KEPT_BLOCKS - 1);
  onto->kept[onto->count++] = block;
  onto->kept_bytes += block.capacity;
  kk_pool_unlock();
}
