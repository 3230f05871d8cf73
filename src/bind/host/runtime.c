// kk.initialize and the other functions about the runtime as a whole.
#include "runtime/backends.h"

#include "bind/common/arguments.h"
#include "bind/common/failure.h"
#include "bind/common/settle.h"
#include "bind/functions.h"
#include "sys/environment.h"
#include "sys/profile.h"

#include <limits.h>
#include <math.h>
#include <time.h>

#define GUARD_TYPE "kokkos.guard"

// KK_SPACE_COUNT, for all spaces, when the argument is absent.
static kk_space optional_space(const kk_frame *frame) {
  return lua_isnil(frame->L, 1) ? KK_SPACE_COUNT : kk_check_space(frame, 1);
}

static void set_default(kk_frame *frame, kk_space space) {
  kk_check(frame, kk_device_usable(space, &frame->status));
  frame->state->default_space = space;
  frame->state->has_default = true;
}

static void apply_options(kk_frame *frame) {
  kk_check_options(frame, 1, (const char *const[]){"threads", "device", "space", NULL});
  kk_settings wanted = {.threads = KK_UNCHOSEN, .device = KK_UNCHOSEN};
  const int threads = kk_option(frame, 1, "threads"), device = kk_option(frame, 1, "device");
  if (threads && kk_check_integer(frame, threads, "threads", 0, KK_MAX_THREADS) > 0)
    wanted.threads = (int)lua_tointeger(frame->L, threads);
  if (device)
    wanted.device = (int)kk_check_integer(frame, device, "device", 0, INT_MAX);
  const kk_space space = kk_space_option(frame, 1, KK_SPACE_COUNT);
  kk_check(frame, kk_runtime_choose(wanted, &frame->status));
  if (space != KK_SPACE_COUNT)
    set_default(frame, space);
}

static int configure(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "a flag is wrong", 1);
  apply_options(&frame);
  return 0;
}

static int start_profile(lua_State *L) {
  (void)L;
  kk_profile_start();
  return 0;
}

// set_fusion(mode): as KK_FUSE, for work from now on.
static int set_fusion(lua_State *L) {
  static const char *const modes[] = {"0", "1", "compile", NULL};
  kk_state *state = lua_touserdata(L, lua_upvalueindex(1));
  const kk_fusion_mode mode = (kk_fusion_mode)luaL_checkoption(L, 1, NULL, modes);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    state->queues[memory].mode = mode;
  return 0;
}

static int initialize(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.initialize", 1);
  lua_Integer *guard = lua_newuserdatauv(L, sizeof *guard, 0);
  *guard = ++frame.state->guards_issued;
  luaL_setmetatable(L, GUARD_TYPE);
  apply_options(&frame);
  frame.state->initialized[kk_start_default_space(&frame)] = true;
  if (!frame.state->first_guard)
    frame.state->first_guard = *guard;
  lua_settop(L, 2);
  return 1;
}

static int finalize(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.finalize", 1);
  kk_state_finalize(frame.state, optional_space(&frame));
  return 0;
}

static int close_guard(lua_State *L) {
  kk_state *state = lua_touserdata(L, lua_upvalueindex(1));
  if (*(lua_Integer *)luaL_checkudata(L, 1, GUARD_TYPE) == state->first_guard)
    kk_state_finalize(state, KK_SPACE_COUNT);
  return 0;
}

