// Launches kernels written in Lua. lua/kokkos/parallel.lua builds kk.map and kk.parallel_scan on
// this.
#include "bind/arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "bind/variant.h"
#include "core/copy.h"
#include "core/runtime.h"

// The stack, once a missing label has been filled in.
enum { LABEL = 1, RANGE, FUNCTION, OPTIONS, OPERANDS };

// Far beyond any run, and small enough that an index plus a constant cannot overflow.
static const lua_Integer largest_index = (lua_Integer)1 << 60;

typedef struct {
  kk_frame frame;
  kk_request request;
  int64_t first[KK_MAX_RANGE_RANK];
  kk_variant *variant;
  int captures; // the stack index of the first
  kk_form form;
  kk_view *result;
  kk_launch launch;
} kernel_call;

static lua_Integer check_bound(const kk_frame *frame, int index) {
  const lua_Integer bound =
      kk_check_integer(frame, index, "a range's bound", LUA_MININTEGER, LUA_MAXINTEGER);
  if (bound < -largest_index || bound > largest_index)
    kk_raise(frame, "a range's bound of %lld is beyond the limit of 2^60", bound);
  return bound;
}

// `index` holds an n, or a {first, last}.
static void add_dimension(kernel_call *call, int index) {
  const kk_frame *frame = &call->frame;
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
  call->first[call->request.rank] = first;
  call->launch.counts.extent[call->request.rank++] = last < first ? 0 : last - first + 1;
}

static void read_range(kernel_call *call) {
  kk_frame *frame = &call->frame;
  lua_State *L = frame->L;
  const int top = lua_gettop(L);
  if (lua_type(L, RANGE) == LUA_TNUMBER) {
    add_dimension(call, RANGE);
  } else if (lua_istable(L, RANGE)) {
    const lua_Unsigned rank = kk_check_list(frame, RANGE, "a range");
    if (rank < 1 || rank > KK_MAX_RANGE_RANK)
      kk_raise(frame, "a range has 1 to %d dimensions, not %llu", KK_MAX_RANGE_RANK, rank);
    for (int d = 1; d <= (int)rank; d++, lua_settop(L, top)) {
      lua_rawgeti(L, RANGE, d);
      add_dimension(call, top + 1);
    }
  } else {
    kk_refuse(frame, RANGE, "the range", "a number or a list");
  }
  call->launch.counts.rank = call->request.rank;
  kk_check(frame, kk_shape_check(&call->launch.counts, KK_UINT8, &frame->status));
}

