// kkrun: lua5.4, with the module at hand and flags for its settings. It adds no API of its own.
#include "kkrun/command_line.h"
#include "kkrun/execute.h"
#include "kkrun/own_module.h"
#include "kkrun/repl.h"
#include "sys/launcher.h"
#include "sys/progress.h"

#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *program = "kkrun";

// Runs what a load has left on the stack, with no arguments.
static bool run_loaded(lua_State *L, int status) {
  return kk_report_outcome(L, program, status == LUA_OK ? kk_execute(L, 0, 0) : status);
}

static bool run_string(lua_State *L, const char *code, const char *chunk_name) {
  return run_loaded(L, luaL_loadbuffer(L, code, strlen(code), chunk_name));
}

static void push_module_field(lua_State *L, const char *module, const char *field) {
  lua_getglobal(L, "require");
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, field);
  lua_remove(L, -2);
}

static void set_count(lua_State *L, const char *option, int count) {
  if (count >= 0) {
    lua_pushinteger(L, count);
    lua_setfield(L, -2, option);
  }
}

static int apply_settings(lua_State *L) {
  const kk_command_line *line = lua_touserdata(L, 1);
  if (line->profile) {
    push_module_field(L, "kokkos.core", "start_profile");
    lua_call(L, 0, 0);
  }
  if (!line->space && line->threads < 0 && line->device < 0)
    return 0;
  push_module_field(L, "kokkos.core", "configure");
  lua_newtable(L);
  lua_pushstring(L, line->space);
  lua_setfield(L, -2, "space");
  set_count(L, "threads", line->threads);
  set_count(L, "device", line->device);
  lua_call(L, 1, 0);
  return 0;
}

static void print_info(lua_State *L) {
  lua_getglobal(L, "require");
  lua_pushliteral(L, "kokkos.info");
  lua_call(L, 1, 1);
  lua_call(L, 0, 1);
  fputs(lua_tostring(L, -1), stdout);
  lua_pop(L, 1);
}

static void print_version(void) {
  puts(LUA_COPYRIGHT "\nlua-kokkos " KK_VERSION);
  fflush(stdout);
}

static void set_arg(lua_State *L, const kk_command_line *line) {
  lua_newtable(L);
  for (int i = 0; i < line->count; i++) {
    lua_pushstring(L, line->words[i]);
    lua_rawseti(L, -2, i - line->script);
  }
  lua_setglobal(L, "arg");
}

static bool run_init(lua_State *L) {
  const char *chunk_name =
      getenv("LUA_INIT" LUA_VERSUFFIX) ? "=LUA_INIT" LUA_VERSUFFIX : "=LUA_INIT";
  const char *init = getenv(chunk_name + 1);
  if (!init)
    return true;
  return init[0] == '@' ? run_loaded(L, luaL_loadfile(L, init + 1))
                        : run_string(L, init, chunk_name);
}

// "name", or "global=name".
static bool require_into_global(lua_State *L, const char *text) {
  const size_t length = strcspn(text, "=");
  const char *global = lua_pushlstring(L, text, length);
  lua_getglobal(L, "require");
  lua_pushstring(L, text[length] ? text + length + 1 : text);
  const bool loaded = kk_report_outcome(L, program, kk_execute(L, 1, 1));
  if (loaded)
    lua_setglobal(L, global);
  lua_pop(L, 1);
  return loaded;
}

static bool run_action(lua_State *L, kk_action action) {
  if (action.letter == 'e')
    return run_string(L, action.text, "=(command line)");
  if (action.letter == 'l')
    return require_into_global(L, action.text);
  lua_warning(L, "@on", 0);
  return true;
}

// The arguments come from `arg`, which LUA_INIT or -e may have changed.
static bool run_script(lua_State *L, const kk_command_line *line) {
  const char *path = line->script_is_stdin ? NULL : line->words[line->script];
  if (!kk_report_outcome(L, program, luaL_loadfile(L, path)))
    return false;
  if (lua_getglobal(L, "arg") != LUA_TTABLE)
    luaL_error(L, "'arg' is not a table");
  const int table = lua_gettop(L), count = (int)luaL_len(L, table);
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments to script");
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, table, i);
  lua_remove(L, table);
  return kk_report_outcome(L, program, kk_execute(L, count, 0));
}

static bool run_code(lua_State *L, const kk_command_line *line) {
  if (!line->ignore_environment && !run_init(L))
    return false;
  for (int i = 0; i < line->action_count; i++)
    if (!run_action(L, line->actions[i]))
      return false;
  if (line->script && !run_script(L, line))
    return false;
  const bool has_work = line->script || line->has_statement || line->version || line->info;
  if (!line->interactive && has_work)
    return true;
  if (!line->interactive && !isatty(STDIN_FILENO))
    return run_loaded(L, luaL_loadfile(L, NULL));
  if (!line->version)
    print_version();
  kk_run_repl(L);
  return true;
}

// GPU work that nothing has read may yet fail, and that must show in the exit code.
static void wait_for_queued_work(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(L, -1, "kokkos.core") == LUA_TTABLE &&
      lua_getfield(L, -1, "api") == LUA_TTABLE && lua_getfield(L, -1, "fence") == LUA_TFUNCTION)
    lua_call(L, 0, 0);
}

static int run(lua_State *L) {
  const kk_command_line *line = lua_touserdata(L, 1);
  luaL_checkversion(L);
  if (line->version)
    print_version();
  if (line->ignore_environment) {
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
  }
  lua_pushboolean(L, true);
  lua_setfield(L, LUA_REGISTRYINDEX, KK_WANTS_PROGRESS);
  luaL_openlibs(L);
  kk_prefer_own_module(L);
  set_arg(L, line);
  lua_gc(L, LUA_GCGEN, 0, 0);
  lua_pushcfunction(L, apply_settings);
  lua_pushvalue(L, 1);
  // The report is most wanted when a flag cannot be met.
  const bool applied = lua_pcall(L, 1, 0, 0) == LUA_OK;
  if (line->info)
    print_info(L);
  if (!applied)
    return lua_error(L);
  const bool succeeded = run_code(L, line);
  if (succeeded)
    wait_for_queued_work(L);
  lua_pushboolean(L, succeeded);
  return 1;
}

static bool run_in_new_state(kk_command_line *line) {
  lua_State *L = luaL_newstate();
  if (!L) {
    fprintf(stderr, "%s: not enough memory\n", program);
    return false;
  }
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, line);
  const bool succeeded =
      kk_report_outcome(L, program, lua_pcall(L, 1, 1, 0)) && lua_toboolean(L, -1);
  lua_close(L);
  return succeeded;
}

// MPICH's launcher ends the job for a rank's exit code only once that rank has started MPI.
static void end_mpich_job(void) {
  if (kk_launcher_count((const char *const[]){"PMI_SIZE", NULL}, 1) > 1) {
    fflush(NULL);
    raise(SIGTERM);
  }
}

int main(int argc, char **argv) {
  if (argc > 0 && argv[0][0])
    program = argv[0];
  kk_command_line line = {
      .count = argc, .words = argv, .actions = calloc((size_t)argc + 1, sizeof(kk_action))};
  bool succeeded = line.actions && kk_parse_command_line(&line);
  if (succeeded && line.help)
    kk_print_usage(stdout, program);
  else if (succeeded)
    succeeded = run_in_new_state(&line);
  free(line.actions);
  if (!succeeded)
    end_mpich_job();
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
