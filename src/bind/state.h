// What the module keeps for each Lua state. Every function has it as its first upvalue.
#ifndef KK_BIND_STATE_H
#define KK_BIND_STATE_H

#include "core/compiled.h"

#include <lua.h>

// A state's one reference to a buffer, shared by all views of it in one space. Revoking a lease
// closes those views without our having to keep track of them.
typedef struct kk_lease {
  kk_buffer *buffer; // NULL once revoked
  kk_space space;
  size_t views;
  struct kk_lease *previous, *next;
} kk_lease;

typedef struct {
  lua_State *main_thread;
  kk_lease leases; // the head of a ring
  bool closed;
  bool initialized[KK_SPACE_COUNT];
  bool has_used_gpu, knows_gpu_is_lost;
  bool has_default;
  kk_space default_space;
  lua_Integer guards_issued, first_guard; // first_guard is 0 when no guard would finalize
  size_t least_used[KK_MEMORY_COUNT + 1]; // since the last collection; the last is lent memory
  kk_failure_box failure_boxes[KK_MEMORY_COUNT];
  lua_Integer last_ticket; // see kk_ticket_for
} kk_state;

// Its user values are variant.c's.
enum { KK_STATE_VALUES = 5 };

// Pushes the state, making it the first time.
kk_state *kk_push_state(lua_State *L);

// Takes over the caller's reference to the buffer, unless it gives NULL for want of memory.
kk_lease *kk_lease_open(kk_state *state, kk_buffer *buffer, kk_space space);
void kk_lease_drop(kk_lease *lease);

// Revokes every lease in the space, or in all for KK_SPACE_COUNT.
void kk_state_finalize(kk_state *state, kk_space space);

// The collector sees only a view's small handle, so these tell it of the memory behind.
void kk_collect_if_due(lua_State *L, kk_state *state);
void kk_collect(lua_State *L, kk_state *state);

#endif
