#include "bind/io/column_names.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

// An index is a pair of tables.
enum { BY_NAME = 1, BY_PLAIN_NAME };

static const char *without_mark(const char *name) {
  const size_t marks = strspn(name, "#%!");
  const char *rest = name + marks + (marks ? strspn(name + marks, " ") : 0);
  return *rest ? rest : name;
}

// Not tolower, which depends on the locale.
static char lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c); }

static void push_plain_name(lua_State *L, int name) {
  if (lua_type(L, name) != LUA_TSTRING) {
    lua_pushvalue(L, name);
    return;
  }
  const char *text = lua_tostring(L, name), *end = text + lua_rawlen(L, name);
  luaL_Buffer plain;
  luaL_buffinit(L, &plain);
  for (text = without_mark(text); text < end; text++)
    luaL_addchar(&plain, lower(*text));
  luaL_pushresult(&plain);
}

// Pops a key.
static void add_place(lua_State *L, int table, lua_Integer place) {
  lua_pushvalue(L, -1);
  const bool is_taken = lua_rawget(L, table) != LUA_TNIL;
  lua_pop(L, 1);
  lua_pushinteger(L, is_taken ? KK_SEVERAL_COLUMNS : place);
  lua_rawset(L, table);
}

void kk_push_name_index(lua_State *L, int names) {
  lua_newtable(L);
  const int index = lua_gettop(L);
  lua_newtable(L);
  lua_newtable(L);
  for (lua_Integer place = 1; place <= (lua_Integer)lua_rawlen(L, names); place++) {
    lua_rawgeti(L, names, place);
    push_plain_name(L, lua_gettop(L));
    add_place(L, index + BY_PLAIN_NAME, place);
    add_place(L, index + BY_NAME, place);
  }
  lua_rawseti(L, index, BY_PLAIN_NAME);
  lua_rawseti(L, index, BY_NAME);
}

int kk_find_column(lua_State *L, int index, int name) {
  int place = KK_NO_COLUMN;
  name = lua_absindex(L, name);
  for (int way = BY_NAME; way <= BY_PLAIN_NAME && place == KK_NO_COLUMN; way++) {
    lua_rawgeti(L, index, way);
    way == BY_NAME ? lua_pushvalue(L, name) : push_plain_name(L, name);
    lua_rawget(L, -2);
    place = (int)lua_tointeger(L, -1);
    lua_pop(L, 2);
  }
  return place;
}

static bool are_alike(lua_State *L, int first, int second) {
  if (lua_type(L, first) != LUA_TSTRING || lua_type(L, second) != LUA_TSTRING)
    return false;
  const char *a = without_mark(lua_tostring(L, first)), *b = without_mark(lua_tostring(L, second));
  while (*a && lower(*a) == lower(*b))
    a++, b++;
  return !*a && !*b;
}

// Goes through the keys as they are now, since a script may add and remove columns.
static int index_loosely(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  lua_pushnil(L);
  int matches = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1))
    if (are_alike(L, 2, -2) && matches++ == 0)
      lua_copy(L, -1, 3);
  return matches == 1;
}

void kk_match_keys_loosely(lua_State *L, int table) {
  table = lua_absindex(L, table);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, index_loosely);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, table);
}
