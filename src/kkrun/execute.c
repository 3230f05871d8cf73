#include "kkrun/execute.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>

static lua_State *running;

static void stop_script(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "interrupted!");
}

// Setting a hook is all that Lua allows in a signal handler. Long kernels watch for it too.
static void on_interrupt(int signal) {
  (void)signal;
  lua_sethook(running, stop_script, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 1);
}

static int add_traceback(lua_State *L) {
  if (lua_isstring(L, 1)) {
    luaL_traceback(L, L, lua_tostring(L, 1), 1);
  } else if (!luaL_callmeta(L, 1, "__tostring") || lua_type(L, -1) != LUA_TSTRING) {
    lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
    luaL_traceback(L, L, lua_tostring(L, -1), 1);
  }
  return 1;
}

int kk_execute(lua_State *L, int arguments, int results) {
  const int handler = lua_gettop(L) - arguments;
  lua_pushcfunction(L, add_traceback);
  lua_insert(L, handler);
  running = L;
  // The handler serves once, so that a second Ctrl-C ends a process that is stuck. Without
  // SA_RESTART, the first also ends a wait for input.
  struct sigaction once = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND}, previous;
  sigaction(SIGINT, &once, &previous);
  const int status = lua_pcall(L, arguments, results, handler);
  sigaction(SIGINT, &previous, NULL);
  lua_remove(L, handler);
  return status;
}

bool kk_report_outcome(lua_State *L, const char *program, int status) {
  if (status == LUA_OK)
    return true;
  const char *message = lua_tostring(L, -1);
  fprintf(stderr, "%s%s%s\n", program ? program : "", program ? ": " : "",
          message ? message : "(error message not a string)");
  fflush(stderr);
  lua_pop(L, 1);
  return false;
}
