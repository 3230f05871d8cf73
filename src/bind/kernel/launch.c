// Launches kernels written in Lua. lua/kokkos/parallel.lua builds kk.map and kk.parallel_scan on
// this.
#include "bind/common/arguments.h"
#include "bind/common/compiler.h"
#include "bind/common/element.h"
#include "bind/common/failure.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "bind/kernel/attachments.h"
#include "bind/kernel/builds.h"
#include "device/device.h"

typedef struct {
  kk_frame frame;
  kk_request request;
  kk_variant *variant;
  int captures; // the stack index of the first
  kk_attachments attachments;
  int result_count; // of views
  kk_view *results[KK_MAX_RESULTS];
  kk_launch launch;
} kernel_call;

static kk_build find_variant(kernel_call *call) {
  call->variant = kk_push_captures(&call->frame, &call->request);
  call->captures = lua_gettop(call->frame.L) - call->variant->capture_count + 1;
  return kk_choose_build(&call->frame, &call->request, call->variant, call->captures);
}

// In the order of lua/kokkos/jit/render/parameters.lua.
static bool pack_slots(const kk_call *on, kernel_call *call) {
  lua_State *L = call->frame.L;
  kk_element *const slots = call->launch.slots, *next = slots + KK_SLOT_RANGE;
  slots[KK_SLOT_KERNEL].integer = call->variant->id;
  slots[KK_SLOT_OUT].pointer = call->result_count ? kk_view_data(call->results[0]) : NULL;
  for (int d = 0; d < call->request.counts.rank; d++) {
    next++->integer = call->request.first[d];
    next++->integer = call->request.counts.extent[d];
  }
  for (int i = 1; i < call->result_count; i++)
    next++->pointer = kk_view_data(call->results[i]);
  for (int i = 0; i < call->variant->capture_count; i++) {
    const int index = call->captures + i;
    const kk_capture *capture = &call->variant->captures[i];
    if (!kk_has_room_for(capture, next - slots + (call->launch.team > 0), on->status))
      return false;
    if (kk_write_scalar(L, index, capture, call->request.is_single, next)) {
      next++;
    } else if (capture->expect == KK_A_MEMORY) {
      if (!kk_attach(on, L, call->variant, call->captures, i, &call->attachments, next++))
        return false;
    } else if (capture->expect == KK_A_VIEW) {
      const kk_view *view = kk_to_view(L, index);
      next++->pointer = kk_view_data(view);
      for (int d = 0; d < view->shape.rank; d++) {
        next++->integer = view->shape.extent[d];
        next++->integer = view->stride[d];
      }
    }
  }
  if (call->launch.team)
    next++->pointer = NULL;
  call->launch.slot_count = (int)(next - slots);
  return true;
}

static bool run_kernel(const kk_call *on, void *arguments) {
  kernel_call *call = arguments;
  for (int i = 0; i < call->result_count; i++) {
    const kk_view_plan plan = {call->variant->results[i], call->request.counts, KK_LAYOUT_RIGHT,
                               ""};
    kk_view_release(call->results[i]);
    if (!kk_view_create_uninitialized(on, &plan, call->results[i]))
      return false;
  }
  return kk_detach(on, &call->attachments,
                   pack_slots(on, call) && kk_compiled_run(on, &call->launch));
}

static bool is_located(const kk_request *request, int result) {
  return request->ops[request->op_count > 1 ? result : 0] >= KK_MINLOC;
}

// A place counts through the range, row-major. With nothing found, each index is 0.
static void push_place(const kernel_call *call, int64_t place) {
  int64_t index[KK_MAX_RANGE_RANK] = {0};
  for (int d = call->request.counts.rank - 1; d >= 0 && place != INT64_MAX; d--) {
    index[d] = call->request.first[d] + place % call->request.counts.extent[d];
    place /= call->request.counts.extent[d];
  }
  for (int d = 0; d < call->request.counts.rank; d++)
    lua_pushinteger(call->frame.L, index[d]);
}

static int push_totals(const kernel_call *call) {
  lua_State *L = call->frame.L;
  const int top = lua_gettop(L);
  const kk_element *next = call->launch.total;
  luaL_checkstack(L, KK_MAX_RESULTS * (KK_MAX_RANGE_RANK + 1), NULL);
  for (int i = 0; i < call->variant->result_count; i++) {
    const int is_complex = call->variant->paired >> i & 1;
    kk_push_element(L, is_complex ? KK_COMPLEX128 : call->variant->results[i], next);
    next += 1 + is_complex;
    i += is_complex;
    if (is_located(&call->request, i))
      push_place(call, next++->integer);
  }
  return lua_gettop(L) - top;
}

