// Finds a CSV file's separator, and where its table begins.
#ifndef KK_IO_CSV_LAYOUT_H
#define KK_IO_CSV_LAYOUT_H

#include "io/csv_cells.h"
#include "io/csv_source.h"

enum { KK_MOST_COLUMNS = 1 << 16 };

typedef enum { KK_HEADER_EXPECTED, KK_HEADER_PRESENT, KK_HEADER_ABSENT } kk_header;

typedef struct {
  char separator;   // 0 to find it
  int64_t skip;     // lines; negative to find the titles
  kk_header header; // an expected one must not look like data
  int width;        // 0 to take the first row's
} kk_csv_layout;

// Sets the source's separator and width, which is 0 for an empty file. `first` is the start of the
// first row, within the window.
bool kk_csv_find_layout(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                        kk_csv_layout wanted, const char **first);

#endif
