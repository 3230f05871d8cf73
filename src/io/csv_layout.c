#include "io/csv_layout.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

// What scientific programs begin comments with. The last is one only below another.
#define USUAL_MARKS "#%!@"

enum { NOWHERE = -1 };

typedef kk_csv_row_sample row_sample;

// The marked lines at the top of the file, by their offsets.
typedef struct {
  int64_t count, first;
  int64_t last, before_last; // of those that have words
  int64_t ids;               // where the last run of lines such as "#3,4" begins
  int64_t end;
} comment_block;

typedef struct {
  const kk_call *call;
  kk_csv_source *source;
  const kk_csv_rules *rules;
  kk_csv_hints hints;
  comment_block block;
  kk_csv_sample body; // what follows the block
  bool starts_marked; // the table's first line is in the block, and then so is the body's
} search;

// Passes over a byte order mark, and Excel's line that names the separator.
static const char *read_preamble(const kk_csv_source *source, kk_csv_hints *hints) {
  const char *next = source->window, *end = source->text.end;
  if (end - next > 3 && memcmp(next, "\xef\xbb\xbf", 3) == 0)
    next += 3;
  if (hints->skip > 0 || end - next < 6 || memcmp(next, "sep=", 4) != 0 || !next[4] ||
      !strchr(",;\t|", next[4]) || (next[5] != '\n' && next[5] != '\r'))
    return next;
  hints->separator = (char)(hints->separator ? hints->separator : next[4]);
  return kk_csv_next_line(next);
}

// Sets `*line` to NULL at the end of the file.
static bool show_line(const search *in, int64_t offset, const char **line) {
  *line = NULL;
  return offset >= in->source->size || (*line = kk_csv_source_show(in->call, in->source, offset));
}

static bool skip_lines(const search *in, int64_t *offset) {
  const char *line = "";
  for (int64_t left = in->hints.skip; left > 0 && line; left--) {
    if (!show_line(in, *offset, &line))
      return false;
    *offset = line ? kk_csv_offset_of(in->source, kk_csv_next_line(line)) : *offset;
  }
  return true;
}

// Unlike a line of dashes, or a row of numbers that is commented out.
static bool has_words(const char *line) {
  line += strspn(line, " \t\r,;#%!-=*_");
  return line[*line >= '0' && *line <= '9' ? strspn(line, " \t\r,;0123456789.+-eE") : 0] != '\n';
}

static void note_comment(const char *after_mark, int64_t offset, comment_block *block) {
  if (block->count++ == 0)
    block->first = offset;
  if (kk_csv_mark_stands_apart(after_mark))
    block->ids = NOWHERE;
  else if (block->ids == NOWHERE)
    block->ids = offset;
  if (has_words(after_mark)) {
    block->before_last = block->last;
    block->last = offset;
  }
}

// Also settles the file's marks: # and any other that the block has.
static bool scan_comments(search *in, int64_t offset) {
  kk_csv_comments *comments = &in->source->text.comments;
  kk_csv_text any = {.separator = in->hints.separator,
                     .comments = {.prefix = in->hints.comment, .marks = USUAL_MARKS}};
  in->block = (comment_block){0, NOWHERE, NOWHERE, NOWHERE, NOWHERE, offset};
  *comments = (kk_csv_comments){.prefix = in->hints.comment};
  if (in->hints.has_no_comments)
    return true;
  comments->marks[0] = '#';
  for (const char *line = NULL;; offset = kk_csv_offset_of(in->source, kk_csv_next_line(line))) {
    if (!show_line(in, offset, &line))
      return false;
    if (line && line[strspn(line, " \t\r")] == '\n')
      continue;
    const char *after_mark = line ? kk_csv_after_mark(&any, line) : NULL;
    if (!after_mark || (!comments->prefix && after_mark[-1] == '@' && in->block.count == 0))
      return true;
    if (!comments->prefix && !strchr(comments->marks, after_mark[-1]))
      comments->marks[strlen(comments->marks)] = after_mark[-1];
    note_comment(after_mark, offset, &in->block);
    in->block.end = kk_csv_offset_of(in->source, kk_csv_next_line(line));
  }
}

