// Finds where a CSV file's table begins: past its comments, at a header that may be one of them.
#ifndef KK_IO_CSV_LAYOUT_H
#define KK_IO_CSV_LAYOUT_H

#include "io/csv_separator.h"

enum { KK_MOST_COLUMNS = 1 << 16 };

typedef struct {
  int64_t offset;        // of the header's first name, or else of the first row
  char header_separator; // a header in a comment may have one of its own
  bool has_row_names;    // a first column that the header does not name
} kk_csv_layout;

// Also sets how the source's text is split. Its width is 0 for an empty file.
bool kk_csv_find_layout(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                        kk_csv_hints hints, kk_csv_layout *layout);

// Gives a name for each column, within the window, and the offset of what follows them.
bool kk_csv_read_header(const kk_call *call, kk_csv_source *source, const kk_csv_layout *layout,
                        kk_csv_field *names, int64_t *after);

#endif
