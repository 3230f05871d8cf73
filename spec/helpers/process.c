// require "process": what the specs need of POSIX.
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Gives the child's id, or 0 in the child.
static int fork_process(lua_State *L) {
  fflush(NULL);
  lua_pushinteger(L, fork());
  return 1;
}

// Gives the exit code, or minus the signal.
static int wait_for(lua_State *L) {
  int status = 0;
  waitpid((pid_t)luaL_checkinteger(L, 1), &status, 0);
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  return 1;
}

// Sends this process SIGINT, as Ctrl-C does, after so many milliseconds.
static int interrupt_after(lua_State *L) {
  const long milliseconds = (long)luaL_checkinteger(L, 1);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
  const struct itimerspec once = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000}};
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &once, NULL))
    return luaL_error(L, "cannot set a timer");
  return 0;
}

static int offset_pointer(lua_State *L) {
  lua_pushlightuserdata(L, (char *)lua_touserdata(L, 1) + luaL_checkinteger(L, 2));
  return 1;
}

int luaopen_process(lua_State *L) {
  static const luaL_Reg functions[] = {{"fork", fork_process},
                                       {"wait", wait_for},
                                       {"interrupt_after", interrupt_after},
                                       {"offset_pointer", offset_pointer},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  return 1;
}
