// The functions that each file contributes. All take the state as their first upvalue.
#ifndef KK_BIND_FUNCTIONS_H
#define KK_BIND_FUNCTIONS_H

#include <lauxlib.h>

// For the module.
extern const luaL_Reg kk_runtime_functions[], kk_constructor_functions[], kk_copy_functions[],
    kk_spatial_functions[], kk_line_functions[], kk_launch_functions[];

// For the Lua layer.
extern const luaL_Reg kk_launch_internals[];

// For kkrun, which applies its flags without taking the script's first guard.
extern const luaL_Reg kk_host_functions[];

// For views.
extern const luaL_Reg kk_reshape_methods[], kk_copy_methods[], kk_export_methods[];

// Each takes the state from the top of the stack and leaves it there.
void kk_open_guard_type(lua_State *L);
void kk_open_view_type(lua_State *L);

void kk_push_all(lua_State *L);

#endif
