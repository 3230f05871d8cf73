// kk.write_csv.
#include "bind/arguments.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/copy.h"
#include "core/lanes.h"
#include "core/progress.h"
#include "io/csv_layout.h"
#include "io/csv_writer.h"

enum { PATH = 1, COLUMNS, NAMES, OPTIONS, OUTPUT, FIRST_COLUMN };
enum { ROWS_BETWEEN_INTERRUPTS = 256 };

static bool comes_before(lua_State *L, int a, int b) {
  return lua_type(L, a) == lua_type(L, b) ? lua_compare(L, a, b, LUA_OPLT)
                                          : lua_type(L, a) == LUA_TNUMBER;
}

// Numbers first, and then names in order.
static void list_names(const kk_frame *frame) {
  lua_State *L = frame->L;
  lua_newtable(L);
  lua_replace(L, NAMES);
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, COLUMNS); count++) {
    lua_pop(L, 1);
    if (!lua_isstring(L, -1) || count == KK_MOST_COLUMNS)
      kk_raise(frame, "columns must have up to %d keys, which are names", KK_MOST_COLUMNS);
    lua_Integer place = count + 1;
    for (; place > 1 && (lua_rawgeti(L, NAMES, place - 1), comes_before(L, -2, -1)); place--)
      lua_rawseti(L, NAMES, place);
    lua_pop(L, place > 1);
    lua_pushvalue(L, -1);
    lua_rawseti(L, NAMES, place);
  }
}

typedef struct {
  const kk_view *given;
  kk_view *on_host;
} fetching;

static bool run_fetch(const kk_call *call, void *arguments) {
  const fetching *with = arguments;
  return kk_view_on_host(with->given)
             ? kk_view_as(call, with->given, with->given->dtype, with->on_host)
             : kk_view_clone(call, with->given, KK_LAYOUT_RIGHT, with->on_host);
}

// Pushes a list, or a view on the host. Gives its length.
static int64_t push_column(kk_frame *frame, int place) {
  lua_State *L = frame->L;
  lua_rawgeti(L, NAMES, place);
  if (!lua_isstring(L, -1))
    kk_refuse(frame, -1, "each of names", "a string");
  const kk_phrase name = kk_value_phrase(L, -1);
  if (lua_gettable(L, COLUMNS) == LUA_TNIL)
    kk_raise(frame, "there is no column %s", name.text);
  if (lua_istable(L, -1))
    return (int64_t)kk_check_list(frame, lua_gettop(L), name.text);
  fetching with = {.given = kk_check_view(frame, lua_gettop(L), name.text)};
  if (with.given->shape.rank != 1)
    kk_raise(frame, "column %s must have one dimension, not shape %s", name.text,
             kk_shape_phrase(&with.given->shape).text);
  with.on_host = kk_push_result(frame);
  kk_run(frame, run_fetch, &with);
  kk_share_owner(L, lua_gettop(L) - 1);
  lua_remove(L, -2);
  return with.on_host->shape.extent[0];
}

// Writes the value on top of the stack, and pops it. False if it is of no type that a cell has.
static bool write_value(lua_State *L, kk_csv_writer *out) {
  size_t size = 0;
  if (lua_type(L, -1) == LUA_TSTRING) {
    const char *text = lua_tolstring(L, -1, &size);
    kk_csv_write_text(out, text, size);
  } else if (lua_isinteger(L, -1) || lua_isboolean(L, -1)) {
    kk_csv_write_element(
        out, KK_INT64,
        &(int64_t){lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tointeger(L, -1)});
  } else if (lua_type(L, -1) == LUA_TNUMBER) {
    kk_csv_write_element(out, KK_FLOAT64, &(double){lua_tonumber(L, -1)});
  } else {
    return false;
  }
  lua_pop(L, 1);
  return true;
}

