#include "io/output.h"

#include "sys/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(const char *path, int error, kk_status *status) {
  return kk_fail(status, KK_FAILED, "cannot write %.900s: %s", path, strerror(error));
}

// Replaces the path of a link by that of its target, which need not exist.
static bool follow_links(char path[PATH_MAX]) {
  const int most_links = 40; // as in Linux
  for (int links = 0; links < most_links; links++) {
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    if (length < 0)
      return errno == EINVAL || errno == ENOENT;
    const char *slash = target[0] == '/' ? NULL : strrchr(path, '/');
    const ssize_t folder = slash ? slash + 1 - path : 0;
    errno = ENAMETOOLONG;
    if (folder + length >= PATH_MAX)
      return false;
    memcpy(path + folder, target, (size_t)length);
    path[folder + length] = '\0';
  }
  errno = ELOOP;
  return false;
}

// Beside the file itself, since a rename cannot cross file systems and must not replace a link.
static int open_draft(const char *path, const struct stat *old, kk_output *output) {
  uint64_t unique = 0;
  if (old ? !realpath(path, output->path) || access(path, W_OK) != 0 : !follow_links(output->path))
    return -1;
  const char *slash = strrchr(output->path, '/');
  const int folder = slash ? (int)(slash + 1 - output->path) : 0;
  if (getentropy(&unique, sizeof unique) != 0)
    return -1;
  errno = ENAMETOOLONG;
  if (snprintf(output->draft, PATH_MAX, "%.*s.kokkos-%016" PRIx64, folder, output->path, unique) >=
      PATH_MAX)
    return -1;
  const int file = open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (file >= 0 && old)
    fchmod(file, old->st_mode & ACCESSPERMS);
  return file;
}

// Renaming onto the file that stdout goes to would cut off all else that is printed.
static bool is_standard_output(const struct stat *about) {
  struct stat out;
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_ino == about->st_ino &&
         out.st_dev == about->st_dev;
}

kk_output *kk_output_open(const char *path, kk_status *status) {
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  kk_output *output = strlen(path) < PATH_MAX ? calloc(1, sizeof *output) : NULL;
  if (!output) {
    refuse(path, strlen(path) < PATH_MAX ? ENOMEM : ENAMETOOLONG, status);
    return NULL;
  }
  memcpy(output->path, path, strlen(path));
  output->in_place = exists && (!S_ISREG(old.st_mode) || is_standard_output(&old));
  if (exists && is_standard_output(&old))
    output->file = fflush(stdout) == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
  else if (output->in_place)
    output->file = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
  else
    output->file = open_draft(path, exists ? &old : NULL, output);
  if (output->file >= 0)
    return output;
  refuse(path, errno, status);
  free(output);
  return NULL;
}

// Raises no SIGPIPE when a pipe's reader has gone.
static ssize_t write_in_place(int file, const void *data, size_t size) {
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t written = write(file, data, size);
  const int error = errno;
  sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = error;
  return written;
}

void kk_output_write(kk_output *output, const void *data, size_t size) {
  if (!output->error && !output->in_place && (size_t)output->position + size > kk_file_size_limit())
    output->error = EFBIG;
  for (size_t done = 0; done < size && !output->error;) {
    const char *rest = (const char *)data + done;
    const ssize_t written =
        output->in_place ? write_in_place(output->file, rest, size - done)
                         : pwrite(output->file, rest, size - done, output->position + (off_t)done);
    if (written < 0)
      output->error = errno;
    done += (size_t)written;
  }
  output->position += (int64_t)size;
}

bool kk_output_proceed(const kk_call *call, const kk_output *output) {
  return kk_proceed(call) && (!output->error || refuse(output->path, output->error, call->status));
}

bool kk_output_commit(const kk_call *call, kk_output *output) {
  if (!output->error && !output->in_place && fsync(output->file) != 0 && errno != EINVAL)
    output->error = errno;
  if (!kk_output_proceed(call, output))
    return false;
  if (!output->in_place && rename(output->draft, output->path) != 0)
    return refuse(output->path, errno, call->status);
  output->draft[0] = '\0';
  return true;
}

void kk_output_close(kk_output *output) {
  if (!output)
    return;
  close(output->file);
  if (output->draft[0])
    unlink(output->draft);
  free(output);
}
