// The methods that give another view of the same memory.
#include "runtime/reshape.h"
#include "array/assignment.h"
#include "bind/common/arguments.h"
#include "bind/common/handle.h"
#include "bind/functions.h"
#include "bind/view/slices.h"

#include <stdlib.h>

static int subview(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:subview", KK_ANY_ARGUMENTS);
  const int given = lua_gettop(L) - 1, rank = kk_check_unsettled(&frame, 1, "self")->shape.rank;
  if (given > rank)
    kk_raise(&frame, "%d arguments are too many for a view of rank %d", given, rank);
  kk_apply_subscripts(&frame, 2, given, kk_push_derived(&frame, 1));
  return 1;
}

// Works out the extent that is -1, if there is one.
static void complete_shape(const kk_frame *frame, const kk_view *view, kk_shape *shape) {
  int open = -1;
  for (int d = 0; d < shape->rank; d++) {
    if (shape->extent[d] >= 0)
      continue;
    if (open >= 0)
      kk_raise(frame, "only one extent may be -1");
    shape->extent[open = d] = 1;
  }
  if (open < 0)
    return;
  kk_check(frame, kk_shape_check(shape, view->dtype, frame->call.status));
  const int64_t size = kk_shape_size(&view->shape), others = kk_shape_size(shape);
  shape->extent[open] = -1;
  if (others == 0 || size % others != 0)
    kk_raise(frame, "shape %s cannot hold the %lld elements of %s", kk_shape_phrase(shape).text,
             (long long)size, kk_shape_phrase(&view->shape).text);
  shape->extent[open] = size / others;
}

static int reshape(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:reshape", 3);
  kk_view *view = kk_push_derived(&frame, 1);
  kk_shape shape = kk_check_extents(&frame, 2, -1);
  if (!lua_isnil(L, 3))
    kk_raise(&frame, "the shape goes in one list: v:reshape{rows, columns}");
  complete_shape(&frame, view, &shape);
  kk_check(&frame, kk_view_reshape(view, &shape, &frame.status));
  return 1;
}

// A positive offset is above the main one.
static int diagonal(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:diagonal", 2);
  kk_view *view = kk_push_derived(&frame, 1);
  if (view->shape.rank != 2)
    kk_raise(&frame, "the view must be a matrix, not of shape %s",
             kk_shape_phrase(&view->shape).text);
  const int64_t offset =
      lua_isnil(L, 2) ? 0
                      : kk_check_integer(&frame, 2, "the offset", -LUA_MAXINTEGER, LUA_MAXINTEGER);
  const int along = offset > 0;
  const int64_t *extent = view->shape.extent, skipped = kk_clamp(llabs(offset), 0, extent[along]);
  kk_view_slice(view, along, skipped, extent[along] - skipped, 1);
  view->shape = (kk_shape){1, {extent[0] < extent[1] ? extent[0] : extent[1]}};
  view->stride[0] += view->stride[1];
  return 1;
}

static int transpose(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:transpose", KK_ANY_ARGUMENTS);
  const int given = lua_gettop(L) - 1, rank = kk_check_unsettled(&frame, 1, "self")->shape.rank;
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

// stretch(view, shape): the view broadcast to that shape, to be read only.
static int stretch(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.broadcast", 2);
  const kk_shape shape = kk_check_shape(&frame, 2);
  kk_view *view = kk_push_derived(&frame, 1);
  kk_check(&frame, kk_shape_check(&shape, view->dtype, &frame.status) &&
                       kk_view_broadcast(view, &shape, &frame.status));
  return 1;
}

const luaL_Reg kk_reshape_internals[] = {{"stretch", stretch}, {NULL, NULL}};

const luaL_Reg kk_reshape_methods[] = {
    {"subview", subview},         {"reshape", reshape},   {"transpose", transpose},
    {"reinterpret", reinterpret}, {"diagonal", diagonal}, {NULL, NULL},
};
