// NumPy's .npy format, over any stream of bytes.
#ifndef KK_IO_NPY_H
#define KK_IO_NPY_H

#include "runtime/view.h"

#define KK_NPY_SUFFIX ".npy"

typedef struct {
  // Gives the bytes read, fewer than asked only at the end; or -1 and a status.
  int64_t (*read)(const kk_call *call, void *stream, void *into, int64_t bytes);
  void *stream;
  int64_t size; // -1 if unknown
} kk_npy_input;

// An array of strings is read as a list of their characters, uint32 code points or uint8 bytes.
// Each string has `length` of them, padded with zeros.
typedef struct {
  bool is_text;
  int64_t length;
  kk_shape shape;
  kk_layout layout;
} kk_npy_text;

// Creates `view`, on the call's space, which is on the host. `start` is the first bytes, if the
// caller has read them already.
enum { KK_NPY_START_BYTES = 4 };
bool kk_npy_read(const kk_call *call, const kk_npy_input *input, const char *start, kk_view *view,
                 kk_npy_text *text);

typedef struct {
  char header[384];
  size_t header_size;
  kk_view data; // dense, and on the host
} kk_npy_image;

// Creates the image's data.
bool kk_npy_prepare(const kk_call *call, const kk_view *view, kk_npy_image *image);

bool kk_npy_save(const kk_call *call, const char *path, const kk_npy_image *image);

#endif
