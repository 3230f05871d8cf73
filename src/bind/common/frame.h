// One call from Lua: its name for messages, its status, and how it learns of Ctrl-C.
#ifndef KK_BIND_COMMON_FRAME_H
#define KK_BIND_COMMON_FRAME_H

#include "bind/common/state.h"

typedef struct {
  lua_State *L;
  const char *name;
  const char *label; // for the profile, or NULL to leave the steps out of it
  kk_state *state;
  lua_Hook hook; // the main thread's, when the call began
  kk_call call;
  kk_status status;
} kk_frame;

enum { KK_ANY_ARGUMENTS = -1 };

// Pads or cuts the stack to `arguments` values, so that what is pushed later is never taken for
// one.
void kk_begin(kk_frame *frame, lua_State *L, const char *name, int arguments);

// Raise "name: message".
_Noreturn void kk_raise(const kk_frame *frame, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void kk_raise_status(const kk_frame *frame);

static inline void kk_check(const kk_frame *frame, bool succeeded) {
  if (!succeeded)
    kk_raise_status(frame);
}

// The default space if the user has chosen one. Does not look for a GPU.
kk_space kk_chosen_space(kk_frame *frame, kk_space otherwise);

// The default space, not yet started.
kk_space kk_default_space(kk_frame *frame);

// The same, started. When it was chosen only because there is a GPU, and that GPU will not start,
// the answer is openmp.
kk_space kk_start_default_space(kk_frame *frame);

// Pushes memory that Lua will collect. Views, resources and complex numbers are recognised by their
// size and a tag, and this may hold any bytes, even a collected view's. So its size is always odd.
static inline void *kk_push_scratch(lua_State *L, size_t bytes) {
  return lua_newuserdatauv(L, bytes | 1, 0);
}

#endif
