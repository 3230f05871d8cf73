#include "io/lines.h"

#include "device/device.h"
#include "runtime/copy.h"
#include "runtime/reshape.h"
#include "sys/input.h"

#include <stdlib.h>
#include <unistd.h>

enum { WINDOW_BYTES = 128 << 20, STREAM_BYTES = 1 << 20 };

// A text is scanned in pieces, each of which yields one view of positions.
typedef struct {
  kk_call call;
  bool keeps_positions;
  int64_t count, offset, size; // the size is 0 until known
  kk_view *parts;
  size_t part_count;
  int file;
  atomic_int read_error; // as kk_input_read_at gives it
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

static bool read_at(void *context, int64_t offset, uint8_t *into, int64_t bytes) {
  scan *self = context;
  const int error = kk_input_read_at(self->file, offset, into, bytes);
  if (error)
    self->read_error = error;
  return !error;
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
  const kk_call part = kk_call_for_part(&self->call, self->size ? self->offset : 0,
                                        self->size ? size : 0, self->size);
  if (size > 0 && !KK_ENGINE(&part, lines, &job, &count))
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

static bool scan_stream(scan *self) {
  kk_buffer *chunk = kk_buffer_allocate(&self->call, STREAM_BYTES, "kk.lines.chunk", NULL);
  bool scanned = chunk != NULL;
  for (int64_t size = STREAM_BYTES; scanned && size == STREAM_BYTES;) {
    size = kk_input_read(&self->call, self->file, chunk->data, STREAM_BYTES);
    scanned = size >= 0 && scan_piece(self, chunk->data, size);
  }
  kk_buffer_release(chunk);
  return scanned;
}

static bool scan_windows(scan *self, int64_t size) {
  self->size = size;
  while (self->offset < size)
    if (!scan_piece(self, NULL,
                    size - self->offset < WINDOW_BYTES ? size - self->offset : WINDOW_BYTES))
      return self->read_error && kk_input_refuse(self->read_error, self->call.status);
  return true;
}

bool kk_count_lines_at(const kk_call *call, int file, int64_t size, int64_t *count) {
  scan self = {.call = *call, .file = file};
  return finish(call, &self, scan_windows(&self, size), count, NULL);
}

bool kk_lines_of_file(const kk_call *call, const char *path, int64_t *count, kk_view *positions) {
  struct stat about = {0};
  scan self = {.call = kk_call_on(call, kk_host_space_for(call->space)),
               .keeps_positions = positions != NULL,
               .file = kk_input_open(call, path, &about)};
  if (self.file < 0)
    return false;
  // Small files are read as streams, like pipes: those in /proc and /sys misstate their size.
  const bool is_stream = !S_ISREG(about.st_mode) || about.st_size <= STREAM_BYTES;
  const bool scanned = (is_stream ? scan_stream(&self) : scan_windows(&self, about.st_size)) ||
                       kk_blame_file(path, call->status);
  close(self.file);
  bool finished = finish(call, &self, scanned, count, positions);
  // What a pipe has given is gone, so a retry would see only the rest.
  if (!finished && call->status->code == KK_NO_MEMORY && !S_ISREG(about.st_mode))
    call->status->code = KK_FAILED;
  return finished;
}