// A mark is part of the first name where it is all of it ("#,name"), and in "% cover,site".
static const char *first_name_in(const search *in, const char *line, char separator) {
  const kk_csv_text text = {.comments = in->source->text.comments};
  const char *name = kk_csv_after_mark(&text, line);
  if (text.comments.prefix)
    return name;
  while (*name == name[-1])
    name++;
  const char *after = name + strspn(name, " \r");
  const bool is_whole_name = *after == '\n' || (*after == separator && separator != '\t');
  const bool is_within_name = name[-1] != '#' && separator != ' ' && in->starts_marked &&
                              kk_csv_offset_of(in->source, line) == in->block.first;
  return is_whole_name || is_within_name ? line : name;
}

static bool sample_comment(const search *in, int64_t offset, char separator, row_sample *row) {
  const char *line = NULL;
  *row = (row_sample){0};
  if (offset != NOWHERE && !show_line(in, offset, &line))
    return false;
  if (!line)
    return true;
  const char *name = first_name_in(in, line, separator);
  *row = kk_csv_sample_line(in->source, in->rules, separator, name);
  // As in "#\tx\ty", where the mark takes no column.
  if (separator == '\t' && *name == '\t' && row->fields > in->body.rows->fields)
    *row = kk_csv_sample_line(in->source, in->rules, separator, name + 1);
  return true;
}

static bool names_columns(const row_sample *row, const row_sample *data) {
  return row->fields == data->fields && row->words > 0 && row->numbers == 0;
}

// Of two lines that could both name the columns, the second may hold their units.
static bool choose_header_comment(const search *in, char separator, row_sample *header) {
  row_sample above;
  if (!sample_comment(in, in->block.last, separator, header) ||
      !sample_comment(in, in->block.before_last, separator, &above))
    return false;
  if (!in->hints.has_no_units && 2 * header->sure_units > header->words &&
      header->fields == above.fields && names_columns(&above, in->body.rows))
    *header = above;
  return true;
}

// As in "checked, twice", above a table that has no spaces after its separators.
static bool is_prose(const search *in, const row_sample *comment) {
  return comment->has_spaced_field && !in->body.rows->has_spaced_field;
}

// Whether the row under the comments holds values or units, rather than names.
static bool body_lacks_header(const search *in, const row_sample *comment) {
  const row_sample *first = in->body.rows;
  if (in->body.first > 0 || in->body.has_row_names)
    return false;
  if (kk_csv_tops_numbers(&in->body, 0))
    return !in->hints.has_no_units && first->units == first->words && first->sure_units > 0 &&
           !is_prose(in, comment) && in->body.separator != ' ';
  return first->words == 0 || (first->numbers > 0 && !is_prose(in, comment));
}

// NumPy and gnuplot keep the names in a comment, which NumPy need not split as it does the rows.
static bool find_header_comment(const search *in, kk_csv_layout *layout, int *width) {
  const char separators[] = {in->body.separator, ',', '\t', ';', '\0'};
  for (const char *separator = separators; *separator && in->block.last != NOWHERE; separator++) {
    row_sample header;
    if (!choose_header_comment(in, *separator, &header))
      return false;
    if (names_columns(&header, in->body.rows) && body_lacks_header(in, &header)) {
      *layout = (kk_csv_layout){header.offset, *separator, false};
      *width = header.last_filled;
      break;
    }
  }
  return true;
}

