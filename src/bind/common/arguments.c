#include "bind/common/arguments.h"

#include "io/csv_cells.h"

#include <inttypes.h>
#include <lauxlib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const kk_no_options[] = {NULL};
const char *const kk_layout_names[] = {"right", "left", "stride", NULL};

kk_phrase kk_value_phrase(lua_State *L, int index) {
  kk_phrase phrase;
  char *text = phrase.text;
  const size_t size = sizeof phrase.text;
  const int type = lua_type(L, index);
  if (lua_isinteger(L, index)) {
    snprintf(text, size, LUA_INTEGER_FMT, lua_tointeger(L, index));
  } else if (type == LUA_TNUMBER) {
    // Every digit where it takes them to see why a number is not whole.
    const double number = lua_tonumber(L, index);
    const bool nearly_whole = fabs(number - round(number)) < 1e-13 * fabs(number);
    snprintf(text, size, isnan(number) ? "NaN" : nearly_whole ? "%.17g" : "%.14g", number);
  } else if (type == LUA_TSTRING) {
    snprintf(text, size, "'%.60s%s'", lua_tostring(L, index),
             lua_rawlen(L, index) > 60 ? "..." : "");
  } else if (type == LUA_TBOOLEAN) {
    snprintf(text, size, "%s", lua_toboolean(L, index) ? "true" : "false");
  } else if (type == LUA_TNIL || type == LUA_TNONE) {
    snprintf(text, size, "nil");
  } else {
    const int top = lua_gettop(L);
    const char *name = luaL_typename(L, index);
    if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING)
      name = lua_tostring(L, -1);
    snprintf(text, size, "a %.60s", name);
    lua_settop(L, top);
  }
  return phrase;
}

const char *kk_push_joined(lua_State *L, int list) {
  char text[500] = "";
  const lua_Integer count = (lua_Integer)lua_rawlen(L, list);
  for (lua_Integer i = 1; i <= count && strlen(text) < sizeof text - 1; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, list, i);
    snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", i > 1 ? ", " : "",
             lua_tostring(L, -1));
  }
  return lua_pushstring(L, text);
}

static kk_phrase list_phrase(const char *const *names) {
  kk_phrase list = {""};
  for (int i = 0; names[i]; i++) {
    size_t length = strlen(list.text);
    const char *separator = names[i + 1] ? ", " : " or ";
    snprintf(list.text + length, sizeof list.text - length, "%s%s", i ? separator : "", names[i]);
  }
  return list;
}

// The position of the string at `index` among `names`, or -1.
static int find_name(lua_State *L, int index, const char *const *names) {
  if (lua_type(L, index) != LUA_TSTRING)
    return -1;
  size_t length = 0;
  const char *given = lua_tolstring(L, index, &length);
  for (int i = 0; names[i]; i++)
    if (strcmp(names[i], given) == 0 && strlen(given) == length)
      return i;
  return -1;
}

void kk_refuse(const kk_frame *frame, int index, const char *what, const char *expected) {
  kk_raise(frame, "%s must be %s, not %s", what, expected, kk_value_phrase(frame->L, index).text);
}

void kk_check_not_text(const kk_frame *frame, int index, const char *what) {
  lua_State *L = frame->L;
  index = lua_absindex(L, index);
  lua_Integer texts = 0, words = 0, first_word = 0;
  for (; lua_rawgeti(L, index, texts + 1) == LUA_TSTRING; lua_pop(L, 1)) {
    double value = 0;
    const kk_csv_field field = {.text = lua_tostring(L, -1), .size = lua_rawlen(L, -1)};
    texts++;
    if (kk_csv_read_cell(&(kk_csv_rules){0}, &field, &value) == KK_CELL_TEXT && words++ == 0)
      first_word = texts;
  }
  lua_pop(L, 1);
  if (texts == 0 || texts < (lua_Integer)lua_rawlen(L, index))
    return;
  lua_rawgeti(L, index, words ? first_word : 1);
  if (words == 0)
    kk_raise(frame,
             "%s is a list of text, such as %s: give the column \"float64\" in kk.read_csv's "
             "types=, or convert each with tonumber",
             what, kk_value_phrase(L, -1).text);
  kk_raise(frame,
           "%s is a list of text, since %lld of its %lld cells are not numbers, such as %s in row "
           "%lld: list them in kk.read_csv's missing= to read them as NaN, or replace them with "
           "numbers and use kk.from",
           what, words, texts, kk_value_phrase(L, -1).text, first_word);
}

