#include "io/csv_layout.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { SAMPLE_ROWS = 100, MOST_TITLES_WITHOUT_A_GAP = 2 };

typedef struct {
  const char *start;
  bool follows_gap, has_first;
  int fields, filled, last_filled, numbers, words;
  uint64_t number_places, word_places; // of the first 64 fields
} row_sample;

typedef struct {
  char separator;
  int count, first;
  bool needs_more; // the window holds too little to tell
  row_sample rows[SAMPLE_ROWS];
} sample;

static kk_csv_outcome sample_row(const kk_csv_text *text, const kk_csv_rules *rules,
                                 const char **next, row_sample *row) {
  for (kk_csv_field field = {0}; !field.ends_row; row->fields++) {
    double value = 0;
    const kk_csv_outcome outcome = kk_csv_read_field(text, next, &field);
    if (outcome != KK_CSV_READ)
      return outcome;
    const kk_cell cell = kk_csv_read_cell(rules, &field, &value);
    const uint64_t place = row->fields < 64 ? (uint64_t)1 << row->fields : 0;
    row->numbers += cell < KK_CELL_MISSING;
    row->number_places |= cell < KK_CELL_MISSING ? place : 0;
    row->words += cell == KK_CELL_TEXT;
    row->word_places |= cell == KK_CELL_TEXT ? place : 0;
    row->filled += field.size > 0;
    row->has_first |= row->fields == 0 && field.size > 0;
    row->last_filled = field.size > 0 ? row->fields + 1 : row->last_filled;
  }
  return KK_CSV_READ;
}

// A row that cannot be read ends the sample. It is reported when the table is.
static void take_sample(kk_csv_text text, const kk_csv_rules *rules, const char *next,
                        sample *out) {
  text.separator = out->separator;
  out->count = out->first = 0;
  for (kk_csv_outcome outcome = KK_CSV_READ; outcome == KK_CSV_READ && out->count < SAMPLE_ROWS;) {
    const char *start = kk_csv_skip_empty_rows(&text, next, text.end);
    row_sample *row = &out->rows[out->count];
    *row = (row_sample){.start = start, .follows_gap = start != next};
    next = start;
    outcome = start == text.end ? KK_CSV_NEEDS_MORE : sample_row(&text, rules, &next, row);
    out->count += outcome == KK_CSV_READ;
    out->needs_more = outcome == KK_CSV_NEEDS_MORE && !text.ends_file && out->count < 2;
  }
}

static int count_rows_of(const sample *in, int fields) {
  int count = 0;
  for (int i = in->first; i < in->count; i++)
    count += in->rows[i].fields == fields;
  return count;
}

static bool may_be_title(const row_sample *row, int width) {
  return row->has_first && (row->filled == 1 || (row->filled == 2 && width >= 4) ||
                            (*row->start == '#' && row->fields != width));
}

// Passes over titles only if what follows is plainly a header: words, with a gap above, or else
// a number below and little above. Anything less sure is left to be reported as ragged.
static void pass_titles(sample *in) {
  int width = 0, first = 0, titles = 0;
  for (int i = in->count / 2; i < in->count; i++)
    width = in->rows[i].last_filled > width ? in->rows[i].last_filled : width;
  bool has_pairs = false;
  for (; first < in->count && may_be_title(&in->rows[first], width); first++) {
    const bool is_comment = *in->rows[first].start == '#';
    titles += !is_comment;
    has_pairs |= !is_comment && in->rows[first].filled > 1;
  }
  if (first + 1 >= in->count)
    return;
  const row_sample *header = &in->rows[first];
  if (header->fields == header[1].fields && header->words == header->filled &&
      (header->follows_gap ||
       (header[1].numbers && !has_pairs && titles <= MOST_TITLES_WITHOUT_A_GAP)))
    in->first = first;
}

// NumPy and gnuplot keep the names of columns in a comment: "# x y z".
static void find_commented_header(kk_csv_text text, const kk_csv_rules *rules, sample *in) {
  int data = 0;
  while (data < in->count && *in->rows[data].start == '#')
    data++;
  if (data == 0 || data == in->count || !in->rows[data].numbers)
    return;
  const char *next = in->rows[data - 1].start + 1;
  row_sample header = {.start = next};
  text.separator = in->separator;
  if (sample_row(&text, rules, &next, &header) == KK_CSV_READ &&
      header.words == in->rows[data].fields && header.words == header.fields)
    in->rows[in->first = data - 1] = header;
}

// The share of rows that are as wide as the first; 0 if that has one field. Titles count against
// it, since a wrong separator makes a title of the header.
static double score(const sample *in) {
  const row_sample *first = &in->rows[in->first];
  if (in->count == 0 || first->fields < 2)
    return 0;
  // Words have spaces too, so those must part numbers.
  const row_sample *last = &in->rows[in->count - 1];
  if (in->separator == ' ' && (last->numbers < 2 || last->fields != first->fields))
    return 0;
  return (double)count_rows_of(in, first->fields) / in->count;
}

