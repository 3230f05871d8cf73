#include "backends/cpu/memory.h"

#include "sys/host_memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  ALIGNMENT = 64,
  MAPPED_FROM = 128 << 10,
  HUGE_PAGES_FROM = 4 << 20,
  MOST_KEPT_BYTES = 512 << 20,
  PAGE_BYTES = 4096,
  STAGGER_BYTES = 17 * ALIGNMENT,
};

static atomic_size_t mappings;

size_t kk_cpu_most_kept_bytes(void) {
  const size_t share = kk_host_capacity() / 16;
  return share < MOST_KEPT_BYTES ? share : MOST_KEPT_BYTES;
}

static bool is_mapped(const kk_block *block) {
  return block->is_pooled && block->capacity >= MAPPED_FROM;
}

static bool map(kk_block *block, kk_status *status) {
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

bool kk_cpu_allocate(const kk_call *call, kk_block *block) {
  if (is_mapped(block))
    return map(block, call->status);
  return kk_host_has_room((double)block->capacity, call->status) &&
         (posix_memalign(&block->data, ALIGNMENT, block->capacity) == 0 ||
          kk_fail(call->status, KK_NO_MEMORY, "out of memory"));
}

bool kk_cpu_deallocate(const kk_call *call, const kk_block *block) {
  (void)call;
  if (is_mapped(block)) {
    munmap((char *)block->data - (uintptr_t)block->data % PAGE_BYTES, block->capacity + PAGE_BYTES);
    kk_host_release(block->capacity);
  } else {
    free(block->data);
  }
  return true;
}
