#include "bind/state.h"

#include "core/foreign.h"
#include "core/pool.h"

#include <stdlib.h>

// Growth below this is not worth a full collection.
enum { COLLECTION_SLACK = 32 << 20 };

static const char registry_key = 0;

static void revoke(kk_lease *lease) {
  if (!lease->buffer)
    return;
  lease->previous->next = lease->next;
  lease->next->previous = lease->previous;
  kk_buffer_release(lease->buffer);
  lease->buffer = NULL;
}

kk_lease *kk_lease_open(kk_state *state, kk_buffer *buffer, kk_space space) {
  kk_lease *lease = malloc(sizeof *lease), *head = &state->leases;
  if (lease) {
    *lease = (kk_lease){buffer, space, 1, head, head->next};
    head->next = head->next->previous = lease;
    state->initialized[space] = true;
    state->has_used_gpu |= space == KK_CUDA;
  }
  return lease;
}

void kk_lease_drop(kk_lease *lease) {
  if (lease && --lease->views == 0) {
    revoke(lease);
    free(lease);
  }
}

void kk_state_finalize(kk_state *state, kk_space space) {
  const bool all = space == KK_SPACE_COUNT;
  for (kk_lease *lease = state->leases.next; lease != &state->leases; lease = lease->next)
    if (all || lease->space == space)
      revoke(lease);
  for (kk_space each = 0; each < KK_SPACE_COUNT; each++)
    if (state->initialized[each] && (all || each == space)) {
      state->initialized[each] = false;
      kk_pool_trim(kk_memory_of(each));
    }
  if (all)
    state->first_guard = 0;
}

static int close_state(lua_State *L) {
  kk_state *state = lua_touserdata(L, lua_upvalueindex(1));
  kk_state_finalize(state, KK_SPACE_COUNT);
  for (kk_space space = KK_CUDA; space < KK_SPACE_COUNT; space++)
    kk_failure_box_close(space, &state->failure_boxes[kk_memory_of(space)]);
  state->closed = true;
  return 0;
}

kk_state *kk_push_state(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &registry_key) == LUA_TUSERDATA)
    return lua_touserdata(L, -1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *main_thread = lua_tothread(L, -1);
  lua_pop(L, 2);
  kk_state *state = lua_newuserdatauv(L, sizeof *state, KK_STATE_VALUES);
  *state = (kk_state){.main_thread = main_thread};
  state->leases.previous = state->leases.next = &state->leases;
  lua_createtable(L, 0, 1);
  lua_pushvalue(L, -2);
  lua_pushcclosure(L, close_state, 1);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
  return state;
}

static size_t used_in(kk_memory memory) {
  size_t used = memory == KK_MEMORY_COUNT ? kk_lent_bytes() : 0;
  for (kk_space space = 0; space < KK_SPACE_COUNT; space++)
    used += kk_memory_of(space) == memory ? kk_buffer_usage(space).used : 0;
  return used;
}

// A full collection, since a step frees nothing in generational mode.
void kk_collect(lua_State *L, kk_state *state) {
  lua_gc(L, LUA_GCCOLLECT);
  for (kk_memory memory = 0; memory <= KK_MEMORY_COUNT; memory++)
    state->least_used[memory] = used_in(memory);
}

// Lua's own heap adds to the slack, since a collection takes time in proportion to it.
void kk_collect_if_due(lua_State *L, kk_state *state) {
  for (kk_memory memory = 0; memory <= KK_MEMORY_COUNT; memory++) {
    size_t used = used_in(memory), *least = &state->least_used[memory];
    if (used < *least)
      *least = used;
    size_t due = 2 * *least + COLLECTION_SLACK;
    if (used >= due && lua_gc(L, LUA_GCISRUNNING) == 1 &&
        used >= due + 1024 * (size_t)lua_gc(L, LUA_GCCOUNT))
      kk_collect(L, state);
  }
}
