// The separator is the one that makes the most rows as wide as the first. If that leaves the rows
// ragged, or in one column, the longest stretch of like rows of numbers is taken for the table.
#include "io/csv_separator.h"

#include <inttypes.h>

enum { MOST_TITLES_WITHOUT_A_GAP = 2, FEWEST_ROWS_UNDER_A_PREAMBLE = 3, PLAINLY_A_TABLE = 10 };

typedef kk_csv_row_sample row_sample;

typedef struct {
  const kk_csv_source *source;
  const kk_csv_rules *rules;
  const kk_csv_hints *hints;
  const char *start, *candidates;
} choice;

static bool is_all_words(const row_sample *row) { return row->words && row->words == row->filled; }

static bool may_pass_titles(const kk_csv_hints *hints) {
  return hints->skip < 0 && hints->header != KK_HEADER_ABSENT;
}

// R's write.table quotes the names of rows and columns, and gives the former no heading.
static bool has_row_names(const kk_csv_sample *in) {
  const row_sample *header = &in->rows[in->first];
  bool all_named = header->quoted == header->fields, fills_last = false;
  for (const row_sample *row = header + 1; row < in->rows + in->count; row++) {
    all_named &= row->starts_quoted && row->fields == header->fields + 1;
    fills_last |= row->last_filled == row->fields;
  }
  return all_named && fills_last;
}

int kk_csv_width_of(const kk_csv_sample *sample, const kk_csv_hints *hints) {
  const row_sample *first = &sample->rows[sample->first];
  if (hints->width)
    return hints->width;
  if (sample->has_row_names || hints->header == KK_HEADER_ABSENT || first->last_filled == 0)
    return first->fields + sample->has_row_names;
  // Empty fields at the header's end are padding, unless they are quoted and have cells below.
  int width = first->last_filled;
  for (int i = sample->first + 1; i < sample->count; i++)
    if (sample->rows[i].last_filled > width && sample->rows[i].last_filled <= first->last_quoted)
      width = sample->rows[i].last_filled;
  return width;
}

static bool may_be_title(const row_sample *row, int width) {
  return !(row->empty_places & 1) && (row->filled == 1 || (row->filled == 2 && width >= 4));
}

// Over one column, only a gap tells a title from the header.
static void pass_titles_over_one_column(kk_csv_sample *in) {
  int header = 0;
  while (header + 1 < in->count && is_all_words(&in->rows[header]) &&
         is_all_words(&in->rows[header + 1]))
    header++;
  bool has_only_numbers = header + 1 < in->count;
  for (int i = header + 1; i < in->count; i++)
    has_only_numbers &= in->rows[i].words == 0;
  in->first = has_only_numbers && in->rows[header].follows_gap ? header : 0;
}

// Passes over short titles only if what follows is plainly a header: words, with a gap above, or
// else a number below and little above.
static void pass_titles(kk_csv_sample *in) {
  int width = 0, first = 0;
  if (in->count > 0 && in->rows[in->count - 1].fields < 2 && in->rows[in->count / 2].fields < 2) {
    pass_titles_over_one_column(in);
    return;
  }
  for (int i = in->count / 2; i < in->count; i++)
    width = in->rows[i].last_filled > width ? in->rows[i].last_filled : width;
  bool has_pairs = false;
  for (; first < in->count && may_be_title(&in->rows[first], width); first++)
    has_pairs |= in->rows[first].filled > 1;
  if (first + 1 >= in->count)
    return;
  const row_sample *header = &in->rows[first];
  if (header->fields == header[1].fields && is_all_words(header) &&
      (header->follows_gap ||
       (header[1].numbers && !has_pairs && first <= MOST_TITLES_WITHOUT_A_GAP)))
    in->first = first;
}

// A spreadsheet's merged cells, as in "Place,,Rain,", leave gaps that the real header fills.
static void pass_group_names(kk_csv_sample *in) {
  const row_sample *groups = &in->rows[in->first], *header = groups + 1;
  if (in->first + 2 >= in->count || !is_all_words(groups) || header->numbers ||
      groups->fields != header->fields)
    return;
  const uint64_t gaps = groups->empty_places & ~(uint64_t)1 & header->word_places;
  const uint64_t numbers = kk_csv_numbers_below(in, in->first + 1);
  in->first += (gaps & numbers) && (groups->word_places & numbers);
}

