// Reads gzip files, through zlib.
#ifndef KK_IO_GZIP_H
#define KK_IO_GZIP_H

#include "base/call.h"

#define KK_GZIP_MAGIC "\x1f\x8b"

typedef struct gzFile_s kk_gzip;

bool kk_zlib_present(kk_status *status);

// Reads on from the descriptor's position, and leaves it open. NULL and a status on failure.
kk_gzip *kk_gzip_open(int file, kk_status *status);
void kk_gzip_close(kk_gzip *stream);

// Gives the bytes unpacked, fewer than asked only at the end; or -1 and a status.
int64_t kk_gzip_read(const kk_call *call, kk_gzip *stream, void *into, int bytes);

#endif
