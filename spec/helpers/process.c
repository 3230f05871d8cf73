// require "process": what the specs need of POSIX.
#include <fenv.h>
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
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

static int round_upward(lua_State *L) {
  lua_pushboolean(L, fesetround(FE_UPWARD) == 0);
  return 1;
}

static lua_State *fiber_state;

static void run_fiber(void) { lua_pcall(fiber_state, 0, 1, 0); }

// Calls a function on a stack of 256 KiB, and gives its result or its error.
static int on_fiber(lua_State *L) {
  enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 1 << 20 };
  char *memory =
      mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ucontext_t here, fiber;
  if (memory == MAP_FAILED || mprotect(memory + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) ||
      getcontext(&fiber))
    return luaL_error(L, "cannot make a fiber");
  fiber.uc_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = STACK_BYTES};
  fiber.uc_link = &here;
  fiber_state = L;
  makecontext(&fiber, run_fiber, 0);
  swapcontext(&here, &fiber);
  munmap(memory, GUARD_BYTES + STACK_BYTES);
  return 1;
}

int luaopen_process(lua_State *L) {
  static const luaL_Reg functions[] = {{"fork", fork_process},
                                       {"wait", wait_for},
                                       {"interrupt_after", interrupt_after},
                                       {"offset_pointer", offset_pointer},
                                       {"round_upward", round_upward},
                                       {"on_fiber", on_fiber},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  return 1;
}
