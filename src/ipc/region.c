#include "ipc/region.h"

#include "device/device.h"
#include "runtime/copy.h"
#include "sys/profile.h"

#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A death wakes no one, and Ctrl-C's signal may go to another thread, so sleepers look around.
static const double longest_nap = 0.05, nap_between_openings = 0.005;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kk_region held = {.previous = &held, .next = &held};

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

static struct timespec interval(double seconds) {
  return (struct timespec){.tv_nsec = (long)(1e9 * fmax(0, seconds))};
}

static void wake(kk_region_channel *channel) {
  if (channel->sleepers)
    syscall(SYS_futex, &channel->count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

// Returns at once if the count is no longer `seen`.
static void sleep_on(kk_region_channel *channel, int64_t seen, double seconds) {
  const struct timespec nap = interval(seconds);
  channel->sleepers++;
  syscall(SYS_futex, &channel->count, FUTEX_WAIT, (uint32_t)seen, &nap, NULL, 0);
  channel->sleepers--;
}

static void become_bystander(kk_region *region) {
  if (region->presence >= 0)
    close(region->presence);
  region->presence = -1;
  region->role = KK_BYSTANDER;
}

static void leave(kk_region *region) {
  kk_region_header *header = region->memory ? region->memory->header : NULL;
  if (region->role == KK_CREATOR)
    kk_region_file_remove(region->name, region->presence);
  if (region->role == KK_CREATOR && header) {
    header->facts.closed = 1;
    for (int channel = 0; channel < KK_REGION_CHANNELS; channel++)
      wake(&header->channels[channel]);
  } else if (region->role == KK_OPENER && header) {
    header->openers[region->place] = 0;
  }
  become_bystander(region);
}

static void after_fork_in_child(void) {
  for (kk_region *region = held.next; region != &held; region = region->next)
    become_bystander(region);
  drop_lock();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(take_lock, drop_lock, after_fork_in_child);
}

// For os.exit, which does not close the Lua state.
__attribute__((destructor)) static void leave_all(void) {
  take_lock();
  for (kk_region *region = held.next; region != &held; region = region->next)
    leave(region);
  drop_lock();
}

static kk_region *new_region(const char *name, kk_status *status) {
  if (!kk_region_name_check(name, status))
    return NULL;
  kk_region *region = malloc(sizeof *region);
  if (!region) {
    kk_fail(status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  take_lock();
  *region = (kk_region){.role = KK_BYSTANDER, .presence = -1, .previous = &held, .next = held.next};
  held.next = held.next->previous = region;
  drop_lock();
  snprintf(region->name, sizeof region->name, "%s", name);
  return region;
}

void kk_region_close(kk_region *region) {
  take_lock();
  region->previous->next = region->next;
  region->next->previous = region->previous;
  leave(region);
  drop_lock();
  kk_region_memory_release(region->memory);
  free(region);
}

static kk_region *keep_if(bool succeeded, kk_region *region) {
  if (!succeeded)
    kk_region_close(region);
  return succeeded ? region : NULL;
}

void kk_region_remove_name(const kk_region *region) {
  kk_region_file_remove(region->name, region->memory->file);
}

static bool copy_in(const kk_call *call, kk_region_memory *memory, const kk_view *contents) {
  kk_view inside = {0};
  const bool copied = kk_region_memory_view(call, memory, 0, &memory->plan, false, &inside) &&
                      kk_view_copy(call, &inside, contents);
  kk_view_release(&inside);
  return copied;
}

kk_region *kk_region_create(const kk_call *call, const char *name, size_t bytes,
                            const kk_view *contents) {
  kk_region *region = new_region(name, call->status);
  if (!region)
    return NULL;
  region->presence = kk_region_file_create(name, call->status);
  if (region->presence < 0)
    return keep_if(false, region);
  region->role = KK_CREATOR;
  const kk_view_plan plan = contents ? kk_view_plan_like(contents) : (kk_view_plan){0};
  region->memory =
      kk_region_memory_create(call, name, region->presence,
                              contents ? kk_view_bytes(contents) : bytes, contents ? &plan : NULL);
  return keep_if(region->memory && (!contents || copy_in(call, region->memory, contents)) &&
                     kk_device_fence(call) &&
                     kk_lock_byte(region->presence, KK_LOCK_BUSY, KK_UNLOCKED),
                 region);
}

// Frees the places of openers that died, and counts their deaths. Gives how many live.
static int take_census(const kk_region_memory *memory) {
  kk_region_header *header = memory->header;
  int living = 0;
  for (int place = 0; place < KK_REGION_OPENERS; place++) {
    uint32_t opener = header->openers[place];
    if (!opener)
      continue;
    if (kk_byte_is_locked(memory->file, KK_LOCK_OPENERS + place)) {
      living++;
    } else if (atomic_compare_exchange_strong(&header->openers[place], &opener, 0)) {
      header->deaths++;
      for (int channel = 0; channel < KK_REGION_CHANNELS; channel++)
        header->channels[channel].deaths += opener >> channel & 1;
    }
  }
  return living;
}

// Earlier deaths are counted first, since they are no news to a newcomer.
static bool take_place(kk_region *region, kk_status *status) {
  kk_region_header *header = region->memory->header;
  take_census(region->memory);
  for (int channel = 0; channel < KK_REGION_CHANNELS; channel++)
    region->channel_deaths_seen[channel] = header->channels[channel].deaths;
  for (int place = 0; place < KK_REGION_OPENERS; place++) {
    if (header->openers[place] ||
        !kk_lock_byte(region->presence, KK_LOCK_OPENERS + place, KK_EXCLUSIVE))
      continue;
    header->openers[place] = (header->openings++ | 1U << 23) << KK_REGION_CHANNELS;
    region->place = place;
    region->role = KK_OPENER;
    return true;
  }
  return kk_fail(status, KK_NO_MEMORY, "region '%s' is open %d times, which is the limit",
                 region->name, KK_REGION_OPENERS);
}

static kk_region *open_once(const kk_call *call, const char *name) {
  kk_region *region = new_region(name, call->status);
  if (!region)
    return NULL;
  region->presence = kk_region_file_open(name, call->status);
  if (region->presence >= 0)
    region->memory = kk_region_memory_open(call, name, region->presence);
  return keep_if(region->memory && take_place(region, call->status), region);
}

kk_region *kk_region_open(const kk_call *call, const char *name, double timeout) {
  const double deadline = kk_now() + timeout;
  for (;;) {
    kk_region *region = open_once(call, name);
    const double left = deadline - kk_now();
    if (region || call->status->code != KK_CANNOT_OPEN || left <= 0 || !kk_proceed(call))
      return region;
    const struct timespec nap = interval(fmin(left, nap_between_openings));
    nanosleep(&nap, NULL);
  }
}

int64_t kk_region_post(kk_region *region, int channel) {
  kk_region_header *header = region->memory->header;
  if (region->role == KK_OPENER && !(header->openers[region->place] >> channel & 1))
    header->openers[region->place] |= 1U << channel;
  const uint64_t count = ++header->channels[channel].count;
  wake(&header->channels[channel]);
  return (int64_t)count;
}

typedef struct {
  uint32_t any, on_channel;
} deaths;

// An opener's death matters to those who wait on a channel that it posted on, and to the creator
// when no other opener is left.
static bool has_lost_a_peer(const kk_region *region, int channel, deaths *known) {
  const kk_region_header *header = region->memory->header;
  const bool deserted = take_census(region->memory) == 0 && region->role == KK_CREATOR;
  *known = (deaths){header->deaths, header->channels[channel].deaths};
  return !kk_byte_is_locked(region->memory->file, KK_LOCK_CREATOR) ||
         known->on_channel != region->channel_deaths_seen[channel] ||
         (deserted && known->any != region->deaths_seen);
}

bool kk_region_wait(const kk_call *call, kk_region *region, kk_wait *wait) {
  kk_region_header *header = region->memory->header;
  kk_region_channel *channel = &header->channels[wait->channel];
  const double started = kk_now(), deadline = started + wait->timeout;
  double next_look = started + longest_nap;
  // The counter is read after the bad news, so a peer's last post is never missed.
  for (double now = started;;) {
    const bool looks = now >= next_look || now >= deadline;
    deaths known = {0};
    const bool died = looks && (int64_t)channel->count < wait->count &&
                      has_lost_a_peer(region, wait->channel, &known);
    const bool closed = header->facts.closed;
    const int64_t count = (int64_t)channel->count;
    if (count >= wait->count || closed || died || now >= deadline) {
      wait->outcome = count >= wait->count ? KK_REACHED
                      : closed             ? KK_CLOSED
                      : died               ? KK_PEER_DIED
                                           : KK_TIMED_OUT;
      if (wait->outcome == KK_PEER_DIED) {
        region->deaths_seen = known.any;
        region->channel_deaths_seen[wait->channel] = known.on_channel;
      }
      wait->count = count;
      return true;
    }
    if (!kk_proceed(call))
      return false;
    if (looks)
      next_look = now + longest_nap;
    sleep_on(channel, count, fmin(deadline, next_look) - now);
    if ((int64_t)channel->count < wait->count)
      now = kk_now();
  }
}
