// The little that the Lua layer needs of the debug library, which a host may have left out.
#include "bind/functions.h"
#include "sys/limits.h"

#include <string.h>

// source_of(f): the name of its chunk, or nil for a C function.
static int source_of(lua_State *L) {
  lua_Debug about;
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_pushvalue(L, 1);
  lua_getinfo(L, ">S", &about);
  lua_pushstring(L, lua_iscfunction(L, 1) ? NULL : about.short_src);
  return 1;
}

// upvalue(f, index): its name and value. Those of C functions stay hidden.
static int upvalue(lua_State *L) {
  luaL_argexpected(L, lua_isfunction(L, 1) && !lua_iscfunction(L, 1), 1, "Lua function");
  const char *name = lua_getupvalue(L, 1, (int)luaL_checkinteger(L, 2));
  if (!name)
    return 0;
  lua_pushstring(L, name);
  lua_insert(L, -2);
  return 2;
}

// descriptor_problem(): why no more files can be opened, or nil.
static int descriptor_problem(lua_State *L) {
  const int error = kk_descriptor_error();
  lua_pushstring(L, error ? strerror(error) : NULL);
  return 1;
}

const luaL_Reg kk_inspection_internals[] = {{"source_of", source_of},
                                            {"upvalue", upvalue},
                                            {"descriptor_problem", descriptor_problem},
                                            {NULL, NULL}};
