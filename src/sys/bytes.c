#include "sys/bytes.h"

#include "sys/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30 };

static int check_regular(int file, struct stat *about) {
  if (fstat(file, about) != 0)
    return errno;
  if (!S_ISREG(about->st_mode))
    return S_ISDIR(about->st_mode) ? EISDIR : ESPIPE;
  return about->st_size < LARGEST_FILE ? 0 : EFBIG;
}

kk_bytes kk_read_file(int folder, const char *name) {
  kk_bytes read_in = {NULL, 0};
  struct stat about;
  const int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return read_in;
  int error = check_regular(file, &about);
  if (!error) {
    read_in = (kk_bytes){calloc((size_t)about.st_size + 1, 1), (size_t)about.st_size};
    error = read_in.data ? 0 : ENOMEM;
  }
  if (!error && read(file, read_in.data, read_in.size) != about.st_size) {
    free(read_in.data);
    read_in.data = NULL;
    error = EIO;
  }
  close(file);
  errno = error;
  return read_in;
}

// To a regular file, a short write means that the disk is full.
bool kk_write_all(int file, const void *data, size_t size) {
  const bool allowed = (size_t)lseek(file, 0, SEEK_CUR) + size <= kk_file_size_limit();
  errno = allowed ? ENOSPC : EFBIG;
  return allowed && write(file, data, size) == (ssize_t)size;
}

uint64_t kk_hash_on(uint64_t hash, const char *data, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ (uint8_t)data[i]) * 0x100000001b3;
  return hash;
}

uint64_t kk_hash(const char *data, size_t size) {
  return kk_hash_on(0xcbf29ce484222325, data, size);
}
