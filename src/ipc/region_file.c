#include "ipc/region_file.h"

#include "sys/limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

// Where Linux keeps POSIX shared memory, which POSIX itself gives no way to list.
#define FOLDER "/dev/shm"

enum { BUSY_NAPS = 1000, CREATION_ATTEMPTS = 100 };

typedef struct {
  char text[KK_LONGEST_REGION_NAME + 32];
} shared_name;

// With the user's id in it, so that users do not take each other's names.
static shared_name shared_name_of(const char *name) {
  shared_name shared;
  snprintf(shared.text, sizeof shared.text, "/kokkos.%u.%s", geteuid(), name);
  return shared;
}

bool kk_region_name_check(const char *name, kk_status *status) {
  if (!name[0] || strlen(name) > KK_LONGEST_REGION_NAME)
    return kk_fail(status, KK_INVALID, "a region's name has 1 to %d bytes, not %zu",
                   KK_LONGEST_REGION_NAME, strlen(name));
  if (strchr(name, '/') || strstr(name, ".."))
    return kk_fail(status, KK_INVALID, "a region's name cannot hold '/' or '..', as '%s' does",
                   name);
  return true;
}

bool kk_lock_byte(int file, int byte, kk_lock_kind kind) {
  static const short types[] = {F_UNLCK, F_RDLCK, F_WRLCK};
  struct flock lock = {.l_type = types[kind], .l_start = byte, .l_len = 1};
  return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool kk_byte_is_locked(int file, int byte) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  return fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

// Gives up after a second, rather than hang on a process that has been stopped.
static bool take_busy_lock(int file) {
  for (int nap = 0; nap < BUSY_NAPS; nap++) {
    if (kk_lock_byte(file, KK_LOCK_BUSY, KK_EXCLUSIVE))
      return true;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  return false;
}

static int open_existing(const char *name) {
  return shm_open(shared_name_of(name).text, O_RDWR | O_NONBLOCK, 0);
}

static bool is_same_file(int one, int other) {
  struct stat first, second;
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_ino == second.st_ino;
}

static bool is_still_named(int file) {
  struct stat about;
  return fstat(file, &about) == 0 && about.st_nlink > 0;
}

// A want of descriptors may be cured by collecting regions that a script has dropped.
static int refuse(const char *doing, const char *name, int error, kk_code code, kk_status *status) {
  status->system_error = error;
  kk_fail(status, error == EMFILE || error == ENOSPC ? KK_NO_MEMORY : code,
          "cannot %s region '%s': %s", doing, name, strerror(error));
  return -1;
}

void kk_region_file_remove(const char *name, int file) {
  const bool locked = take_busy_lock(file);
  if (is_still_named(file))
    shm_unlink(shared_name_of(name).text);
  if (locked)
    kk_lock_byte(file, KK_LOCK_BUSY, KK_UNLOCKED);
}

bool kk_region_file_reclaim(const char *name) {
  const int file = open_existing(name);
  if (file < 0)
    return false;
  const bool reclaimed = !kk_byte_is_locked(file, KK_LOCK_CREATOR) && take_busy_lock(file) &&
                         !kk_byte_is_locked(file, KK_LOCK_CREATOR) && is_still_named(file) &&
                         shm_unlink(shared_name_of(name).text) == 0;
  close(file);
  return reclaimed;
}

static bool is_live(const char *name) {
  const int file = open_existing(name);
  if (file < 0)
    return false;
  const bool live = kk_byte_is_locked(file, KK_LOCK_CREATOR);
  close(file);
  return live;
}

// Until a new file is locked it looks abandoned, and another process may remove it; hence the loop.
int kk_region_file_create(const char *name, kk_status *status) {
  const mode_t private = S_IRUSR | S_IWUSR;
  for (int attempt = 0; attempt < CREATION_ATTEMPTS && !is_live(name); attempt++) {
    kk_region_file_reclaim(name);
    const int file = shm_open(shared_name_of(name).text, O_RDWR | O_CREAT | O_EXCL, private);
    if (file < 0 && errno != EEXIST)
      return refuse("create", name, errno, KK_FAILED, status);
    if (file < 0)
      continue;
    if (take_busy_lock(file) && kk_lock_byte(file, KK_LOCK_CREATOR, KK_EXCLUSIVE) &&
        is_still_named(file) && fchmod(file, private) == 0)
      return file;
    close(file);
  }
  kk_fail(status, KK_FAILED, "region '%s' already exists, and is in use", name);
  return -1;
}

int kk_region_file_open(const char *name, kk_status *status) {
  const int file = open_existing(name);
  struct stat about;
  if (file < 0)
    return refuse("open", name, errno, KK_CANNOT_OPEN, status);
  // In the order in which a creator takes them.
  const bool has_creator = kk_byte_is_locked(file, KK_LOCK_CREATOR);
  if (kk_byte_is_locked(file, KK_LOCK_BUSY)) {
    refuse("open", name, EBUSY, KK_CANNOT_OPEN, status);
  } else if (fstat(file, &about) != 0 || about.st_uid != geteuid() || !S_ISREG(about.st_mode)) {
    refuse("open", name, EACCES, KK_CANNOT_OPEN, status);
  } else if (!has_creator) {
    status->system_error = EOWNERDEAD;
    kk_fail(status, KK_CANNOT_OPEN, "cannot open region '%s': its creator has died", name);
  } else {
    return file;
  }
  close(file);
  return -1;
}

int kk_region_file_reopen(const char *name, int file, kk_status *status) {
  const int second = open_existing(name);
  if (second < 0)
    return refuse("open", name, errno, KK_CANNOT_OPEN, status);
  if (is_same_file(file, second))
    return second;
  close(second);
  return refuse("open", name, ENOENT, KK_CANNOT_OPEN, status);
}

bool kk_region_file_has_room(int file, size_t bytes, kk_status *status) {
  if (bytes > kk_file_size_limit())
    return kk_fail(status, KK_FAILED, "a region is a file, and ulimit -f allows only %s",
                   kk_bytes_phrase((double)kk_file_size_limit()).text);
  struct statvfs system;
  if (fstatvfs(file, &system) != 0 || system.f_blocks == 0)
    return true;
  const double spare = (double)system.f_bavail * (double)system.f_frsize;
  return (double)bytes <= spare ||
         kk_fail(status, KK_NO_MEMORY,
                 "out of shared memory: %s are needed, and " FOLDER " has %s to spare",
                 kk_bytes_phrase((double)bytes).text, kk_bytes_phrase(spare).text);
}

bool kk_region_file_extend(int file, size_t from, size_t to, kk_status *status) {
  int error = EINTR;
  while (error == EINTR)
    error = posix_fallocate(file, (off_t)from, (off_t)(to - from));
  return !error || kk_fail(status, KK_NO_MEMORY, "out of shared memory: %s", strerror(error));
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

kk_bytes kk_region_file_list(void) {
  const shared_name nameless = shared_name_of("");
  const char *prefix = nameless.text + 1;
  kk_bytes names = {NULL, 0};
  struct dirent **entries = NULL;
  const int count = scandir(FOLDER, &entries, NULL, by_bytes);
  FILE *out = open_memstream(&names.data, &names.size);
  for (int i = 0; i < count; i++) {
    if (out && strncmp(entries[i]->d_name, prefix, strlen(prefix)) == 0)
      fprintf(out, "%s%c", entries[i]->d_name + strlen(prefix), 0);
    free(entries[i]);
  }
  free(entries);
  if (out)
    fclose(out);
  return names;
}
