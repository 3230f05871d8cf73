#include "io/csv_source.h"

#include "device/array_engine.h"
#include "device/device.h"
#include "io/gzip.h"
#include "sys/bytes.h"
#include "sys/input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 << 10, TASK_BYTES = 1 << 20, LONGEST_ROW = 64 << 20 };
#ifndef KK_CSV_WINDOW_BYTES
#define KK_CSV_WINDOW_BYTES (16 << 20)
#endif

static int open_temporary(kk_status *status) {
  const char *folder = getenv("TMPDIR");
  char name[4096];
  snprintf(name, sizeof name, "%s/kokkos-XXXXXX", folder && folder[0] ? folder : "/tmp");
  const int file = mkostemp(name, O_CLOEXEC);
  if (file < 0)
    kk_fail(status, KK_FAILED, "cannot make the temporary file %.800s (see TMPDIR): %s", name,
            strerror(errno));
  else
    unlink(name);
  return file;
}

typedef struct {
  int to;
  kk_gzip *packed;   // NULL to read the file as it is
  iconv_t converter; // NULL for none
  bool replaces_returns;
  int64_t size;
} spool;

static bool append(spool *out, char *text, size_t size, kk_status *status) {
  for (size_t i = 0; out->replaces_returns && i < size; i++)
    text[i] = (char)(text[i] == '\r' ? '\n' : text[i]);
  out->size += (int64_t)size;
  return kk_write_all(out->to, text, size) ||
         kk_fail(status, KK_FAILED, "cannot write a temporary copy (see TMPDIR): %s",
                 strerror(errno));
}

static bool copy_all(const kk_call *call, int from, spool *out, char *buffer) {
  char *const converted = buffer + PIECE_BYTES;
  for (size_t held = 0;;) {
    const int wanted = PIECE_BYTES - (int)held;
    const int64_t got = out->packed ? kk_gzip_read(call, out->packed, buffer + held, wanted)
                                    : kk_input_read(call, from, buffer + held, wanted);
    if (got <= 0)
      return got == 0 && (!held || kk_fail(call->status, KK_INVALID, "it ends within a character"));
    held += (size_t)got;
    char *in = buffer, *next = converted;
    size_t room = 8 * (size_t)PIECE_BYTES;
    const bool stopped =
        out->converter && iconv(out->converter, &in, &held, &next, &room) == (size_t)-1;
    const bool is_wrong = stopped && errno == EILSEQ;
    if (!(out->converter ? append(out, converted, (size_t)(next - converted), call->status)
                         : append(out, buffer, held, call->status)))
      return false;
    if (is_wrong)
      return kk_fail(call->status, KK_INVALID, "line %" PRId64 " is not in that encoding",
                     kk_csv_line_at(&(kk_csv_source){.file = out->to}, out->size));
    held = out->converter ? held : 0;
    memmove(buffer, in, held);
  }
}

static bool replace_by_copy(const kk_call *call, kk_csv_source *source, spool out) {
  char *buffer = malloc(9 * (size_t)PIECE_BYTES);
  out.to = open_temporary(call->status);
  const bool copied = out.to >= 0 &&
                      (buffer || kk_fail(call->status, KK_FAILED, "out of memory")) &&
                      copy_all(call, source->file, &out, buffer);
  free(buffer);
  close(source->file);
  source->file = out.to;
  source->size = out.size;
  return copied && lseek(source->file, 0, SEEK_SET) == 0;
}

static bool convert(const kk_call *call, const char *encoding, kk_csv_source *source) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1)
    return kk_fail(call->status, KK_FAILED, "encoding '%.60s' is unknown (iconv -l lists them)",
                   encoding);
  const bool converted = replace_by_copy(call, source, (spool){.converter = converter});
  iconv_close(converter);
  return converted;
}

static bool unpack_if_packed(const kk_call *call, kk_csv_source *source) {
  char magic[2] = "";
  if (kk_input_read_at(source->file, 0, magic, 2) || memcmp(magic, KK_GZIP_MAGIC, 2) != 0)
    return true;
  kk_gzip *packed = kk_gzip_open(source->file, call->status);
  if (!packed)
    return false;
  const bool unpacked = replace_by_copy(call, source, (spool){.packed = packed});
  kk_gzip_close(packed);
  return unpacked;
}

static bool begins_with(const char *text, int64_t size, const char *mark) {
  return size >= (int64_t)strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
}

