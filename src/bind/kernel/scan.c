// The second half of kk.parallel_scan, which lua/kokkos/parallel.lua puts together.
#include "bind/common/arguments.h"
#include "bind/common/element.h"
#include "bind/common/run.h"
#include "bind/functions.h"

typedef struct {
  const kk_view *view;
  kk_op op;
  bool exclusive;
  kk_element total;
} scan_operands;

static bool run_scan(const kk_call *call, void *arguments) {
  scan_operands *with = arguments;
  const kk_array array = kk_view_array(with->view);
  return KK_ENGINE(call, scan, &array, with->op, with->exclusive, &with->total);
}

// scan(view, op, exclusive): in place, on what evaluate gave. Gives the total.
static int scan(lua_State *L) {
  static const char *const ops[] = {"sum", "prod", "min", "max", NULL};
  kk_frame frame;
  kk_begin(&frame, L, "kk.parallel_scan", 3);
  scan_operands with = {kk_check_view(&frame, 1, "the values"),
                        (kk_op)kk_check_choice(&frame, 2, "op", ops),
                        lua_toboolean(L, 3),
                        {0}};
  if (with.view->shape.rank != 1 || kk_dtype_size(with.view->dtype) != sizeof(kk_element) ||
      !kk_view_is_dense(with.view, KK_LAYOUT_RIGHT))
    kk_raise(&frame, "the values must be a dense list of 64-bit numbers");
  kk_settle(&frame, with.view, KK_TO_WRITE);
  frame.call.space = with.view->space;
  kk_run(&frame, run_scan, &with);
  kk_push_element(L, with.view->dtype, &with.total);
  return 1;
}

const luaL_Reg kk_scan_internals[] = {{"scan", scan}, {NULL, NULL}};
