#include "io/csv_body.h"

#include "io/csv_sample.h"
#include "io/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The units and a rule.
enum { MOST_ROWS_OF_HEADING = 2 };
enum { LONGEST_FLAG = 6 };

typedef struct {
  int numbers, others; // the others are words and codes
} column_sample;

typedef struct {
  kk_csv_text text;
  const kk_csv_rules *rules;
  const kk_csv_column *columns;
  kk_csv_field *fields;
  column_sample *seen;
  int dates, marked_numbers; // in the first column; the second are as #3
} survey;

// Numbers joined as in 2020-01-31, 31.1.2020, 2020-01 or 12:30.
static bool starts_with_date(const kk_csv_field *field) {
  int joins = 0, digits = 0;
  for (size_t i = 0; i < field->size && (joins < 2 || digits == 0); i++) {
    const char c = field->text[i];
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit && (digits == 0 || !c || !strchr("-/.:", c)))
      return false;
    joins += !is_digit;
    digits = is_digit ? digits + 1 : 0;
  }
  if (joins == 1 && digits == 2)
    return field->text[field->size - 3] == ':' || (field->size == 7 && field->text[4] == '-');
  return joins == 2 && digits > 0;
}

// Reads the row at `*next` into the fields. False if there is none, or it is not of the table.
static bool read_row(const survey *in, const char **next, kk_csv_field *fields) {
  int count = 0;
  return *next < in->text.end && kk_csv_read_row(&in->text, next, fields, &count) == KK_CSV_READ;
}

static const char *count_comments(survey *in, const char *line) {
  const char *row = kk_csv_skip_to_row(&in->text, line, in->text.end);
  for (; line < row; line = kk_csv_next_line(line)) {
    const char *after_mark = kk_csv_after_mark(&in->text, line);
    in->marked_numbers += after_mark && *after_mark >= '0' && *after_mark <= '9';
  }
  return row;
}

// Counts what each column holds, from the first unmarked row with a number or a date on.
static void sample_columns(survey *in, const char *next) {
  bool has_begun = false;
  for (int row = 0; row < KK_SAMPLE_ROWS; row++) {
    next = count_comments(in, next);
    const char *start = next;
    if (!read_row(in, &next, in->fields)) {
      if (start == in->text.end)
        return;
      next = kk_csv_next_line(start);
      continue;
    }
    double value = 0;
    has_begun |= row >= MOST_ROWS_OF_HEADING || starts_with_date(in->fields);
    for (int i = 0; i < in->text.width && !has_begun; i++)
      has_begun = kk_csv_read_cell(in->rules, &in->fields[i], &value) < KK_CELL_MISSING;
    for (int i = 0; i < in->text.width && has_begun; i++) {
      const kk_cell cell = kk_csv_read_cell(in->rules, &in->fields[i], &value);
      in->seen[i].numbers += cell < KK_CELL_CODE;
      in->seen[i].others += cell == KK_CELL_CODE || cell == KK_CELL_TEXT;
    }
    in->dates += starts_with_date(in->fields);
  }
}

static bool holds_numbers(const survey *in, int column) {
  const column_sample seen = in->seen[column];
  return !in->columns[column].is_declared_text && seen.numbers > 0 && seen.numbers >= seen.others;
}

static bool holds_only_numbers(const survey *in, int column, int slips) {
  return holds_numbers(in, column) &&
         in->seen[column].numbers >= KK_NUMBERS_TO_ONE_SLIP * (in->seen[column].others - slips);
}

static bool has_a_column_of_numbers(const survey *in) {
  bool found = false;
  for (int i = 0; i < in->text.width; i++)
    found |= holds_numbers(in, i);
  return found;
}

