// Compiled kernels on disk. The cache only saves time: when it cannot be read or written, or is not
// private to this user, it is passed over.
//
// An entry is the binary, then its whole key, then a checksum of both. The file's name is a hash of
// the key, so a collision or a damaged file is a miss and never a wrong kernel.
#ifndef KK_SYS_KERNEL_CACHE_H
#define KK_SYS_KERNEL_CACHE_H

#include "sys/bytes.h"

kk_bytes kk_cache_find(const char *key);
void kk_cache_store(const char *key, kk_bytes binary);

#endif
