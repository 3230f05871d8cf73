#include "backends/cpu/team.h"

#include "backends/cpu/owner_thread.h"
#include "base/array.h"
#include "sys/environment.h"
#include "sys/profile.h"

#include <fenv.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

// Two lines, since processors fetch them in pairs.
#define ON_ITS_OWN_LINE _Alignas(128)

// Waking a thread takes up to a tenth of this.
static const double SECONDS_AWAKE = 1e-3;

// A number that threads wait on.
typedef struct {
  ON_ITS_OWN_LINE atomic_uint value;
  atomic_int sleepers;
} beacon;

// A member starts on the same part of each launch, which its cache may still hold, and then takes
// what is left of the others'.
typedef struct {
  ON_ITS_OWN_LINE atomic_llong next;
  int64_t end;
} share;

static struct {
  beacon door;   // odd while helpers may join a launch; it only counts up
  beacon inside; // how many have joined, and may be using its memory
  pthread_mutex_t turn;
  void (*task)(const void *context, int64_t index);
  const void *context;
  femode_t mode; // the caller's, so that a result does not depend on who took which task
  atomic_int share_count;
  int size;
  double seconds_awake;
} team;

static share shares[KK_MAX_THREADS];

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static bool changes_soon(const beacon *watched, unsigned old) {
  enum { LOOKS = 128 };
  for (int look = 0; look < LOOKS && watched->value == old; look++)
    relax();
  return watched->value != old;
}

static unsigned bit_of(int member) { return 1U << member % 32; }

// Gives the new value.
static unsigned await_change(beacon *watched, unsigned old, int member) {
  if (changes_soon(watched, old))
    return watched->value;
  const double bedtime = kk_now() + team.seconds_awake;
  while (kk_now() < bedtime && !changes_soon(watched, old))
    sched_yield();
  while (watched->value == old) {
    watched->sleepers++;
    syscall(SYS_futex, &watched->value, FUTEX_WAIT_BITSET_PRIVATE, old, NULL, NULL, bit_of(member));
    watched->sleepers--;
  }
  return watched->value;
}

// Wakes those numbered below `members`.
static void wake(beacon *changed, int members) {
  const unsigned bits = members < 32 ? bit_of(members) - 1 : UINT_MAX;
  if (changed->sleepers > 0)
    syscall(SYS_futex, &changed->value, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, bits);
}

static void work(int member) {
  for (int i = 0, parts = team.share_count; i < parts; i++) {
    share *part = &shares[(member + i) % parts];
    for (int64_t index = 0; part->next < part->end && (index = part->next++) < part->end;)
      team.task(team.context, index);
  }
}

static void help(void *number) {
  const int member = *(int *)number;
  for (unsigned door = 0;;) {
    door = await_change(&team.door, door, member);
    if (door % 2 == 0 || member >= team.share_count)
      continue;
    team.inside.value++;
    if (team.door.value == door) {
      fesetmode(&team.mode);
      work(member);
    }
    if (--team.inside.value == 0)
      wake(&team.inside, 1);
  }
}

// A thread that returned would spin in OpenMP's barrier. The others do the share of one that fails.
void kk_team_help(int member) {
  kk_status ignored;
  if (member > 0)
    (void)kk_run_on_ample_stack(help, &member, &ignored);
  for (;;)
    pause();
}

bool kk_team_run(int64_t count, void (*task)(const void *context, int64_t index),
                 const void *context) {
  if (team.size == 0)
    return false;
  pthread_mutex_lock(&team.turn);
  const int parts = (int)kk_clamp(count, 1, team.size);
  team.task = task;
  team.context = context;
  fegetmode(&team.mode);
  atomic_store_explicit(&team.share_count, parts, memory_order_relaxed);
  for (int i = 0; i < parts; i++) {
    atomic_store_explicit(&shares[i].next, count * i / parts, memory_order_relaxed);
    shares[i].end = count * (i + 1) / parts;
  }
  team.door.value++;
  wake(&team.door, parts);
  work(0);
  team.door.value++;
  for (unsigned inside = team.inside.value; inside > 0;)
    inside = await_change(&team.inside, inside, 0);
  pthread_mutex_unlock(&team.turn);
  return true;
}

void kk_team_start(int size) {
  const char *policy = getenv("OMP_WAIT_POLICY");
  team.seconds_awake = policy && strcasecmp(policy, "passive") == 0 ? 0 : SECONDS_AWAKE;
  pthread_mutex_init(&team.turn, NULL);
  team.size = size;
  team.door.value = 0; // last, so that a helper that reads it sees the rest
}

void kk_team_forget(void) { team.size = 0; }