// Zip, gzip within gzip, bzip2, xz, zstd, tar and old Excel.
static bool is_archive(const char *start, int64_t size) {
  static const char *const magics[] = {"PK\3\4",   KK_GZIP_MAGIC,      "BZh91AY",
                                       "\3757zXZ", "\x28\xb5\x2f\xfd", "\xd0\xcf\x11\xe0"};
  const int tar_magic_at = 257;
  bool found = size > tar_magic_at && memchr(start, '\0', tar_magic_at) &&
               begins_with(start + tar_magic_at, size - tar_magic_at, "ustar");
  for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
    found |= begins_with(start, size, magics[i]);
  return found;
}

static bool is_within_quotes(const char *start, const char *place) {
  bool within = false;
  for (const char *at = start; at < place; at++)
    within ^= *at == '"' && (within || at == start || strchr(",;|\t \"", at[-1]));
  return within;
}

static bool inspect_start(const kk_call *call, kk_csv_source *source) {
  char start[PIECE_BYTES];
  const int64_t size = source->size < PIECE_BYTES ? source->size : PIECE_BYTES;
  const int error = kk_input_read_at(source->file, 0, start, size);
  if (error)
    return kk_input_refuse(error, call->status);
  const char *newline = memchr(start, '\n', (size_t)size);
  if (is_archive(start, size))
    return kk_fail(call->status, KK_INVALID,
                   "this is a workbook or an archive: save it as CSV, or unpack it");
  if (memchr(start, '\0', (size_t)(newline ? newline - start : size)) ||
      begins_with(start, size, "\xff\xfe"))
    return kk_fail(call->status, KK_INVALID,
                   "this is not UTF-8 text: if it is UTF-16, pass encoding = \"UTF-16\"");
  const char *first_return = memchr(start, '\r', (size_t)size);
  // The one newline that such a file may have was added at its very end.
  const bool ends_lines_in_returns =
      first_return && !is_within_quotes(start, first_return) &&
      (!newline || (newline == start + source->size - 1 && first_return < newline - 1));
  return !ends_lines_in_returns || replace_by_copy(call, source, (spool){.replaces_returns = true});
}

bool kk_csv_source_open(const kk_call *call, const char *path, const char *encoding,
                        kk_csv_source *source) {
  struct stat about = {0};
  source->file = kk_input_open(call, path, &about);
  source->size = about.st_size;
  // Files in /proc claim to be empty.
  const bool is_stream = !S_ISREG(about.st_mode) || about.st_size == 0;
  return source->file >= 0 && (!is_stream || replace_by_copy(call, source, (spool){0})) &&
         unpack_if_packed(call, source) && (!encoding || convert(call, encoding, source)) &&
         inspect_start(call, source);
}

void kk_csv_source_close(kk_csv_source *source) {
  if (source->file >= 0)
    close(source->file);
  free(source->window);
}

typedef struct {
  const kk_csv_source *source;
  int64_t size;
  atomic_int *error;
} window_reading;

static void read_piece(const void *context, int64_t index) {
  const window_reading *reading = context;
  const kk_csv_source *source = reading->source;
  const int64_t begin = index * TASK_BYTES, left = reading->size - begin;
  const int error = kk_input_read_at(source->file, source->offset + begin, source->window + begin,
                                     left < TASK_BYTES ? left : TASK_BYTES);
  if (error)
    *reading->error = error;
}

static bool grow(kk_csv_source *source, kk_status *status) {
  if (source->capacity >= LONGEST_ROW)
    return kk_fail(status, KK_INVALID,
                   "line %" PRId64 ": the row passes the limit of 64 MiB (is a quote not closed?)",
                   kk_csv_line_at(source, source->offset));
  const int64_t capacity = source->capacity ? 2 * source->capacity : KK_CSV_WINDOW_BYTES;
  char *window =
      realloc(source->window, (size_t)(capacity < source->size ? capacity : source->size) + 1);
  if (!window)
    return kk_fail(status, KK_NO_MEMORY, "out of memory");
  source->window = window;
  source->capacity = capacity;
  return true;
}