static int interpret(kernel_call *call) {
  lua_State *L = call->frame.L;
  if (!lua_isfunction(L, KK_FUNCTION))
    kk_refuse(&call->frame, KK_FUNCTION, "the kernel", "a function");
  const kk_space space = kk_space_option(&call->frame, KK_OPTIONS, KK_SPACE_COUNT);
  const int top = lua_gettop(L);
  kk_push_compiler_function(L, "interpret");
  lua_pushvalue(L, KK_FUNCTION);
  kk_push_request(L, &call->request);
  lua_pushvalue(L, KK_RANGE);
  lua_pushstring(L, kk_space_names[space]);
  lua_call(L, 4, LUA_MULTRET);
  return lua_gettop(L) - top;
}

static int launch(kernel_call *call, kk_kernel_kind kind) {
  kk_frame *frame = &call->frame;
  kk_element slots[KK_MAX_SLOTS];
  kk_read_request(frame, kind, &call->request);
  call->launch = (kk_launch){.label = frame->label, .counts = call->request.counts};
  if (kk_flag_option(frame, KK_OPTIONS, "interpret", frame->state->is_interpreting))
    return interpret(call);
  kk_build choices = find_variant(call);
  const kk_build *build = kk_load_build(frame, &call->request, call->variant, &choices);
  kk_prepare_attachments(frame, call->variant, call->captures, &call->attachments);
  call->launch.code = build->code;
  call->launch.team = build->team;
  if (kk_is_lone_warp(build->team, call->variant->scratch_bytes))
    call->launch.block_threads = build->team;
  call->launch.team_bytes = build->team_bytes;
  call->launch.has_copies = build->copied != 0;
  call->launch.slots = slots;
  call->launch.heavy = call->variant->heavy;
  call->launch.box = &frame->state->failure_boxes[kk_memory_of(frame->call.space)];
  for (int i = 0; kind == KK_REDUCE && i < call->variant->result_count; i++)
    call->launch.total_slots += 1 + is_located(&call->request, i);
  call->result_count = kind >= KK_VALUES ? call->variant->result_count : 0;
  for (int i = 0; i < call->result_count; i++)
    call->results[i] = kk_push_result(frame);
  frame->state->initialized[frame->call.space] = true;
  kk_run_before_failures(frame, run_kernel, call);
  kk_print_lines(frame, call->variant, &call->attachments);
  kk_check_late_failure(frame);
  if (call->launch.failure.kernel)
    kk_raise_failure(frame, &call->launch.failure);
  return kind == KK_REDUCE ? push_totals(call) : call->result_count;
}

static void begin_labelled(kernel_call *call, lua_State *L, const char *name) {
  if (lua_type(L, KK_LABEL) != LUA_TSTRING) {
    lua_pushnil(L);
    lua_insert(L, KK_LABEL);
  }
  kk_begin(&call->frame, L, name, KK_OPTIONS);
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
  const bool reduces = kk_option(&call.frame, KK_OPTIONS, "op");
  lua_settop(L, KK_OPTIONS);
  kk_read_request(&call.frame, reduces ? KK_REDUCE : KK_FOR, &call.request);
  kk_build choices = find_variant(&call);
  kk_push_source(&call.frame, call.variant, &choices);
  return 1;
}

// evaluate(kind, label, range, f, options, operands...): a view of each result of f over the range.
// For a map, the variant's `paired` comes first.
static int evaluate(lua_State *L) {
  kernel_call call;
  const kk_kernel_kind kind = (kk_kernel_kind)luaL_checkoption(L, 1, NULL, kk_kernel_kind_names);
  luaL_checkany(L, KK_OPTIONS + 1);
  lua_remove(L, 1);
  kk_begin(&call.frame, L, kind == KK_MAP ? "kk.map" : "kk.parallel_scan", KK_ANY_ARGUMENTS);
  call.variant = NULL;
  const int count = launch(&call, kind);
  if (kind != KK_MAP)
    return count;
  lua_pushinteger(L, call.variant ? call.variant->paired : 0);
  lua_insert(L, -count - 1);
  return count + 1;
}

static int set_loader(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  lua_setiuservalue(L, lua_upvalueindex(1), KK_COMPILER_LOADER);
  return 0;
}

// set_interpreting(flag): gives the one before. While it is set, kernels are interpreted by
// default.
static int set_interpreting(lua_State *L) {
  kk_state *state = lua_touserdata(L, lua_upvalueindex(1));
  const bool flag = lua_toboolean(L, 1);
  lua_pushboolean(L, state->is_interpreting);
  state->is_interpreting = flag;
  return 1;
}

const luaL_Reg kk_launch_functions[] = {{"parallel_for", parallel_for},
                                        {"parallel_reduce", parallel_reduce},
                                        {"source", source},
                                        {NULL, NULL}};

const luaL_Reg kk_launch_internals[] = {{"evaluate", evaluate},
                                        {"set_loader", set_loader},
                                        {"set_interpreting", set_interpreting},
                                        {NULL, NULL}};
