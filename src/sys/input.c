#include "sys/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BYTES_BETWEEN_INTERRUPTS = 64 << 20 };

int kk_input_open(const kk_call *call, const char *path, struct stat *about) {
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

int64_t kk_input_read(const kk_call *call, int file, void *into, int64_t bytes) {
  int64_t done = 0;
  while (done < bytes) {
    if (!kk_proceed(call))
      return -1;
    const int64_t wanted =
        bytes - done < BYTES_BETWEEN_INTERRUPTS ? bytes - done : BYTES_BETWEEN_INTERRUPTS;
    const ssize_t got = read(file, (char *)into + done, (size_t)wanted);
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR) {
      kk_input_refuse(errno, call->status);
      return -1;
    }
    done += got < 0 ? 0 : got;
  }
  return done;
}

int kk_input_read_at(int file, int64_t offset, void *into, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got = pread(file, (char *)into + done, (size_t)(bytes - done), offset + done);
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      return got == 0 ? KK_CUT_SHORT : errno;
  }
  return 0;
}

bool kk_input_refuse(int error, kk_status *status) {
  return kk_fail(status, KK_INVALID, "%s",
                 error == KK_CUT_SHORT ? "the file was cut short while it was being read"
                                       : strerror(error));
}

bool kk_blame_file(const char *path, kk_status *status) {
  const kk_status cause = *status;
  return status->code == KK_INVALID &&
         kk_fail(status, KK_INVALID, "%.300s: %.700s", path, cause.message);
}
