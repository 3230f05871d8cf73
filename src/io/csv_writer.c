#include "io/csv_writer.h"

#include "io/csv_cells.h"
#include "io/numerals.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void kk_csv_flush(kk_csv_writer *out) {
  kk_output_write(out->output, out->buffer, out->held);
  out->held = 0;
}

static void put(kk_csv_writer *out, char c) {
  if (out->held == sizeof out->buffer)
    kk_csv_flush(out);
  out->buffer[out->held++] = c;
}

static void put_cell(kk_csv_writer *out, const char *text, size_t size, bool quoted, bool guarded) {
  if (out->in_row)
    put(out, out->separator);
  out->in_row = true;
  out->row_has_content |= size > 0 || quoted;
  quoted |= memchr(text, out->separator, size) || (size == 0 && out->separator == ' ');
  if (quoted)
    put(out, '"');
  if (guarded)
    put(out, '\'');
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '"')
      put(out, '"');
    put(out, text[i]);
  }
  if (quoted)
    put(out, '"');
}

static bool is_among(char c, const char *set) { return c && strchr(set, c); }

static bool may_be_formula(const char *text, size_t size) {
  double number = 0;
  size_t first = 0;
  while (first < size && is_among(text[first], " \t\r\n"))
    first++;
  const bool is_plain_negative = size > 1 && text[0] == '-' && is_among(text[1], "0123456789") &&
                                 kk_read_numeral(text, text + size, '.', &number) == text + size;
  const bool is_lone_dash = size == 1 && text[0] == '-';
  return first < size && is_among(text[first], "=+-@") && !is_plain_negative && !is_lone_dash;
}

// A line must not begin as a comment, a byte order mark or Excel's "sep=" does.
static bool misleads_at_start(const char *text, size_t size) {
  return (size > 0 && is_among(text[0], "#%!")) || (size >= 3 && memcmp(text, "\ufeff", 3) == 0) ||
         (size >= 4 && memcmp(text, "sep=", 4) == 0);
}

// Other separators are quoted too, so that no reader's guess can split the cell.
static bool needs_quotes(const kk_csv_writer *out, const char *text, size_t size) {
  bool needs = (size > 0 && (text[0] == ' ' || text[size - 1] == ' ')) ||
               (!out->in_row && misleads_at_start(text, size));
  for (size_t i = 0; i < size && !needs; i++)
    needs = is_among(text[i], "\",;|\t\r\n") || (text[i] == ' ' && out->has_one_column);
  return needs;
}

void kk_csv_write_text(kk_csv_writer *out, const char *text, size_t size) {
  put_cell(out, text, size, needs_quotes(out, text, size), !out->raw && may_be_formula(text, size));
}

// Quotes tell a name from padding when it is empty, and from data when it is a number.
void kk_csv_write_name(kk_csv_writer *out, const char *text, size_t size, bool quoted) {
  double value = 0;
  quoted |= size == 0 || needs_quotes(out, text, size) ||
            kk_csv_read_cell(&(kk_csv_rules){0}, &(kk_csv_field){.text = text, .size = size},
                             &value) < KK_CELL_MISSING;
  put_cell(out, text, size, quoted, !out->raw && may_be_formula(text, size));
}

void kk_csv_write_element(kk_csv_writer *out, kk_dtype dtype, const void *address) {
  char text[KK_LONGEST_NUMERAL];
  size_t size = 0;
  if (kk_dtype_kind(dtype) != KK_KIND_FLOAT) {
    size = (size_t)snprintf(text, sizeof text, dtype == KK_UINT64 ? "%" PRIu64 : "%" PRId64,
                            kk_load_integer(dtype, address));
  } else if (!isnan(kk_load_real(dtype, address))) {
    size = (size_t)(kk_write_numeral(kk_load_real(dtype, address), text) - text);
    char *point = memchr(text, '.', size);
    if (point)
      *point = out->decimal;
    // 1.234 could be taken for thousands, and 1.2340 cannot.
    if (point && point + 4 == text + size && (out->separator == ';' || out->decimal == ',') &&
        !memchr(text, 'e', size))
      text[size++] = '0';
  }
  put_cell(out, text, size, false, false);
}

// A row of empty cells would be passed over, unless one is quoted.
void kk_csv_end_row(kk_csv_writer *out) {
  for (int i = 0; i < 2 && !out->row_has_content && out->separator != ' '; i++)
    put(out, '"');
  put(out, '\n');
  out->in_row = out->row_has_content = false;
}
