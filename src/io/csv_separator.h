// Finds a CSV file's separator, and passes over the titles above its table.
#ifndef KK_IO_CSV_SEPARATOR_H
#define KK_IO_CSV_SEPARATOR_H

#include "io/csv_sample.h"

typedef enum { KK_HEADER_EXPECTED, KK_HEADER_PRESENT, KK_HEADER_ABSENT } kk_header;

// What the user has said of the file.
typedef struct {
  char separator;   // 0 to find it
  int64_t skip;     // lines; negative to find the titles
  kk_header header; // an expected one must not look like data
  int width;        // 0 to take the first row's
  bool has_no_comments, has_no_units, is_all_text;
  const char *comment; // NULL to find the marks
} kk_csv_hints;

// Gives the sample from `offset` on, under the separator that suits it best. Fails if that begins
// with lines which are neither plainly titles nor rows of the table.
bool kk_csv_choose_separator(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                             const kk_csv_hints *hints, int64_t offset, kk_csv_sample *best);

// How many columns the sample's table has.
int kk_csv_width_of(const kk_csv_sample *sample, const kk_csv_hints *hints);

#endif
