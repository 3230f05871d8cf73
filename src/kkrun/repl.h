// The interactive prompt.
#ifndef KK_KKRUN_REPL_H
#define KK_KKRUN_REPL_H

#include <lua.h>

// Reads, runs and prints until the input ends.
void kk_run_repl(lua_State *L);

#endif