// Marked lines that could as well be comments, as the rows of "#id,n / #3,1 / x,2" could.
static bool may_be_marked_rows(const search *in, const kk_csv_sample *plain, int first) {
  bool may = true, has_ids = !(kk_csv_numbers_below(&in->body, -1) & 1);
  for (int i = 0; i < in->body.count; i++)
    has_ids |= in->body.rows[i].word_places & 1;
  for (int i = first; i < plain->count && plain->rows[i].offset < in->block.end; i++) {
    const row_sample *row = &plain->rows[i];
    may &= has_ids && !is_prose(in, row) && !row->follows_gap &&
           (row->fields > 1 || (in->block.ids != NOWHERE && row->offset >= in->block.ids));
  }
  return may;
}

// Whether the table takes in the marked lines from `plain`'s first on. It does if they all split as
// the rest do, and nothing tells that they are comments.
static bool takes_in_marked_lines(const search *in, const kk_csv_sample *plain) {
  const row_sample *top = plain->rows, *body = in->body.rows;
  for (int i = 0; i < plain->count; i++)
    if (plain->rows[i].fields != top->fields && plain->rows[i].offset <= body->offset)
      return false;
  if (plain->count == 0 || (plain->separator == ' ' && top->offset != in->block.ids))
    return false;
  if (in->hints.header == KK_HEADER_ABSENT)
    return !kk_csv_tops_numbers(plain, 0) && may_be_marked_rows(in, plain, 0);
  const bool has_own_header = kk_csv_tops_numbers(&in->body, 0) || in->body.has_row_names ||
                              (is_prose(in, top) && body->numbers == 0 && body->words > 0);
  return !has_own_header && (top->numbers == 0 || top->offset == in->block.first) &&
         may_be_marked_rows(in, plain, 1);
}

// Samples from a marked line on, as if no line were a comment.
static bool sample_plainly(const search *in, int64_t offset, kk_csv_sample *plain) {
  kk_csv_source *source = in->source;
  const kk_csv_comments comments = source->text.comments;
  source->text.comments = (kk_csv_comments){0};
  bool sampled = false;
  if (in->body.count == 0) {
    kk_csv_hints hints = in->hints;
    hints.skip = 0;
    sampled = kk_csv_choose_separator(in->call, source, in->rules, &hints, offset, plain);
  } else if ((sampled = kk_csv_source_show(in->call, source, offset))) {
    kk_csv_take_sample(source, in->rules, in->body.separator,
                       source->window + (offset - source->offset), plain);
  }
  source->text.comments = comments;
  return sampled;
}

// Numbers in quotes are names, unless the file quotes its other numbers too.
static bool check_header(const search *in) {
  const row_sample *header = &in->body.rows[in->body.first];
  const int rows = in->body.count - in->body.first;
  if (in->body.has_row_names ||
      (header->numbers == header->quoted_numbers && (rows == 1 || !header[1].quoted_numbers)))
    return true;
  const uint64_t below = header[rows > 1].number_places;
  const bool may_be_data = below && !(below & header->word_places);
  const bool may_top_header = rows > 2 && header[1].words == header[1].fields && header[2].numbers;
  return !header->numbers || (!may_be_data && !may_top_header) ||
         kk_fail(in->call->status, KK_INVALID,
                 "line %" PRId64 " has numbers where a header has names: pass %s, or header = true",
                 kk_csv_line_at(in->source, header->offset),
                 may_be_data ? "header = false if it is data" : "skip= if it is a title");
}

// A row may end in as many empty fields as the header does, or as every row of the sample does.
// More could come of a separator within a cell.
static int count_spare_fields(const kk_csv_sample *in, int width) {
  const row_sample *first = &in->rows[in->first];
  int fewest = in->first + 1 < in->count ? INT_MAX : 0;
  for (int i = in->first + 1; i < in->count; i++)
    fewest = in->rows[i].fields < fewest ? in->rows[i].fields : fewest;
  const int most = first->fields > fewest ? first->fields : fewest;
  return most > width ? most - width : 0;
}

