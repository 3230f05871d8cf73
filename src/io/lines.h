// Line endings of a view or a file.
#ifndef KK_IO_LINES_H
#define KK_IO_LINES_H

#include "runtime/view.h"

// Each counts the line endings and, unless `positions` is NULL, creates it in `call->space`.

// Runs where the view is.
bool kk_lines_of_view(const kk_call *call, const kk_view *text, int64_t *count, kk_view *positions);

// Runs on the host, in chunks: sending a file to a GPU takes longer than scanning it.
bool kk_lines_of_file(const kk_call *call, const char *path, int64_t *count, kk_view *positions);

// Among an open file's first `size` bytes. The call's space is on the host.
bool kk_count_lines_at(const kk_call *call, int file, int64_t size, int64_t *count);

#endif
