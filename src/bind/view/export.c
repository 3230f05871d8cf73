// The methods that turn a view into Lua values.
#include "bind/common/arguments.h"
#include "bind/common/element.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "runtime/copy.h"

#include <limits.h>

// What Lua spends on a table, and on each value in one.
enum { TABLE_BYTES = 64, VALUE_BYTES = 16 };

typedef struct {
  const kk_view *view;
  char *elements;
} snapshot;

static bool run_export(const kk_call *call, void *arguments) {
  const snapshot *taken = arguments;
  return kk_view_export(call, taken->view, taken->elements);
}

// Pushes a row-major copy, which no finalizer can take away.
static const char *push_snapshot(kk_frame *frame, const kk_view *view) {
  snapshot taken = {view, kk_push_scratch(frame->L, kk_view_bytes(view))};
  kk_run(frame, run_export, &taken);
  return taken.elements;
}

// Gives the element after those that it used. Recurses at most KK_MAX_RANK deep.
static const char *push_nested(lua_State *L, const kk_view *view, int depth, const char *next) {
  if (depth == view->shape.rank) {
    kk_push_element(L, view->dtype, next);
    return next + kk_dtype_size(view->dtype);
  }
  const int extent = (int)view->shape.extent[depth];
  lua_createtable(L, extent, 0);
  for (int i = 0; i < extent; i++) {
    next = push_nested(L, view, depth + 1, next);
    lua_rawseti(L, -2, i + 1);
  }
  return next;
}

void kk_push_table(kk_frame *frame, const kk_view *view) {
  double values = 1, bytes = (double)kk_view_bytes(view);
  for (int d = 0; d < view->shape.rank && values > 0; d++) {
    if (view->shape.extent[d] > INT_MAX)
      kk_raise(frame, "shape %s is too large for Lua tables", kk_shape_phrase(&view->shape).text);
    bytes += values * (TABLE_BYTES + VALUE_BYTES * (double)view->shape.extent[d]);
    values *= (double)view->shape.extent[d];
  }
  kk_reserve(frame, bytes);
  push_nested(frame->L, view, 0, push_snapshot(frame, view));
}

static int totable(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:totable", 2);
  kk_check_options(&frame, 2, kk_no_options);
  kk_push_table(&frame, kk_check_any_view(&frame, 1, "self"));
  return 1;
}

static int bytes(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "v:bytes", 2);
  kk_check_options(&frame, 2, kk_no_options);
  const kk_view *view = kk_check_any_view(&frame, 1, "self");
  const bool direct = kk_view_on_host(view) && kk_view_is_dense(view, KK_LAYOUT_RIGHT);
  kk_reserve(&frame, (double)kk_view_bytes(view) * (direct ? 1 : 2));
  lua_pushlstring(L, direct ? kk_view_data(view) : push_snapshot(&frame, view),
                  kk_view_bytes(view));
  return 1;
}

const luaL_Reg kk_export_methods[] = {{"totable", totable}, {"bytes", bytes}, {NULL, NULL}};
