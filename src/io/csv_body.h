// Settles what lies below a CSV file's header: a row of units, a rule, and which lines are
// comments. Each is judged by which columns hold numbers in the first rows.
#ifndef KK_IO_CSV_BODY_H
#define KK_IO_CSV_BODY_H

#include "io/csv_numbers.h"

typedef enum { KK_UNITS_IF_FOUND, KK_UNITS_PRESENT, KK_UNITS_ABSENT } kk_units_row;

typedef struct {
  kk_units_row units_row; // PRESENT or ABSENT, once it is settled
  kk_csv_field *units;    // one for each column, within the window
  int64_t offset;         // just below the header, and then that of the first row
  bool guessed_no_ids;    // since the first column began with numbers
} kk_csv_body;

bool kk_csv_find_body(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                      const kk_csv_column *columns, bool has_header, kk_csv_body *body);

#endif