static void read_ops(kernel_call *call) {
  const kk_frame *frame = &call->frame;
  kk_request *request = &call->request;
  const int ops = kk_option(frame, OPTIONS, "op");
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

static void read_request(kernel_call *call, kk_kernel_kind kind) {
  static const char *const options[] = {"op", "space", "checked", "fastmath", "interpret", NULL};
  kk_frame *frame = &call->frame;
  call->request = (kk_request){.kind = kind,
                               .function = FUNCTION,
                               .operands = OPERANDS,
                               .operand_count = lua_gettop(frame->L) - OPTIONS};
  call->launch = (kk_launch){
      .label = lua_isnil(frame->L, LABEL) ? frame->name : kk_check_text(frame, LABEL, "the label")};
  frame->label = call->launch.label;
  if (call->request.operand_count > KK_MAX_OPERANDS)
    kk_raise(frame, "the limit is %d operands", KK_MAX_OPERANDS);
  read_range(call);
  kk_check_options(frame, OPTIONS, options + (kind != KK_REDUCE));
  if (kind == KK_REDUCE)
    read_ops(call);
  call->request.checked = kk_flag_option(frame, OPTIONS, "checked", true);
  call->request.fastmath = kk_flag_option(frame, OPTIONS, "fastmath", false);
}

static const kk_view *captured_view(const kernel_call *call, int i) {
  const bool is_view = call->variant->captures[i].expect == KK_A_VIEW;
  return is_view ? kk_check_view(&call->frame, call->captures + i, "a captured value") : NULL;
}

static bool outgrows_caches(const kernel_call *call) {
  const kk_shape *counts = &call->launch.counts;
  return counts->extent[counts->rank - 1] >= 1024 && kk_shape_size(counts) >= 1 << 24 &&
         kk_memory_of(call->frame.call.space) == KK_HOST_MEMORY;
}

// Work runs where its views are. `space` picks between serial and openmp, or places a kernel with
// none.
static void find_variant(kernel_call *call) {
  kk_frame *frame = &call->frame;
  const kk_space asked = kk_space_option(frame, OPTIONS, KK_SPACE_COUNT);
  kk_space space = asked;
  call->variant = kk_push_captures(frame, &call->request);
  call->captures = lua_gettop(frame->L) - call->variant->capture_count + 1;
  bool aliased = false;
  for (int i = 0; i < call->variant->capture_count; i++) {
    const kk_view *view = captured_view(call, i);
    if (!view)
      continue;
    if (space != KK_SPACE_COUNT && kk_memory_of(space) != kk_memory_of(view->space))
      kk_raise(frame, "the kernel %s %s, and has a view on %s: move it with :to()",
               space == asked ? "is to run on" : "has a view on", kk_space_names[space],
               kk_space_names[view->space]);
    if (call->variant->captures[i].written)
      kk_check(frame,
               kk_view_check_writable(view, "a view that the kernel writes", &frame->status));
    if (asked == KK_SPACE_COUNT)
      space = space == KK_SPACE_COUNT ? view->space : kk_joint_space(space, view->space);
    for (int j = 0; call->variant->captures[i].written && j < call->variant->capture_count; j++) {
      const kk_view *other = j == i ? NULL : captured_view(call, j);
      aliased |= other && kk_views_may_overlap(view, other);
    }
  }
  frame->call.space = space == KK_SPACE_COUNT ? kk_start_default_space(frame) : space;
  call->form = aliased ? KK_ALIASED : outgrows_caches(call) ? KK_STREAMING : KK_PLAIN;
}

typedef struct {
  kk_compilation job;
  kk_code_handles *code;
} loading;

static bool run_load(const kk_call *on, void *arguments) {
  const loading *with = arguments;
  return kk_compiled_load(on, with->job, with->code);
}

static void load_code(kernel_call *call) {
  kk_frame *frame = &call->frame;
  const kk_memory memory = kk_memory_of(frame->call.space);
  kk_code_handles *code = &call->variant->code[memory][call->form];
  if (!code->kernel) {
    kk_push_source(frame, call->variant, memory, call->form);
    const kk_compilation job = {.source = lua_tostring(frame->L, -1),
                                .fused = call->request.fastmath,
                                .effort = call->variant->large   ? KK_LOW_EFFORT
                                          : call->variant->heavy ? KK_UNROLLED
                                                                 : KK_USUAL_EFFORT};
    kk_run_on_top(frame, 0, run_load, &(loading){job, code});
  }
  call->launch.code = *code;
}

static void replace_messages_by_tickets(const kernel_call *call) {
  for (int i = 0; i < call->variant->capture_count; i++)
    if (call->variant->captures[i].is_message) {
      lua_pushinteger(call->frame.L, kk_ticket_for(&call->frame, call->captures + i));
      lua_replace(call->frame.L, call->captures + i);
    }
}

// In the order of lua/kokkos/jit/render/init.lua's parameters. Gives false if they do not fit.
static bool pack_slots(kernel_call *call) {
  lua_State *L = call->frame.L;
  kk_element *const slots = call->launch.slots, *next = slots + KK_SLOT_RANGE;
  slots[KK_SLOT_KERNEL].integer = call->variant->id;
  slots[KK_SLOT_OUT].pointer = call->result ? kk_view_data(call->result) : NULL;
  for (int d = 0; d < call->request.rank; d++) {
    next++->integer = call->first[d];
    next++->integer = call->launch.counts.extent[d];
  }
  for (int i = 0; i < call->variant->capture_count; i++) {
    const int index = call->captures + i;
    const kk_capture *capture = &call->variant->captures[i];
    if (next + 1 + 2 * capture->rank > slots + KK_MAX_SLOTS)
      return false;
    if (capture->expect == KK_A_FLOAT) {
      next++->real = lua_tonumber(L, index);
    } else if (capture->expect == KK_AN_INTEGER || capture->expect == KK_A_BOOL) {
      next++->integer =
          capture->expect == KK_A_BOOL ? lua_toboolean(L, index) : lua_tointeger(L, index);
    } else if (capture->is_message) {
      next++->integer = lua_tointeger(L, index);
    } else if (capture->expect == KK_A_VIEW) {
      const kk_view *view = kk_to_view(L, index);
      next++->pointer = kk_view_data(view);
      for (int d = 0; d < view->shape.rank; d++) {
        next++->integer = view->shape.extent[d];
        next++->integer = view->stride[d];
      }
    }
  }
  call->launch.slot_count = (int)(next - slots);
  return true;
}

static bool run_kernel(const kk_call *on, void *arguments) {
  static const kk_dtype dtypes[] = {
      [KK_AN_INTEGER] = KK_INT64, [KK_A_FLOAT] = KK_FLOAT64, [KK_A_BOOL] = KK_BOOL};
  kernel_call *call = arguments;
  if (call->result) {
    const kk_view_plan plan = {dtypes[call->variant->results[0]], call->launch.counts,
                               KK_LAYOUT_RIGHT, ""};
    kk_view_release(call->result);
    if (!kk_view_create_uninitialized(on, &plan, call->result))
      return false;
  }
  if (!pack_slots(call))
    return kk_fail(on->status, KK_INVALID,
                   "the kernel captures too much: the limit is %d numbers, and "
                   "a view counts as one and two for each dimension",
                   KK_MAX_SLOTS - 16);
  return kk_compiled_run(on, &call->launch);
}

static bool is_located(const kk_request *request, int result) {
  return request->ops[request->op_count > 1 ? result : 0] >= KK_MINLOC;
}

// A place counts through the range, row-major. With nothing found, each index is 0.
static void push_place(const kernel_call *call, int64_t place) {
  int64_t index[KK_MAX_RANGE_RANK] = {0};
  for (int d = call->request.rank - 1; d >= 0 && place != INT64_MAX; d--) {
    index[d] = call->first[d] + place % call->launch.counts.extent[d];
    place /= call->launch.counts.extent[d];
  }
  for (int d = 0; d < call->request.rank; d++)
    lua_pushinteger(call->frame.L, index[d]);
}

static int push_totals(const kernel_call *call) {
  lua_State *L = call->frame.L;
  const int top = lua_gettop(L);
  const kk_element *next = call->launch.total;
  luaL_checkstack(L, KK_MAX_RESULTS * (KK_MAX_RANGE_RANK + 1), NULL);
  for (int i = 0; i < call->variant->result_count; i++) {
    kk_push_element(L, call->variant->results[i] == KK_A_FLOAT ? KK_FLOAT64 : KK_INT64, next++);
    if (is_located(&call->request, i))
      push_place(call, next++->integer);
  }
  return lua_gettop(L) - top;
}

static int interpret(kernel_call *call) {
  lua_State *L = call->frame.L;
  if (!lua_isfunction(L, FUNCTION))
    kk_refuse(&call->frame, FUNCTION, "the kernel", "a function");
  const kk_space space = kk_space_option(&call->frame, OPTIONS, KK_SPACE_COUNT);
  const int top = lua_gettop(L);
  kk_push_compiler_function(L, "interpret");
  lua_pushvalue(L, FUNCTION);
  kk_push_request(L, &call->request);
  lua_pushvalue(L, RANGE);
  lua_pushstring(L, kk_space_names[space]);
  lua_call(L, 4, LUA_MULTRET);
  return lua_gettop(L) - top;
}

static int launch(kernel_call *call, kk_kernel_kind kind) {
  kk_frame *frame = &call->frame;
  kk_element slots[KK_MAX_SLOTS];
  read_request(call, kind);
  if (kk_flag_option(frame, OPTIONS, "interpret", false))
    return interpret(call);
  find_variant(call);
  load_code(call);
  replace_messages_by_tickets(call);
  call->launch.slots = slots;
  call->launch.heavy = call->variant->heavy;
  call->launch.box = &frame->state->failure_boxes[kk_memory_of(frame->call.space)];
  for (int i = 0; kind == KK_REDUCE && i < call->variant->result_count; i++)
    call->launch.total_slots += 1 + is_located(&call->request, i);
  call->result = kind >= KK_VALUES ? kk_push_result(frame) : NULL;
  frame->state->initialized[frame->call.space] = true;
  kk_run(frame, run_kernel, call);
  if (call->launch.failure.kernel)
    kk_raise_failure(frame, call->launch.failure);
  return kind == KK_REDUCE ? push_totals(call) : call->result != NULL;
}

static void begin_labelled(kernel_call *call, lua_State *L, const char *name) {
  if (lua_type(L, LABEL) != LUA_TSTRING) {
    lua_pushnil(L);
    lua_insert(L, LABEL);
  }
  kk_begin(&call->frame, L, name, OPTIONS);
}

static int parallel_for(lua_State *L) {
  kernel_call call;
  begin_labelled(&call, L, "kk.parallel_for");
  return launch(&call, KK_FOR);
}

static int parallel_reduce(lua_State *L) {
  kernel_call call;
  begin_labelled(&call, L, "kk.parallel_reduce");
  return launch(&call, KK_REDUCE);
}

// The code of a parallel_for; or, given an op, of a parallel_reduce.
static int source(lua_State *L) {
  kernel_call call;
  begin_labelled(&call, L, "kk.source");
  const bool reduces = kk_option(&call.frame, OPTIONS, "op");
  lua_settop(L, OPTIONS);
  read_request(&call, reduces ? KK_REDUCE : KK_FOR);
  find_variant(&call);
  kk_push_source(&call.frame, call.variant, kk_memory_of(call.frame.call.space), call.form);
  return 1;
}

// evaluate(kind, label, range, f, options, operands...): a view of what f returns over the range.
static int evaluate(lua_State *L) {
  kernel_call call;
  const kk_kernel_kind kind = (kk_kernel_kind)luaL_checkoption(L, 1, NULL, kk_kernel_kind_names);
  luaL_checkany(L, OPTIONS + 1);
  lua_remove(L, 1);
  kk_begin(&call.frame, L, kind == KK_MAP ? "kk.map" : "kk.parallel_scan", KK_ANY_ARGUMENTS);
  return launch(&call, kind);
}

typedef struct {
  const kk_view *view;
  kk_op op;
  bool exclusive;
  kk_element total;
} scan_operands;

static bool run_scan(const kk_call *call, void *arguments) {
  scan_operands *with = arguments;
  const kk_array array = kk_view_array(with->view);
  return KK_ENGINE(call, scan, &array, with->op, with->exclusive, &with->total);
}

// scan(view, op, exclusive): in place, on what evaluate gave. Gives the total.
static int scan(lua_State *L) {
  static const char *const ops[] = {"sum", "prod", "min", "max", NULL};
  kk_frame frame;
  kk_begin(&frame, L, "kk.parallel_scan", 3);
  scan_operands with = {kk_check_view(&frame, 1, "the values"),
                        (kk_op)kk_check_choice(&frame, 2, "op", ops),
                        lua_toboolean(L, 3),
                        {0}};
  if (with.view->shape.rank != 1 || kk_dtype_size(with.view->dtype) != sizeof(kk_element) ||
      !kk_view_is_dense(with.view, KK_LAYOUT_RIGHT))
    kk_raise(&frame, "the values must be a dense list of 64-bit numbers");
  frame.call.space = with.view->space;
  kk_run(&frame, run_scan, &with);
  kk_push_element(L, with.view->dtype, &with.total);
  return 1;
}

static int set_loader(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  kk_set_compiler_loader(L);
  return 0;
}

const luaL_Reg kk_launch_functions[] = {{"parallel_for", parallel_for},
                                        {"parallel_reduce", parallel_reduce},
                                        {"source", source},
                                        {NULL, NULL}};

const luaL_Reg kk_launch_internals[] = {
    {"evaluate", evaluate}, {"scan", scan}, {"set_loader", set_loader}, {NULL, NULL}};
