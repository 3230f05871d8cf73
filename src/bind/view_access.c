// The view's metatable: indexing, properties, elements and closing.
#include "bind/arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "bind/variant.h"
#include "core/copy.h"
#include "core/reshape.h"

enum { DTYPE, SHAPE, RANK, SIZE, SPACE, LABEL, LAYOUT };
static const char *const property_names[] = {"dtype", "shape", "rank",   "size",
                                             "space", "label", "layout", NULL};

static int push_property(const kk_frame *frame, lua_Integer property) {
  lua_State *L = frame->L;
  const kk_view *view = kk_check_view(frame, 1, "self");
  switch (property) {
  case DTYPE:
    lua_pushstring(L, kk_dtype_names[view->dtype]);
    break;
  case SHAPE:
    lua_createtable(L, view->shape.rank, 0);
    for (int d = 0; d < view->shape.rank; d++) {
      lua_pushinteger(L, view->shape.extent[d]);
      lua_rawseti(L, -2, d + 1);
    }
    break;
  case RANK:
    lua_pushinteger(L, view->shape.rank);
    break;
  case SIZE:
    lua_pushinteger(L, kk_shape_size(&view->shape));
    break;
  case SPACE:
    lua_pushstring(L, kk_space_names[view->space]);
    break;
  case LABEL:
    lua_pushstring(L, view->buffer->label);
    break;
  default:
    lua_pushstring(L, kk_layout_names[kk_view_layout(view)]);
  }
  return 1;
}

static int push_element(kk_frame *frame, const kk_view *view, int64_t index) {
  kk_element element;
  const void *address = kk_view_data(view) + index * kk_dtype_size(view->dtype);
  if (!kk_view_on_host(view)) {
    kk_check(frame, kk_view_load(&frame->call, view, index, &element));
    kk_check_late_failure(frame);
    address = &element;
  }
  kk_push_element(frame->L, view->dtype, address);
  return 1;
}

static int store_element(kk_frame *frame, const kk_view *view, int64_t index, int value) {
  const kk_element element = kk_check_element(frame, value, view->dtype);
  kk_check(frame, kk_view_store(&frame->call, view, index, element));
  return 0;
}

static const kk_view *check_indexable(const kk_frame *frame) {
  const kk_view *view = kk_check_view(frame, 1, "self");
  if (view->shape.rank == 0)
    kk_raise(frame, "a view of rank 0 has no dimension: use v:get() and v:set(x)");
  return view;
}

static int index_view(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v[i]", 2);
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_pushvalue(L, 2);
    frame.name = lua_tostring(L, 2);
    if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNUMBER)
      return 1;
    return push_property(&frame, lua_tointeger(L, -1));
  }
  const kk_view *view = check_indexable(&frame);
  if (lua_type(L, 2) == LUA_TNUMBER) {
    const double i = lua_tonumber(L, 2);
    if (i < 1 || i > (double)view->shape.extent[0])
      return 0;
  }
  if (lua_isboolean(L, 2) || lua_type(L, 2) == LUA_TUSERDATA)
    kk_refuse(&frame, 2, "an index",
              "an integer (for many rows there are kk.take(v, indices) and kk.filter(v, mask), "
              "with masks from kk.eq or kk.lt)");
  const int64_t i = kk_check_index(&frame, 2, view, 0);
  if (view->shape.rank == 1)
    return push_element(&frame, view, i * view->stride[0]);
  kk_view_select(kk_push_derived(&frame, 1), 0, i);
  return 1;
}

static bool copy_row(const kk_call *call, void *arguments) {
  const kk_view *views = arguments;
  return kk_view_copy(call, &views[0], &views[1]);
}

