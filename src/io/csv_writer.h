// Writes CSV a cell at a time.
#ifndef KK_IO_CSV_WRITER_H
#define KK_IO_CSV_WRITER_H

#include "base/dtype.h"
#include "io/output.h"

typedef struct {
  kk_output *output;
  char separator, decimal;
  bool raw; // leaves text that a spreadsheet would take for a formula as it is
  bool has_one_column;
  bool in_row, row_has_content;
  size_t held;
  char buffer[1 << 16];
} kk_csv_writer;

void kk_csv_write_name(kk_csv_writer *out, const char *text, size_t size, bool quoted);
void kk_csv_write_text(kk_csv_writer *out, const char *text, size_t size);
void kk_csv_write_element(kk_csv_writer *out, kk_dtype dtype, const void *address);
void kk_csv_end_row(kk_csv_writer *out);
void kk_csv_flush(kk_csv_writer *out);

#endif
