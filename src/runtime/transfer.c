#include "runtime/transfer.h"

#include "device/device.h"

// A driver passes ordinary memory through pinned memory too, but on one thread. Here the host's
// threads fill or empty one half of the stage while the device works on the other.
enum { LEAST_STAGED = 2 * KK_STAGE_BYTES };

typedef struct {
  char *to;
  const char *from;
  size_t bytes;
  char *stage;
} passage;

static bool copy_bytes(const kk_call *call, void *to, const void *from, size_t bytes) {
  const kk_array target = {to, KK_UINT8, 1, {(int64_t)bytes}, {1}};
  const kk_array source = {(void *)from, KK_UINT8, 1, {(int64_t)bytes}, {1}};
  return KK_ENGINE(call, copy, &target, &source);
}

// Into the stage, or out of it. Does nothing if there is no such piece.
static bool move_piece(const kk_call *call, const passage *way, int64_t piece, bool enters) {
  const size_t done = (size_t)piece * KK_STAGE_BYTES;
  if (piece < 0 || done >= way->bytes)
    return true;
  char *half = way->stage + piece % 2 * KK_STAGE_BYTES;
  const size_t bytes = way->bytes - done < KK_STAGE_BYTES ? way->bytes - done : KK_STAGE_BYTES;
  return enters ? copy_bytes(call, half, way->from + done, bytes)
                : copy_bytes(call, way->to + done, half, bytes);
}

static bool pass_through(const kk_call *call, kk_space host, bool uploads, const passage *way) {
  kk_call on_host = kk_call_on(call, host);
  on_host.watcher.report = NULL;
  bool passed = true;
  for (int64_t piece = 0; passed && piece <= kk_divide_up((int64_t)way->bytes, KK_STAGE_BYTES);
       piece++) {
    passed = move_piece(call, way, uploads ? piece - 1 : piece, !uploads) &&
             move_piece(&on_host, way, uploads ? piece : piece - 1, uploads);
    passed &= kk_device_fence(call);
  }
  return passed;
}

static bool transfer(const kk_call *call, kk_space host, bool uploads, passage *way) {
  const kk_device *device = kk_device_of(call->space);
  const bool may_stage = device->stage && host != KK_SERIAL && way->bytes >= LEAST_STAGED;
  // Memory that the device knows of is pinned already.
  if (may_stage && !device->check_pointer(call, uploads ? way->from : way->to))
    way->stage = device->stage();
  return way->stage ? pass_through(call, host, uploads, way)
                    : device->transfer(call, way->to, way->from, way->bytes);
}

bool kk_transfer(const kk_call *call, kk_space host, bool uploads, void *to, const void *from,
                 size_t bytes) {
  return kk_device_start(host, call->status) &&
         KK_ON_DEVICE(call, transfer(call, host, uploads, &(passage){to, from, bytes, NULL}));
}
