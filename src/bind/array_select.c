// kk.take, kk.filter, kk.columns and kk.concat.
#include "bind/arguments.h"
#include "bind/array_arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/promotion.h"
#include "core/selection.h"
#include "core/sequence.h"

#include <stdio.h>

enum { SOURCE = 1, CHOICE, OPTIONS, MOST_PARTS = 100000 };

typedef struct {
  const kk_view *view; // NULL for a Lua list, which its places stand in for
  int64_t length;
  const kk_view *choice;
  bool filters, has_missing;
  kk_element missing;
  kk_view *result;
} selecting;

static bool run_select(const kk_call *call, void *arguments) {
  const selecting *with = arguments;
  const kk_view_plan plan = {KK_INT64, {1, {with->length}}, KK_LAYOUT_RIGHT, ""};
  const kk_generate_job from_one = {KK_INTEGER_STEPS, .first.integer = 1, .step.integer = 1};
  kk_view places = {0};
  const kk_view *view = with->view ? with->view : &places;
  const bool selected =
      (with->view || kk_generate(call, &plan, from_one, &places)) &&
      (with->filters ? kk_filter(call, view, with->choice, with->result)
                     : kk_take(call, view, with->choice, with->has_missing ? &with->missing : NULL,
                               with->result));
  kk_view_release(&places);
  return selected;
}

// Replaces the place on top of the stack, or each place in nested lists, with the list's item.
static void look_up(lua_State *L, int missing) {
  if (lua_istable(L, -1)) {
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1); i > 0; i--) {
      lua_rawgeti(L, -1, i);
      look_up(L, missing);
      lua_rawseti(L, -2, i);
    }
    return;
  }
  const lua_Integer place = lua_tointeger(L, -1);
  lua_pop(L, 1);
  place ? (void)lua_rawgeti(L, SOURCE, place) : lua_pushvalue(L, missing);
}

static int push_selection(kk_frame *frame, selecting *with, int missing) {
  lua_State *L = frame->L;
  if (lua_istable(L, SOURCE)) {
    with->length = (int64_t)kk_check_list(frame, SOURCE, "the source");
  } else if (kk_is_view(L, SOURCE)) {
    with->view = kk_check_view(frame, SOURCE, "the source");
    with->missing.bits = missing ? kk_check_element(frame, missing, with->view->dtype).bits : 0;
  } else {
    kk_refuse(frame, SOURCE, "the source", "a view or a list");
  }
  kk_work_on(frame, with->view ? with->view : with->choice, with->choice);
  with->has_missing = missing;
  with->result = kk_push_result(frame);
  kk_run(frame, run_select, with);
  if (!with->view) {
    luaL_checkstack(L, KK_MAX_RANK + LUA_MINSTACK, NULL);
    kk_push_table(frame, with->result);
    look_up(L, missing);
  }
  return 1;
}

static int take(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.take", OPTIONS);
  kk_check_options(&frame, OPTIONS, (const char *const[]){"missing", NULL});
  const kk_view *source = kk_to_view(L, SOURCE);
  selecting with = {
      .choice = kk_check_numbers(&frame, CHOICE, "indices", source ? source->space : KK_SERIAL)};
  return push_selection(&frame, &with, kk_option(&frame, OPTIONS, "missing"));
}

static int filter(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.filter", OPTIONS);
  kk_check_options(&frame, OPTIONS, kk_no_options);
  selecting with = {.choice = kk_check_mask(&frame, CHOICE, "the mask"), .filters = true};
  return push_selection(&frame, &with, 0);
}

typedef struct {
  kk_view *parts;
  int count, dimension;
  kk_view *result;
} joining;

static bool run_join(const kk_call *call, void *arguments) {
  const joining *with = arguments;
  return kk_concatenate(call, with->parts, with->count, with->dimension, with->result);
}

// Leaves the options at index 1, and the parts after them, whether they came listed or one by one.
static int spread_parts(const kk_frame *frame) {
  lua_State *L = frame->L;
  if (!lua_istable(L, 1) || (lua_gettop(L) > 1 && lua_rawlen(L, 2) > 0)) {
    const bool has_options = lua_istable(L, -1) && lua_rawlen(L, -1) == 0;
    if (!has_options)
      lua_pushnil(L);
    lua_insert(L, 1);
    return lua_gettop(L) - 1;
  }
  lua_settop(L, 2);
  const lua_Unsigned count = kk_check_list(frame, 1, "the views");
  if (count > MOST_PARTS || !lua_checkstack(L, (int)count + 2 * LUA_MINSTACK))
    kk_raise(frame, "the limit is %d views", MOST_PARTS);
  for (int i = 1; i <= (int)count; i++)
    lua_rawgeti(L, 1, i);
  lua_remove(L, 1);
  return (int)count;
}

static int join(lua_State *L, const char *name, bool as_columns) {
  static const char *const options[] = {"dim", "space", NULL};
  kk_frame frame;
  if (lua_gettop(L) == 0)
    lua_newtable(L);
  kk_begin(&frame, L, name, KK_ANY_ARGUMENTS);
  joining with = {.count = spread_parts(&frame), .dimension = 1};
  if (with.count == 0)
    kk_raise(&frame, "give a list of one view or more");
  kk_check_options(&frame, 1, options + as_columns);
  const kk_space asked = kk_space_option(&frame, 1, KK_SPACE_COUNT);
  kk_space space = asked != KK_SPACE_COUNT ? asked : kk_first_space(L, 2, with.count);
  space = space == KK_SPACE_COUNT ? kk_start_default_space(&frame) : space;
  with.parts = lua_newuserdatauv(L, (size_t)with.count * sizeof *with.parts, 0);
  frame.call.space = space;
  for (int i = 0; i < with.count; i++) {
    char what[32];
    snprintf(what, sizeof what, "view %d", i + 1);
    kk_view *part = &with.parts[i];
    *part = *kk_check_numbers(&frame, i + 2, what, space);
    kk_check(&frame, kk_join_space(&frame.call.space, part, &frame.status));
    if (part->shape.rank == 0 || (as_columns && part->shape.rank > 2))
      kk_raise(&frame, "%s has shape %s, and must %s", what, kk_shape_phrase(&part->shape).text,
               as_columns ? "be a list or a matrix" : "have a dimension to be joined along");
    if (as_columns && part->shape.extent[0] != with.parts->shape.extent[0])
      kk_raise(&frame, "view 1 has %lld rows, and %s has %lld",
               (long long)with.parts->shape.extent[0], what, (long long)part->shape.extent[0]);
    if (as_columns && part->shape.rank == 1) {
      part->shape = (kk_shape){2, {part->shape.extent[0], 1}};
      part->stride[1] = 1;
    }
  }
  frame.call.space = asked == KK_SPACE_COUNT ? frame.call.space : asked;
  if (!as_columns)
    with.dimension = kk_dimension_option(&frame, 1, with.parts, 0);
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_join, &with);
  return 1;
}

static int columns(lua_State *L) { return join(L, "kk.columns", true); }
static int concat(lua_State *L) { return join(L, "kk.concat", false); }

const luaL_Reg kk_selection_functions[] = {
    {"take", take}, {"filter", filter}, {"columns", columns}, {"concat", concat}, {NULL, NULL}};
