#include "bind/variant.h"

#include "bind/arguments.h"
#include "bind/handle.h"

#include <lauxlib.h>
#include <string.h>

const char *const kk_kernel_kind_names[] = {"for", "reduce", "values", "integers", "map", NULL};
const char *const kk_op_names[] = {"sum", "prod", "min", "max", "minloc", "maxloc", NULL};
static const char *const source_names[] = {"upvalue", "field", "operand", NULL};
static const char *const expectation_names[] = {"int",    "float",    "bool", "view", "table",
                                                "string", "function", "same", NULL};

// The state's user values.
enum {
  CODE_BY_FUNCTION = 1, // weak
  CODE_BY_DUMP,         // a code is a table of lists of variants, by request
  TRANSLATIONS,         // by variant id
  MESSAGES,             // the latest by ticket, and their tickets by text
  COMPILER_LOADER,
};
_Static_assert(COMPILER_LOADER == (int)KK_STATE_VALUES, "the state has a user value for each");

static int push_table(lua_State *L, int which) {
  if (lua_getiuservalue(L, lua_upvalueindex(1), which) == LUA_TTABLE)
    return lua_gettop(L);
  lua_pop(L, 1);
  lua_newtable(L);
  if (which == CODE_BY_FUNCTION) {
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
  }
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, lua_upvalueindex(1), which);
  return lua_gettop(L);
}

// Replaces the key on top of the stack by the table under it in `table`, made if need be.
static void get_subtable(lua_State *L, int table) {
  lua_pushvalue(L, -1);
  if (lua_rawget(L, table) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, table);
  }
  lua_remove(L, -2);
}

typedef struct {
  bool begun;
  luaL_Buffer buffer;
} dump;

// The buffer can begin only here: lua_dump wants the function on top of the stack.
static int add_to_dump(lua_State *L, const void *bytes, size_t size, void *context) {
  dump *into = context;
  if (!into->begun)
    luaL_buffinit(L, &into->buffer);
  into->begun = true;
  // Most pieces are one byte.
  if (size == 1)
    luaL_addchar(&into->buffer, *(const char *)bytes);
  else
    luaL_addlstring(&into->buffer, bytes, size);
  return 0;
}

// Closures of one prototype dump alike, so a closure made anew in a loop finds the same code.
static void push_code(lua_State *L, int function) {
  const int by_function = push_table(L, CODE_BY_FUNCTION);
  lua_pushvalue(L, function);
  if (lua_rawget(L, by_function) == LUA_TNIL) {
    const int by_dump = push_table(L, CODE_BY_DUMP);
    lua_Debug about;
    lua_pushvalue(L, function);
    lua_getinfo(L, ">S", &about);
    dump stripped;
    stripped.begun = false;
    lua_pushvalue(L, function);
    lua_dump(L, add_to_dump, &stripped, true);
    luaL_addstring(&stripped.buffer, about.short_src);
    luaL_pushresult(&stripped.buffer);
    get_subtable(L, by_dump);
    lua_pushvalue(L, function);
    lua_pushvalue(L, -2);
    lua_rawset(L, by_function);
  }
  lua_replace(L, by_function);
  lua_settop(L, by_function);
}

static bool is_lua_function(lua_State *L, int index) {
  return lua_isfunction(L, index) && !lua_iscfunction(L, index);
}

// `expected` is the variant's table of each capture's key and value, at 2i + 1 and 2i + 2.
static bool top_is_expected(const kk_frame *frame, const kk_capture *capture, int expected, int i) {
  lua_State *L = frame->L;
  const int value = lua_gettop(L);
  switch (capture->expect) {
  case KK_AN_INTEGER:
    return lua_isinteger(L, value);
  case KK_A_FLOAT:
    return lua_type(L, value) == LUA_TNUMBER && !lua_isinteger(L, value);
  case KK_A_BOOL:
    return lua_isboolean(L, value);
  case KK_A_TABLE:
    return lua_istable(L, value);
  case KK_A_STRING:
    return lua_type(L, value) == LUA_TSTRING;
  case KK_A_VIEW: {
    const kk_view *view = kk_to_view(L, value);
    return view && view->dtype == capture->dtype && view->shape.rank == capture->rank &&
           (capture->rank > 0 && view->stride[capture->rank - 1] == 1) == capture->contiguous;
  }
  case KK_A_FUNCTION:
    if (!is_lua_function(L, value))
      return false;
    push_code(L, value);
    break;
  default:
    lua_pushvalue(L, value);
  }
  lua_rawgeti(L, expected, 2 * i + 2);
  const bool same = lua_rawequal(L, -1, -2);
  lua_settop(L, value);
  return same;
}