static int assign(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v[i] = x", 3);
  if (lua_type(L, 2) == LUA_TSTRING)
    kk_raise(&frame, "a view's fields cannot be set (%s)", kk_value_phrase(L, 2).text);
  const kk_view *view = check_indexable(&frame);
  const int64_t i = kk_check_index(&frame, 2, view, 0);
  if (view->shape.rank == 1)
    return store_element(&frame, view, i * view->stride[0], 3);
  if (lua_type(L, 3) == LUA_TNUMBER || lua_isboolean(L, 3))
    kk_raise(&frame, "v has rank %d, so x must be a view; or use v[i]:fill(x)", view->shape.rank);
  kk_view views[] = {*view, *kk_check_view(&frame, 3, "x")};
  kk_view_select(&views[0], 0, i);
  kk_run(&frame, copy_row, views);
  return 0;
}

static int length(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "#v", 1);
  lua_pushinteger(L, check_indexable(&frame)->shape.extent[0]);
  return 1;
}

static int64_t check_indices(const kk_frame *frame, const kk_view *view, int count) {
  if (count != view->shape.rank)
    kk_raise(frame, "a view of rank %d takes as many indices, not %d", view->shape.rank, count);
  int64_t index = 0;
  for (int d = 0; d < count; d++)
    index += kk_check_index(frame, d + 2, view, d) * view->stride[d];
  return index;
}

static int get(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:get", KK_ANY_ARGUMENTS);
  const kk_view *view = kk_check_view(&frame, 1, "self");
  return push_element(&frame, view, check_indices(&frame, view, lua_gettop(L) - 1));
}

static int set(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:set", KK_ANY_ARGUMENTS);
  const kk_view *view = kk_check_view(&frame, 1, "self");
  const int value = lua_gettop(L);
  if (value == 1)
    kk_raise(&frame, "the value is missing");
  return store_element(&frame, view, check_indices(&frame, view, value - 2), value);
}

static int describe_dimension(lua_State *L, const char *name, bool stride) {
  kk_frame frame;
  kk_begin(&frame, L, name, 2);
  const kk_view *view = check_indexable(&frame);
  const lua_Integer d = kk_check_integer(&frame, 2, "the dimension", 1, view->shape.rank) - 1;
  lua_pushinteger(L, stride ? view->stride[d] : view->shape.extent[d]);
  return 1;
}

static int extent(lua_State *L) { return describe_dimension(L, "v:extent", false); }
static int stride(lua_State *L) { return describe_dimension(L, "v:stride", true); }

static int pointer(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:pointer", 1);
  lua_pushlightuserdata(L, kk_view_data(kk_check_view(&frame, 1, "self")));
  return 1;
}

static int release(lua_State *L) {
  kk_close_view(L, 1);
  return 0;
}

static int close_view(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:close", 1);
  if (!kk_is_view(L, 1))
    kk_refuse(&frame, 1, "self", "a view");
  return release(L);
}

static int is_open(lua_State *L) {
  lua_pushboolean(L, kk_to_view(L, 1) != NULL);
  return 1;
}

static const luaL_Reg access_methods[] = {
    {"get", get},         {"set", set},          {"extent", extent},   {"stride", stride},
    {"pointer", pointer}, {"close", close_view}, {"is_open", is_open}, {NULL, NULL},
};

// One table holds the methods and, as numbers, the properties, so that a name takes one look-up.
static void push_members(lua_State *L, int state) {
  static const luaL_Reg *const groups[] = {access_methods,        kk_reshape_methods,
                                           kk_copy_methods,       kk_export_methods,
                                           kk_statistics_methods, NULL};
  lua_newtable(L);
  for (const luaL_Reg *const *group = groups; *group; group++) {
    lua_pushvalue(L, state);
    luaL_setfuncs(L, *group, 1);
  }
  for (int property = 0; property_names[property]; property++) {
    lua_pushinteger(L, property);
    lua_setfield(L, -2, property_names[property]);
  }
}

void kk_open_view_type(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__index", index_view}, {"__newindex", assign}, {"__len", length},
      {"__gc", release},       {"__close", release},   {NULL, NULL},
  };
  const int state = lua_gettop(L);
  luaL_newmetatable(L, KK_VIEW_TYPE);
  lua_pushvalue(L, state);
  luaL_setfuncs(L, kk_operator_metamethods, 1);
  lua_pushvalue(L, state);
  push_members(L, state);
  luaL_setfuncs(L, metamethods, 2);
  lua_pop(L, 1);
}
