// How the layers under the bindings report failure: a code and a message, never a jump.
#ifndef KK_BASE_STATUS_H
#define KK_BASE_STATUS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  KK_OK,
  KK_INVALID,     // the request is wrong
  KK_NO_MEMORY,   // worth one retry after a collection
  KK_CANNOT_OPEN, // something outside the process: Lua sees nil and the message
  KK_INTERRUPTED,
  KK_FAILED,
  KK_DOUBTFUL, // deferred work has stopped, for a collection to tell which results are garbage
  KK_GPU_LOST, // a fault has ended the GPU's context
} kk_code;

#define KK_GPU_LOST_TEXT "the GPU is unusable for the rest of this process"

typedef struct {
  kk_code code;
  int system_error; // errno, with KK_CANNOT_OPEN
  char message[1024];
} kk_status;

// Always returns false, so that callers can `return kk_fail(...)`.
bool kk_fail(kk_status *status, kk_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#ifdef __clang_analyzer__
// The analyzer does not look into a function with variable arguments.
#define kk_fail(...) (kk_fail(__VA_ARGS__), false)
#endif

// A short text returned by value, for use as an argument of a message.
typedef struct {
  char text[192];
} kk_phrase;

kk_phrase kk_bytes_phrase(double bytes);

#endif
