// Runs Lua code for kkrun: with a traceback on failure, and open to Ctrl-C.
#ifndef KK_KKRUN_EXECUTE_H
#define KK_KKRUN_EXECUTE_H

#include <lua.h>
#include <stdbool.h>

// As lua_pcall.
int kk_execute(lua_State *L, int arguments, int results);

// Gives whether `status` is LUA_OK; if not, prints and pops the message. `program` may be NULL.
bool kk_report_outcome(lua_State *L, const char *program, int status);

#endif
