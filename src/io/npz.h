// NumPy's .npz format, a zip archive of .npy files, through libzip.
#ifndef KK_IO_NPZ_H
#define KK_IO_NPZ_H

#include "io/npy.h"

typedef struct zip kk_npz;

bool kk_libzip_present(kk_status *status);

// Takes over the descriptor, unless it gives NULL and a status.
kk_npz *kk_npz_open(int file, int64_t *count, kk_status *status);
void kk_npz_close(kk_npz *archive);

// With its ".npy". It lasts as long as the archive. NULL and a status on failure.
const char *kk_npz_name(kk_npz *archive, int64_t index, kk_status *status);

// Creates `view` as kk_npy_read does.
bool kk_npz_read(const kk_call *call, kk_npz *archive, int64_t index, kk_view *view,
                 kk_npy_text *text);

typedef struct {
  const char *name; // with its ".npy"
  kk_npy_image image;
} kk_npz_member;

bool kk_npz_save(const kk_call *call, const char *path, const kk_npz_member *members, int count);

#endif