// A guard has no __gc: most scripts drop it, and their views must not close at some later moment.
void kk_open_guard_type(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"close", close_guard}, {"__close", close_guard}, {NULL, NULL}};
  luaL_newmetatable(L, GUARD_TYPE);
  lua_pushvalue(L, -2);
  luaL_setfuncs(L, methods, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

static int is_initialized(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.is_initialized", 1);
  const kk_space only = optional_space(&frame);
  bool found = false;
  for (kk_space space = 0; space < KK_SPACE_COUNT; space++)
    found |= frame.state->initialized[space] && (only == KK_SPACE_COUNT || only == space);
  lua_pushboolean(L, found);
  return 1;
}

static int spaces(lua_State *L) {
  lua_newtable(L);
  for (kk_space space = 0; space < KK_SPACE_COUNT; space++) {
    kk_status unusable;
    if (!kk_device_of(space)->is_costly_to_find && kk_device_usable(space, &unusable)) {
      lua_pushstring(L, kk_space_names[space]);
      lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
  }
  return 1;
}

static int default_space(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.default_space", 1);
  const kk_space space = optional_space(&frame);
  if (space != KK_SPACE_COUNT)
    set_default(&frame, space);
  lua_pushstring(L, kk_space_names[kk_default_space(&frame)]);
  return 1;
}

static int fence(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.fence", 1);
  kk_fence_spaces(&frame, optional_space(&frame));
  return 0;
}

static int threads(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.threads", 0);
  kk_check(&frame, kk_device_start(KK_OPENMP, &frame.status));
  lua_pushinteger(L, kk_runtime_threads());
  return 1;
}

static void add_engine_description(kk_frame *frame, luaL_Buffer *text, kk_space space) {
  const char *title = kk_device_of(space)->title, *description = NULL;
  frame->call.space = space;
  if (!title || !KK_ENGINE(&frame->call, describe, &description))
    return;
  lua_pushfstring(frame->L, "\n%s\n%s", title, description);
  luaL_addvalue(text);
}

static int configuration(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.configuration", 0);
  luaL_Buffer details;
  luaL_buffinit(L, &details);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    add_engine_description(&frame, &details, kk_space_of(memory));
  luaL_pushresult(&details);

  lua_pushliteral(L, "lua-kokkos " KK_VERSION "\n");
  for (kk_space space = 0; space < KK_SPACE_COUNT; space++) {
    char summary[sizeof frame.status.message];
    kk_device_summarize(space, summary, sizeof summary);
    lua_pushfstring(L, "  %s: %s\n", kk_space_names[space], summary);
  }
  lua_rotate(L, 1, -1);
  lua_concat(L, lua_gettop(L));
  return 1;
}

static int memory(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.memory", 1);
  const kk_space space = optional_space(&frame);
  kk_finish_deferred(&frame, space);
  const kk_usage usage = kk_buffer_usage(space);
  lua_createtable(L, 0, 2);
  lua_pushinteger(L, (lua_Integer)usage.used);
  lua_setfield(L, -2, "used");
  lua_pushinteger(L, (lua_Integer)usage.peak);
  lua_setfield(L, -2, "peak");
  return 1;
}

static int wall_clock(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.clock", 0);
  kk_fence_spaces(&frame, KK_SPACE_COUNT);
  lua_pushnumber(L, kk_now());
  return 1;
}

// In short naps, since Ctrl-C's signal may go to another thread and not wake this one.
static int sleep_for(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.sleep", 1);
  double left = kk_check_non_negative(&frame, 1, "seconds");
  if (isinf(left))
    kk_refuse(&frame, 1, "seconds", "finite");
  const double end = kk_now() + left;
  while (left > 0) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(left, 0.1))}, NULL);
    kk_check(&frame, kk_proceed(&frame.call));
    left = end - kk_now();
  }
  return 0;
}

const luaL_Reg kk_runtime_functions[] = {
    {"initialize", initialize},
    {"finalize", finalize},
    {"is_initialized", is_initialized},
    {"spaces", spaces},
    {"default_space", default_space},
    {"fence", fence},
    {"threads", threads},
    {"configuration", configuration},
    {"memory", memory},
    {"clock", wall_clock},
    {"sleep", sleep_for},
    {NULL, NULL},
};

const luaL_Reg kk_host_functions[] = {{"configure", configure},
                                      {"start_profile", start_profile},
                                      {"set_fusion", set_fusion},
                                      {NULL, NULL}};
