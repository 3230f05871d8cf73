#include "sys/host_memory.h"

#include "sys/limits.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
  NEVER_CHECKED = 128 << 10,
  MOST_UNCHECKED = 64 << 20, // reading /proc costs more than a smaller block does
};

static size_t capacity;
static atomic_size_t promised_bytes;
static atomic_llong unchecked_bytes_left = MOST_UNCHECKED;

static void measure(void) { capacity = kk_memory_limit(); }

size_t kk_host_capacity(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, measure);
  return capacity;
}

static bool refuse(double bytes, double available, kk_status *status) {
  return kk_fail(status, KK_NO_MEMORY, "out of memory: %s are needed, and the host has %s to spare",
                 kk_bytes_phrase(bytes).text, kk_bytes_phrase(available).text);
}

// Small requests add up, so the machine is asked again once they have come to half of its answer.
bool kk_host_has_room(double bytes, kk_status *status) {
  if (bytes < NEVER_CHECKED ||
      (bytes < MOST_UNCHECKED &&
       atomic_fetch_sub(&unchecked_bytes_left, (long long)bytes) > (long long)bytes))
    return true;
  const double available = (double)kk_memory_available();
  unchecked_bytes_left = (long long)fmin(MOST_UNCHECKED, (available - bytes) / 2);
  return bytes <= available || refuse(bytes, available, status);
}

bool kk_host_promise(size_t bytes, kk_status *status) {
  const double unpromised = (double)kk_host_capacity() - (double)promised_bytes;
  if (!kk_host_has_room((double)bytes, status))
    return false;
  if ((double)bytes > unpromised)
    return refuse((double)bytes, fmax(0, unpromised), status);
  promised_bytes += bytes;
  return true;
}

void kk_host_release(size_t bytes) { promised_bytes -= bytes; }
