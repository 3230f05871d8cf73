// A file that takes its name only once it is whole, so that a failure or a kill leaves the old one.
// What is not a regular file, such as a pipe, is written in place.
#ifndef KK_IO_OUTPUT_H
#define KK_IO_OUTPUT_H

#include "base/call.h"

#include <limits.h>

typedef struct {
  int file;
  int error;        // the first errno; later writes do nothing
  int64_t position; // of the next write, which a caller may move
  bool in_place;
  char path[PATH_MAX], draft[PATH_MAX];
} kk_output;

// NULL and a status on failure.
kk_output *kk_output_open(const char *path, kk_status *status);

void kk_output_write(kk_output *output, const void *data, size_t size);

// False, with a status, after a failed write or an interrupt.
bool kk_output_proceed(const kk_call *call, const kk_output *output);

bool kk_output_commit(const kk_call *call, kk_output *output);

// Removes the draft, unless it was committed. Accepts NULL.
void kk_output_close(kk_output *output);

#endif
