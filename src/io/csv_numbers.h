// Reads a CSV file's columns as numbers, in parallel, and decides which of them are text instead.
#ifndef KK_IO_CSV_NUMBERS_H
#define KK_IO_CSV_NUMBERS_H

#include "io/csv_cells.h"
#include "io/csv_source.h"
#include "runtime/view.h"

// With fewer numbers to each word, a column is text.
enum { KK_NUMBERS_TO_ONE_SLIP = 9 };

typedef enum {
  KK_COLUMN_UNWANTED,
  KK_COLUMN_UNKNOWN,
  KK_COLUMN_NUMBERS,
  KK_COLUMN_TEXT
} kk_column_type;

typedef struct {
  kk_column_type type;
  bool is_declared_text; // by the user, whether it is wanted or not
  const char *name;
  kk_view values; // the caller's to release
} kk_csv_column;

// From the row at `offset` on. Settles each unknown column's type, and creates the numbers' views.
bool kk_csv_read_numbers(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                         int64_t offset, kk_csv_column *columns, int64_t *rows);

#endif