static void write_row(const kk_frame *frame, kk_csv_writer *out, int width, int64_t row) {
  lua_State *L = frame->L;
  for (int i = 0; i < width; i++) {
    if (!lua_istable(L, FIRST_COLUMN + i)) {
      const kk_view *view = kk_check_view(frame, FIRST_COLUMN + i, "a column");
      kk_csv_write_element(out, view->dtype,
                           kk_view_data(view) + row * view->stride[0] * kk_dtype_size(view->dtype));
    } else if (lua_rawgeti(L, FIRST_COLUMN + i, row + 1), !write_value(L, out)) {
      lua_rawgeti(L, NAMES, i + 1);
      kk_raise(frame, "column %s has %s in row %lld: a cell is a string or a number",
               kk_value_phrase(L, -1).text, kk_value_phrase(L, -2).text, (long long)row + 1);
    }
  }
  kk_csv_end_row(out);
}

static int64_t push_columns(kk_frame *frame, int width) {
  lua_State *L = frame->L;
  luaL_checkstack(L, width + 2 * LUA_MINSTACK, NULL);
  const int64_t rows = push_column(frame, 1);
  for (int place = 2; place <= width; place++) {
    const int64_t own = push_column(frame, place);
    if (own == rows)
      continue;
    lua_rawgeti(L, NAMES, 1);
    lua_rawgeti(L, NAMES, place);
    kk_raise(frame, "the columns' lengths differ: %s has %lld and %s has %lld",
             kk_value_phrase(L, -2).text, (long long)rows, kk_value_phrase(L, -1).text,
             (long long)own);
  }
  return rows;
}

static int write_csv(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.write_csv", OPTIONS);
  if (lua_isnil(L, OPTIONS) && kk_is_options(L, NAMES))
    lua_insert(L, NAMES);
  const char *path = kk_check_text(&frame, PATH, "the path");
  if (!lua_istable(L, COLUMNS))
    kk_refuse(&frame, COLUMNS, "columns", "a table of views and lists, by name");
  if (lua_isnil(L, NAMES))
    list_names(&frame);
  if (!lua_istable(L, NAMES) || kk_check_list(&frame, NAMES, "names") - 1 >= KK_MOST_COLUMNS)
    kk_raise(&frame, "names must be a list of 1 to %d of the columns' names", KK_MOST_COLUMNS);
  kk_check_options(&frame, OPTIONS,
                   (const char *const[]){"separator", "decimal", "header", "raw", NULL});
  const char separator = kk_separator_option(&frame, OPTIONS),
             decimal = kk_decimal_option(&frame, OPTIONS);
  kk_csv_writer out = {.separator = (char)(separator        ? separator
                                           : decimal == ',' ? ';'
                                                            : ','),
                       .decimal = (char)(decimal ? decimal : '.'),
                       .raw = kk_flag_option(&frame, OPTIONS, "raw", false)};
  const bool has_header = kk_flag_option(&frame, OPTIONS, "header", true);
  const int width = (int)lua_rawlen(L, NAMES);
  lua_settop(L, OPTIONS);
  void **output = kk_push_resource(&frame, &kk_output_type);
  lua_toclose(L, OUTPUT);
  const int64_t rows = push_columns(&frame, width);
  out.output = *output = kk_output_open(path, &frame.status);
  kk_check(&frame, out.output != NULL);
  for (int i = 1; has_header && i <= width; i++) {
    lua_rawgeti(L, NAMES, i);
    write_value(L, &out);
  }
  if (has_header)
    kk_csv_end_row(&out);
  kk_progress_begin();
  for (int64_t row = 0; row < rows; row++) {
    if (row % ROWS_BETWEEN_INTERRUPTS == 0) {
      kk_report(&frame.call, row, rows);
      kk_check(&frame, kk_output_proceed(&frame.call, out.output));
    }
    write_row(&frame, &out, width, row);
  }
  kk_csv_flush(&out);
  kk_check(&frame, kk_output_commit(&frame.call, out.output));
  kk_progress_end();
  lua_pushboolean(L, true);
  return 1;
}

static void close_output(void *output) { kk_output_close(output); }

const kk_resource_type kk_output_type = {
    .name = "kokkos.output", .noun = "output", .release = close_output};

const luaL_Reg kk_csv_write_functions[] = {{"write_csv", write_csv}, {NULL, NULL}};
