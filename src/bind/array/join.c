// kk.concat and kk.columns.
#include "array/concatenation.h"
#include "array/promotion.h"
#include "bind/array/arguments.h"
#include "bind/array/deferral.h"
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "runtime/reshape.h"

#include <stdio.h>

enum { FIRST_PART = 2, MOST_PARTS = 100000, MOST_DEFERRED_PARTS = 32 };

typedef struct {
  kk_view *parts;
  int count, dimension;
  kk_view *result;
} joining;

static bool run_join(const kk_call *call, void *arguments) {
  const joining *with = arguments;
  return kk_concatenate(call, with->parts, with->count, with->dimension, with->result);
}

static bool run_create(const kk_call *call, void *arguments) {
  const joining *with = arguments;
  kk_view_plan plan;
  return kk_plan_concatenation(with->parts, with->count, with->dimension, &plan, call->status) &&
         kk_view_create_uninitialized(call, &plan, with->result);
}

// So a part that is still to be computed goes straight to its place.
static int assign_parts(kk_frame *frame, joining *with) {
  kk_run(frame, run_create, with);
  int64_t first = 0;
  for (int i = 0; i < with->count; i++) {
    const kk_view *part = kk_check_unsettled(frame, FIRST_PART + i, "a part");
    const int64_t extent = with->parts[i].shape.extent[with->dimension];
    kk_view place = *with->result;
    kk_view_slice(&place, with->dimension, first, extent, 1);
    if (part->shape.rank < place.shape.rank)
      kk_view_select(&place, with->dimension, 0);
    kk_assign_part(frame, with->result, &place, &(kk_operand){.view = part});
    first += extent;
  }
  return 1;
}

static _Noreturn void refuse_name(const kk_frame *frame) {
  lua_State *L = frame->L;
  const kk_phrase name = kk_value_phrase(L, -2);
  lua_newtable(L);
  const int names = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING)
      continue;
    // In order, as far as a message has room for.
    lua_Integer place = kk_clamp((int64_t)lua_rawlen(L, names), 0, 200) + 1;
    for (; lua_rawgeti(L, names, place - 1) == LUA_TSTRING && lua_compare(L, -3, -1, LUA_OPLT);
         place--)
      lua_rawseti(L, names, place);
    lua_copy(L, -3, -1);
    lua_rawseti(L, names, place);
  }
  kk_raise(frame, "there is no column %s: the names are %s", name.text,
           lua_rawlen(L, names) ? kk_push_joined(L, names) : "none");
}

static int type_of_first(lua_State *L, int list) {
  const int type = lua_rawgeti(L, list, 1);
  lua_pop(L, 1);
  return type;
}

// And not two columns, of which the second is text by mistake.
static bool is_choice_of_names(lua_State *L) {
  return lua_istable(L, 1) && lua_istable(L, 2) && type_of_first(L, 2) == LUA_TSTRING &&
         type_of_first(L, 1) != LUA_TNUMBER;
}

// Turns (table, names, options) into (columns, options).
static void look_up_names(const kk_frame *frame) {
  lua_State *L = frame->L;
  lua_settop(L, 3);
  const lua_Integer count = (lua_Integer)kk_check_list(frame, 2, "the names");
  lua_newtable(L);
  for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, i);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, 1) == LUA_TNIL)
      refuse_name(frame);
    if (lua_istable(L, -1))
      kk_check_not_text(frame, -1, kk_value_phrase(L, -2).text);
    lua_rawseti(L, 4, i);
  }
  lua_replace(L, 1);
  lua_remove(L, 2);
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
  if (as_columns && is_choice_of_names(L))
    look_up_names(&frame);
  joining with = {.count = spread_parts(&frame), .dimension = 1};
  if (with.count == 0)
    kk_raise(&frame, "give a list of one view or more");
  kk_check_options(&frame, 1, options + as_columns);
  const kk_space asked = kk_space_option(&frame, 1, KK_SPACE_COUNT);
  kk_space space = asked != KK_SPACE_COUNT ? asked : kk_first_space(L, 2, with.count);
  space = space == KK_SPACE_COUNT ? kk_start_default_space(&frame) : space;
  with.parts = kk_push_scratch(L, (size_t)with.count * sizeof *with.parts);
  frame.call.space = space;
  for (int i = 0; i < with.count; i++) {
    char what[32];
    snprintf(what, sizeof what, "view %d", i + 1);
    kk_view *part = &with.parts[i];
    *part =
        *(kk_is_view(L, FIRST_PART + i) ? kk_check_unsettled(&frame, FIRST_PART + i, what)
                                        : kk_check_numbers(&frame, FIRST_PART + i, what, space));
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
  if (with.count <= MOST_DEFERRED_PARTS)
    return assign_parts(&frame, &with);
  for (int i = 0; i < with.count; i++)
    kk_check_any_view(&frame, FIRST_PART + i, "a part");
  kk_run(&frame, run_join, &with);
  return 1;
}

static int columns(lua_State *L) { return join(L, "kk.columns", true); }
static int concat(lua_State *L) { return join(L, "kk.concat", false); }

const luaL_Reg kk_join_functions[] = {{"columns", columns}, {"concat", concat}, {NULL, NULL}};
