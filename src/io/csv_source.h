// A CSV file as UTF-8 that can be read more than once, a window of whole lines at a time.
#ifndef KK_IO_CSV_SOURCE_H
#define KK_IO_CSV_SOURCE_H

#include "base/call.h"
#include "io/csv_fields.h"

typedef struct {
  int file; // -1 until it is open
  int64_t size;
  int64_t offset; // of the window
  char *window;
  int64_t capacity;
  kk_csv_text text; // of the window
} kk_csv_source;

// A pipe, gzip, another encoding, or lines that end in CR alone, go through a temporary file.
bool kk_csv_source_open(const kk_call *call, const char *path, const char *encoding,
                        kk_csv_source *source);
void kk_csv_source_close(kk_csv_source *source);

// Moves the window to `offset`. If it is there already, it grows.
bool kk_csv_source_move(const kk_call *call, kk_csv_source *source, int64_t offset);

// Gives the place of `offset` in the window, which moves unless much of it lies beyond that. NULL
// and a status on failure.
const char *kk_csv_source_show(const kk_call *call, kk_csv_source *source, int64_t offset);

// Reads the next row from `*next` on, and moves the window as need be.
bool kk_csv_source_read_row(const kk_call *call, kk_csv_source *source, const char **next,
                            kk_csv_field *fields, bool *has_ended);

static inline int64_t kk_csv_offset_of(const kk_csv_source *source, const char *place) {
  return source->offset + (place - source->window);
}

// For messages: the line that `offset` is on, and what begins there.
int64_t kk_csv_line_at(const kk_csv_source *source, int64_t offset);
kk_phrase kk_csv_field_at(const kk_csv_source *source, int64_t offset);
kk_phrase kk_csv_separator_phrase(char separator);

// Reports a row or field, at `offset`, that could not be read. Gives false.
bool kk_csv_refuse_row(const kk_csv_source *source, kk_csv_outcome outcome, int64_t offset,
                       int fields, kk_status *status);

#endif
