#include "bind/common/failure.h"

#include "bind/common/compiler.h"
#include "bind/common/settle.h"

#include <lauxlib.h>

lua_Integer kk_ticket_for(const kk_frame *frame, int index) {
  enum { MOST_KEPT = 1 << 15 };
  lua_State *L = frame->L;
  const int messages = kk_push_state_table(L, KK_MESSAGES);
  lua_pushvalue(L, index);
  const bool is_known = lua_rawget(L, messages) != LUA_TNIL;
  const lua_Integer ticket = is_known ? lua_tointeger(L, -1) : ++frame->state->last_ticket;
  if (!is_known) {
    lua_pushvalue(L, index);
    lua_rawseti(L, messages, ticket);
    lua_pushvalue(L, index);
    lua_pushinteger(L, ticket);
    lua_rawset(L, messages);
    if (lua_rawgeti(L, messages, ticket - MOST_KEPT) != LUA_TNIL) {
      lua_pushnil(L);
      lua_rawset(L, messages);
      lua_pushnil(L);
      lua_rawseti(L, messages, ticket - MOST_KEPT);
    }
  }
  lua_settop(L, messages - 1);
  return ticket;
}

void kk_describe_record(const kk_frame *frame, const char *describer, int64_t kernel,
                        const void *record, size_t bytes) {
  lua_State *L = frame->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  kk_push_compiler_function(L, describer);
  if (lua_rawgeti(L, kk_push_state_table(L, KK_VARIANTS_BY_ID), kernel) == LUA_TNIL)
    kk_raise(frame, "a kernel failed, too many kernels ago to tell why");
  lua_getiuservalue(L, -1, KK_VARIANT_PROGRAM);
  lua_replace(L, -3);
  lua_pop(L, 1);
  lua_pushlstring(L, record, bytes);
  kk_push_state_table(L, KK_MESSAGES);
  lua_call(L, 3, 1);
}

void kk_raise_failure(const kk_frame *frame, const kk_failure *failure) {
  kk_describe_record(frame, "describe_failure", failure->kernel, failure, sizeof *failure);
  lua_error(frame->L);
  __builtin_unreachable();
}

bool kk_is_known_lost(const kk_state *state, kk_space space) {
  return state->knows_of_lost_device && kk_device_is_lost(space);
}

void kk_check_late_failure(const kk_frame *frame) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    kk_failure_box *box = &frame->state->failure_boxes[memory];
    if (!box->claim || kk_is_known_lost(frame->state, kk_space_of(memory)))
      continue;
    const kk_call call = {.space = kk_space_of(memory), .status = frame->call.status};
    kk_failure failure;
    kk_check(frame, kk_failure_box_take(&call, box, &failure));
    if (failure.kernel)
      kk_raise_failure(frame, &failure);
  }
}

void kk_fence_spaces(kk_frame *frame, kk_space only) {
  kk_finish_deferred(frame, only);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    const kk_call call = kk_call_on(&frame->call, kk_space_of(memory));
    const bool is_used =
        frame->state->has_used[memory] && !kk_is_known_lost(frame->state, call.space);
    if (only == KK_SPACE_COUNT ? is_used : call.space == only)
      kk_check(frame, kk_device_fence(&call));
  }
  kk_check_late_failure(frame);
}
