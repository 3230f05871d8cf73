#include "bind/view/slices.h"

#include "bind/common/arguments.h"
#include "runtime/reshape.h"

#include <ctype.h>
#include <inttypes.h>
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

#define ALL_TYPE "kokkos.ALL"

// An index is `first` alone. A range's absent ends are the dimension's.
typedef struct {
  bool is_range, has_first, has_last;
  int64_t first, last, step;
} subscript;

static const subscript everything = {.is_range = true, .step = 1};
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

static int64_t from_start(int64_t place, int64_t extent) {
  return place < 0 ? place + extent + 1 : place;
}

static void select_index(const kk_frame *frame, int64_t given, kk_view *view, int d) {
  const int64_t extent = view->shape.extent[d], place = from_start(given, extent);
  if (place < 1 || place > extent)
    kk_raise(frame, "index %" PRId64 " is out of bounds: dimension %d has extent %" PRId64 "%s",
             given, d + 1, extent, given == 0 ? " (indices count from 1)" : "");
  kk_view_select(view, d, place - 1);
}

// As in a numeric `for`, a range may be empty and its step negative.
static void select_range(const kk_frame *frame, const subscript *range, kk_view *view, int d) {
  const int64_t extent = view->shape.extent[d], step = range->step;
  if (step == 0)
    kk_raise(frame, "the range for dimension %d has a step of 0", d + 1);
  const int64_t first = range->has_first ? from_start(range->first, extent) : step > 0 ? 1 : extent;
  const int64_t last = range->has_last ? from_start(range->last, extent) : step > 0 ? extent : 1;
  const int64_t low = step > 0 ? first : last, high = step > 0 ? last : first;
  if (low < 1 || low > extent + 1 || high < 0 || high > extent) {
    char text[64];
    if (range->has_first && range->has_last)
      snprintf(text, sizeof text, "range {%" PRId64 ", %" PRId64 "}", range->first, range->last);
    else
      snprintf(text, sizeof text, "the range %s %" PRId64, range->has_first ? "from" : "up to",
               range->has_first ? range->first : range->last);
    kk_raise(frame, "%s is out of bounds: dimension %d has extent %" PRId64 "%s", text, d + 1,
             extent, low == 0 ? " (indices count from 1, and include the last)" : "");
  }
  const int64_t gaps = step == 1 ? last - first : (last - first) / step;
  kk_view_slice(view, d, first - 1, low > high ? 0 : gaps + 1, step);
}

// From the last, so that dropping a dimension renumbers none that is still to come.
static void apply(const kk_frame *frame, const subscript *subscripts, int count, kk_view *view) {
  for (int d = count - 1; d >= 0; d--)
    if (subscripts[d].is_range)
      select_range(frame, &subscripts[d], view, d);
    else
      select_index(frame, subscripts[d].first, view, d);
}

static int64_t any_integer(const kk_frame *frame, int index, const char *what) {
  return kk_check_integer(frame, index, what, LUA_MININTEGER, LUA_MAXINTEGER);
}

static int64_t part_of(const kk_frame *frame, int range, int part, const char *what) {
  lua_rawgeti(frame->L, range, part);
  const int64_t value = any_integer(frame, -1, what);
  lua_pop(frame->L, 1);
  return value;
}

static subscript read_subscript(const kk_frame *frame, int index, int d) {
  lua_State *L = frame->L;
  if (lua_type(L, index) == LUA_TNUMBER)
    return (subscript){.first = any_integer(frame, index, "an index")};
  if (!lua_istable(L, index) && !luaL_testudata(L, index, ALL_TYPE))
    kk_refuse(frame, index, "each subscript", "an index, a range or kk.ALL");
  const lua_Unsigned parts = lua_istable(L, index) ? kk_check_list(frame, index, "a range") : 0;
  if (parts == 0)
    return everything;
  if (parts == 1 || parts > 3)
    kk_raise(frame, "the range for dimension %d must be {first, last}, {first, last, step} or {}",
             d + 1);
  const int64_t first = part_of(frame, index, 1, "a range's first");
  const int64_t last = part_of(frame, index, 2, "a range's last");
  return (subscript){true,  true, true,
                     first, last, parts == 3 ? part_of(frame, index, 3, "a range's step") : 1};
}

static void check_count(const kk_frame *frame, lua_Unsigned count, const kk_view *view) {
  if (count > (lua_Unsigned)view->shape.rank)
    kk_raise(frame, "%llu subscripts are too many for a view of rank %d", count, view->shape.rank);
}