// The earlier wins a tie: in 1,5;2,5 the commas are decimal.
static void choose_separator(const kk_csv_text *text, const kk_csv_rules *rules, const char *start,
                             kk_csv_layout wanted, sample *best) {
  const char given[] = {wanted.separator, '\0'};
  const char *candidates = wanted.separator ? given : "\t;,| ";
  double best_score = -1;
  for (const char *separator = candidates; *separator; separator++) {
    sample trial = {.separator = *separator};
    take_sample(*text, rules, start, &trial);
    if (wanted.skip < 0 && wanted.header != KK_HEADER_ABSENT)
      pass_titles(&trial);
    if (*separator == ' ' && wanted.header != KK_HEADER_ABSENT)
      find_commented_header(*text, rules, &trial);
    const bool is_usual = *separator == (rules->decimal == ',' ? ';' : ',');
    const double own = score(&trial) > 0 ? score(&trial) : is_usual ? 0 : -0.5;
    if (own > best_score) {
      best_score = own;
      *best = trial;
    }
  }
}

static bool check_header(const kk_csv_source *source, const sample *in, kk_status *status) {
  const row_sample *header = &in->rows[in->first];
  const int rows = in->count - in->first;
  const uint64_t below = header[rows > 1].number_places;
  const bool may_be_data = below && !(below & header->word_places);
  const bool may_top_header = rows > 2 && header[1].words == header[1].fields && header[2].numbers;
  return !header->numbers || (!may_be_data && !may_top_header) ||
         kk_fail(status, KK_INVALID,
                 "line %" PRId64 " has numbers where a header has names: pass %s, or header = true",
                 kk_csv_line_at(source, kk_csv_offset_of(source, header->start)),
                 may_be_data ? "header = false if it is data" : "skip= if it is a title");
}

// A row may end in as many empty fields as the header does, or as every row of the sample does.
// More could come of a separator within a cell.
static int count_spare_fields(const sample *in, int width) {
  const row_sample *first = &in->rows[in->first];
  int fewest = in->first + 1 < in->count ? INT_MAX : 0;
  for (int i = in->first + 1; i < in->count; i++)
    fewest = in->rows[i].fields < fewest ? in->rows[i].fields : fewest;
  const int most = first->fields > fewest ? first->fields : fewest;
  return most > width ? most - width : 0;
}

static bool skip_lines(const kk_call *call, kk_csv_source *source, int64_t lines,
                       const char **next) {
  for (; lines > 0 && (*next < source->text.end || !source->text.ends_file); lines--) {
    if (*next == source->text.end) {
      if (!kk_csv_source_move(call, source, kk_csv_offset_of(source, *next)))
        return false;
      *next = source->window;
    }
    *next = (const char *)rawmemchr(*next, '\n') + 1;
  }
  return true;
}

// Passes over a byte order mark, and Excel's line that names the separator.
static const char *read_preamble(const kk_csv_source *source, kk_csv_layout *wanted) {
  const char *next = source->window, *end = source->text.end;
  if (end - next > 3 && memcmp(next, "\xef\xbb\xbf", 3) == 0)
    next += 3;
  if (wanted->skip > 0 || end - next < 6 || memcmp(next, "sep=", 4) != 0 || !next[4] ||
      !strchr(",;\t|", next[4]) || (next[5] != '\n' && next[5] != '\r'))
    return next;
  wanted->separator = (char)(wanted->separator ? wanted->separator : next[4]);
  return (const char *)rawmemchr(next, '\n') + 1;
}

bool kk_csv_find_layout(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                        kk_csv_layout wanted, const char **first) {
  source->text.end = NULL;
  if (!kk_csv_source_move(call, source, 0))
    return false;
  const char *start = read_preamble(source, &wanted);
  if (!skip_lines(call, source, wanted.skip, &start))
    return false;
  sample found = {0};
  for (;; start = source->window) {
    choose_separator(&source->text, rules, start, wanted, &found);
    if (!found.needs_more)
      break;
    if (!kk_csv_source_move(call, source, kk_csv_offset_of(source, found.rows->start)))
      return false;
  }
  const row_sample *row = &found.rows[found.first];
  const bool has_header = wanted.header != KK_HEADER_ABSENT;
  *first = row->start;
  source->text.separator = found.separator;
  source->text.width = wanted.width                     ? wanted.width
                       : has_header && row->last_filled ? row->last_filled
                                                        : row->fields;
  source->text.spare = count_spare_fields(&found, source->text.width);
  if (found.count == 0 && row->start != source->text.end)
    return kk_csv_refuse_row(source, KK_CSV_UNCLOSED, kk_csv_offset_of(source, row->start), 0,
                             call->status);
  if (source->text.width > KK_MOST_COLUMNS)
    return kk_fail(call->status, KK_INVALID, "it has %d columns, and the limit is %d",
                   source->text.width, KK_MOST_COLUMNS);
  return wanted.header != KK_HEADER_EXPECTED || found.count == 0 ||
         check_header(source, &found, call->status);
}