bool kk_csv_source_move(const kk_call *call, kk_csv_source *source, int64_t offset) {
  const kk_call quiet = {.space = call->space, .status = call->status};
  bool must_grow = !source->window || (offset == source->offset && source->text.end);
  source->offset = offset = offset < source->size ? offset : source->size;
  for (source->text.end = NULL; !source->text.end; must_grow = true) {
    if (!kk_proceed(call) || (must_grow && !grow(source, call->status)))
      return false;
    atomic_int error = 0;
    source->text.ends_file = source->size - offset <= source->capacity;
    int64_t size = source->text.ends_file ? source->size - offset : source->capacity;
    const window_reading reading = {source, size, &error};
    if (!KK_ENGINE(&quiet, run_tasks, "kk.read_csv.read", (size + TASK_BYTES - 1) / TASK_BYTES,
                   read_piece, &reading))
      return false;
    if (error)
      return kk_input_refuse(error, call->status);
    if (source->text.ends_file && (size == 0 || source->window[size - 1] != '\n'))
      source->window[size++] = '\n';
    const char *last = memrchr(source->window, '\n', (size_t)size);
    source->text.end = last ? last + 1 : NULL;
  }
  kk_report(call, offset, source->size);
  return true;
}

const char *kk_csv_source_show(const kk_call *call, kk_csv_source *source, int64_t offset) {
  const int64_t size = source->text.end ? source->text.end - source->window : -1;
  const int64_t within = offset - source->offset;
  if (within >= 0 && (source->text.ends_file ? within <= size : 2 * within < size))
    return source->window + within;
  source->text.end = NULL;
  return kk_csv_source_move(call, source, offset) ? source->window : NULL;
}

bool kk_csv_source_read_row(const kk_call *call, kk_csv_source *source, const char **next,
                            kk_csv_field *fields, bool *has_ended) {
  for (;; *next = source->window) {
    const char *start = *next = kk_csv_skip_to_row(&source->text, *next, source->text.end);
    int count = 0;
    if ((*has_ended = start == source->text.end && source->text.ends_file))
      return true;
    const kk_csv_outcome outcome = start == source->text.end
                                       ? KK_CSV_NEEDS_MORE
                                       : kk_csv_read_row(&source->text, next, fields, &count);
    if (outcome == KK_CSV_READ)
      return true;
    const int64_t offset = kk_csv_offset_of(source, outcome == KK_CSV_UNCLOSED ? *next : start);
    if (outcome != KK_CSV_NEEDS_MORE)
      return kk_csv_refuse_row(source, outcome, offset, count, call->status);
    if (!kk_csv_source_move(call, source, offset))
      return false;
  }
}

int64_t kk_csv_line_at(const kk_csv_source *source, int64_t offset) {
  char piece[PIECE_BYTES];
  int64_t line = 1;
  for (int64_t done = 0, size; done < offset; done += size) {
    size = offset - done < PIECE_BYTES ? offset - done : PIECE_BYTES;
    if (kk_input_read_at(source->file, done, piece, size))
      break;
    for (int64_t i = 0; i < size; i++)
      line += piece[i] == '\n';
  }
  return line;
}

kk_phrase kk_csv_field_at(const kk_csv_source *source, int64_t offset) {
  char text[64];
  const ssize_t got = pread(source->file, text, sizeof text - 1, offset);
  const size_t size = got > 0 ? (size_t)got : 0;
  text[size] = '\n';
  const char *next = text;
  kk_csv_field field;
  if (kk_csv_read_field(&(kk_csv_text){.separator = source->text.separator,
                                       .end = text + size + 1,
                                       .ends_file = true},
                        &next, &field) != KK_CSV_READ)
    field = (kk_csv_field){.text = text, .size = size};
  kk_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "'%.*s'", (int)field.size, field.text);
  return phrase;
}

bool kk_csv_refuse_row(const kk_csv_source *source, kk_csv_outcome outcome, int64_t offset,
                       int fields, kk_status *status) {
  const int64_t line = kk_csv_line_at(source, offset);
  if (outcome != KK_CSV_RAGGED)
    return kk_fail(status, KK_INVALID, "line %" PRId64 ": a quote is not closed", line);
  char first = 0, advice[80] = "skip= passes over titles; separator= and decimal= change the split";
  if (pread(source->file, &first, 1, offset) == 1 && first && first != source->text.separator &&
      strchr("#%!;/*@$", first))
    snprintf(advice, sizeof advice, "if it is a comment, pass comment = \"%c\"", first);
  return kk_fail(status, KK_INVALID,
                 "line %" PRId64 " has %d field%s, and the table has %d, split at %s (%s)", line,
                 fields, fields == 1 ? "" : "s", source->text.width,
                 kk_csv_separator_phrase(source->text.separator).text, advice);
}

kk_phrase kk_csv_separator_phrase(char separator) {
  kk_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, separator == '\t' ? "'\\t'" : "'%c'", separator);
  return phrase;
}
