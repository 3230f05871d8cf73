// The userdata behind a view, and how operations on views are run.
//
// Anything that allocates Lua memory may run a finalizer, and that may close any view. So a binding
// reads its arguments, pushes its results, and only then hands the work to kk_run, which checks
// every view on the stack once more and touches no Lua memory until the work is done.
#ifndef KK_BIND_HANDLE_H
#define KK_BIND_HANDLE_H

#include "bind/frame.h"
#include "core/view.h"

#define KK_VIEW_TYPE "kokkos.view"

bool kk_is_view(lua_State *L, int index);
const kk_view *kk_to_view(lua_State *L, int index); // NULL unless it is an open view

// Raises unless the value is an open view. Its `buffer` lasts only until Lua next allocates.
const kk_view *kk_check_view(const kk_frame *frame, int index, const char *what);

// Does nothing to a closed view, or to another value.
void kk_close_view(lua_State *L, int index);

// Pushes a view of the same memory as the one at `parent`, and gives its description to change.
kk_view *kk_push_derived(const kk_frame *frame, int parent);

// Pushes a closed view for an operation to create; kk_run then opens it, or releases it if the
// operation fails.
kk_view *kk_push_result(const kk_frame *frame);

// Pops a value for the view to keep alive.
void kk_set_owner(lua_State *L, int view);

// Makes the view on top of the stack keep alive what the one at `parent` does.
void kk_share_owner(lua_State *L, int parent);

typedef bool (*kk_operation)(const kk_call *call, void *arguments);

// Collects garbage when that is due, and collects and tries again when memory runs out. Gives false
// if something could not be opened; every other failure raises.
bool kk_run(kk_frame *frame, kk_operation operation, void *arguments);

// For a step on the way, which uses only the top `count` values of the stack. A call with many
// arguments can then take a step for each in linear time. A step that uses none is not profiled.
void kk_run_on_top(kk_frame *frame, int count, kk_operation operation, void *arguments);

// After kk_run has given false: nil, the message and the error's number, as io.open gives.
int kk_push_cannot_open(const kk_frame *frame);

// Raises unless the host has room for Lua values of this many bytes.
void kk_reserve(kk_frame *frame, double bytes);

#endif
