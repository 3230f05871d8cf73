// Reading users' files. Never by mmap: a file that shrinks under a mapping raises SIGBUS.
#ifndef KK_SYS_INPUT_H
#define KK_SYS_INPUT_H

#include "base/call.h"

#include <sys/stat.h>

// Gives a descriptor; or -1, with KK_CANNOT_OPEN unless it was interrupted.
int kk_input_open(const kk_call *call, const char *path, struct stat *about);

// Gives the bytes read, fewer than asked only at the end; or -1 and a status.
int64_t kk_input_read(const kk_call *call, int file, void *into, int64_t bytes);

// From any thread. Gives 0, an errno, or KK_CUT_SHORT.
enum { KK_CUT_SHORT = -1 };
int kk_input_read_at(int file, int64_t offset, void *into, int64_t bytes);
bool kk_input_refuse(int error, kk_status *status);

// Puts "path: " in front of a failure's message, where it is about the file. Gives false.
bool kk_blame_file(const char *path, kk_status *status);

#endif
