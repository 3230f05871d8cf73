// kk.line_endings and kk.count_lines.
#include "io/lines.h"

#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "device/device.h"

typedef struct {
  const char *path;
  const kk_view *text;
  int64_t count;
  kk_view *positions;
} operands;

static bool run_scan(const kk_call *call, void *arguments) {
  operands *with = arguments;
  return with->path ? kk_lines_of_file(call, with->path, &with->count, with->positions)
                    : kk_lines_of_view(call, with->text, &with->count, with->positions);
}

static int scan(lua_State *L, const char *name, bool wants_positions) {
  kk_frame frame;
  kk_begin(&frame, L, name, 2);
  operands with = {0};
  if (lua_type(L, 1) == LUA_TSTRING)
    with.path = kk_check_text(&frame, 1, "the path");
  else if (kk_is_view(L, 1))
    with.text = kk_check_view(&frame, 1, "the text");
  else
    kk_refuse(&frame, 1, "the text", "a path or a uint8 view");
  kk_check_options(&frame, 2, (const char *const[]){"space", NULL});

  kk_space space = kk_space_option(&frame, 2, with.text ? with.text->space : KK_SPACE_COUNT);
  if (space == KK_SPACE_COUNT)
    space = wants_positions ? kk_start_default_space(&frame) : kk_chosen_space(&frame, KK_OPENMP);
  kk_check(&frame, kk_device_usable(space, &frame.status));
  frame.call.space = space;
  with.positions = wants_positions ? kk_push_result(&frame) : NULL;
  if (!kk_run(&frame, run_scan, &with))
    return kk_push_cannot_open(&frame);
  if (!wants_positions)
    lua_pushinteger(L, with.count);
  return 1;
}

static int line_endings(lua_State *L) { return scan(L, "kk.line_endings", true); }
static int count_lines(lua_State *L) { return scan(L, "kk.count_lines", false); }

const luaL_Reg kk_line_functions[] = {
    {"line_endings", line_endings}, {"count_lines", count_lines}, {NULL, NULL}};
