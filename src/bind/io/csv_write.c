// kk.write_csv.
#include "array/lanes.h"
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "io/csv_layout.h"
#include "io/csv_writer.h"
#include "runtime/copy.h"
#include "sys/progress.h"

#include <stdlib.h>
#include <string.h>

enum { PATH = 1, COLUMNS, NAMES, OPTIONS, OUTPUT, FIRST_COLUMN };
enum { ROWS_BETWEEN_INTERRUPTS = 256 };

typedef struct {
  const char *text; // NULL for a number
  double number;
  lua_Integer place; // in the unsorted list
} sort_key;

// Numbers first, and then names as Lua orders them.
static int compare_keys(const void *first, const void *second) {
  const sort_key *a = first, *b = second;
  if (a->text && b->text)
    return strcoll(a->text, b->text);
  return a->text ? 1 : b->text ? -1 : (a->number > b->number) - (a->number < b->number);
}

static void list_names(const kk_frame *frame) {
  lua_State *L = frame->L;
  lua_newtable(L);
  const int unsorted = lua_gettop(L);
  int count = 0;
  for (lua_pushnil(L); lua_next(L, COLUMNS); lua_rawseti(L, unsorted, ++count)) {
    if (!lua_isstring(L, -2) || count == KK_MOST_COLUMNS)
      kk_raise(frame, "columns must have up to %d keys, which are names", KK_MOST_COLUMNS);
    lua_copy(L, -2, -1);
  }
  sort_key *keys = kk_push_scratch(L, (size_t)count * sizeof *keys);
  for (int i = 0; i < count; i++, lua_pop(L, 1)) {
    const bool is_text = lua_rawgeti(L, unsorted, i + 1) == LUA_TSTRING;
    keys[i] = (sort_key){is_text ? lua_tostring(L, -1) : NULL, lua_tonumber(L, -1), i + 1};
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, unsorted, keys[i].place);
    lua_rawseti(L, -2, i + 1);
  }
  lua_replace(L, NAMES);
  lua_settop(L, unsorted - 1);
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
  with.on_host = kk_push_borrowing_result(frame);
  kk_run_on_top(frame, 2, run_fetch, &with);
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

static bool has_tab_and_newline(lua_State *L, int list) {
  bool found = false;
  for (lua_Integer row = (lua_Integer)lua_rawlen(L, list); row > 0 && !found; row--, lua_pop(L, 1))
    found = lua_rawgeti(L, list, row) == LUA_TSTRING &&
            memchr(lua_tostring(L, -1), '\t', lua_rawlen(L, -1)) &&
            memchr(lua_tostring(L, -1), '\n', lua_rawlen(L, -1));
  return found;
}

// Between tabs, a quoted cell that holds tabs and newlines looks like a bare quote and the rows
// after it. A quote around the first name tells our reader that it is not.
static bool must_show_quoting(lua_State *L, const kk_csv_writer *out, int width) {
  bool must = out->separator == '\t' && has_tab_and_newline(L, NAMES);
  for (int i = 0; out->separator == '\t' && i < width && !must; i++)
    must = lua_istable(L, FIRST_COLUMN + i) && has_tab_and_newline(L, FIRST_COLUMN + i);
  return must;
}

static void write_header(const kk_frame *frame, kk_csv_writer *out, int width) {
  lua_State *L = frame->L;
  const bool shows_quoting = must_show_quoting(L, out, width);
  for (int i = 1; i <= width; i++, lua_pop(L, 1)) {
    size_t size = 0;
    lua_rawgeti(L, NAMES, i);
    const char *name = lua_tolstring(L, -1, &size);
    kk_csv_write_name(out, name, size, i == 1 && shows_quoting);
  }
  kk_csv_end_row(out);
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
  const double started = kk_begin_timing(&frame);
  const int64_t rows = push_columns(&frame, width);
  out.output = *output = kk_output_open(path, &frame.status);
  kk_check(&frame, out.output != NULL);
  out.has_one_column = width == 1;
  if (has_header)
    write_header(&frame, &out, width);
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
  kk_end_timing(&frame, started);
  lua_pushboolean(L, true);
  return 1;
}

static void close_output(void *output) { kk_output_close(output); }

const kk_resource_type kk_output_type = {
    .name = "kokkos.output", .noun = "output", .release = close_output};

const luaL_Reg kk_csv_write_functions[] = {{"write_csv", write_csv}, {NULL, NULL}};
