// Fills in the table on top of the stack.
#ifndef KK_BIND_COMMON_FIELDS_H
#define KK_BIND_COMMON_FIELDS_H

#include <lua.h>

// A negative number stands for an unknown, and leaves the field nil.
static inline void kk_set_count(lua_State *L, const char *name, lua_Integer value) {
  if (value < 0)
    return;
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static inline void kk_set_text(lua_State *L, const char *name, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

static inline void kk_set_flag(lua_State *L, const char *name, int flag) {
  lua_pushboolean(L, flag);
  lua_setfield(L, -2, name);
}

static inline void kk_append(lua_State *L) {
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

#endif