static bool is_same_text(const kk_csv_field *a, const kk_csv_field *b) {
  return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

// What a row has where the columns hold numbers.
typedef struct {
  int units;             // without those that could be flags
  int ones, other_words; // 1 and 1e-3 can be units too; the words are in any column
  bool varies, has_long_column;
} unit_count;

static bool count_units(const survey *in, const kk_csv_field *fields, unit_count *count) {
  const kk_csv_field *first = NULL;
  for (int i = 0; i < in->text.width; i++) {
    double value = 0;
    const kk_cell cell = kk_csv_read_cell(in->rules, &fields[i], &value);
    if (cell < KK_CELL_MISSING && !(fields[i].text[0] == '1' && value <= 1))
      return false;
    const kk_unit_kind kind =
        cell == KK_CELL_TEXT ? kk_unit_kind_of(fields[i].text, fields[i].size) : KK_NO_UNIT;
    count->ones += cell < KK_CELL_MISSING;
    count->other_words += cell == KK_CELL_TEXT && kind == KK_NO_UNIT;
    // The row may itself have been sampled.
    if (kind == KK_NO_UNIT || !holds_only_numbers(in, i, 1))
      continue;
    first = first ? first : &fields[i];
    count->varies |= !is_same_text(first, &fields[i]);
    count->has_long_column |= in->seen[i].numbers >= KK_NUMBERS_TO_ONE_SLIP;
    count->units += kind != KK_UNIT_OR_FLAG || fields[i].size > LONGEST_FLAG;
  }
  return true;
}

// A unit stands over numbers, and no value does. Beside a word that may be an id, more is needed.
static bool are_units(const survey *in, const kk_csv_field *fields) {
  unit_count count = {0};
  if (!count_units(in, fields, &count) || starts_with_date(fields))
    return false;
  if (count.other_words == 0 && count.ones == 0)
    return count.units > 0 || count.varies;
  return count.units > count.ones && (count.units > 1 || count.has_long_column);
}

static bool consists_of(const kk_csv_field *field, size_t size, const char *characters) {
  size_t i = 0;
  while (i < size && field->text[i] && strchr(characters, field->text[i]))
    i++;
  return i == size;
}

static bool names_a_statistic(const kk_csv_field *field) {
  static const char names[] = "Smp Avg Max Min Tot Std WVc TMx TMn ";
  for (const char *name = names; field->size == 3 && *name; name += 4)
    if (memcmp(name, field->text, 3) == 0)
      return true;
  return false;
}

// A line of dashes, USGS's formats (5s, 10d, 12n), or the statistics of a Campbell logger's file.
static bool is_rule(const survey *in, const kk_csv_field *fields) {
  bool all_dashes = true, has_long_dash = false, all_formats = in->text.separator == '\t';
  bool all_statistics = in->text.width > 2 && fields[0].size == 0 && fields[2].size > 0;
  for (const kk_csv_field *field = fields; field < fields + in->text.width; field++) {
    all_dashes &= field->size > 0 && consists_of(field, field->size, "-=");
    has_long_dash |= field->size > 2;
    all_formats &= field->size > 1 && consists_of(field, field->size - 1, "0123456789") &&
                   strchr("sdnSDN", field->text[field->size - 1]);
    all_statistics &= field->size == 0 || names_a_statistic(field);
  }
  return ((all_dashes && has_long_dash) || all_formats || all_statistics) &&
         has_a_column_of_numbers(in);
}

// The units are the next line if that is a comment of the table's width, or else the next row.
static bool read_units(const survey *in, const char **next, kk_csv_body *body) {
  const bool is_sure = body->units_row == KK_UNITS_PRESENT;
  const char *line = kk_csv_skip_empty_rows(&in->text, *next, in->text.end);
  const char *starts[] = {line < in->text.end ? kk_csv_after_mark(&in->text, line) : NULL,
                          kk_csv_skip_to_row(&in->text, line, in->text.end)};
  for (int i = !starts[0]; i < 2; i++) {
    const char *after = starts[i];
    if (read_row(in, &after, body->units) && (is_sure || are_units(in, body->units))) {
      *next = after;
      return true;
    }
  }
  return false;
}

static const char *pass_rule(const survey *in, const char *next) {
  const char *after = kk_csv_skip_to_row(&in->text, next, in->text.end);
  return read_row(in, &after, in->fields) && is_rule(in, in->fields) ? after : next;
}

static bool pass_heading(const survey *in, const kk_csv_source *source, const char **next,
                         kk_csv_body *body, kk_status *status) {
  const bool found = body->units_row != KK_UNITS_ABSENT && read_units(in, next, body);
  if (!found && body->units_row == KK_UNITS_PRESENT)
    return kk_fail(status, KK_INVALID,
                   "line %" PRId64 " does not have a unit for each of the %d columns: pass over it "
                   "with skip=, and give names=",
                   kk_csv_line_at(source, body->offset), in->text.width);
  body->units_row = found ? KK_UNITS_PRESENT : KK_UNITS_ABSENT;
  *next = pass_rule(in, *next);
  return true;
}

// A commented-out row would spoil a column of numbers or dates, so there a mark is never an id's.
static void settle_comments(survey *in, kk_csv_body *body) {
  const column_sample first = in->seen[0];
  const bool has_numbers = holds_only_numbers(in, 0, 0) && first.numbers >= in->marked_numbers;
  const bool has_dates = in->dates > 0 && in->dates == first.others;
  const bool is_guess = !in->text.comments.prefix;
  body->guessed_no_ids = is_guess && has_numbers;
  in->text.comments.marks_may_be_ids = is_guess && !has_numbers && !has_dates;
}

bool kk_csv_find_body(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                      const kk_csv_column *columns, bool has_header, kk_csv_body *body) {
  const char *next = kk_csv_source_show(call, source, body->offset);
  if (!next)
    return false;
  const size_t width = (size_t)source->text.width;
  survey in = {source->text,
               rules,
               columns,
               calloc(width, sizeof *in.fields),
               calloc(width, sizeof *in.seen),
               0,
               0};
  bool found = (in.fields && in.seen) || kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  if (!has_header && body->units_row == KK_UNITS_IF_FOUND)
    body->units_row = KK_UNITS_ABSENT;
  if (found) {
    sample_columns(&in, next);
    settle_comments(&in, body);
    source->text.comments = in.text.comments;
    found = (!has_header && body->units_row == KK_UNITS_ABSENT) ||
            pass_heading(&in, source, &next, body, call->status);
  }
  body->offset = kk_csv_offset_of(source, next);
  free(in.fields);
  free(in.seen);
  return found;
}
