// kk.view, kk.from and kk.wrap.
#include "bind/common/arguments.h"
#include "bind/common/element.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "runtime/copy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  kk_view_plan plan;
  void *memory;
  bool borrows;
  kk_view *result;
} construction;

// Gives the stack index of the new view.
static int construct(kk_frame *frame, int options, kk_operation operation, construction *made) {
  const int label = kk_option(frame, options, "label");
  made->plan.label = label ? kk_check_text(frame, label, "label") : "";
  made->plan.layout = kk_layout_option(frame, options, KK_LAYOUT_RIGHT);
  frame->call.space = kk_space_option(frame, options, KK_SPACE_COUNT);
  if (frame->call.space == KK_SPACE_COUNT)
    frame->call.space = kk_start_default_space(frame);
  made->result = (made->borrows ? kk_push_borrowing_result : kk_push_result)(frame);
  kk_run(frame, operation, made);
  return lua_gettop(frame->L);
}

static bool run_create(const kk_call *call, void *arguments) {
  construction *made = arguments;
  return kk_view_create(call, &made->plan, made->result);
}

static bool run_create_blank(const kk_call *call, void *arguments) {
  construction *made = arguments;
  return kk_view_create_uninitialized(call, &made->plan, made->result);
}

static int create(lua_State *L, kk_operation operation) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.view", 3);
  construction made = {.plan.dtype = kk_check_dtype(&frame, 1)};
  made.plan.shape = kk_check_shape(&frame, 2);
  kk_check_options(&frame, 3, (const char *const[]){"space", "label", "layout", NULL});
  construct(&frame, 3, operation, &made);
  return 1;
}

static int view(lua_State *L) { return create(L, run_create); }

// As kk.view, for a result that is about to be overwritten.
static int blank(lua_State *L) { return create(L, run_create_blank); }

static bool run_wrap(const kk_call *call, void *arguments) {
  construction *made = arguments;
  return kk_view_wrap(call, made->memory, &made->plan, made->result);
}

static int wrap(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.wrap", 4);
  if (!lua_islightuserdata(L, 1))
    kk_refuse(&frame, 1, "pointer", "a light userdata");
  construction made = {
      .plan.dtype = kk_check_dtype(&frame, 2), .memory = lua_touserdata(L, 1), .borrows = true};
  made.plan.shape = kk_check_shape(&frame, 3);
  kk_check_options(&frame, 4, (const char *const[]){"space", "owner", "label", "layout", NULL});
  const int owner = kk_option(&frame, 4, "owner");
  if (owner && kk_to_view(L, owner))
    kk_settle(&frame, kk_to_view(L, owner), KK_TO_EXPOSE);
  const int result = construct(&frame, 4, run_wrap, &made);
  if (owner && kk_is_view(L, owner)) {
    // Holding the memory itself outlasts both the owner's :close() and kk.finalize of its space.
    made.result->buffer->lender = kk_check_unsettled(&frame, owner, "owner")->buffer;
    made.result->buffer->read_only = made.result->buffer->lender->read_only;
    kk_buffer_retain(made.result->buffer->lender);
    kk_share_owner(L, owner);
  } else if (owner) {
    lua_pushvalue(L, owner);
    kk_set_owner(L, result);
  }
  lua_settop(L, result);
  return 1;
}

typedef struct {
  const kk_frame *frame;
  const kk_view_plan *plan;
  const char *what;
  char *next;
  bool may_be_complex, has_complex; // then the table is read again
  int64_t position[KK_MAX_RANK];
} table_reader;

// "data[2][3]: "
static kk_phrase position_phrase(const table_reader *reader, int depth) {
  kk_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "%s", reader->what);
  for (int d = 0; d <= depth; d++) {
    const size_t length = strlen(phrase.text);
    if (d < depth)
      snprintf(phrase.text + length, sizeof phrase.text - length, "[%" PRId64 "]",
               reader->position[d]);
    else
      snprintf(phrase.text + length, sizeof phrase.text - length, ": ");
  }
  return phrase;
}

// In a plain list nothing follows the last element, but for the `n` that table.pack adds.
static void check_no_stray_keys(const table_reader *reader, int depth, int64_t extent) {
  lua_State *L = reader->frame->L;
  extent ? lua_pushinteger(L, extent) : lua_pushnil(L);
  while (lua_next(L, -2)) {
    lua_pop(L, 1);
    const bool belongs = lua_isinteger(L, -1)
                             ? 1 <= lua_tointeger(L, -1) && lua_tointeger(L, -1) <= extent
                             : lua_type(L, -1) == LUA_TSTRING && !strcmp(lua_tostring(L, -1), "n");
    if (!belongs)
      kk_raise(reader->frame,
               "%sexpected a plain list, but it has length %" PRId64 " and the key %s",
               position_phrase(reader, depth).text, extent, kk_value_phrase(L, -1).text);
  }
}

static bool starts_with_text(lua_State *L) {
  const bool does = lua_rawgeti(L, -1, 1) == LUA_TSTRING;
  lua_pop(L, 1);
  return does;
}

