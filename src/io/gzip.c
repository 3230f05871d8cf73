#include "io/gzip.h"

#include "sys/library.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static struct {
  __typeof__(gzdopen) *open;
  __typeof__(gzread) *read;
  __typeof__(gzerror) *error;
  __typeof__(gzclose) *close;
} zlib;

bool kk_zlib_present(kk_status *status) {
  static const kk_symbol symbols[] = {{"gzdopen", &zlib.open},
                                      {"gzread", &zlib.read},
                                      {"gzerror", &zlib.error},
                                      {"gzclose", &zlib.close},
                                      {NULL, NULL}};
  static kk_library library;
  return kk_package_require(&library, "libz.so.1", "zlib1g", symbols, status);
}

kk_gzip *kk_gzip_open(int file, kk_status *status) {
  if (!kk_zlib_present(status))
    return NULL;
  const int own = fcntl(file, F_DUPFD_CLOEXEC, 0);
  kk_gzip *stream = own >= 0 ? zlib.open(own, "rb") : NULL;
  if (!stream)
    kk_fail(status, KK_FAILED, "cannot unpack the file: %s", strerror(errno));
  if (!stream && own >= 0)
    close(own);
  return stream;
}

void kk_gzip_close(kk_gzip *stream) { zlib.close(stream); }

int64_t kk_gzip_read(const kk_call *call, kk_gzip *stream, void *into, int bytes) {
  if (!kk_proceed(call))
    return -1;
  int code = Z_OK;
  const int got = zlib.read(stream, into, (unsigned)bytes);
  const char *problem = zlib.error(stream, &code);
  if (code == Z_OK)
    return got;
  // zlib's message begins with the descriptor's number.
  const char *cause = strstr(problem, ": ");
  kk_fail(call->status, KK_INVALID, "the gzip data is cut short or damaged (%s)",
          cause ? cause + 2 : problem);
  return -1;
}
