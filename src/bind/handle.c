#include "bind/handle.h"

#include "bind/arguments.h"
#include "bind/resource.h"
#include "bind/variant.h"
#include "core/pool.h"
#include "core/profile.h"
#include "core/progress.h"
#include "core/runtime.h"

#include <lauxlib.h>

typedef struct {
  const void *tag; // a metatable could be put on any userdata; this cannot
  kk_lease *lease;
  bool pending; // a result whose buffer, if it has one, no lease has taken over yet
  kk_view view;
} handle;

static const char view_tag = 0;

static handle *to_handle(lua_State *L, int index) {
  handle *found = lua_touserdata(L, index);
  return found && lua_rawlen(L, index) == sizeof *found && found->tag == &view_tag ? found : NULL;
}

static bool is_open(const handle *view) { return view->lease && view->lease->buffer; }

bool kk_is_view(lua_State *L, int index) { return to_handle(L, index) != NULL; }

const kk_view *kk_to_view(lua_State *L, int index) {
  const handle *found = to_handle(L, index);
  return found && is_open(found) ? &found->view : NULL;
}

static handle *check_handle(const kk_frame *frame, int index, const char *what) {
  handle *found = to_handle(frame->L, index);
  if (!found && lua_istable(frame->L, index)) {
    kk_check_not_text(frame, index, what);
    kk_raise(frame, "%s must be a view, not a table (kk.from makes one)", what);
  }
  if (!found)
    kk_refuse(frame, index, what, "a view");
  if (!is_open(found))
    kk_raise(frame, "%s is a closed view%s", what, found->lease ? " (kk.finalize closed it)" : "");
  return found;
}

const kk_view *kk_check_view(const kk_frame *frame, int index, const char *what) {
  return &check_handle(frame, index, what)->view;
}

void kk_close_view(lua_State *L, int index) {
  handle *found = to_handle(L, index);
  if (!found)
    return;
  if (found->pending)
    kk_view_release(&found->view);
  kk_lease_drop(found->lease);
  found->lease = NULL;
  found->pending = false;
  index = lua_absindex(L, index);
  lua_pushnil(L);
  kk_set_owner(L, index);
}

static handle *push_handle(const kk_frame *frame) {
  if (frame->state->closed)
    kk_raise(frame, "the Lua state is closing");
  handle *made = lua_newuserdatauv(frame->L, sizeof *made, 1);
  made->tag = &view_tag;
  made->lease = NULL;
  made->pending = false;
  luaL_setmetatable(frame->L, KK_VIEW_TYPE);
  return made;
}

kk_view *kk_push_derived(const kk_frame *frame, int parent) {
  handle *made = push_handle(frame);
  *made = *check_handle(frame, parent, "self");
  made->lease->views++;
  kk_share_owner(frame->L, parent);
  return &made->view;
}

kk_view *kk_push_result(const kk_frame *frame) {
  handle *made = push_handle(frame);
  made->pending = true;
  made->view = (kk_view){0};
  return &made->view;
}

void kk_set_owner(lua_State *L, int view) { lua_setiuservalue(L, view, 1); }

void kk_share_owner(lua_State *L, int parent) {
  lua_getiuservalue(L, parent, 1);
  kk_set_owner(L, -2);
}

// Gives whether a result is waiting to be made.
static bool check_still_open(const kk_frame *frame, int first) {
  bool has_result = false;
  for (int index = lua_gettop(frame->L); index >= first; index--) {
    if (lua_type(frame->L, index) != LUA_TUSERDATA)
      continue;
    const handle *found = to_handle(frame->L, index);
    if (!found)
      kk_check_not_closed(frame, index);
    else if (!found->pending && !is_open(found))
      check_handle(frame, index, "an argument");
    has_result |= found && found->pending;
  }
  return has_result;
}

static void open_results(const kk_frame *frame, int first) {
  for (int index = lua_gettop(frame->L); index >= first; index--) {
    handle *found = to_handle(frame->L, index);
    if (!found || !found->pending || !found->view.buffer)
      continue;
    found->lease = kk_lease_open(frame->state, found->view.buffer, found->view.space);
    if (!found->lease)
      kk_raise(frame, "out of memory");
    found->pending = false;
  }
}

static void discard_results(const kk_frame *frame, int first) {
  for (int index = lua_gettop(frame->L); index >= first; index--) {
    handle *found = to_handle(frame->L, index);
    if (found && found->pending)
      kk_view_release(&found->view);
  }
}

// Waits for the devices, so that the time is the work's and not its queueing's.
static void record_time(const kk_frame *frame, double started) {
  for (kk_space space = KK_CUDA; space < KK_SPACE_COUNT; space++)
    kk_check(frame, (space == KK_CUDA && frame->state->knows_gpu_is_lost) ||
                        kk_runtime_fence(&(kk_call){.space = space, .status = frame->call.status}));
  kk_profile_record(frame->label, kk_now() - started);
}

// The pool's blocks go back too, since the driver and libraries allocate for themselves.
static void make_room(const kk_frame *frame) {
  kk_collect(frame->L, frame->state);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    kk_pool_trim(memory);
}

static bool run(kk_frame *frame, int first, bool is_timed, kk_operation operation,
                void *arguments) {
  kk_collect_if_due(frame->L, frame->state);
  const double started = is_timed && kk_profiling() ? kk_now() : 0;
  bool has_result = false;
  for (bool is_retry = false;; is_retry = true) {
    has_result = check_still_open(frame, first);
    kk_progress_begin();
    const bool succeeded = operation(&frame->call, arguments);
    kk_progress_end();
    if (succeeded)
      break;
    discard_results(frame, first);
    if (frame->status.code == KK_CANNOT_OPEN)
      return false;
    if (frame->status.code != KK_NO_MEMORY || is_retry)
      kk_raise_status(frame);
    make_room(frame);
  }
  if (has_result)
    open_results(frame, first);
  frame->state->has_used_gpu |= frame->call.space == KK_CUDA;
  if (started > 0)
    record_time(frame, started);
  kk_check_late_failure(frame);
  return true;
}

bool kk_run(kk_frame *frame, kk_operation operation, void *arguments) {
  return run(frame, 1, true, operation, arguments);
}

void kk_run_on_top(kk_frame *frame, int count, kk_operation operation, void *arguments) {
  run(frame, lua_gettop(frame->L) - count + 1, count > 0, operation, arguments);
}

int kk_push_cannot_open(const kk_frame *frame) {
  luaL_pushfail(frame->L);
  lua_pushstring(frame->L, frame->status.message);
  lua_pushinteger(frame->L, frame->status.system_error);
  return 3;
}

static bool has_room(const kk_call *call, void *bytes) {
  return kk_host_has_room(*(double *)bytes, call->status);
}

void kk_reserve(kk_frame *frame, double bytes) { kk_run_on_top(frame, 0, has_room, &bytes); }