// Reads the value on top of the stack, and pops it. Recurses at most KK_MAX_RANK deep.
static void read_nested(table_reader *reader, int depth) {
  lua_State *L = reader->frame->L;
  const kk_view_plan *plan = reader->plan;
  if (depth == plan->shape.rank) {
    // The staging memory has room for a whole kk_element past its last element.
    if (kk_to_any_element(L, -1, plan->dtype, reader->next))
      reader->next += kk_dtype_size(plan->dtype);
    else if (reader->may_be_complex && kk_to_complex(L, -1))
      reader->has_complex = true;
    else
      kk_refuse_element(reader->frame, -1, plan->dtype, position_phrase(reader, depth).text);
  } else {
    const int64_t extent = plan->shape.extent[depth];
    if (!lua_istable(L, -1))
      kk_raise(reader->frame, "%sexpected a list of %" PRId64 ", not %s",
               position_phrase(reader, depth).text, extent, kk_value_phrase(L, -1).text);
    if ((int64_t)lua_rawlen(L, -1) != extent)
      kk_raise(reader->frame,
               "%sthe table is ragged: this list has length %llu, and the first %" PRId64,
               position_phrase(reader, depth).text, lua_rawlen(L, -1), extent);
    if (depth + 1 == plan->shape.rank && starts_with_text(L)) {
      kk_phrase name = position_phrase(reader, depth);
      name.text[strlen(name.text) - strlen(": ")] = '\0';
      kk_check_not_text(reader->frame, -1, name.text);
    }
    for (int64_t i = 1; i <= extent; i++) {
      reader->position[depth] = i;
      lua_rawgeti(L, -1, i);
      read_nested(reader, depth + 1);
    }
    check_no_stray_keys(reader, depth, extent);
    kk_check(reader->frame, kk_proceed(&reader->frame->call));
  }
  lua_pop(L, 1);
}

// Pushes the memory that it gives.
static void *read_table(kk_frame *frame, int index, double visits, table_reader *reader) {
  const kk_view_plan *plan = reader->plan;
  // Rows may be one table many times over, so a small table can claim any size.
  kk_check(frame, kk_shape_check(&plan->shape, plan->dtype, &frame->status));
  kk_reserve(frame, visits * kk_dtype_size(plan->dtype));
  const size_t bytes = (size_t)(kk_shape_size(&plan->shape) * kk_dtype_size(plan->dtype));
  void *memory = reader->next = kk_push_scratch(frame->L, bytes + sizeof(kk_element));
  lua_pushvalue(frame->L, index);
  read_nested(reader, 0);
  return memory;
}

// The shape and the default dtype come from the first element at each depth, unless any is complex.
static void stage_table(kk_frame *frame, int index, const char *what, bool has_dtype,
                        construction *made) {
  lua_State *L = frame->L;
  kk_view_plan *plan = &made->plan;
  luaL_checkstack(L, KK_MAX_RANK + LUA_MINSTACK, NULL);
  double visits = 1;
  for (lua_pushvalue(L, index); lua_istable(L, -1); lua_remove(L, -2)) {
    if (plan->shape.rank == KK_MAX_RANK)
      kk_raise(frame, "%s is nested deeper than the limit of rank %d", what, KK_MAX_RANK);
    plan->shape.extent[plan->shape.rank++] = (int64_t)lua_rawlen(L, -1);
    visits *= fmax(1, (double)lua_rawlen(L, -1));
    lua_rawgeti(L, -1, 1);
  }
  if (!has_dtype)
    plan->dtype = lua_isboolean(L, -1) ? KK_BOOL : KK_FLOAT64;
  lua_pop(L, 1);
  table_reader reader = {.frame = frame,
                         .plan = plan,
                         .what = what,
                         .may_be_complex = !has_dtype && plan->dtype == KK_FLOAT64};
  made->memory = read_table(frame, index, visits, &reader);
  if (reader.has_complex) {
    lua_pop(L, 1);
    plan->dtype = KK_COMPLEX128;
    made->memory = read_table(frame, index, visits, &reader);
  }
}

static void stage_string(const kk_frame *frame, construction *made) {
  size_t bytes = 0;
  const size_t size = (size_t)kk_dtype_size(made->plan.dtype);
  made->memory = (void *)lua_tolstring(frame->L, 1, &bytes);
  if (bytes % size)
    kk_raise(frame, "the string's %zu bytes are not a whole number of %s elements", bytes,
             kk_dtype_names[made->plan.dtype]);
  made->plan.shape = (kk_shape){1, {(int64_t)(bytes / size)}};
}

static bool run_import(const kk_call *call, void *arguments) {
  construction *made = arguments;
  return kk_view_create_uninitialized(call, &made->plan, made->result) &&
         kk_view_import(call, made->result, made->memory);
}

void kk_replace_with_view(kk_frame *frame, int index, const char *what) {
  construction made = {.plan = {.dtype = KK_FLOAT64, .label = ""}};
  stage_table(frame, index, what, true, &made);
  made.result = kk_push_result(frame);
  kk_run_on_top(frame, 1, run_import, &made);
  lua_replace(frame->L, index);
  lua_pop(frame->L, 1);
}

static int from(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.from", 2);
  kk_check_options(&frame, 2, (const char *const[]){"dtype", "space", "label", "layout", NULL});
  const int dtype = kk_option(&frame, 2, "dtype"), type = lua_type(L, 1);
  construction made = {.plan.dtype = dtype ? kk_check_dtype(&frame, dtype) : KK_UINT8};
  if (type == LUA_TSTRING)
    stage_string(&frame, &made);
  else if (type == LUA_TTABLE || type == LUA_TNUMBER || type == LUA_TBOOLEAN || kk_to_complex(L, 1))
    stage_table(&frame, 1, "data", dtype != 0, &made);
  else
    kk_refuse(&frame, 1, "data", "a table, a string, a number or a boolean");
  construct(&frame, 2, run_import, &made);
  return 1;
}

const luaL_Reg kk_constructor_functions[] = {
    {"view", view}, {"from", from}, {"wrap", wrap}, {NULL, NULL}};

const luaL_Reg kk_constructor_internals[] = {{"blank", blank}, {NULL, NULL}};
