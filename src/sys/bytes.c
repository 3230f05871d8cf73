#include "sys/bytes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30 };

kk_bytes kk_read_file(int folder, const char *name) {
  kk_bytes read_in = {NULL, 0};
  struct stat about;
  const int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return read_in;
  if (fstat(file, &about) == 0 && about.st_size < LARGEST_FILE) {
    read_in = (kk_bytes){calloc((size_t)about.st_size + 1, 1), (size_t)about.st_size};
    if (read_in.data && read(file, read_in.data, read_in.size) != about.st_size) {
      free(read_in.data);
      read_in.data = NULL;
    }
  }
  close(file);
  return read_in;
}

// To a regular file, a short write means that the disk is full.
bool kk_write_all(int file, const void *data, size_t size) {
  return write(file, data, size) == (ssize_t)size;
}
