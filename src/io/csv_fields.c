#include "io/csv_fields.h"

#include <limits.h>
#include <string.h>

static bool is_blank(const kk_csv_text *in, char c) {
  return c == ' ' || c == '\r' || (c == '\t' && in->separator != '\t');
}

static const char *skip_blanks(const kk_csv_text *in, const char *next) {
  while (is_blank(in, *next))
    next++;
  return next;
}

static bool ends_field(const kk_csv_text *in, char c) {
  return c == in->separator || c == '\n' || (in->separator == ' ' && c == '\t');
}

// Gives the start of the next field, from the end of one.
static const char *close_field(const kk_csv_text *in, const char *after, kk_csv_field *field) {
  const char *mark = skip_blanks(in, after);
  field->ends_row = *mark == '\n';
  return in->separator == ' ' && !field->ends_row ? mark : mark + 1;
}

static bool may_end_at(const kk_csv_text *in, const char *after) {
  const char *mark = skip_blanks(in, after);
  return ends_field(in, *mark) || (in->separator == ' ' && mark > after);
}

// Files with tabs seldom quote, and may begin a field with a bare quote. That is so if taking it as
// an opening one would swallow a row's worth of them.
static bool swallows_a_row(const kk_csv_text *in, const char *from, const char *to) {
  bool has_newline = false;
  for (int tabs = 0; from < to; from++) {
    has_newline |= *from == '\n';
    tabs += *from == '\t' && tabs < INT_MAX;
    if (has_newline && tabs >= (in->width > 2 ? in->width - 1 : 1))
      return true;
  }
  return false;
}

// Sets `*next` to NULL if the quote is just a character, as in `"Big" Jim`.
static kk_csv_outcome read_quoted(const kk_csv_text *in, const char *start, const char **next,
                                  kk_csv_field *field) {
  const char *quote = start - 1;
  while ((quote = memchr(quote + 1, '"', (size_t)(in->end - quote - 1))) && quote[1] == '"') {
    field->has_doubled_quotes = true;
    quote++;
  }
  const bool tabs = in->separator == '\t';
  *next = NULL;
  if (tabs && !in->quotes_are_sure && swallows_a_row(in, start, quote ? quote : in->end))
    return KK_CSV_READ;
  if (!quote)
    return !in->ends_file ? KK_CSV_NEEDS_MORE : tabs ? KK_CSV_READ : KK_CSV_UNCLOSED;
  field->text = start;
  field->size = (size_t)(quote - start);
  *next = may_end_at(in, quote + 1) ? close_field(in, quote + 1, field) : NULL;
  const bool is_sound =
      *next || tabs ||
      !(memchr(start, in->separator, field->size) || memchr(start, '\n', field->size));
  return is_sound ? KK_CSV_READ : KK_CSV_UNCLOSED;
}

kk_csv_outcome kk_csv_read_field(const kk_csv_text *in, const char **next, kk_csv_field *field) {
  const char *start = skip_blanks(in, *next), *after = NULL;
  field->has_doubled_quotes = false;
  field->is_quoted = true;
  const kk_csv_outcome outcome =
      *start == '"' ? read_quoted(in, start + 1, &after, field) : KK_CSV_READ;
  if (outcome != KK_CSV_READ)
    return outcome;
  if (!after) {
    const char *stop = start;
    while (!ends_field(in, *stop))
      stop++;
    after = close_field(in, stop, field);
    while (stop > start && is_blank(in, stop[-1]))
      stop--;
    *field = (kk_csv_field){start, (size_t)(stop - start), false, field->ends_row, false};
  }
  *next = after;
  return KK_CSV_READ;
}

kk_csv_outcome kk_csv_read_row(const kk_csv_text *in, const char **next, kk_csv_field *fields,
                               int *count) {
  kk_csv_field field = {0};
  for (int place = *count; !field.ends_row; place++) {
    const kk_csv_outcome outcome = kk_csv_read_field(in, next, &field);
    if (outcome != KK_CSV_READ)
      return outcome;
    if (fields && place < in->width)
      fields[place] = field;
    if (place < in->width || place - in->width >= in->spare || field.size > 0)
      *count = place + 1;
  }
  return *count == in->width ? KK_CSV_READ : KK_CSV_RAGGED;
}

