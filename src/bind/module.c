// require "kokkos.core"
#include "bind/functions.h"
#include "bind/handle.h"

static void add_functions(lua_State *L, int state, const luaL_Reg *functions) {
  lua_pushvalue(L, state);
  luaL_setfuncs(L, functions, 1);
}

__attribute__((visibility("default"))) int luaopen_kokkos_core(lua_State *L) {
  static const luaL_Reg *const groups[] = {kk_runtime_functions,
                                           kk_constructor_functions,
                                           kk_copy_functions,
                                           kk_spatial_functions,
                                           kk_line_functions,
                                           kk_launch_functions,
                                           NULL};
  luaL_checkversion(L);
  kk_push_state(L);
  const int state = lua_gettop(L);
  kk_open_guard_type(L);
  kk_open_view_type(L);

  lua_newtable(L);
  add_functions(L, state, kk_host_functions);
  add_functions(L, state, kk_launch_internals);
  luaL_getmetatable(L, KK_VIEW_TYPE);
  lua_setfield(L, -2, "view_metatable");

  lua_newtable(L);
  for (const luaL_Reg *const *group = groups; *group; group++)
    add_functions(L, state, *group);
  kk_push_all(L);
  lua_setfield(L, -2, "ALL");
  lua_pushliteral(L, KK_VERSION);
  lua_setfield(L, -2, "version");
  lua_setfield(L, -2, "api");
  return 1;
}
