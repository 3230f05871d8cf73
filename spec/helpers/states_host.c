// usage: states_host sequence|threads|exit COUNT CODE
// Runs CODE in COUNT Lua states: one after another, each in a thread of its own, or in one state
// that is closed by an exit handler.
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 16 };

static lua_State *closed_at_exit;

static lua_State *run(const char *code) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (luaL_dostring(L, code)) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    _Exit(EXIT_FAILURE);
  }
  return L;
}

static void *run_and_close(void *code) {
  lua_close(run(code));
  return NULL;
}

static void close_last(void) { lua_close(closed_at_exit); }

int main(int argc, char **argv) {
  unsetenv("LD_PRELOAD"); // scripts/sanitize preloads the module, which cc could not load
  const long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
  if (count < 1 || count > MOST_THREADS)
    return EXIT_FAILURE;
  if (strcmp(argv[1], "exit") == 0) {
    atexit(close_last);
    closed_at_exit = run(argv[3]);
    return EXIT_SUCCESS;
  }
  pthread_t threads[MOST_THREADS];
  const int together = strcmp(argv[1], "threads") == 0;
  for (long i = 0; i < count; i++) {
    if (together)
      pthread_create(&threads[i], NULL, run_and_close, argv[3]);
    else
      run_and_close(argv[3]);
  }
  for (long i = 0; together && i < count; i++)
    pthread_join(threads[i], NULL);
  return EXIT_SUCCESS;
}
