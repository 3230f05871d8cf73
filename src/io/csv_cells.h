// What a CSV field holds.
#ifndef KK_IO_CSV_CELLS_H
#define KK_IO_CSV_CELLS_H

#include "io/csv_fields.h"

enum { KK_MOST_MISSING = 64 };

typedef struct {
  char decimal; // 0 to take either mark
  int missing_texts, missing_values;
  const char *missing_text[KK_MOST_MISSING];
  double missing_value[KK_MOST_MISSING];
} kk_csv_rules;

typedef enum {
  KK_CELL_WHOLE,
  KK_CELL_POINT,
  KK_CELL_COMMA,
  KK_CELL_POINT_OR_THOUSANDS, // such as 1.234
  KK_CELL_COMMA_OR_THOUSANDS,
  KK_CELL_CODE, // digits that a number would not keep: 007, 0E8, or too many
  KK_CELL_MISSING,
  KK_CELL_TEXT,
  KK_CELL_KINDS
} kk_cell;

// Sets `value`, unless the field is text.
kk_cell kk_csv_read_cell(const kk_csv_rules *rules, const kk_csv_field *field, double *value);

// The usual case, straight from the text. Gives the end of a plain numeral, or NULL.
const char *kk_csv_read_number(const kk_csv_rules *rules, const char *text, const char *end,
                               char separator, double *value, kk_cell *cell);

// The text must outlast the rules.
void kk_csv_add_missing(kk_csv_rules *rules, const char *text);

#endif