lua_Integer kk_check_integer(const kk_frame *frame, int index, const char *what, lua_Integer least,
                             lua_Integer most) {
  int whole = 0;
  lua_Integer value =
      lua_type(frame->L, index) == LUA_TNUMBER ? lua_tointegerx(frame->L, index, &whole) : 0;
  if (whole && least <= value && value <= most)
    return value;
  char expected[96] = "an integer";
  if (most < LUA_MAXINTEGER)
    snprintf(expected, sizeof expected, "an integer from %lld to %lld", least, most);
  else if (least > LUA_MININTEGER)
    snprintf(expected, sizeof expected, "an integer of %lld or more", least);
  kk_refuse(frame, index, what, expected);
}

double kk_check_non_negative(const kk_frame *frame, int index, const char *what) {
  if (lua_type(frame->L, index) != LUA_TNUMBER || !(lua_tonumber(frame->L, index) >= 0))
    kk_refuse(frame, index, what, "a number of 0 or more");
  return lua_tonumber(frame->L, index);
}

double kk_check_finite(const kk_frame *frame, int index, const char *what) {
  if (lua_type(frame->L, index) != LUA_TNUMBER || !isfinite(lua_tonumber(frame->L, index)))
    kk_refuse(frame, index, what, "a finite number");
  return lua_tonumber(frame->L, index);
}

const char *kk_check_text(const kk_frame *frame, int index, const char *what) {
  if (lua_type(frame->L, index) != LUA_TSTRING)
    kk_refuse(frame, index, what, "a string");
  size_t length = 0;
  const char *text = lua_tolstring(frame->L, index, &length);
  if (strlen(text) != length)
    kk_raise(frame, "%s holds a zero byte", what);
  return text;
}

int kk_check_choice(const kk_frame *frame, int index, const char *what, const char *const *names) {
  int found = find_name(frame->L, index, names);
  if (found < 0)
    kk_refuse(frame, index, what, list_phrase(names).text);
  return found;
}

kk_space kk_check_space(const kk_frame *frame, int index) {
  return (kk_space)kk_check_choice(frame, index, "space", kk_space_names);
}

kk_dtype kk_check_dtype(const kk_frame *frame, int index) {
  return (kk_dtype)kk_check_choice(frame, index, "dtype", kk_dtype_names);
}

lua_Unsigned kk_check_list(const kk_frame *frame, int index, const char *what) {
  lua_State *L = frame->L;
  const lua_Unsigned length = lua_rawlen(L, index);
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (!lua_isinteger(L, -2) || (lua_Unsigned)lua_tointeger(L, -2) - 1 >= length)
      kk_raise(frame, "%s must be a plain list, but it has the key %s", what,
               kk_value_phrase(L, -2).text);
  return length;
}

kk_shape kk_check_shape(const kk_frame *frame, int index) {
  return kk_check_extents(frame, index, 0);
}

