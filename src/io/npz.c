#include "io/npz.h"

#include "io/output.h"
#include "sys/input.h"
#include "sys/library.h"

#include <errno.h>
#include <zip.h>

// clang-format off
#define FUNCTIONS(X) \
  X(fdopen) X(discard) X(close) X(get_num_entries) X(stat_index) X(fopen_index) X(fread) X(fclose) \
  X(strerror) X(file_strerror) X(error_init_with_code) X(error_strerror) X(error_fini) \
  X(open_from_source) X(source_function_create) X(source_free) X(source_buffer_fragment) \
  X(source_seek_compute_offset) X(file_add) X(set_file_compression) X(stat_init) X(get_name)
// clang-format on

#define DECLARE(name) __typeof__(zip_##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct { FUNCTIONS(DECLARE) } zip;

bool kk_libzip_present(kk_status *status) {
#define SYMBOL(name) {"zip_" #name, &zip.name},
  static const kk_symbol symbols[] = {FUNCTIONS(SYMBOL){NULL, NULL}};
  static kk_library library;
  return kk_package_require(&library, KK_LIBZIP, "libzip4", symbols, status);
}

kk_npz *kk_npz_open(int file, int64_t *count, kk_status *status) {
  int code = 0;
  if (!kk_libzip_present(status))
    return NULL;
  zip_t *archive = zip.fdopen(file, 0, &code);
  if (archive) {
    *count = zip.get_num_entries(archive, 0);
    return archive;
  }
  zip_error_t error;
  zip.error_init_with_code(&error, code);
  kk_fail(status, KK_INVALID, "the archive is cut short or damaged (%s)",
          zip.error_strerror(&error));
  zip.error_fini(&error);
  return NULL;
}

void kk_npz_close(kk_npz *archive) { zip.discard(archive); }

static int64_t read_member(const kk_call *call, void *member, void *into, int64_t bytes) {
  if (!kk_proceed(call))
    return -1;
  const int64_t got = zip.fread(member, into, (zip_uint64_t)bytes);
  if (got < 0)
    kk_fail(call->status, KK_INVALID, "%s", zip.file_strerror(member));
  return got;
}

const char *kk_npz_name(kk_npz *archive, int64_t index, kk_status *status) {
  const char *name = zip.get_name(archive, (zip_uint64_t)index, ZIP_FL_ENC_RAW);
  if (!name)
    kk_fail(status, KK_INVALID, "%s", zip.strerror(archive));
  return name;
}

bool kk_npz_read(const kk_call *call, kk_npz *archive, int64_t index, kk_view *view,
                 kk_npy_text *text) {
  zip_stat_t about;
  if (zip.stat_index(archive, (zip_uint64_t)index, ZIP_FL_ENC_RAW, &about) != 0)
    return kk_fail(call->status, KK_INVALID, "%s", zip.strerror(archive));
  zip_file_t *member = zip.fopen_index(archive, (zip_uint64_t)index, 0);
  const kk_npy_input input = {read_member, member, (int64_t)about.size};
  const bool read = member ? kk_npy_read(call, &input, NULL, view, text)
                           : kk_fail(call->status, KK_INVALID, "%s", zip.strerror(archive));
  if (member)
    zip.fclose(member);
  return read || kk_blame_file(about.name, call->status);
}

// libzip writes through this, so that an archive is made as every other file is.
typedef struct {
  const kk_call *call;
  kk_output *output;
  int64_t size, expected;
} sink;

static zip_int64_t serve(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command) {
  sink *to = context;
  zip_int64_t position = 0;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_STAT: // an empty file, which makes an empty archive
    zip.stat_init(data);
    ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_WRITE:
    kk_output_write(to->output, data, length);
    to->size = to->output->position > to->size ? to->output->position : to->size;
    kk_report(to->call, to->size < to->expected ? to->size : to->expected, to->expected);
    return kk_output_proceed(to->call, to->output) ? (zip_int64_t)length : -1;
  case ZIP_SOURCE_SEEK_WRITE:
    position = zip.source_seek_compute_offset((zip_uint64_t)to->output->position,
                                              (zip_uint64_t)to->size, data, length, NULL);
    to->output->position = position;
    return position < 0 ? -1 : 0;
  case ZIP_SOURCE_TELL_WRITE:
    return to->output->position;
  case ZIP_SOURCE_ERROR:
    ((int *)data)[0] = ZIP_ER_WRITE;
    ((int *)data)[1] = EIO;
    return 2 * sizeof(int);
  default:
    return 0;
  }
}

static bool add_member(zip_t *archive, const kk_npz_member *member) {
  const kk_npy_image *image = &member->image;
  const zip_buffer_fragment_t parts[] = {
      {(zip_uint8_t *)image->header, image->header_size},
      {(zip_uint8_t *)kk_view_data(&image->data), kk_view_bytes(&image->data)}};
  zip_source_t *source = zip.source_buffer_fragment(archive, parts, 2, 0);
  const zip_int64_t index =
      source ? zip.file_add(archive, member->name, source, ZIP_FL_ENC_GUESS) : -1;
  if (index < 0)
    zip.source_free(source);
  return index >= 0 && zip.set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

static bool write_archive(sink *to, const kk_npz_member *members, int count) {
  kk_status *status = to->call->status;
  if (to->output->in_place)
    return kk_fail(status, KK_FAILED, "%.900s is not a plain file, which an archive needs",
                   to->output->path);
  // libzip would write nothing at all.
  if (count == 0) {
    kk_output_write(to->output, (const char[22]){"PK\5\6"}, 22);
    return true;
  }
  zip_source_t *source = zip.source_function_create(serve, to, NULL);
  zip_t *archive = source ? zip.open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
  if (!archive) {
    zip.source_free(source);
    return kk_fail(status, KK_NO_MEMORY, "out of memory");
  }
  bool added = true;
  for (int i = 0; added && i < count; i++) {
    added = add_member(archive, &members[i]);
    to->expected += (int64_t)kk_view_bytes(&members[i].image.data);
  }
  if (added && zip.close(archive) == 0)
    return true;
  if (kk_output_proceed(to->call, to->output))
    kk_fail(status, KK_FAILED, "cannot write %.800s: %s", to->output->path, zip.strerror(archive));
  zip.discard(archive);
  return false;
}

bool kk_npz_save(const kk_call *call, const char *path, const kk_npz_member *members, int count) {
  if (!kk_libzip_present(call->status))
    return false;
  sink to = {.call = call, .output = kk_output_open(path, call->status)};
  const bool saved =
      to.output && write_archive(&to, members, count) && kk_output_commit(call, to.output);
  kk_output_close(to.output);
  return saved;
}
