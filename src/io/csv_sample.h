// What a CSV file's first rows hold when they are split at one separator. The layout is judged by
// it.
#ifndef KK_IO_CSV_SAMPLE_H
#define KK_IO_CSV_SAMPLE_H

#include "io/csv_cells.h"
#include "io/csv_source.h"

enum { KK_SAMPLE_ROWS = 100 };

typedef struct {
  int64_t offset;
  int fields, filled;
  int last_filled, last_quoted;     // places, from 1
  int numbers, codes, words, units; // codes are among the numbers, and units among the words
  int sure_units, quoted, quoted_numbers;
  uint64_t number_places, word_places, code_places,
      empty_places;    // a bit for each of the first 64 fields
  uint64_t first_hash; // of the first field
  bool follows_gap, starts_quoted, has_stray_quote, has_month, has_fraction;
  bool has_spaced_field; // one that follows a separator and a space, as in prose
} kk_csv_row_sample;

typedef struct {
  char separator;
  int count;
  int first;          // the table's first row; those before it are titles
  bool has_row_names; // a first column that the header does not name
  bool needs_more;    // the window holds too little to tell
  kk_csv_row_sample rows[KK_SAMPLE_ROWS + 1];
} kk_csv_sample;

// From `start` on, without marked lines. A row that cannot be read ends the sample, and is
// rows[count]; it is reported when the table is read.
void kk_csv_take_sample(const kk_csv_source *source, const kk_csv_rules *rules, char separator,
                        const char *start, kk_csv_sample *sample);

// The same for the rest of one line. It has no fields if it cannot be read.
kk_csv_row_sample kk_csv_sample_line(const kk_csv_source *source, const kk_csv_rules *rules,
                                     char separator, const char *start);

// The places at which the rows below this one have numbers.
uint64_t kk_csv_numbers_below(const kk_csv_sample *sample, int row);

// Whether the row has no numbers, and a word above some.
bool kk_csv_tops_numbers(const kk_csv_sample *sample, int row);

#endif
