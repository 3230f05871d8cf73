#include "bind/common/handle.h"

#include "bind/common/arguments.h"
#include "runtime/copy.h"

#include <lauxlib.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  const void *tag; // a metatable could be put on any userdata; this cannot
  kk_lease *lease;
  bool pending; // a result whose buffer, if it has one, no lease has taken over yet
  bool can_own; // it has a user value, for an owner; without, it is quicker to collect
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

const kk_view *kk_check_unsettled(const kk_frame *frame, int index, const char *what) {
  return &check_handle(frame, index, what)->view;
}

void kk_check_still_open(const kk_frame *frame, const kk_view *view) {
  if (!is_open((const handle *)((const char *)view - offsetof(handle, view))))
    kk_raise(frame, "an argument is a closed view");
}

void kk_settle(const kk_frame *frame, const kk_view *view, kk_purpose purpose) {
  kk_check_still_open(frame, view);
  if (purpose == KK_TO_READ    ? kk_can_be_read(view->buffer)
      : purpose == KK_TO_WRITE ? kk_can_be_written(view->buffer)
                               : !view->buffer->is_private)
    return;
  kk_settle_buffer(frame, view->buffer, purpose);
  kk_check_still_open(frame, view);
}

const kk_view *kk_check_any_view(const kk_frame *frame, int index, const char *what) {
  const kk_view *view = kk_check_unsettled(frame, index, what);
  if (!kk_can_be_read(view->buffer))
    kk_settle(frame, view, KK_TO_READ);
  return view;
}

void kk_check_not_complex(const kk_frame *frame, kk_dtype dtype, const char *what) {
  if (kk_is_complex(dtype))
    kk_raise(frame, "%s %s complex, and this takes only real numbers: %s", what,
             what[strlen(what) - 1] == 's' ? "are" : "is", KK_ADVICE_FOR_COMPLEX);
}

const kk_view *kk_check_view(const kk_frame *frame, int index, const char *what) {
  const kk_view *view = kk_check_any_view(frame, index, what);
  kk_check_not_complex(frame, view->dtype, what);
  return view;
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
  if (!found->can_own)
    return;
  index = lua_absindex(L, index);
  lua_pushnil(L);
  kk_set_owner(L, index);
}

static handle *push_handle(const kk_frame *frame, bool can_own) {
  if (frame->state->closed)
    kk_raise(frame, "the Lua state is closing");
  handle *made = lua_newuserdatauv(frame->L, sizeof *made, can_own);
  made->can_own = can_own;
  made->tag = &view_tag;
  made->lease = NULL;
  made->pending = false;
  lua_rawgeti(frame->L, LUA_REGISTRYINDEX, frame->state->view_metatable);
  lua_setmetatable(frame->L, -2);
  return made;
}

kk_view *kk_push_derived(const kk_frame *frame, int parent) {
  const handle *source = check_handle(frame, parent, "self");
  handle *made = push_handle(frame, source->can_own);
  *made = is_open(source) ? *source : *check_handle(frame, parent, "self");
  made->lease->views++;
  if (made->can_own)
    kk_share_owner(frame->L, parent);
  return &made->view;
}

static kk_view *push_result(const kk_frame *frame, bool can_own) {
  handle *made = push_handle(frame, can_own);
  made->pending = true;
  made->view = (kk_view){0};
  return &made->view;
}

kk_view *kk_push_result(const kk_frame *frame) { return push_result(frame, false); }
kk_view *kk_push_borrowing_result(const kk_frame *frame) { return push_result(frame, true); }

void kk_set_owner(lua_State *L, int view) { lua_setiuservalue(L, view, 1); }

void kk_share_owner(lua_State *L, int parent) {
  lua_getiuservalue(L, parent, 1);
  kk_set_owner(L, -2);
}

bool kk_is_pending(lua_State *L, int index) {
  const handle *found = to_handle(L, index);
  return found && found->pending;
}

void kk_open_results(const kk_frame *frame, int first) {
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

void kk_discard_results(const kk_frame *frame, int first) {
  for (int index = lua_gettop(frame->L); index >= first; index--) {
    handle *found = to_handle(frame->L, index);
    if (found && found->pending)
      kk_view_release(&found->view);
  }
}
