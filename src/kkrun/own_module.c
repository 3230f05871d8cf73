#include "kkrun/own_module.h"

#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define CORE_FILE "/lib/lua/5.4/kokkos/core.so"

static bool push_if_readable(lua_State *L, const char *format, const char *prefix,
                             const char *name) {
  if (access(lua_pushfstring(L, format, prefix, name), R_OK) == 0)
    return true;
  lua_pop(L, 1);
  return false;
}

// The __index of package.preload. The upvalues are the prefix and package.loadlib.
static int find_loader(lua_State *L) {
  const char *prefix = lua_tostring(L, lua_upvalueindex(1));
  const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(name, "kokkos.core") == 0) {
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushfstring(L, "%s" CORE_FILE, prefix);
    lua_pushliteral(L, "luaopen_kokkos_core");
    lua_call(L, 2, 2);
    if (lua_isnil(L, -2))
      return lua_error(L);
    lua_pop(L, 1);
    return 1;
  }
  if (strcmp(name, "kokkos") != 0 && strncmp(name, "kokkos.", strlen("kokkos.")) != 0)
    return 0;
  name = luaL_gsub(L, name, ".", "/");
  if (!push_if_readable(L, "%s/share/lua/5.4/%s.lua", prefix, name) &&
      !push_if_readable(L, "%s/share/lua/5.4/%s/init.lua", prefix, name))
    return 0;
  return luaL_loadfile(L, lua_tostring(L, -1)) == LUA_OK ? 1 : lua_error(L);
}

// The executable is in PREFIX/bin when installed, and in the prefix itself in a build folder.
static bool push_prefix(lua_State *L) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
    return false;
  for (int level = 0; level < 2 && strchr(path, '/'); level++) {
    *strrchr(path, '/') = '\0';
    if (push_if_readable(L, "%s%s", path, CORE_FILE)) {
      lua_pop(L, 1);
      lua_pushstring(L, path);
      return true;
    }
  }
  return false;
}

// Through package.preload, not package.path: scripts replace that, and a folder's name may hold the
// ';' and '?' that it gives meaning to.
void kk_prefer_own_module(lua_State *L) {
  const int top = lua_gettop(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_createtable(L, 0, 1);
  if (push_prefix(L)) {
    lua_getglobal(L, LUA_LOADLIBNAME);
    lua_getfield(L, -1, "loadlib");
    lua_remove(L, -2);
    lua_pushcclosure(L, find_loader, 2);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
  }
  lua_settop(L, top);
}
