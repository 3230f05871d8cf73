#include "sys/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// The `index`th number after `key` at the start of a line. Infinite if there is none, or if it is
// negative or "max": the cgroup spellings of "no limit".
static double read_number(const char *folder, const char *file, const char *key, int index) {
  char path[PATH_MAX], line[256];
  snprintf(path, sizeof path, "%s/%s", folder, file);
  FILE *stream = fopen(path, "re");
  double number = INFINITY;
  while (stream && fgets(line, sizeof line, stream)) {
    if (strncmp(line, key, strlen(key)) != 0)
      continue;
    char *next = line + strlen(key);
    for (int i = 0; i <= index; i++) {
      char *start = next;
      long long value = strtoll(start, &next, 10);
      number = next == start || value < 0 ? INFINITY : (double)value;
    }
    break;
  }
  if (stream)
    fclose(stream);
  return number;
}

static bool lists_controller(char *controllers, const char *wanted) {
  char *rest = NULL;
  for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
    if (strcmp(name, wanted) == 0)
      return true;
  return false;
}

// The least of `limit_of` over this process's cgroup and its ancestors, in versions 1 and 2.
static double least_in_cgroups(const char *controller, double (*limit_of)(const char *folder)) {
  double least = INFINITY;
  char line[PATH_MAX / 2], folder[PATH_MAX];
  FILE *groups = fopen("/proc/self/cgroup", "re");
  while (groups && fgets(line, sizeof line, groups)) {
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":");
    char *path = strsep(&rest, "\n");
    bool unified = path && controllers[0] == '\0';
    if (!path || (!unified && !lists_controller(controllers, controller)))
      continue;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
      *end = '\0';
      snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", unified ? "" : controller, path);
      least = fmin(least, limit_of(folder));
    }
  }
  if (groups)
    fclose(groups);
  return least;
}

// fmin passes over the NaN that absent files give.
static double cpu_quota(const char *folder) {
  return fmin(read_number(folder, "cpu.max", "", 0) / read_number(folder, "cpu.max", "", 1),
              read_number(folder, "cpu.cfs_quota_us", "", 0) /
                  read_number(folder, "cpu.cfs_period_us", "", 0));
}

static double memory_quota(const char *folder) {
  return fmin(read_number(folder, "memory.max", "", 0),
              read_number(folder, "memory.limit_in_bytes", "", 0));
}

// By its name in version 2, or in version 1.
static double memory_statistic(const char *folder, const char *name, const char *old_name) {
  const double old = read_number(folder, "memory.stat", old_name, 0);
  const double bytes = isfinite(old) ? old : read_number(folder, "memory.stat", name, 0);
  return isfinite(bytes) ? bytes : 0;
}

// The page cache does not count as used, since the kernel gives it up on demand. Shared memory,
// which regions and tmpfs files are, is listed with that cache and cannot be given up.
static double memory_headroom(const char *folder) {
  return memory_quota(folder) - memory_statistic(folder, "anon ", "total_rss ") -
         memory_statistic(folder, "shmem ", "total_shmem ");
}

int kk_usable_cpus(void) { return kk_usable_cpus_of(0); }

int kk_usable_cpus_of(int process) {
  cpu_set_t masks[8];
  double cpus = sched_getaffinity(process, sizeof masks, masks) == 0
                    ? (double)CPU_COUNT_S(sizeof masks, masks)
                    : (double)sysconf(_SC_NPROCESSORS_ONLN);
  return (int)fmax(1, fmin(cpus, ceil(least_in_cgroups("cpu", cpu_quota))));
}

static void *wait_at(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

bool kk_can_start_threads(int count) {
  pthread_t *threads = calloc((size_t)count + 1, sizeof *threads);
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  int started = 0;
  pthread_mutex_lock(&gate);
  while (threads && started < count && pthread_create(&threads[started], NULL, wait_at, &gate) == 0)
    started++;
  pthread_mutex_unlock(&gate);
  for (int i = 0; i < started; i++)
    pthread_join(threads[i], NULL);
  free(threads);
  return started == count;
}

size_t kk_memory_limit(void) {
  double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  struct rlimit address_space;
  if (getrlimit(RLIMIT_AS, &address_space) == 0)
    limit = fmin(limit, (double)address_space.rlim_cur);
  return (size_t)fmin(limit, least_in_cgroups("memory", memory_quota));
}

size_t kk_memory_available(void) {
  double available = fmin(1024 * read_number("/proc", "meminfo", "MemAvailable:", 0),
                          least_in_cgroups("memory", memory_headroom));
  return (size_t)fmax(0, fmin(available, (double)kk_memory_limit()));
}

size_t kk_stack_left(void) {
  static _Thread_local void *lowest;
  static _Thread_local size_t size;
  static _Thread_local bool has_asked;
  pthread_attr_t attributes;
  if (!has_asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  has_asked = true;
  const size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
  return left < size ? left : 0;
}

size_t kk_file_size_limit(void) {
  struct rlimit largest;
  return getrlimit(RLIMIT_FSIZE, &largest) == 0 ? largest.rlim_cur : RLIM_INFINITY;
}

int kk_descriptor_error(void) {
  const int file = open("/", O_PATH | O_CLOEXEC);
  if (file < 0)
    return errno == EMFILE || errno == ENFILE ? errno : 0;
  close(file);
  return 0;
}
