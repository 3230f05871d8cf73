#include "bind/kernel/request.h"

#include "bind/common/arguments.h"
#include "bind/common/fields.h"

const char *const kk_kernel_kind_names[] = {"for", "reduce", "values", "integers", "map", NULL};
const char *const kk_op_names[] = {"sum", "prod", "min", "max", "minloc", "maxloc", NULL};
static const char *const precision_names[] = {"float64", "float32", NULL};

// Far beyond any run, and small enough that an index plus a constant cannot overflow.
static const lua_Integer largest_index = (lua_Integer)1 << 60;

static lua_Integer check_bound(const kk_frame *frame, int index) {
  const lua_Integer bound =
      kk_check_integer(frame, index, "a range's bound", LUA_MININTEGER, LUA_MAXINTEGER);
  if (bound < -largest_index || bound > largest_index)
    kk_raise(frame, "a range's bound of %lld is beyond the limit of 2^60", bound);
  return bound;
}

// `index` holds an n, or a {first, last}.
static void add_dimension(const kk_frame *frame, kk_request *request, int index) {
  lua_Integer first = 1;
  if (lua_istable(frame->L, index)) {
    if (kk_check_list(frame, index, "a range") != 2)
      kk_raise(frame, "each dimension of a range is an n, or {first, last}");
    lua_rawgeti(frame->L, index, 1);
    first = check_bound(frame, -1);
    lua_rawgeti(frame->L, index, 2);
    index = -1;
  }
  const lua_Integer last = check_bound(frame, index);
  request->first[request->counts.rank] = first;
  request->counts.extent[request->counts.rank++] = last < first ? 0 : last - first + 1;
}

static void read_range(kk_frame *frame, kk_request *request) {
  lua_State *L = frame->L;
  const int top = lua_gettop(L);
  if (lua_type(L, KK_RANGE) == LUA_TNUMBER) {
    add_dimension(frame, request, KK_RANGE);
  } else if (lua_istable(L, KK_RANGE)) {
    const lua_Unsigned rank = kk_check_list(frame, KK_RANGE, "a range");
    if (rank < 1 || rank > KK_MAX_RANGE_RANK)
      kk_raise(frame, "a range has 1 to %d dimensions, not %llu", KK_MAX_RANGE_RANK, rank);
    for (int d = 1; d <= (int)rank; d++, lua_settop(L, top)) {
      lua_rawgeti(L, KK_RANGE, d);
      add_dimension(frame, request, top + 1);
    }
  } else {
    kk_refuse(frame, KK_RANGE, "the range", "a number or a list");
  }
  kk_check(frame, kk_shape_check(&request->counts, KK_UINT8, &frame->status));
}

static void read_ops(const kk_frame *frame, kk_request *request) {
  const int ops = kk_option(frame, KK_OPTIONS, "op");
  const bool listed = ops && lua_istable(frame->L, ops);
  const lua_Unsigned count = listed ? kk_check_list(frame, ops, "op") : 1;
  if (count < 1 || count > KK_MAX_RESULTS)
    kk_raise(frame, "op must list 1 to %d operations", KK_MAX_RESULTS);
  request->op_count = (int)count;
  for (int i = 0; ops && i < request->op_count; i++) {
    if (listed)
      lua_rawgeti(frame->L, ops, i + 1);
    request->ops[i] = (kk_op)kk_check_choice(frame, -1, "op", kk_op_names);
    lua_pop(frame->L, 1);
  }
}

void kk_read_request(kk_frame *frame, kk_kernel_kind kind, kk_request *request) {
  static const char *const options[] = {"op",        "space",     "checked", "fastmath",
                                        "precision", "interpret", NULL};
  *request = (kk_request){.kind = kind, .operand_count = lua_gettop(frame->L) - KK_OPTIONS};
  if (!lua_isnil(frame->L, KK_LABEL))
    frame->label = kk_check_text(frame, KK_LABEL, "the label");
  if (request->operand_count > KK_MAX_OPERANDS)
    kk_raise(frame, "the limit is %d operands", KK_MAX_OPERANDS);
  read_range(frame, request);
  kk_check_options(frame, KK_OPTIONS, options + (kind != KK_REDUCE));
  if (kind == KK_REDUCE)
    read_ops(frame, request);
  request->checked = true;
  if (lua_isnil(frame->L, KK_OPTIONS))
    return;
  request->checked = kk_flag_option(frame, KK_OPTIONS, "checked", true);
  request->fastmath = kk_flag_option(frame, KK_OPTIONS, "fastmath", false);
  if (kk_option(frame, KK_OPTIONS, "precision")) {
    request->is_single = kk_check_choice(frame, -1, "precision", precision_names) == 1;
    lua_pop(frame->L, 1);
  }
}

void kk_push_request(lua_State *L, const kk_request *request) {
  lua_newtable(L);
  lua_pushstring(L, kk_kernel_kind_names[request->kind]);
  lua_setfield(L, -2, "kind");
  lua_pushinteger(L, request->counts.rank);
  lua_setfield(L, -2, "rank");
  lua_pushboolean(L, request->checked);
  lua_setfield(L, -2, "checked");
  lua_pushstring(L, precision_names[request->is_single]);
  lua_setfield(L, -2, "precision");
  lua_newtable(L);
  for (int i = 0; i < request->op_count; i++) {
    lua_pushstring(L, kk_op_names[request->ops[i]]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "ops");
  lua_newtable(L);
  for (int i = 0; i < request->operand_count; i++) {
    lua_pushvalue(L, KK_OPERANDS + i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "operands");
  if (request->outputs) {
    lua_newtable(L);
    kk_set_count(L, "inputs", request->inputs);
    kk_set_count(L, "outputs", request->outputs);
    lua_setfield(L, -2, "callback");
  }
}
