#include "bind/array_arguments.h"

#include "bind/arguments.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/promotion.h"

int kk_dimension_option(const kk_frame *frame, int options, const kk_view *view, int absent) {
  const int index = kk_option(frame, options, "dim");
  if (!index)
    return absent;
  const lua_Integer dim = kk_check_integer(frame, index, "dim", LUA_MININTEGER, LUA_MAXINTEGER);
  if (dim < 1 || dim > view->shape.rank)
    kk_raise(frame, "dim is %lld, and shape %s has no such dimension (they count from 1)", dim,
             kk_shape_phrase(&view->shape).text);
  return (int)dim - 1;
}

const kk_view *kk_check_mask(const kk_frame *frame, int index, const char *what) {
  if (lua_isboolean(frame->L, index))
    kk_raise(frame,
             "%s must be a bool view, not a Lua boolean: v == x is just one, so use kk.eq, kk.ne, "
             "kk.lt or their like",
             what);
  const kk_view *mask = kk_check_view(frame, index, what);
  if (mask->dtype != KK_BOOL)
    kk_raise(frame,
             "%s must be a bool view, not %s: make one with kk.ne(v, 0), kk.lt or their like", what,
             kk_dtype_names[mask->dtype]);
  return mask;
}

const kk_view *kk_check_numbers(kk_frame *frame, int index, const char *what, kk_space space) {
  if (lua_istable(frame->L, index) || lua_type(frame->L, index) == LUA_TNUMBER) {
    const kk_space own = frame->call.space;
    frame->call.space = space;
    kk_replace_with_view(frame, index, what);
    frame->call.space = own;
  } else if (!kk_is_view(frame->L, index)) {
    kk_refuse(frame, index, what, "a view, a number or a list of numbers");
  }
  return kk_check_view(frame, index, what);
}

void kk_work_on(kk_frame *frame, const kk_view *a, const kk_view *b) {
  frame->call.space = a->space;
  kk_check(frame, kk_join_space(&frame->call.space, b, &frame->status));
}

kk_space kk_first_space(lua_State *L, int index, int count) {
  for (int i = index; i < index + count; i++)
    if (kk_to_view(L, i))
      return kk_to_view(L, i)->space;
  return KK_SPACE_COUNT;
}