void kk_apply_subscripts(const kk_frame *frame, int index, int count, kk_view *view) {
  subscript subscripts[KK_MAX_RANK];
  check_count(frame, (lua_Unsigned)count, view);
  for (int d = 0; d < count; d++)
    subscripts[d] = read_subscript(frame, index + d, d);
  apply(frame, subscripts, count, view);
}

static void apply_list(const kk_frame *frame, int list, kk_view *view) {
  lua_State *L = frame->L;
  subscript subscripts[KK_MAX_RANK];
  const lua_Unsigned count = kk_check_list(frame, list, "a slice");
  if (count > (lua_Unsigned)view->shape.rank)
    kk_raise(
        frame,
        "%llu subscripts are too many for a view of rank %d: a range goes in a list of its own, "
        "as in v[{{2, 5}}], and kk.take chooses rows by a list",
        count, view->shape.rank);
  for (int d = 0; d < (int)count; d++, lua_pop(L, 1)) {
    lua_rawgeti(L, list, d + 1);
    subscripts[d] = read_subscript(frame, lua_gettop(L), d);
  }
  apply(frame, subscripts, (int)count, view);
}

static void skip_spaces(const char **text) {
  while (**text == ' ' || **text == '\t')
    ++*text;
}

// Gives whether there was one. Digits beyond any extent are left, to be refused.
static bool read_integer(const char **text, int64_t *value) {
  skip_spaces(text);
  const char *next = *text + (**text == '-' || **text == '+');
  if (*next < '0' || *next > '9')
    return false;
  for (*value = 0; *next >= '0' && *next <= '9' && *value < INT64_MAX / 10 - 1; next++)
    *value = 10 * *value + (*next - '0');
  // Lua writes a float that is whole so, as in n / 2 .. ":".
  if (next[0] == '.' && next[1] == '0')
    next += 2;
  *value = **text == '-' ? -*value : *value;
  *text = next;
  skip_spaces(text);
  return true;
}

static bool skip_over(const char **text, char mark) {
  const bool is_there = **text == mark;
  *text += is_there;
  return is_there;
}

static bool read_words(const char **text, subscript *read) {
  *read = (subscript){.step = 1};
  read->has_first = read_integer(text, &read->first);
  read->is_range = skip_over(text, ':');
  read->has_last = read->is_range && read_integer(text, &read->last);
  if (read->is_range && skip_over(text, ':'))
    read_integer(text, &read->step);
  return read->is_range || read->has_first;
}

// "..." stands for as many whole dimensions as are needed.
static void apply_text(const kk_frame *frame, int index, kk_view *view) {
  size_t length = 0;
  const char *text = lua_tolstring(frame->L, index, &length), *const end = text + length;
  subscript subscripts[KK_MAX_RANK + 1];
  int count = 0, gap = -1;
  bool is_sound = true;
  do {
    skip_spaces(&text);
    if (gap < 0 && text[0] == '.' && strncmp(text, "...", 3) == 0) {
      gap = count;
      text += 3;
      skip_spaces(&text);
    } else {
      is_sound = read_words(&text, &subscripts[count < KK_MAX_RANK ? count : KK_MAX_RANK]);
      count++;
    }
  } while (is_sound && skip_over(&text, ','));
  if (!is_sound || text != end)
    kk_raise(
        frame,
        "cannot read the slice %s: it takes a whole number or first:last:step for each "
        "dimension, as in \"3, 2:-2, :\". For variables, write v[{i, {first, last}, {}}]; for a "
        "new dimension, use :reshape()",
        kk_value_phrase(frame->L, index).text);
  check_count(frame, (lua_Unsigned)count, view);
  const int added = gap < 0 ? 0 : view->shape.rank - count;
  for (int d = count + added - 1; added > 0 && d >= gap; d--)
    subscripts[d] = d >= gap + added ? subscripts[d - added] : everything;
  apply(frame, subscripts, count + added, view);
}

bool kk_looks_like_slice(const char *key) {
  return (key[0] && !isalpha((unsigned char)key[0]) && key[0] != '_') || strpbrk(key, ":,");
}

void kk_apply_slice(const kk_frame *frame, int index, kk_view *view) {
  (lua_istable(frame->L, index) ? apply_list : apply_text)(frame, index, view);
}
