#include "core/lines.h"

#include "core/copy.h"
#include "core/reshape.h"
#include "core/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 128 << 20, STREAM_BYTES = 1 << 20, CUT_SHORT = -1 };

// A text is scanned in pieces, each of which yields one view of positions.
typedef struct {
  kk_call call;
  bool keeps_positions;
  int64_t count, offset;
  kk_view *parts;
  size_t part_count;
  int file;
  atomic_int read_error; // an errno, or CUT_SHORT
} scan;

static kk_view_plan positions_plan(int64_t count) {
  return (kk_view_plan){KK_INT64, {1, {count}}, KK_LAYOUT_RIGHT, "line_endings"};
}

static int64_t *reserve_part(void *context, int64_t count) {
  scan *self = context;
  kk_view *parts = realloc(self->parts, (self->part_count + 1) * sizeof *parts);
  if (!parts) {
    kk_fail(self->call.status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  self->parts = parts;
  const kk_view_plan plan = positions_plan(count);
  if (!kk_view_create_uninitialized(&self->call, &plan, &parts[self->part_count]))
    return NULL;
  return parts[self->part_count++].buffer->data;
}

// Not mmap: a file that shrinks under a mapping raises SIGBUS.
static bool read_at(void *context, int64_t offset, uint8_t *into, int64_t bytes) {
  scan *self = context;
  for (int64_t done = 0; done < bytes;) {
    ssize_t got = pread(self->file, into + done, (size_t)(bytes - done), offset + done);
    if (got > 0) {
      done += got;
    } else if (got == 0 || errno != EINTR) {
      self->read_error = got == 0 ? CUT_SHORT : errno;
      return false;
    }
  }
  return true;
}

// With no `data`, the piece is read from the file.
static bool scan_piece(scan *self, const void *data, int64_t size) {
  const kk_lines_job job = {.data = data,
                            .read = read_at,
                            .size = size,
                            .offset = self->offset,
                            .reserve = self->keeps_positions ? reserve_part : NULL,
                            .context = self};
  int64_t count = 0;
  if (size > 0 && !KK_ENGINE(&self->call, lines, &job, &count))
    return false;
  self->count += count;
  self->offset += size;
  return true;
}

static bool join_parts(const kk_call *call, scan *self, kk_view *positions) {
  if (self->part_count == 1 && self->call.space == call->space)
    return kk_view_dense(call, self->parts, KK_LAYOUT_RIGHT, positions);
  const kk_view_plan plan = positions_plan(self->count);
  if (!kk_view_create_uninitialized(call, &plan, positions))
    return false;
  int64_t done = 0;
  for (kk_view *part = self->parts; part < self->parts + self->part_count; part++) {
    kk_view place = *positions;
    kk_view_slice(&place, 0, done, part->shape.extent[0], 1);
    done += part->shape.extent[0];
    if (!kk_view_copy(call, &place, part)) {
      kk_view_release(positions);
      return false;
    }
    kk_view_release(part);
  }
  return true;
}

static bool finish(const kk_call *call, scan *self, bool scanned, int64_t *count,
                   kk_view *positions) {
  bool finished = scanned && (!positions || join_parts(call, self, positions));
  for (size_t i = 0; i < self->part_count; i++)
    kk_view_release(&self->parts[i]);
  free(self->parts);
  *count = self->count;
  return finished;
}

bool kk_lines_of_view(const kk_call *call, const kk_view *text, int64_t *count,
                      kk_view *positions) {
  if (text->dtype != KK_UINT8 || text->shape.rank != 1)
    return kk_fail(call->status, KK_INVALID, "the text must be a uint8 view of rank 1, not %s %s",
                   kk_dtype_names[text->dtype], kk_shape_phrase(&text->shape).text);
  scan self = {.call = kk_call_on(call, text->space), .keeps_positions = positions != NULL};
  kk_view dense = {0};
  bool scanned = kk_view_dense(&self.call, text, KK_LAYOUT_RIGHT, &dense) &&
                 scan_piece(&self, kk_view_data(&dense), dense.shape.extent[0]);
  kk_view_release(&dense);
  return finish(call, &self, scanned, count, positions);
}

// Gives the bytes read, fewer than STREAM_BYTES only at the end; or -1.
static int64_t read_next(scan *self, uint8_t *into) {
  int64_t done = 0;
  while (done < STREAM_BYTES) {
    if (!kk_proceed(&self->call))
      return -1;
    ssize_t got = read(self->file, into + done, (size_t)(STREAM_BYTES - done));
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR) {
      self->read_error = errno;
      return -1;
    }
    done += got < 0 ? 0 : got;
  }
  return done;
}

static bool scan_stream(scan *self) {
  kk_buffer *chunk = kk_buffer_allocate(&self->call, STREAM_BYTES, "kk.lines.chunk", NULL);
  bool scanned = chunk != NULL;
  for (int64_t size = STREAM_BYTES; scanned && size == STREAM_BYTES;) {
    size = read_next(self, chunk->data);
    scanned = size >= 0 && scan_piece(self, chunk->data, size);
  }
  kk_buffer_release(chunk);
  return scanned;
}

// Small files are read as streams, like pipes: those in /proc and /sys misstate their size.
static bool scan_file(scan *self, const struct stat *file) {
  if (!S_ISREG(file->st_mode) || file->st_size <= STREAM_BYTES)
    return scan_stream(self);
  while (self->offset < file->st_size) {
    int64_t left = file->st_size - self->offset;
    if (!scan_piece(self, NULL, left < WINDOW_BYTES ? left : WINDOW_BYTES))
      return false;
  }
  return true;
}

static int open_text(const kk_call *call, const char *path, struct stat *about) {
  int file = -1;
  do {
    if (!kk_proceed(call))
      return -1;
    file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  } while (file < 0 && errno == EINTR);
  int error = file < 0 || fstat(file, about) != 0 ? errno : S_ISDIR(about->st_mode) ? EISDIR : 0;
  if (!error)
    return file;
  if (file >= 0)
    close(file);
  call->status->system_error = error;
  kk_fail(call->status, KK_CANNOT_OPEN, "%.900s: %s", path, strerror(error));
  return -1;
}

bool kk_lines_of_file(const kk_call *call, const char *path, int64_t *count, kk_view *positions) {
  struct stat about = {0};
  scan self = {.call = kk_call_on(call, call->space == KK_SERIAL ? KK_SERIAL : KK_OPENMP),
               .keeps_positions = positions != NULL,
               .file = open_text(call, path, &about)};
  if (self.file < 0)
    return false;
  bool scanned = scan_file(&self, &about);
  close(self.file);
  if (self.read_error)
    kk_fail(call->status, KK_FAILED, "%.900s: %s", path,
            self.read_error == CUT_SHORT ? "the file was cut short while it was being read"
                                         : strerror(self.read_error));
  bool finished = finish(call, &self, scanned, count, positions);
  // What a pipe has given is gone, so a retry would see only the rest.
  if (!finished && call->status->code == KK_NO_MEMORY && !S_ISREG(about.st_mode))
    call->status->code = KK_FAILED;
  return finished;
}
