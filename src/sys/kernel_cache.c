#include "sys/kernel_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "kernel-"

enum { MOST_BYTES = 128 << 20, NAME_SIZE = 64 };

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && value[0] ? value : NULL;
}

// Gives a descriptor, or -1. Whoever can write there can run code in this process.
static int open_folder(bool create) {
  char path[PATH_MAX];
  const char *own = variable("KK_CACHE_DIR"), *xdg = variable("XDG_CACHE_HOME");
  const char *base = own ? own : xdg ? xdg : variable("HOME");
  if (!base || snprintf(path, sizeof path, "%s%s%s/", base, own || xdg ? "" : "/.cache",
                        own ? "" : "/lua-kokkos/kernels") >= PATH_MAX)
    return -1;
  for (char *slash = strchr(path + 1, '/'); create && slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
  struct stat about;
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0 || (fstat(folder, &about) == 0 && about.st_uid == geteuid() &&
                     !(about.st_mode & (S_IWGRP | S_IWOTH))))
    return folder;
  close(folder);
  return -1;
}

static void name_entry(const char *key, char name[NAME_SIZE]) {
  snprintf(name, NAME_SIZE, PREFIX "%016" PRIx64, kk_hash(key, strlen(key)));
}

static bool is_whole(kk_bytes entry, const char *key) {
  uint64_t checksum = 0;
  if (!entry.data || entry.size <= strlen(key) + sizeof checksum)
    return false;
  const size_t checked = entry.size - sizeof checksum;
  memcpy(&checksum, entry.data + checked, sizeof checksum);
  return memcmp(entry.data + checked - strlen(key), key, strlen(key)) == 0 &&
         checksum == kk_hash(entry.data, checked);
}

kk_bytes kk_cache_find(const char *key) {
  const int folder = open_folder(false);
  if (folder < 0)
    return (kk_bytes){NULL, 0};
  char name[NAME_SIZE];
  name_entry(key, name);
  kk_bytes entry = kk_read_file(folder, name);
  if (is_whole(entry, key)) {
    entry.size -= strlen(key) + sizeof(uint64_t);
    utimensat(folder, name, NULL, 0);
  } else {
    free(entry.data);
    entry.data = NULL;
  }
  close(folder);
  return entry;
}

// Removes our files that were last used no later than `time`. Gives the bytes left and their mean
// age.
static off_t sweep(DIR *listing, double *time) {
  off_t bytes = 0;
  double weighted = 0;
  rewinddir(listing);
  for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
    struct stat about;
    if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
        strspn(entry->d_name + strlen(PREFIX), "0123456789abcdef") != 16 ||
        fstatat(dirfd(listing), entry->d_name, &about, 0) != 0 ||
        ((double)about.st_mtime <= *time && unlinkat(dirfd(listing), entry->d_name, 0) == 0))
      continue;
    bytes += about.st_size;
    weighted += (double)about.st_size * (double)about.st_mtime;
  }
  *time = bytes ? weighted / (double)bytes + 0.5 : 0;
  return bytes;
}

// Drops about the older half when the cache is full. Closes the folder.
static void trim(int folder) {
  DIR *listing = fdopendir(folder);
  double time = -1;
  if (!listing) {
    close(folder);
    return;
  }
  if (sweep(listing, &time) > MOST_BYTES)
    sweep(listing, &time);
  closedir(listing);
}

void kk_cache_store(const char *key, kk_bytes binary) {
  const int folder = open_folder(true);
  if (folder < 0)
    return;
  char name[NAME_SIZE], draft[2 * NAME_SIZE];
  name_entry(key, name);
  snprintf(draft, sizeof draft, "%s.%d", name, gettid());
  const uint64_t checksum = kk_hash_on(kk_hash(binary.data, binary.size), key, strlen(key));
  const int file =
      openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) {
    const bool written = kk_write_all(file, binary.data, binary.size) &&
                         kk_write_all(file, key, strlen(key)) &&
                         kk_write_all(file, &checksum, sizeof checksum);
    if (close(file) != 0 || !written || renameat(folder, draft, folder, name) != 0)
      unlinkat(folder, draft, 0);
  }
  trim(folder);
}
