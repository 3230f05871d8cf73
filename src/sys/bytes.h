// Bytes on the heap, and whole files.
#ifndef KK_SYS_BYTES_H
#define KK_SYS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `data` is the caller's to free.
typedef struct {
  char *data;
  size_t size;
} kk_bytes;

// Adds a zero byte that `size` does not count. `folder` is a descriptor. On failure `data` is NULL,
// and errno says why.
kk_bytes kk_read_file(int folder, const char *name);

bool kk_write_all(int file, const void *data, size_t size);

// 64-bit FNV-1a; the second goes on from an earlier part's hash.
uint64_t kk_hash(const char *data, size_t size);
uint64_t kk_hash_on(uint64_t hash, const char *data, size_t size);

#endif