static void take_sample(const choice *from, char separator, kk_csv_sample *sample) {
  kk_csv_take_sample(from->source, from->rules, separator, from->start, sample);
  if (may_pass_titles(from->hints)) {
    pass_titles(sample);
    pass_group_names(sample);
  }
  sample->has_row_names = from->hints->header != KK_HEADER_ABSENT && has_row_names(sample);
}

// The share of rows that are as wide as the first; 0 if that has one field. Titles count against
// it, since a wrong separator makes a title of the header.
static double evenness(const kk_csv_sample *in) {
  const row_sample *first = &in->rows[in->first];
  if (in->has_row_names)
    return 1;
  if (in->count == 0 || first->fields < 2)
    return 0;
  // Words have spaces too, so those must part numbers.
  const row_sample *last = &in->rows[in->count - 1];
  if (in->separator == ' ' && (last->numbers < 2 || last->fields != first->fields))
    return 0;
  int alike = 0;
  for (int i = in->first; i < in->count; i++)
    alike += in->rows[i].fields == first->fields;
  // A separator from within a quoted name leaves stray quotes, which settles a tie.
  return (double)alike / in->count - (first->has_stray_quote ? 1e-3 : 0);
}

// The earlier wins a tie: in 1,5;2,5 the commas are decimal.
static void choose_evenest(const choice *from, kk_csv_sample *best) {
  double best_score = -1;
  for (const char *separator = from->candidates; *separator; separator++) {
    kk_csv_sample trial;
    take_sample(from, *separator, &trial);
    const bool is_usual = *separator == (from->rules->decimal == ',' ? ';' : ',');
    const double score = evenness(&trial) > 0 ? evenness(&trial) : is_usual ? 0 : -0.5;
    if (score > best_score) {
      best_score = score;
      *best = trial;
    }
  }
}

static bool is_ragged(const kk_csv_sample *in, int width) {
  bool found = false;
  for (int i = in->first + in->has_row_names; i < in->count; i++)
    found |= in->rows[i].fields < width || in->rows[i].last_filled > width;
  return found;
}

// Where prose is to be told from a table, those of a date such as 12 Jan 2020 count as one.
static int count_rows_with_numbers(const kk_csv_sample *in, int first, int end, int fewest) {
  int count = 0;
  for (const row_sample *row = in->rows + first; row < in->rows + end; row++)
    count +=
        row->fields > 1 && row->numbers - row->codes - (fewest > 1 && row->has_month) >= fewest;
  return count;
}

static bool is_one_column_of_text(const kk_csv_sample *in, int width) {
  int words = 0;
  for (int i = in->first; i < in->count; i++)
    words += in->rows[i].words > 0;
  return width == 1 && 2 * words > in->count - in->first + 1;
}

// Rows from `first` up to `end` that have one width, and how many of them hold numbers.
typedef struct {
  int first, end, with_numbers;
} stretch;

// Whether the rows before `end` are most of the sample, and not labels such as "Pad 1", "Pad 2".
static bool is_headed_table(const kk_csv_sample *in, int end) {
  bool varies = end == 2 && in->count == 2;
  for (int i = 2; i < end; i++)
    varies |= in->rows[i].first_hash != in->rows[1].first_hash;
  return varies && 2 * end > in->count;
}

// Prose has a number here and there, so under spaces a row needs two, unless it is under a header.
static stretch longest_stretch(const kk_csv_sample *in, bool may_be_prose) {
  stretch longest = {0};
  for (int first = 0, end = 0; first < in->count; first = end) {
    while (end < in->count && in->rows[end].fields == in->rows[first].fields)
      end++;
    const int with_one = count_rows_with_numbers(in, first, end, 1);
    const bool is_under_header = first == 0 && with_one >= end - 1 && is_headed_table(in, end);
    const int found =
        may_be_prose && !is_under_header ? count_rows_with_numbers(in, first, end, 2) : with_one;
    if (found > longest.with_numbers)
      longest = (stretch){first, end, found};
  }
  return longest;
}

// Whether the rows above `table` are rather its own beginning, with a ragged one among them.
static bool is_broken_table(const kk_csv_sample *in, int first, stretch table) {
  const int width = in->rows[table.first].fields;
  int alike = 0;
  for (int i = first; i < table.first; i++)
    alike += in->rows[i].fields == width;
  return in->rows[first].fields == width && 2 * alike >= table.first - first;
}

