#include "backends/opencl/memory.h"

#include "sys/host_memory.h"

#include <stdlib.h>

// An address is a tag, a slot and an offset. The offset starts half way up its range, since an
// empty view may begin before its buffer.
enum { OFFSET_BITS = 40, MOST_SLOTS = 1 << 22 };
static const uintptr_t tag = (uintptr_t)1 << 62, origin = (uintptr_t)1 << (OFFSET_BITS - 1);

typedef struct {
  cl_mem buffer;
  size_t bytes;
  int next_free;
} slot;

static slot *slots;
static int slot_count, first_free = -1;
static size_t allocated;

static uintptr_t slot_of(const void *address) { return ((uintptr_t)address ^ tag) >> OFFSET_BITS; }

bool kk_cl_is_address(const void *pointer) { return slot_of(pointer) < MOST_SLOTS; }

kk_cl_place kk_cl_locate(const void *address) {
  if (slot_of(address) >= (uintptr_t)slot_count)
    return (kk_cl_place){NULL, 0};
  return (kk_cl_place){slots[slot_of(address)].buffer,
                       (cl_long)((uintptr_t)address % (2 * origin) - origin)};
}

static bool add_slots(kk_status *status) {
  const int count = slot_count ? 2 * slot_count : 64;
  slot *more = count <= MOST_SLOTS ? realloc(slots, (size_t)count * sizeof *more) : NULL;
  if (!more)
    return kk_fail(status, KK_NO_MEMORY, "out of memory: opencl has %d views already", slot_count);
  for (slots = more; slot_count < count; first_free = slot_count++)
    slots[slot_count] = (slot){NULL, 0, first_free};
  return true;
}

// Drivers allocate at first use, which is too late to refuse.
static bool has_room(size_t bytes, kk_status *status) {
  const kk_cl_device *device = kk_cl_current.device;
  const size_t largest = device->largest_buffer < origin ? device->largest_buffer : origin - 1;
  if (bytes > largest || allocated + bytes > device->memory)
    return kk_fail(status, KK_NO_MEMORY,
                   "out of memory: %s are needed, and the OpenCL device has %s to spare, and up to "
                   "%s for one view",
                   kk_bytes_phrase((double)bytes).text,
                   kk_bytes_phrase((double)(device->memory - allocated)).text,
                   kk_bytes_phrase((double)largest).text);
  return !(device->type & CL_DEVICE_TYPE_CPU) || kk_host_has_room((double)bytes, status);
}

bool kk_cl_allocate(const kk_call *call, size_t bytes, void **data) {
  if (!has_room(bytes, call->status) || (first_free < 0 && !add_slots(call->status)))
    return false;
  cl_int error = 0;
  cl_mem buffer = kk_cl.CreateBuffer(kk_cl_current.context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  if (!kk_cl_check(error, call->status))
    return false;
  const int taken = first_free;
  first_free = slots[taken].next_free;
  slots[taken] = (slot){buffer, bytes, -1};
  allocated += bytes;
  kk_cl_current.holders++;
  *data =
      (void *)(tag | (uintptr_t)taken << OFFSET_BITS | origin); // NOLINT(performance-no-int-to-ptr)
  return true;
}

// The driver keeps the memory for as long as queued work needs it, so a large one is waited for.
bool kk_cl_deallocate(const kk_call *call, void *data) {
  enum { AWAITED_FROM = 64 << 20 };
  slot *freed = &slots[slot_of(data)];
  const bool waited = freed->bytes < AWAITED_FROM || kk_cl_fence(call);
  kk_cl.ReleaseMemObject(freed->buffer);
  allocated -= freed->bytes;
  kk_cl_current.holders--;
  *freed = (slot){NULL, 0, first_free};
  first_free = (int)slot_of(data);
  return waited;
}

bool kk_cl_transfer(const kk_call *call, void *to, const void *from, size_t bytes) {
  const kk_cl_place target = kk_cl_locate(to), source = kk_cl_locate(from);
  cl_command_queue queue = kk_cl_queue_for(call);
  const cl_int error =
      target.buffer ? kk_cl.EnqueueWriteBuffer(queue, target.buffer, CL_TRUE, (size_t)target.offset,
                                               bytes, from, 0, NULL, NULL)
                    : kk_cl.EnqueueReadBuffer(queue, source.buffer, CL_TRUE, (size_t)source.offset,
                                              bytes, to, 0, NULL, NULL);
  if (!target.buffer)
    kk_cl_count_wait();
  return kk_cl_check(error, call->status);
}

bool kk_cl_check_pointer(const kk_call *call, const void *pointer) {
  return kk_cl_locate(pointer).buffer ||
         kk_fail(call->status, KK_INVALID, "the pointer is not that of a view on opencl");
}

bool kk_cl_copy_bytes(const kk_call *call, kk_cl_place to, kk_cl_place from, size_t bytes) {
  return kk_cl_check(kk_cl.EnqueueCopyBuffer(kk_cl_queue_for(call), from.buffer, to.buffer,
                                             (size_t)from.offset, (size_t)to.offset, bytes, 0, NULL,
                                             NULL),
                     call->status);
}