// Takes the sample that starts with the table.
static bool sample_table(search *in) {
  if (!kk_csv_choose_separator(in->call, in->source, in->rules, &in->hints, in->block.end,
                               &in->body))
    return false;
  const bool has_only_comments = in->body.rows->offset >= in->source->size;
  const int64_t starts[] = {in->block.first, in->block.ids};
  kk_csv_sample plain;
  for (int i = 0; i < 2 && !in->starts_marked && !in->hints.comment; i++) {
    if (starts[i] == NOWHERE || (has_only_comments && in->block.ids == NOWHERE))
      continue;
    if (!sample_plainly(in, starts[i], &plain))
      return false;
    in->starts_marked = takes_in_marked_lines(in, &plain);
  }
  // An empty table that NumPy wrote.
  if (!in->starts_marked && has_only_comments && in->block.last != NOWHERE &&
      in->hints.header != KK_HEADER_ABSENT &&
      !(in->starts_marked = sample_plainly(in, in->block.last, &plain)))
    return false;
  if (in->starts_marked)
    in->body = plain;
  return true;
}

static bool locate_header(search *in, kk_csv_layout *layout, int *width) {
  if (!sample_table(in))
    return false;
  const kk_csv_sample *body = &in->body;
  const int64_t first = body->rows[body->first].offset;
  *layout = (kk_csv_layout){first, body->separator, body->has_row_names};
  *width = body->count ? kk_csv_width_of(body, &in->hints) : 0;
  if (body->count == 0)
    return first >= in->source->size ||
           kk_csv_refuse_row(in->source, KK_CSV_UNCLOSED, first, 0, in->call->status);
  if (in->hints.header == KK_HEADER_ABSENT)
    return true;
  if (in->starts_marked) {
    row_sample header;
    if (!sample_comment(in, first, body->separator, &header))
      return false;
    layout->offset = header.fields == body->rows->fields ? header.offset : first;
  } else if (!find_header_comment(in, layout, width)) {
    return false;
  } else if (layout->offset != first) {
    return true;
  }
  return in->hints.header != KK_HEADER_EXPECTED || check_header(in);
}

bool kk_csv_find_layout(const kk_call *call, kk_csv_source *source, const kk_csv_rules *rules,
                        kk_csv_hints hints, kk_csv_layout *layout) {
  search in = {.call = call, .source = source, .rules = rules, .hints = hints};
  source->text = (kk_csv_text){0};
  if (!kk_csv_source_move(call, source, 0))
    return false;
  const char *start = read_preamble(source, &in.hints);
  // A program that quotes the header's first name quotes properly.
  source->text.quotes_are_sure =
      hints.header != KK_HEADER_ABSENT && hints.skip <= 0 && *start == '"';
  int64_t offset = kk_csv_offset_of(source, start);
  int width = 0;
  if (!skip_lines(&in, &offset) || !scan_comments(&in, offset) ||
      !locate_header(&in, layout, &width))
    return false;
  source->text.separator = in.body.separator;
  source->text.width = hints.width ? hints.width : width;
  source->text.spare = count_spare_fields(&in.body, source->text.width);
  return source->text.width <= KK_MOST_COLUMNS ||
         kk_fail(call->status, KK_INVALID, "it has %d columns, and the limit is %d",
                 source->text.width, KK_MOST_COLUMNS);
}

bool kk_csv_read_header(const kk_call *call, kk_csv_source *source, const kk_csv_layout *layout,
                        kk_csv_field *names, int64_t *after) {
  const char *next = kk_csv_source_show(call, source, layout->offset);
  if (!next)
    return false;
  kk_csv_text *text = &source->text;
  const kk_csv_text table = *text;
  text->separator = layout->header_separator;
  text->width -= layout->has_row_names;
  text->comments = (kk_csv_comments){0};
  bool has_ended = false;
  const bool read =
      kk_csv_source_read_row(call, source, &next, names + layout->has_row_names, &has_ended);
  text->separator = table.separator;
  text->width = table.width;
  text->comments = table.comments;
  *after = kk_csv_offset_of(source, next);
  return read;
}
