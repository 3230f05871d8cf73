// CUDA streams and events.
//
// A stream is of the kind that CUDA orders with its default stream, where all the views' own work
// runs. So each waits for the other's earlier work, while two of these run side by side.
#include "bind/arguments.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "bind/variant.h"
#include "core/runtime.h"
#include "sys/cuda_api.h"

#include <stdlib.h>

typedef struct {
  void *handle;
  bool recorded;
} event;

// For a driver call that needs nothing from Lua's heap.
#define DRIVE(frame, request)                                                                      \
  ((frame)->call.space = KK_CUDA,                                                                  \
   kk_check(frame, KK_ON_DEVICE(&(frame)->call, kk_cuda_check(request, &(frame)->status))))

static void *begin_method(kk_frame *frame, lua_State *L, const char *name, int arguments,
                          const kk_resource_type *type) {
  kk_begin(frame, L, name, arguments);
  return kk_check_resource(frame, 1, "self", type);
}

static int give_self(const kk_frame *frame) {
  kk_check_late_failure(frame);
  lua_settop(frame->L, 1);
  return 1;
}

static int push_whether_done(kk_frame *frame, int (*query)(void *), void *handle) {
  int state = 0;
  DRIVE(frame, (state = query(handle)) == KK_CUDA_NOT_READY ? 0 : state);
  lua_pushboolean(frame->L, state == 0);
  return 1;
}

void *kk_stream_option(const kk_frame *frame, int options) {
  const int index = kk_option(frame, options, "stream");
  return index ? kk_check_resource(frame, index, "stream", &kk_stream_type) : NULL;
}

static bool create_stream(const kk_call *call, void *stream) {
  return KK_ON_DEVICE(call, kk_cuda_check(kk_cuda.create_stream(stream, 0), call->status));
}

static int new_stream(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.stream", 1);
  kk_check_options(&frame, 1, kk_no_options);
  void **stream = kk_push_resource(&frame, &kk_stream_type);
  frame.call.space = KK_CUDA;
  kk_run_on_top(&frame, 0, create_stream, stream);
  return 1;
}

// Waits, so that the pool need not care for the work of streams that are gone.
static void release_stream(void *stream) {
  kk_status ignored;
  const kk_call call = {.space = KK_CUDA, .status = &ignored};
  (void)KK_ON_DEVICE(&call, kk_cuda_check(kk_cuda.synchronize_stream(stream), &ignored) &&
                                kk_cuda_check(kk_cuda.destroy_stream(stream), &ignored));
}

static int synchronize_stream(lua_State *L) {
  kk_frame frame;
  void *stream = begin_method(&frame, L, "stream:synchronize", 1, &kk_stream_type);
  DRIVE(&frame, kk_cuda.synchronize_stream(stream));
  return give_self(&frame);
}

static int stream_is_done(lua_State *L) {
  kk_frame frame;
  void *stream = begin_method(&frame, L, "stream:is_done", 1, &kk_stream_type);
  return push_whether_done(&frame, kk_cuda.query_stream, stream);
}

static int wait_for_event(lua_State *L) {
  kk_frame frame;
  void *stream = begin_method(&frame, L, "stream:wait", 2, &kk_stream_type);
  const event *awaited = kk_check_resource(&frame, 2, "the event", &kk_event_type);
  DRIVE(&frame, kk_cuda.wait_for_event(stream, awaited->handle, 0));
  return give_self(&frame);
}

static int stream_pointer(lua_State *L) {
  kk_frame frame;
  lua_pushlightuserdata(L, begin_method(&frame, L, "stream:pointer", 1, &kk_stream_type));
  return 1;
}

static int new_event(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.event", 1);
  kk_check_options(&frame, 1, kk_no_options);
  void **place = kk_push_resource(&frame, &kk_event_type);
  event *made = *place = calloc(1, sizeof *made);
  if (!made)
    kk_raise(&frame, "out of memory");
  DRIVE(&frame, kk_cuda.create_event(&made->handle, 0));
  return 1;
}

static void release_event(void *object) {
  kk_status ignored;
  const kk_call call = {.space = KK_CUDA, .status = &ignored};
  event *released = object;
  if (released->handle)
    (void)KK_ON_DEVICE(&call, kk_cuda_check(kk_cuda.destroy_event(released->handle), &ignored));
  free(released);
}

static int record(lua_State *L) {
  kk_frame frame;
  event *self = begin_method(&frame, L, "event:record", 2, &kk_event_type);
  void *stream =
      lua_isnil(L, 2) ? NULL : kk_check_resource(&frame, 2, "the stream", &kk_stream_type);
  DRIVE(&frame, kk_cuda.record_event(self->handle, stream));
  self->recorded = true;
  return give_self(&frame);
}

static int synchronize_event(lua_State *L) {
  kk_frame frame;
  const event *self = begin_method(&frame, L, "event:synchronize", 1, &kk_event_type);
  DRIVE(&frame, kk_cuda.synchronize_event(self->handle));
  return give_self(&frame);
}

static int event_is_done(lua_State *L) {
  kk_frame frame;
  const event *self = begin_method(&frame, L, "event:is_done", 1, &kk_event_type);
  return push_whether_done(&frame, kk_cuda.query_event, self->handle);
}

static int elapsed(lua_State *L) {
  kk_frame frame;
  const event *start = begin_method(&frame, L, "event:elapsed", 2, &kk_event_type);
  const event *end = kk_check_resource(&frame, 2, "the later event", &kk_event_type);
  if (!start->recorded || !end->recorded)
    kk_raise(&frame, "%s has not been recorded", start->recorded ? "the later event" : "self");
  float milliseconds = 0;
  DRIVE(&frame, kk_cuda.synchronize_event(start->handle));
  DRIVE(&frame, kk_cuda.synchronize_event(end->handle));
  DRIVE(&frame, kk_cuda.elapsed(&milliseconds, start->handle, end->handle));
  kk_check_late_failure(&frame);
  lua_pushnumber(L, milliseconds / 1e3);
  return 1;
}

static int event_pointer(lua_State *L) {
  kk_frame frame;
  const event *self = begin_method(&frame, L, "event:pointer", 1, &kk_event_type);
  lua_pushlightuserdata(L, self->handle);
  return 1;
}

static const luaL_Reg stream_methods[] = {{"synchronize", synchronize_stream},
                                          {"is_done", stream_is_done},
                                          {"wait", wait_for_event},
                                          {"pointer", stream_pointer},
                                          {NULL, NULL}};

static const luaL_Reg event_methods[] = {
    {"record", record},   {"synchronize", synchronize_event}, {"is_done", event_is_done},
    {"elapsed", elapsed}, {"pointer", event_pointer},         {NULL, NULL},
};

const kk_resource_type kk_stream_type = {.name = "kokkos.stream",
                                         .noun = "stream",
                                         .release = release_stream,
                                         .methods = stream_methods};
const kk_resource_type kk_event_type = {.name = "kokkos.event",
                                        .noun = "CUDA event",
                                        .release = release_event,
                                        .methods = event_methods};

const luaL_Reg kk_stream_functions[] = {{"stream", new_stream}, {"event", new_event}, {NULL, NULL}};
