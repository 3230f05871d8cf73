// Makes `require "kokkos"` find the copy that came with this executable, wherever both were moved.
#ifndef KK_KKRUN_OWN_MODULE_H
#define KK_KKRUN_OWN_MODULE_H

#include <lua.h>

// Does nothing if there is no such copy, which leaves the search to package.path.
void kk_prefer_own_module(lua_State *L);

#endif
