#include "bind/common/frame.h"

#include "runtime/backends.h"
#include "sys/progress.h"

#include <lauxlib.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// On Ctrl-C, lua5.4 and kkrun both set a hook that stops the script at its next instruction. Seeing
// that hook appear needs no signal handler of our own, in any host that does likewise.
static bool interrupt_is_pending(const void *context) {
  const kk_frame *frame = context;
  lua_State *main_thread = frame->state->main_thread;
  const int every_step = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT;
  return lua_gethook(main_thread) != frame->hook &&
         (lua_gethookmask(main_thread) & every_step) == every_step &&
         lua_gethookcount(main_thread) == 1;
}

static void show_progress(const void *context, double fraction) {
  kk_progress_show(((const kk_frame *)context)->name, fraction);
}

void kk_begin(kk_frame *frame, lua_State *L, const char *name, int arguments) {
  frame->L = L;
  frame->name = frame->label = name;
  frame->state = lua_touserdata(L, lua_upvalueindex(1));
  frame->hook = lua_gethook(frame->state->main_thread);
  frame->call = (kk_call){.space = KK_SERIAL,
                          .status = &frame->status,
                          .watcher = {.cancelled = interrupt_is_pending,
                                      .report = kk_progress_is_enabled() ? show_progress : NULL,
                                      .context = frame},
                          .caller = &frame->state->caller};
  frame->status.code = KK_OK;
  if (arguments != KK_ANY_ARGUMENTS)
    lua_settop(L, arguments);
}

void kk_raise(const kk_frame *frame, const char *format, ...) {
  kk_progress_end();
  char message[sizeof frame->status.message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  luaL_error(frame->L, "%s: %s", frame->name, message);
  __builtin_unreachable();
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

void kk_raise_status(const kk_frame *frame) {
  kk_progress_end();
  frame->state->knows_of_lost_device |= frame->status.code == KK_GPU_LOST;
  if (frame->status.code == KK_INTERRUPTED) {
    // Any call fires the host's hook, which then raises its own error, once.
    lua_pushcfunction(frame->L, do_nothing);
    lua_call(frame->L, 0, 0);
  }
  kk_raise(frame, "%s", frame->status.message);
}

static void read_space_variable(kk_frame *frame) {
  const char *name = getenv("KK_SPACE");
  if (!name || !name[0])
    return;
  kk_space space = 0;
  while (space < KK_SPACE_COUNT && strcmp(name, kk_space_names[space]) != 0)
    space++;
  if (space == KK_SPACE_COUNT)
    kk_raise(frame, "KK_SPACE is '%.60s', not serial, openmp, cuda or opencl", name);
  if (!kk_device_usable(space, &frame->status))
    kk_raise(frame, "KK_SPACE is '%s', but %s", name, frame->status.message);
  frame->state->default_space = space;
  frame->state->has_default = true;
}

kk_space kk_chosen_space(kk_frame *frame, kk_space otherwise) {
  if (!frame->state->has_default)
    read_space_variable(frame);
  return frame->state->has_default ? frame->state->default_space : otherwise;
}

kk_space kk_default_space(kk_frame *frame) {
  const kk_space chosen = kk_chosen_space(frame, KK_SPACE_COUNT);
  if (chosen != KK_SPACE_COUNT)
    return chosen;
  return kk_runtime_best_space();
}

kk_space kk_start_default_space(kk_frame *frame) {
  kk_space space = kk_default_space(frame);
  if (kk_device_start(space, &frame->status))
    return space;
  kk_check(frame, !kk_is_on_host(space) && !frame->state->has_default &&
                      kk_device_start(KK_OPENMP, &frame->status));
  return KK_OPENMP;
}
