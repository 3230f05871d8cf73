// Bytes on the heap, and whole files.
#ifndef KK_SYS_BYTES_H
#define KK_SYS_BYTES_H

#include <stdbool.h>
#include <stddef.h>

// `data` is the caller's to free.
typedef struct {
  char *data;
  size_t size;
} kk_bytes;

// Adds a zero byte that `size` does not count. `folder` is a descriptor. On failure `data` is NULL,
// and errno says why.
kk_bytes kk_read_file(int folder, const char *name);

bool kk_write_all(int file, const void *data, size_t size);

#endif