// Whether rows of numbers would be lost if the lines above `table` were passed over.
static bool has_data_above(const kk_csv_sample *in, stretch table) {
  // The first line may be a header that lacks a name.
  bool found = table.first == 1 && is_all_words(in->rows) && in->rows->fields > 1 &&
               in->rows->fields + 1 == in->rows[1].fields;
  for (const row_sample *row = in->rows; row < in->rows + table.first; row++)
    found |= (row->fields == in->rows[table.first].fields && (row->numbers || row == in->rows)) ||
             (row > in->rows && row->fields == row[-1].fields && row->numbers > row->words &&
              row[-1].numbers > row[-1].words);
  return found;
}

static bool refuse_preamble(const choice *from, const kk_csv_sample *in, stretch table,
                            kk_status *status) {
  const row_sample *top = in->rows, *first = &in->rows[table.first];
  const int64_t line = kk_csv_line_at(from->source, first->offset);
  const bool lacks_header = first->numbers > first->quoted_numbers && !from->hints->width &&
                            from->hints->header != KK_HEADER_ABSENT;
  return kk_fail(status, KK_INVALID,
                 "line %" PRId64 " has %d field%s, and the table from line %" PRId64
                 " on has %d, split at %s: pass skip = %" PRId64
                 "%s (separator= and decimal= change the split%s)",
                 kk_csv_line_at(from->source, top->offset), top->fields,
                 top->fields == 1 ? "" : "s", line, first->fields,
                 kk_csv_separator_phrase(in->separator).text, line - 1,
                 lacks_header ? ", with header = false or names=" : "",
                 top->fields == 1 && in->separator == ' ' ? ", and \",\" keeps lines whole" : "");
}

// "Sample ID / BH 1 / TP 2" is one column, and "site count / A 1 / B 2" is two.
static bool check_split_labels(const choice *from, const kk_csv_sample *in, kk_status *status) {
  bool may_be_labels = in->separator == ' ' && !from->hints->separator;
  for (int i = 1; i < in->count; i++)
    may_be_labels &= in->rows[i].fields == 2 && in->rows[i].words && !in->rows[i].has_fraction &&
                     !in->rows[i].quoted;
  return !may_be_labels ||
         kk_fail(
             status, KK_INVALID,
             "its lines may be one column of labels, or two columns: pass separator = \",\" for "
             "one, or \" \" for two");
}

// Replaces `best` if another separator, or a later start, shows a table of numbers.
static bool look_for_table(const choice *from, bool is_one_column, kk_csv_sample *best,
                           kk_status *status) {
  kk_csv_sample trial, found;
  stretch table = {0};
  for (const char *separator = from->candidates; *separator; separator++) {
    kk_csv_take_sample(from->source, from->rules, *separator, from->start, &trial);
    const stretch longest = longest_stretch(&trial, is_one_column || *separator == ' ');
    const bool is_plain = longest.first == 0 && 2 * longest.end > trial.count;
    const bool is_likely = !is_one_column || is_plain || longest.with_numbers >= PLAINLY_A_TABLE ||
                           2 * count_rows_with_numbers(&trial, 0, trial.count, 2) >= trial.count;
    if (*separator != from->rules->decimal && is_likely &&
        longest.with_numbers > table.with_numbers) {
      table = longest;
      found = trial;
    }
  }
  const bool has_preamble = table.with_numbers >= FEWEST_ROWS_UNDER_A_PREAMBLE &&
                            table.first > best->first &&
                            !is_broken_table(&found, best->first, table);
  if (has_preamble) {
    if (!may_pass_titles(from->hints) || !is_all_words(&found.rows[table.first]) ||
        has_data_above(&found, table))
      return refuse_preamble(from, &found, table, status);
    found.first = table.first;
    pass_group_names(&found);
  }
  if (!has_preamble && (!table.with_numbers || evenness(best) > 0))
    return true;
  *best = found;
  return !is_one_column || check_split_labels(from, best, status);
}

bool kk_csv_choose_separator(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                             const kk_csv_hints *hints, int64_t offset, kk_csv_sample *best) {
  const char given[] = {hints->separator, '\0'};
  choice from = {source, rules, hints, kk_csv_source_show(call, source, offset),
                 hints->separator ? given : "\t;,| "};
  for (; from.start; from.start = source->window) {
    choose_evenest(&from, best);
    if (!best->needs_more)
      break;
    if (!kk_csv_source_move(call, source, best->rows->offset))
      return false;
  }
  if (!from.start)
    return false;
  const int width = kk_csv_width_of(best, hints);
  if (is_ragged(best, width))
    return look_for_table(&from, false, best, call->status);
  return hints->width || hints->is_all_text || !is_one_column_of_text(best, width) ||
         look_for_table(&from, true, best, call->status);
}
