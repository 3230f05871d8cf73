#include "bind/array/texts.h"

#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "runtime/copy.h"

#include <stdio.h>

static bool is_text(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return lua_type(L, index) == LUA_TSTRING;
  const int first = lua_rawgeti(L, index, 1);
  lua_pop(L, 1);
  return first == LUA_TSTRING || first == LUA_TNIL;
}

bool kk_has_text(lua_State *L) { return lua_gettop(L) == 2 && is_text(L, 1) && is_text(L, 2); }

static void push_item(const kk_frame *frame, int operand, lua_Integer i) {
  if (!lua_istable(frame->L, operand)) {
    lua_pushvalue(frame->L, operand);
  } else if (lua_rawgeti(frame->L, operand, i) != LUA_TSTRING) {
    char what[64];
    snprintf(what, sizeof what, "item %lld of operand %d", i, operand);
    kk_refuse(frame, -1, what, "a string");
  }
}

typedef struct {
  int64_t count;
  const uint8_t *flags;
  kk_view *result;
} masking;

static bool run_import(const kk_call *call, void *arguments) {
  const masking *with = arguments;
  const kk_view_plan plan = {KK_BOOL, {1, {with->count}}, KK_LAYOUT_RIGHT, ""};
  return kk_view_create_uninitialized(call, &plan, with->result) &&
         kk_view_import(call, with->result, with->flags);
}

int kk_compare_texts(lua_State *L, const char *name, bool wants_equal) {
  kk_frame frame;
  kk_begin(&frame, L, name, 2);
  masking with = {.count = -1};
  for (int operand = 1; operand <= 2; operand++) {
    const int64_t count = lua_istable(L, operand)
                              ? (int64_t)kk_check_list(&frame, operand, "an operand")
                              : with.count;
    if (with.count >= 0 && count != with.count)
      kk_raise(&frame, "the lists have %lld and %lld strings", (long long)with.count,
               (long long)count);
    with.count = count;
  }
  if (with.count < 0) {
    lua_pushboolean(L, lua_rawequal(L, 1, 2) == wants_equal);
    return 1;
  }
  uint8_t *flags = kk_push_scratch(L, (size_t)with.count);
  for (int64_t i = 0; i < with.count; i++, lua_pop(L, 2)) {
    push_item(&frame, 1, i + 1);
    push_item(&frame, 2, i + 1);
    flags[i] = lua_rawequal(L, -1, -2) == wants_equal;
  }
  with.flags = flags;
  frame.call.space = kk_start_default_space(&frame);
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_import, &with);
  return 1;
}
