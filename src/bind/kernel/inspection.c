// What the compiler needs from C: our tables, and a little of the debug library, which a host may
// have left out.
#include "base/operator.h"
#include "bind/common/fields.h"
#include "bind/common/precompiled.h"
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

// metatable_of(t): even if it is protected.
static int metatable_of(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  if (!lua_getmetatable(L, 1))
    lua_pushnil(L);
  return 1;
}

// address_of(t)
static int address_of(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)(uintptr_t)lua_topointer(L, 1));
  return 1;
}

// descriptor_problem(): why no more files can be opened, or nil.
static int descriptor_problem(lua_State *L) {
  const int error = kk_descriptor_error();
  lua_pushstring(L, error ? strerror(error) : NULL);
  return 1;
}

// preload(name): has `require` take a module from our bytecode, if that has it and Lua accepts it.
static int preload(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(L, -1, name) != LUA_TNIL)
    return 0;
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (const kk_precompiled *each = kk_precompiled_modules; each->name; each++)
    if (strcmp(each->name, name) == 0 &&
        luaL_loadbufferx(L, (const char *)each->code, each->size, name, "b") == LUA_OK)
      lua_setfield(L, -2, name);
  return 0;
}

// dtypes(): base/dtype.h, as a list of kokkos.jit.Dtype.
static int dtypes(lua_State *L) {
  static const char *const kinds[] = {[KK_KIND_FLOAT] = "float",
                                      [KK_KIND_BOOL] = "bool",
                                      [KK_KIND_SIGNED] = "signed",
                                      [KK_KIND_UNSIGNED] = "unsigned",
                                      [KK_KIND_COMPLEX] = "complex"};
  lua_newtable(L);
  for (kk_dtype dtype = 0; dtype < KK_DTYPE_COUNT; dtype++) {
    lua_newtable(L);
    kk_set_text(L, "name", kk_dtype_names[dtype]);
    kk_set_text(L, "part", kk_dtype_names[kk_part_dtype(dtype)]);
    kk_set_text(L, "kind", kinds[kk_dtype_kind(dtype)]);
    kk_set_count(L, "size", kk_dtype_size(dtype));
    kk_append(L);
  }
  return 1;
}

// operators(): base/operator.h, as a list of kokkos.jit.OperatorRow.
static int operators(lua_State *L) {
  lua_newtable(L);
  for (const kk_operator_row *row = kk_operators; row < kk_operators + KK_OPERATOR_COUNT; row++) {
    lua_newtable(L);
    kk_set_text(L, "name", row->name);
    kk_set_count(L, "arity", row->arity);
    kk_set_flag(L, "compares", row->domain == KK_COMPARISON);
    kk_set_flag(L, "is_real_function", row->domain == KK_REALS && (row->traits & KK_PUBLIC));
    kk_set_flag(L, "is_costly", row->traits & KK_COSTLY);
    kk_set_text(L, "on_reals", kk_takes_reals(row->domain) ? row->on_reals : NULL);
    kk_set_text(L, "on_integers", kk_takes_integers(row->domain) ? row->on_integers : NULL);
    kk_append(L);
  }
  return 1;
}

const luaL_Reg kk_inspection_internals[] = {{"dtypes", dtypes},
                                            {"operators", operators},
                                            {"source_of", source_of},
                                            {"upvalue", upvalue},
                                            {"metatable_of", metatable_of},
                                            {"address_of", address_of},
                                            {"descriptor_problem", descriptor_problem},
                                            {"preload", preload},
                                            {NULL, NULL}};
