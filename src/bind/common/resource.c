#include "bind/common/resource.h"

#include "bind/common/arguments.h"
#include "bind/common/handle.h"

#include <stdlib.h>

const kk_resource_type kk_allocation_type = {
    .name = "kokkos.allocation", .noun = "allocation", .release = free};

typedef struct {
  const void *tag; // a metatable could be put on any userdata; this cannot
  const kk_resource_type *type;
  void *object;
  bool closed;
} resource;

enum { STATE = 1, METHODS, PROPERTIES };

static const char resource_tag = 0;

static resource *to_resource(lua_State *L, int index) {
  resource *found = lua_touserdata(L, index);
  return found && lua_rawlen(L, index) == sizeof *found && found->tag == &resource_tag ? found
                                                                                       : NULL;
}

bool kk_is_resource(lua_State *L, int index, const kk_resource_type *type) {
  const resource *found = to_resource(L, index);
  return found && found->type == type;
}

void *kk_check_resource(const kk_frame *frame, int index, const char *what,
                        const kk_resource_type *type) {
  const resource *found = to_resource(frame->L, index);
  if (!found || found->type != type)
    kk_refuse(frame, index, what, lua_pushfstring(frame->L, "a %s", type->noun));
  if (!found->object)
    kk_raise(frame, "%s is a closed %s", what, type->noun);
  return found->object;
}

void kk_check_not_closed(const kk_frame *frame, int index) {
  const resource *found = to_resource(frame->L, index);
  if (found && found->closed)
    kk_raise(frame, "an argument is a closed %s", found->type->noun);
}

void **kk_push_resource(const kk_frame *frame, const kk_resource_type *type) {
  if (frame->state->closed)
    kk_raise(frame, "the Lua state is closing");
  resource *made = lua_newuserdatauv(frame->L, sizeof *made, 1);
  *made = (resource){&resource_tag, type, NULL, false};
  luaL_setmetatable(frame->L, type->name);
  return &made->object;
}

void kk_close_resource(lua_State *L, int index) {
  resource *found = to_resource(L, index);
  if (!found)
    return;
  if (found->object)
    found->type->release(found->object);
  found->object = NULL;
  found->closed = true;
  index = lua_absindex(L, index);
  lua_getiuservalue(L, index, 1);
  kk_close_view(L, -1);
  lua_pop(L, 1);
  lua_pushnil(L);
  lua_setiuservalue(L, index, 1);
}

static int release(lua_State *L) {
  kk_close_resource(L, 1);
  return 0;
}

static int close_resource(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "close", 1);
  if (!to_resource(L, 1))
    kk_refuse(&frame, 1, "self", "the object that this method came from");
  return release(L);
}

static int describe(lua_State *L) {
  const resource *found = to_resource(L, 1);
  luaL_argexpected(L, found, 1, "resource");
  if (!found->object)
    lua_pushfstring(L, "closed %s", found->type->noun);
  else if (found->type->describe)
    lua_pushfstring(L, "%s %s", found->type->noun, found->type->describe(found->object).text);
  else
    lua_pushfstring(L, "%s: %p", found->type->noun, found->object);
  return 1;
}

static int is_open(lua_State *L) {
  const resource *found = to_resource(L, 1);
  lua_pushboolean(L, found && found->object);
  return 1;
}

static int index_resource(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(METHODS)) != LUA_TNIL)
    return 1;
  lua_copy(L, 2, 3);
  return lua_rawget(L, lua_upvalueindex(PROPERTIES)) == LUA_TFUNCTION ? lua_tocfunction(L, -1)(L)
                                                                      : 1;
}

static void add(lua_State *L, int state, const luaL_Reg *functions) {
  if (!functions)
    return;
  lua_pushvalue(L, state);
  luaL_setfuncs(L, functions, 1);
}

void kk_open_resource_type(lua_State *L, const kk_resource_type *type) {
  static const luaL_Reg methods[] = {{"close", close_resource}, {"is_open", is_open}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__index", index_resource},
                                         {"__gc", release},
                                         {"__close", release},
                                         {"__tostring", describe},
                                         {NULL, NULL}};
  const int state = lua_gettop(L);
  luaL_newmetatable(L, type->name);
  add(L, state, type->metamethods);
  lua_pushvalue(L, state);
  lua_newtable(L);
  add(L, state, methods);
  add(L, state, type->methods);
  lua_newtable(L);
  add(L, state, type->properties);
  luaL_setfuncs(L, metamethods, PROPERTIES);
  lua_pop(L, 1);
}
