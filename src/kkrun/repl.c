#include "kkrun/repl.h"

#include "kkrun/execute.h"
#include "sys/library.h"

#include <lauxlib.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { END_OF_INPUT = -1 };

// Both NULL when the input is no terminal, or libedit is not installed.
static struct {
  char *(*read_line)(const char *prompt);
  int (*remember)(const char *line);
} editor;

static void open_editor(void) {
  static const kk_symbol symbols[] = {
      {"add_history", &editor.remember}, {"readline", &editor.read_line}, {NULL, NULL}};
  kk_status status;
  if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
      !kk_library_open("libedit.so.2", symbols, &status))
    fprintf(stderr, "no line editing: install libedit (%s)\n", status.message);
}

// libedit drops what its locale cannot decode, while scripts expect the C locale.
static char *read_edited(const char *prompt) {
  char *previous = strdup(setlocale(LC_CTYPE, NULL));
  setlocale(LC_CTYPE, "");
  char *line = editor.read_line(prompt);
  setlocale(LC_CTYPE, previous);
  free(previous);
  return line;
}

static char *read_plain(const char *prompt) {
  fputs(prompt, stdout);
  fflush(stdout);
  char *line = NULL;
  size_t capacity = 0;
  if (getline(&line, &capacity, stdin) < 0) {
    free(line);
    return NULL;
  }
  line[strcspn(line, "\n")] = '\0';
  return line;
}

static bool push_line(lua_State *L, const char *prompt_variable, const char *prompt) {
  const int top = lua_gettop(L);
  if (lua_getglobal(L, prompt_variable) != LUA_TNIL)
    prompt = luaL_tolstring(L, -1, NULL);
  char *line = editor.read_line ? read_edited(prompt) : read_plain(prompt);
  lua_settop(L, top);
  if (!line)
    return false;
  lua_pushstring(L, line);
  free(line);
  return true;
}

// Compiles `prefix` and the text at index 1, leaving a function or a message above the text.
static int compile(lua_State *L, const char *prefix) {
  lua_settop(L, 1);
  const char *source = lua_pushfstring(L, "%s%s", prefix, lua_tostring(L, 1));
  const int status = luaL_loadbuffer(L, source, strlen(source), "=stdin");
  lua_remove(L, 2);
  return status;
}

static bool is_unfinished(lua_State *L, int status) {
  static const char ending[] = "<eof>";
  if (status != LUA_ERRSYNTAX)
    return false;
  size_t length = 0;
  const char *message = lua_tolstring(L, -1, &length);
  return length >= strlen(ending) && strcmp(message + length - strlen(ending), ending) == 0;
}

// Reads an expression, or as many lines as make a statement. Leaves a function or a message.
static int read_chunk(lua_State *L) {
  lua_settop(L, 0);
  if (!push_line(L, "_PROMPT", "> "))
    return END_OF_INPUT;
  if (lua_tostring(L, 1)[0] == '=') {
    lua_pushfstring(L, "return %s", lua_tostring(L, 1) + 1);
    lua_remove(L, 1);
  }
  int status = compile(L, "return ");
  if (status != LUA_OK)
    status = compile(L, "");
  while (is_unfinished(L, status) && push_line(L, "_PROMPT2", ">> ")) {
    lua_pushfstring(L, "%s\n%s", lua_tostring(L, 1), lua_tostring(L, -1));
    lua_replace(L, 1);
    status = compile(L, "");
  }
  if (editor.read_line && lua_rawlen(L, 1) > 0)
    editor.remember(lua_tostring(L, 1));
  lua_remove(L, 1);
  return status;
}

static void print_results(lua_State *L) {
  const int count = lua_gettop(L);
  if (count == 0)
    return;
  luaL_checkstack(L, LUA_MINSTACK, "too many results to print");
  lua_getglobal(L, "print");
  lua_insert(L, 1);
  if (lua_pcall(L, count, 0, 0) != LUA_OK) {
    lua_pushfstring(L, "error calling 'print' (%s)", lua_tostring(L, -1));
    kk_report_outcome(L, NULL, LUA_ERRRUN);
  }
}

void kk_run_repl(lua_State *L) {
  open_editor();
  for (int status = read_chunk(L); status != END_OF_INPUT; status = read_chunk(L))
    if (kk_report_outcome(L, NULL, status) &&
        kk_report_outcome(L, NULL, kk_execute(L, 0, LUA_MULTRET)))
      print_results(L);
  lua_settop(L, 0);
  puts("");
  fflush(stdout);
}
