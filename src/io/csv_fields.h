// Splits CSV text into fields. The text always ends with a newline.
#ifndef KK_IO_CSV_FIELDS_H
#define KK_IO_CSV_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

// A line is marked if it begins with `prefix`, or without one, with one of `marks`.
typedef struct {
  const char *prefix;
  char marks[8];
  bool marks_may_be_ids; // as in #3, since the first column is text
} kk_csv_comments;

typedef struct {
  char separator; // a space stands for any run of blanks
  int width;      // 0 until it is known
  const char *end;
  bool ends_file;
  int spare;            // how many empty fields a row may have past the width
  bool quotes_are_sure; // none is a bare one, even between tabs
  kk_csv_comments comments;
} kk_csv_text;

// Without the blanks or quotes around it.
typedef struct {
  const char *text;
  size_t size;
  bool has_doubled_quotes;
  bool ends_row;
  bool is_quoted;
} kk_csv_field;

typedef enum { KK_CSV_READ, KK_CSV_NEEDS_MORE, KK_CSV_UNCLOSED, KK_CSV_RAGGED } kk_csv_outcome;

// Each moves `*next` past what it reads, and leaves it at a field that it cannot read.
kk_csv_outcome kk_csv_read_field(const kk_csv_text *in, const char **next, kk_csv_field *field);

// Reads the rest of a row of which `count` fields have been read, and counts on. Up to the text's
// width, it keeps the fields if there is a place for them. Spare ones do not count.
kk_csv_outcome kk_csv_read_row(const kk_csv_text *in, const char **next, kk_csv_field *fields,
                               int *count);

// Passes over rows that hold nothing but blanks and separators, as far as `limit`.
const char *kk_csv_skip_empty_rows(const kk_csv_text *in, const char *next, const char *limit);

// The same, and over comments too.
const char *kk_csv_skip_to_row(const kk_csv_text *in, const char *next, const char *limit);

// What follows the mark that the line begins with, or NULL. A spreadsheet's #N/A has none.
const char *kk_csv_after_mark(const kk_csv_text *in, const char *line);

// Whether the mark stands apart, as in "# note" or "#---", and unlike an id's.
bool kk_csv_mark_stands_apart(const char *after_mark);

const char *kk_csv_next_line(const char *line);

// Gives the size. `out` has room for the field's.
size_t kk_csv_unquote(const kk_csv_field *field, char *out);

bool kk_is_utf8(const char *text, size_t size);

#endif