kk_shape kk_check_extents(const kk_frame *frame, int index, int64_t least) {
  lua_State *L = frame->L;
  if (lua_type(L, index) == LUA_TNUMBER)
    return (kk_shape){
        1, {kk_check_integer(frame, index, "the shape's extent", least, LUA_MAXINTEGER)}};
  if (!lua_istable(L, index))
    kk_refuse(frame, index, "shape", "a number or a list of extents");
  const lua_Unsigned rank = lua_rawlen(L, index);
  if (rank > KK_MAX_RANK)
    kk_raise(frame, "shape has rank %llu, and the limit is %d", rank, KK_MAX_RANK);
  kk_check_list(frame, index, "shape");
  kk_shape shape = {.rank = (int)rank};
  for (int d = 0; d < shape.rank; d++) {
    char what[] = "shape's extent 1";
    what[sizeof what - 2] = (char)('1' + d);
    lua_rawgeti(L, index, d + 1);
    shape.extent[d] = kk_check_integer(frame, -1, what, least, LUA_MAXINTEGER);
    lua_pop(L, 1);
  }
  return shape;
}

int64_t kk_check_index(const kk_frame *frame, int index, const kk_view *view, int d) {
  const lua_Integer i = kk_check_integer(frame, index, "an index", LUA_MININTEGER, LUA_MAXINTEGER);
  if (i < 1 || i > view->shape.extent[d])
    kk_raise(frame, "index %lld is out of bounds: dimension %d has extent %" PRId64, i, d + 1,
             view->shape.extent[d]);
  return i - 1;
}

void kk_check_options(const kk_frame *frame, int index, const char *const *names) {
  lua_State *L = frame->L;
  if (lua_isnil(L, index))
    return;
  if (!lua_istable(L, index))
    kk_refuse(frame, index, "options", "a table");
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (find_name(L, -2, names) < 0)
      kk_raise(frame, "unknown option %s (expected %s)%s", kk_value_phrase(L, -2).text,
               names[0] ? list_phrase(names).text : "none",
               find_name(L, -2, (const char *const[]){"axis", "axes", NULL}) >= 0
                   ? ": NumPy's axis is dim here, and counts from 1"
                   : "");
}

bool kk_is_options(lua_State *L, int index) {
  if (!lua_istable(L, index) || lua_rawlen(L, index) > 0)
    return false;
  index = lua_absindex(L, index);
  lua_pushnil(L);
  const bool has_keys = lua_next(L, index);
  lua_pop(L, has_keys ? 2 : 0);
  return has_keys;
}

int kk_option(const kk_frame *frame, int options, const char *name) {
  lua_State *L = frame->L;
  if (!lua_istable(L, options))
    return 0;
  lua_pushstring(L, name);
  if (lua_rawget(L, options) != LUA_TNIL)
    return lua_gettop(L);
  lua_pop(L, 1);
  return 0;
}

bool kk_flag_option(const kk_frame *frame, int options, const char *name, bool absent) {
  const int index = kk_option(frame, options, name);
  if (index && !lua_isboolean(frame->L, index))
    kk_refuse(frame, index, name, "true or false");
  return index ? lua_toboolean(frame->L, index) : absent;
}

char kk_separator_option(const kk_frame *frame, int options) {
  const int index = kk_option(frame, options, "separator");
  const char *text = index ? kk_check_text(frame, index, "separator") : "";
  if (index && (strlen(text) != 1 || !strchr("\t !#$%&*,/:;<=>?@^_|~\x1e\x1f", *text)))
    kk_refuse(frame, index, "separator",
              "one character that is no part of a number, such as \";\" or \"\\t\"");
  return *text;
}

char kk_decimal_option(const kk_frame *frame, int options) {
  static const char *const marks[] = {".", ",", NULL};
  const int index = kk_option(frame, options, "decimal");
  return *(index ? marks[kk_check_choice(frame, index, "decimal", marks)] : "");
}

kk_space kk_space_option(const kk_frame *frame, int options, kk_space absent) {
  int index = kk_option(frame, options, "space");
  return index ? kk_check_space(frame, index) : absent;
}

kk_layout kk_layout_option(const kk_frame *frame, int options, kk_layout absent) {
  static const char *const dense_layouts[] = {"right", "left", NULL};
  int index = kk_option(frame, options, "layout");
  return index ? (kk_layout)kk_check_choice(frame, index, "layout", dense_layouts) : absent;
}
