#include "io/csv_sample.h"

#include "io/units.h"
#include "sys/bytes.h"

#include <string.h>

enum { MOST_MARKED_LINES = 10000 };

static bool names_a_month(const kk_csv_field *field) {
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  bool found = false;
  for (const char *month = months; field->size >= 3 && *month; month += 3)
    found |= memcmp(field->text, month, 3) == 0;
  return found;
}

static void count_field(const kk_csv_rules *rules, const kk_csv_field *field,
                        kk_csv_row_sample *row) {
  double value = 0;
  const kk_cell cell = kk_csv_read_cell(rules, field, &value);
  const uint64_t place = row->fields < 64 ? (uint64_t)1 << row->fields : 0;
  const bool is_number = cell < KK_CELL_MISSING, is_word = cell == KK_CELL_TEXT;
  row->numbers += is_number;
  row->codes += cell == KK_CELL_CODE;
  row->words += is_word;
  const kk_unit_kind unit = is_word ? kk_unit_kind_of(field->text, field->size) : KK_NO_UNIT;
  row->units += unit != KK_NO_UNIT;
  row->sure_units += unit == KK_UNIT;
  row->has_month |= is_word && names_a_month(field);
  row->quoted += field->is_quoted;
  row->quoted_numbers += field->is_quoted && is_number;
  row->has_fraction |= is_number && cell != KK_CELL_WHOLE && cell != KK_CELL_CODE;
  row->number_places |= is_number ? place : 0;
  row->word_places |= is_word ? place : 0;
  row->code_places |= cell == KK_CELL_CODE ? place : 0;
  row->first_hash = row->fields == 0 ? kk_hash(field->text, field->size) : row->first_hash;
  row->empty_places |= field->size == 0 ? place : 0;
  row->starts_quoted |= row->fields == 0 && field->is_quoted;
  row->has_stray_quote |= !field->is_quoted && memchr(field->text, '"', field->size);
  row->filled += field->size > 0;
  row->fields++;
  row->last_filled = field->size > 0 ? row->fields : row->last_filled;
  row->last_quoted = field->is_quoted ? row->fields : row->last_quoted;
}

static kk_csv_outcome sample_row(const kk_csv_text *text, const kk_csv_rules *rules,
                                 const char **next, kk_csv_row_sample *row) {
  for (kk_csv_field field = {0}; !field.ends_row; count_field(rules, &field, row)) {
    row->has_spaced_field |= row->fields > 0 && **next == ' ';
    const kk_csv_outcome outcome = kk_csv_read_field(text, next, &field);
    if (outcome != KK_CSV_READ)
      return outcome;
  }
  return KK_CSV_READ;
}

// It may be a row that begins with an id, and then a quoted cell can run on over more lines.
static const char *pass_marked_line(const kk_csv_text *text, const char *line) {
  const char *next = line;
  int count = 0;
  const bool is_row = !text->comments.prefix &&
                      !kk_csv_mark_stands_apart(kk_csv_after_mark(text, line)) &&
                      kk_csv_read_row(text, &next, NULL, &count) == KK_CSV_RAGGED;
  return is_row ? next : kk_csv_next_line(line);
}

void kk_csv_take_sample(const kk_csv_source *source, const kk_csv_rules *rules, char separator,
                        const char *start, kk_csv_sample *sample) {
  kk_csv_text text = source->text;
  text.separator = separator;
  text.width = text.spare = 0;
  *sample = (kk_csv_sample){.separator = separator};
  kk_csv_outcome outcome = KK_CSV_READ;
  bool follows_gap = false;
  for (int marked = 0; outcome == KK_CSV_READ && sample->count < KK_SAMPLE_ROWS;) {
    const char *next = kk_csv_skip_empty_rows(&text, start, text.end);
    follows_gap |= next != start;
    kk_csv_row_sample *row = &sample->rows[sample->count];
    *row =
        (kk_csv_row_sample){.offset = kk_csv_offset_of(source, next), .follows_gap = follows_gap};
    if (next < text.end && kk_csv_after_mark(&text, next)) {
      start = pass_marked_line(&text, next);
      if (++marked > MOST_MARKED_LINES && sample->count > 0)
        break;
      continue;
    }
    outcome = next == text.end ? KK_CSV_NEEDS_MORE : sample_row(&text, rules, &next, row);
    sample->count += outcome == KK_CSV_READ;
    follows_gap = false;
    start = next;
  }
  sample->needs_more = outcome == KK_CSV_NEEDS_MORE && !text.ends_file && sample->count < 2;
}

kk_csv_row_sample kk_csv_sample_line(const kk_csv_source *source, const kk_csv_rules *rules,
                                     char separator, const char *start) {
  const kk_csv_text line = {
      .separator = separator, .end = kk_csv_next_line(start), .ends_file = true};
  const kk_csv_row_sample empty = {.offset = kk_csv_offset_of(source, start)};
  kk_csv_row_sample row = empty;
  return sample_row(&line, rules, &start, &row) == KK_CSV_READ ? row : empty;
}

uint64_t kk_csv_numbers_below(const kk_csv_sample *sample, int row) {
  uint64_t places = 0;
  for (int below = row + 1; below < sample->count; below++)
    places |= sample->rows[below].number_places & ~sample->rows[below].code_places;
  return places;
}

bool kk_csv_tops_numbers(const kk_csv_sample *sample, int row) {
  return row < sample->count && sample->rows[row].numbers == 0 &&
         (sample->rows[row].word_places & kk_csv_numbers_below(sample, row));
}