const char *kk_csv_skip_empty_rows(const kk_csv_text *in, const char *next, const char *limit) {
  for (const char *at = next; next < limit; at++) {
    if (*at == '\n')
      next = at + 1;
    else if (*at != in->separator && !is_blank(in, *at))
      break;
  }
  return next;
}

const char *kk_csv_next_line(const char *line) { return (const char *)rawmemchr(line, '\n') + 1; }

// #N/A, #DIV/0!, #NAME? and their like.
static bool is_spreadsheet_error(const char *text) {
  if (*text != '#')
    return false;
  const char *end = text + 1;
  while ((*end >= 'A' && *end <= 'Z') || *end == '/' || *end == '0')
    end++;
  return (strncmp(text, "#N/A", 4) == 0 || strncmp(text, "#n/a", 4) == 0 ||
          (end > text + 2 && (*end == '!' || *end == '?')));
}

const char *kk_csv_after_mark(const kk_csv_text *in, const char *line) {
  const char *start = skip_blanks(in, line), *prefix = in->comments.prefix;
  if (is_spreadsheet_error(start))
    return NULL;
  if (prefix)
    return strncmp(start, prefix, strlen(prefix)) == 0 ? start + strlen(prefix) : NULL;
  return *start && *start != in->separator && strchr(in->comments.marks, *start) ? start + 1 : NULL;
}

bool kk_csv_mark_stands_apart(const char *after_mark) {
  return *after_mark && strchr(" \t\r\n#%!-=*", *after_mark);
}

static bool is_ragged(const kk_csv_text *in, const char *line) {
  kk_csv_text alone = *in;
  alone.end = kk_csv_next_line(line);
  int count = 0;
  return kk_csv_read_row(&alone, &line, NULL, &count) == KK_CSV_RAGGED;
}

static bool has_digit(const char *line) { return line[strcspn(line, "0123456789\n")] != '\n'; }

// As "#NV,3" or "########,3": an error in another language, or a column that was too narrow.
static bool may_be_error_cell(const kk_csv_text *in, const char *line, const char *after_mark) {
  const char *end = after_mark + strcspn(after_mark, (char[]){in->separator, ' ', '\n', '\0'});
  return (*after_mark == '#' || (*after_mark >= 'A' && *after_mark <= 'Z')) &&
         *end == in->separator && *end != ' ' && has_digit(end) && !is_ragged(in, line);
}

// Among ids, a marked line is a comment only if it could not be a row, or reads as prose.
static bool is_comment(const kk_csv_text *in, const char *line) {
  const char *after_mark = kk_csv_after_mark(in, line);
  if (!after_mark || in->comments.prefix)
    return after_mark != NULL;
  if (!in->comments.marks_may_be_ids)
    return !may_be_error_cell(in, line, after_mark);
  const char *separator = after_mark + strcspn(after_mark, (char[]){in->separator, '\n', '\0'});
  const bool is_prose = in->separator == ' '
                            ? *after_mark == ' '
                            : *separator != '\n' && separator[1] == ' ' && !has_digit(line);
  return kk_csv_mark_stands_apart(after_mark) && (is_prose || is_ragged(in, line));
}

const char *kk_csv_skip_to_row(const kk_csv_text *in, const char *next, const char *limit) {
  for (;; next = kk_csv_next_line(next)) {
    next = kk_csv_skip_empty_rows(in, next, limit);
    if (next >= limit || (*next >= '0' && *next <= '9') || !is_comment(in, next))
      return next;
  }
}

size_t kk_csv_unquote(const kk_csv_field *field, char *out) {
  size_t size = 0;
  for (size_t i = 0; i < field->size; i++) {
    out[size++] = field->text[i];
    i += field->has_doubled_quotes && field->text[i] == '"';
  }
  return size;
}

// Enough to tell it from the other encodings that files come in.
bool kk_is_utf8(const char *text, size_t size) {
  int owed = 0;
  for (size_t i = 0; i < size; i++) {
    const unsigned char byte = (unsigned char)text[i];
    if (((byte & 0xc0) == 0x80) != (owed > 0) || byte == 0xc0 || byte == 0xc1 || byte > 0xf4)
      return false;
    owed = owed > 0 ? owed - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
  }
  return owed == 0;
}