// The variant is on top of the stack.
static bool push_if_matching(const kk_frame *frame, const kk_request *request) {
  lua_State *L = frame->L;
  const kk_variant *variant = lua_touserdata(L, -1);
  luaL_checkstack(L, variant->capture_count + LUA_MINSTACK, "too many captured values");
  lua_getiuservalue(L, -1, 1);
  const int expected = lua_gettop(L);
  for (int i = 0; i < variant->capture_count; i++) {
    const kk_capture *capture = &variant->captures[i];
    const int parent = capture->parent ? expected + capture->parent : request->function;
    if (capture->source == KK_FROM_OPERAND) {
      lua_pushvalue(L, request->operands + capture->index - 1);
    } else if (capture->source == KK_FROM_UPVALUE) {
      lua_getupvalue(L, parent, capture->index);
    } else {
      lua_rawgeti(L, expected, 2 * i + 1);
      lua_gettable(L, parent);
    }
    if (!top_is_expected(frame, capture, expected, i))
      return false;
  }
  return true;
}

void kk_push_compiler_function(lua_State *L, const char *name) {
  lua_getiuservalue(L, lua_upvalueindex(1), COMPILER_LOADER);
  lua_pushliteral(L, "kokkos.jit");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

void kk_push_request(lua_State *L, const kk_request *request) {
  lua_newtable(L);
  lua_pushstring(L, kk_kernel_kind_names[request->kind]);
  lua_setfield(L, -2, "kind");
  lua_pushinteger(L, request->rank);
  lua_setfield(L, -2, "rank");
  lua_pushboolean(L, request->checked);
  lua_setfield(L, -2, "checked");
  lua_newtable(L);
  for (int i = 0; i < request->op_count; i++) {
    lua_pushstring(L, kk_op_names[request->ops[i]]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "ops");
  lua_newtable(L);
  for (int i = 0; i < request->operand_count; i++) {
    lua_pushvalue(L, request->operands + i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "operands");
}

// A name's place among `names`; without `names`, an integer or a boolean.
static int read_field(lua_State *L, int table, const char *field, const char *const *names) {
  const int type = lua_getfield(L, table, field);
  const int value = names && type == LUA_TSTRING ? luaL_checkoption(L, -1, NULL, names)
                    : type == LUA_TNUMBER        ? (int)lua_tointeger(L, -1)
                                                 : lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

// Pops a capture's description.
static void read_capture(lua_State *L, kk_capture *capture, int expected, int i) {
  const int table = lua_gettop(L);
  *capture = (kk_capture){(kk_source)read_field(L, table, "source", source_names),
                          (kk_expectation)read_field(L, table, "expect", expectation_names),
                          read_field(L, table, "parent", NULL),
                          read_field(L, table, "key", NULL),
                          (kk_dtype)read_field(L, table, "dtype", kk_dtype_names),
                          read_field(L, table, "rank", NULL),
                          read_field(L, table, "contiguous", NULL),
                          read_field(L, table, "written", NULL),
                          read_field(L, table, "is_message", NULL)};
  lua_getfield(L, table, "key");
  lua_rawseti(L, expected, 2 * i + 1);
  lua_getfield(L, table, "value");
  if (capture->expect == KK_A_FUNCTION)
    push_code(L, table + 1);
  if (capture->expect >= KK_A_FUNCTION)
    lua_rawseti(L, expected, 2 * i + 2);
  lua_pushnil(L);
  lua_setfield(L, table, "value");
  lua_settop(L, table - 1);
}

static void push_new_variant(const kk_frame *frame, const kk_request *request) {
  lua_State *L = frame->L;
  kk_push_compiler_function(L, "translate");
  lua_pushvalue(L, request->function);
  kk_push_request(L, request);
  lua_call(L, 2, 2);
  if (lua_isnil(L, -2))
    kk_raise(frame, "%s", lua_tostring(L, -1));
  lua_pop(L, 1);
  const int translation = lua_gettop(L), captures = translation + 1, results = translation + 2;
  lua_getfield(L, translation, "captures");
  lua_getfield(L, translation, "results");
  const size_t count = lua_rawlen(L, captures);
  kk_variant *variant = lua_newuserdatauv(L, sizeof *variant + count * sizeof(kk_capture), 1);
  *variant = (kk_variant){.heavy = read_field(L, translation, "heavy", NULL),
                          .large = read_field(L, translation, "large", NULL),
                          .result_count = (int)lua_rawlen(L, results),
                          .capture_count = (int)count};
  for (int i = 0; i < variant->result_count; i++) {
    lua_rawgeti(L, results, i + 1);
    variant->results[i] = (kk_expectation)luaL_checkoption(L, -1, NULL, expectation_names);
    lua_pop(L, 1);
  }
  lua_newtable(L);
  for (int i = 0; i < variant->capture_count; i++) {
    lua_rawgeti(L, captures, i + 1);
    read_capture(L, &variant->captures[i], results + 2, i);
  }
  lua_setiuservalue(L, -2, 1);
  variant->id = (lua_Integer)lua_rawlen(L, push_table(L, TRANSLATIONS)) + 1;
  lua_pushvalue(L, translation);
  lua_rawseti(L, -2, variant->id);
  lua_copy(L, -2, translation);
  lua_settop(L, translation);
}

static lua_Integer key_of(const kk_request *request) {
  lua_Integer key = request->op_count;
  for (int i = 0; i < request->op_count; i++)
    key = key << 3 | request->ops[i];
  return (((key << 5 | request->operand_count) << 3 | request->kind) << 3 | request->rank) << 2 |
         request->checked << 1 | request->fastmath;
}

kk_variant *kk_push_captures(kk_frame *frame, const kk_request *request) {
  lua_State *L = frame->L;
  if (lua_iscfunction(L, request->function))
    kk_raise(frame, "the kernel must be a function written in Lua: call this C function from one");
  if (!is_lua_function(L, request->function))
    kk_refuse(frame, request->function, "the kernel", "a function written in Lua");
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  push_code(L, request->function);
  lua_pushinteger(L, key_of(request));
  get_subtable(L, lua_gettop(L) - 1);
  const int list = lua_gettop(L);
  for (lua_Integer i = 1;; i++) {
    const bool is_new = lua_rawgeti(L, list, i) == LUA_TNIL;
    if (is_new) {
      push_new_variant(frame, request);
      lua_pushvalue(L, -1);
      lua_rawseti(L, list, (lua_Integer)lua_rawlen(L, list) + 1);
    }
    kk_variant *variant = lua_touserdata(L, -1);
    if (push_if_matching(frame, request))
      return variant;
    if (is_new)
      kk_raise(frame, "a value that the kernel captures changes its type each time it is read");
    lua_settop(L, list);
  }
}

static void push_translation(lua_State *L, lua_Integer id) {
  lua_rawgeti(L, push_table(L, TRANSLATIONS), id);
  lua_remove(L, -2);
}

void kk_push_source(const kk_frame *frame, const kk_variant *variant, kk_memory memory,
                    kk_form form) {
  lua_State *L = frame->L;
  kk_push_compiler_function(L, "source");
  push_translation(L, variant->id);
  lua_pushstring(L, memory == KK_CUDA_MEMORY     ? "cuda"
                    : memory == KK_OPENCL_MEMORY ? "opencl"
                                                 : "cpu");
  lua_pushstring(L, (const char *const[]){"plain", "aliased", "streaming"}[form]);
  lua_call(L, 3, 1);
}

lua_Integer kk_ticket_for(const kk_frame *frame, int index) {
  enum { MOST_KEPT = 1 << 15 };
  lua_State *L = frame->L;
  const int messages = push_table(L, MESSAGES);
  lua_pushvalue(L, index);
  const bool is_known = lua_rawget(L, messages) != LUA_TNIL;
  const lua_Integer ticket = is_known ? lua_tointeger(L, -1) : ++frame->state->last_ticket;
  if (!is_known) {
    lua_pushvalue(L, index);
    lua_rawseti(L, messages, ticket);
    lua_pushvalue(L, index);
    lua_pushinteger(L, ticket);
    lua_rawset(L, messages);
    if (lua_rawgeti(L, messages, ticket - MOST_KEPT) != LUA_TNIL) {
      lua_pushnil(L);
      lua_rawset(L, messages);
      lua_pushnil(L);
      lua_rawseti(L, messages, ticket - MOST_KEPT);
    }
  }
  lua_settop(L, messages - 1);
  return ticket;
}

void kk_raise_failure(const kk_frame *frame, kk_failure failure) {
  lua_State *L = frame->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  kk_push_compiler_function(L, "describe");
  push_translation(L, failure.kernel);
  lua_pushinteger(L, failure.site);
  lua_pushinteger(L, failure.first);
  lua_pushinteger(L, failure.second);
  push_table(L, MESSAGES);
  lua_call(L, 5, 1);
  lua_error(L);
  __builtin_unreachable();
}

void kk_check_late_failure(const kk_frame *frame) {
  for (kk_space space = KK_CUDA; space < KK_SPACE_COUNT; space++) {
    kk_failure_box *box = &frame->state->failure_boxes[kk_memory_of(space)];
    if (!box->claim || (space == KK_CUDA && frame->state->knows_gpu_is_lost))
      continue;
    kk_failure failure;
    kk_check(frame, kk_failure_box_take(&(kk_call){.space = space, .status = frame->call.status},
                                        box, &failure));
    if (failure.kernel)
      kk_raise_failure(frame, failure);
  }
}

void kk_set_compiler_loader(lua_State *L) {
  lua_setiuservalue(L, lua_upvalueindex(1), COMPILER_LOADER);
}
