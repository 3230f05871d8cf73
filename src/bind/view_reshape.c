// The methods that give another view of the same memory.
#include "bind/arguments.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/reshape.h"

#include <inttypes.h>

#define ALL_TYPE "kokkos.ALL"

static const char all_key = 0;

void kk_push_all(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &all_key) != LUA_TNIL)
    return;
  lua_pop(L, 1);
  lua_newuserdatauv(L, 0, 0);
  luaL_newmetatable(L, ALL_TYPE);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &all_key);
}

static lua_Integer range_part(const kk_frame *frame, int range, int part, const char *what) {
  lua_rawgeti(frame->L, range, part);
  lua_Integer value = kk_check_integer(frame, -1, what, LUA_MININTEGER, LUA_MAXINTEGER);
  lua_pop(frame->L, 1);
  return value;
}

// As in a numeric `for`, a range may be empty and its step negative.
static void apply_range(const kk_frame *frame, int range, kk_view *view, int d) {
  const lua_Unsigned parts = kk_check_list(frame, range, "a range");
  if (parts < 2 || parts > 3)
    kk_raise(frame, "the range for dimension %d must be {first, last} or {first, last, step}",
             d + 1);
  const lua_Integer first = range_part(frame, range, 1, "a range's first");
  const lua_Integer last = range_part(frame, range, 2, "a range's last");
  const lua_Integer step = parts == 3 ? range_part(frame, range, 3, "a range's step") : 1;
  if (step == 0)
    kk_raise(frame, "the range for dimension %d has a step of 0", d + 1);
  const int64_t extent = view->shape.extent[d];
  const lua_Integer low = step > 0 ? first : last, high = step > 0 ? last : first;
  if (low < 1 || low > extent + 1 || high < 0 || high > extent)
    kk_raise(frame, "range {%lld, %lld} is out of bounds: dimension %d has extent %" PRId64, first,
             last, d + 1, extent);
  kk_view_slice(view, d, first - 1, low > high ? 0 : (last - first) / step + 1, step);
}

static int subview(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:subview", KK_ANY_ARGUMENTS);
  const int given = lua_gettop(L) - 1, rank = kk_check_view(&frame, 1, "self")->shape.rank;
  if (given > rank)
    kk_raise(&frame, "%d arguments are too many for a view of rank %d", given, rank);
  kk_view *view = kk_push_derived(&frame, 1);
  // From the last, so that dropping a dimension renumbers none that is still to come.
  for (int d = given - 1; d >= 0; d--) {
    const int argument = d + 2;
    if (lua_istable(L, argument))
      apply_range(&frame, argument, view, d);
    else if (lua_type(L, argument) == LUA_TNUMBER)
      kk_view_select(view, d, kk_check_index(&frame, argument, view, d));
    else if (!luaL_testudata(L, argument, ALL_TYPE))
      kk_refuse(&frame, argument, "each argument", "an index, a range or kk.ALL");
  }
  return 1;
}

static int reshape(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:reshape", 3);
  kk_view *view = kk_push_derived(&frame, 1);
  const kk_shape shape = kk_check_shape(&frame, 2);
  if (!lua_isnil(L, 3))
    kk_raise(&frame, "the shape goes in one list: v:reshape{rows, columns}");
  kk_check(&frame, kk_view_reshape(view, &shape, &frame.status));
  return 1;
}

static int transpose(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:transpose", KK_ANY_ARGUMENTS);
  const int given = lua_gettop(L) - 1, rank = kk_check_view(&frame, 1, "self")->shape.rank;
  if (given != 0 && given != rank)
    kk_raise(&frame, "give no dimensions, or all %d in their new order", rank);
  int order[KK_MAX_RANK];
  bool taken[KK_MAX_RANK] = {false};
  for (int d = 0; d < rank; d++) {
    order[d] =
        given ? (int)kk_check_integer(&frame, d + 2, "a dimension", 1, rank) - 1 : rank - 1 - d;
    if (taken[order[d]])
      kk_raise(&frame, "dimension %d is given twice", order[d] + 1);
    taken[order[d]] = true;
  }
  kk_view_permute(kk_push_derived(&frame, 1), order);
  return 1;
}

static int reinterpret(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:reinterpret", 3);
  kk_check_options(&frame, 3, kk_no_options);
  kk_view *view = kk_push_derived(&frame, 1);
  kk_check(&frame, kk_view_reinterpret(view, kk_check_dtype(&frame, 2), &frame.status));
  return 1;
}

const luaL_Reg kk_reshape_methods[] = {
    {"subview", subview},         {"reshape", reshape}, {"transpose", transpose},
    {"reinterpret", reinterpret}, {NULL, NULL},
};
