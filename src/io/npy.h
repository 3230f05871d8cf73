// NumPy's .npy format, over any stream of bytes.
#ifndef KK_IO_NPY_H
#define KK_IO_NPY_H

#include "core/view.h"

typedef struct {
  // Gives the bytes read, fewer than asked only at the end; or -1 and a status.
  int64_t (*read)(const kk_call *call, void *stream, void *into, int64_t bytes);
  void *stream;
  int64_t size; // -1 if unknown
} kk_npy_input;

// Creates `view`, on the call's space, which is on the host. `start` is the first bytes, if the
// caller has read them already.
enum { KK_NPY_START_BYTES = 4 };
bool kk_npy_read(const kk_call *call, const kk_npy_input *input, const char *start, kk_view *view);

typedef struct {
  char header[384];
  size_t header_size;
  kk_view data; // dense, and on the host
} kk_npy_image;

// Creates the image's data.
bool kk_npy_prepare(const kk_call *call, const kk_view *view, kk_npy_image *image);

bool kk_npy_save(const kk_call *call, const char *path, const kk_npy_image *image);

#endif
