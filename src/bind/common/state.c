#include "bind/common/state.h"

#include "device/pool.h"
#include "fusion/run.h"
#include "runtime/foreign.h"

#include <stdlib.h>
#include <string.h>

static const char registry_key = 0;

static void revoke(kk_lease *lease) {
  if (!lease->buffer)
    return;
  lease->previous->next = lease->next;
  lease->next->previous = lease->previous;
  const bool outlives = lease->buffer->deferred.references > 0;
  kk_buffer_release(lease->buffer);
  if (outlives)
    kk_note_if_pinned(kk_queue_of(lease->state, lease->space), lease->buffer);
  lease->buffer = NULL;
}

kk_lease *kk_lease_open(kk_state *state, kk_buffer *buffer, kk_space space) {
  kk_lease *lease = state->spare_leases, *head = &state->leases;
  if (lease) {
    state->spare_leases = lease->next;
    state->spare_lease_count--;
  } else {
    lease = malloc(sizeof *lease);
  }
  if (lease) {
    *lease = (kk_lease){state, buffer, space, 1, head, head->next};
    head->next = head->next->previous = lease;
    state->initialized[space] = true;
    state->has_used[kk_memory_of(space)] = true;
  }
  return lease;
}

// Leases come and go in bursts, which malloc is slow at.
void kk_lease_drop(kk_lease *lease) {
  enum { MOST_SPARE = 1024 };
  if (!lease || --lease->views > 0)
    return;
  kk_state *state = lease->state;
  revoke(lease);
  if (state->closed || state->spare_lease_count == MOST_SPARE) {
    free(lease);
    return;
  }
  lease->next = state->spare_leases;
  state->spare_leases = lease;
  state->spare_lease_count++;
}

void kk_state_finalize(kk_state *state, kk_space space) {
  const bool all = space == KK_SPACE_COUNT;
  for (kk_lease *lease = state->leases.next; lease != &state->leases; lease = lease->next)
    if (all || lease->space == space)
      revoke(lease);
  // The host's queue serves two spaces.
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    if (all || (memory == kk_memory_of(space) && !kk_is_on_host(space)))
      kk_queue_clear(&state->queues[memory]);
  for (kk_space each = 0; each < KK_SPACE_COUNT; each++)
    if (state->initialized[each] && (all || each == space)) {
      state->initialized[each] = false;
      kk_pool_trim(kk_memory_of(each));
    }
  if (all)
    state->first_guard = 0;
}

// Leaving the old stream fails only when the device is lost.
void kk_state_use_stream(kk_state *state, kk_space space, void *stream) {
  kk_status ignored;
  const kk_call call = {.space = space, .status = &ignored};
  void **own = &state->caller.streams[kk_memory_of(space)];
  if (*own && *own != stream)
    (void)KK_DEVICE(&call, vacate, *own);
  *own = stream;
}

int kk_push_state_table(lua_State *L, int which) {
  if (lua_getiuservalue(L, lua_upvalueindex(1), which) == LUA_TTABLE)
    return lua_gettop(L);
  lua_pop(L, 1);
  lua_newtable(L);
  if (which == KK_CODE_BY_FUNCTION || which == KK_VARIANTS_BY_ID) {
    lua_createtable(L, 0, 1);
    lua_pushstring(L, which == KK_CODE_BY_FUNCTION ? "k" : "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
  }
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, lua_upvalueindex(1), which);
  return lua_gettop(L);
}

static int close_state(lua_State *L) {
  kk_state *state = lua_touserdata(L, lua_upvalueindex(1));
  kk_state_finalize(state, KK_SPACE_COUNT);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    kk_queue_close(&state->queues[memory]);
    kk_failure_box_close(memory, &state->failure_boxes[memory]);
    kk_state_use_stream(state, kk_space_of(memory), NULL);
  }
  for (kk_lease *lease = state->spare_leases; lease; lease = state->spare_leases) {
    state->spare_leases = lease->next;
    free(lease);
  }
  state->closed = true;
  return 0;
}

static kk_fusion_mode fusion_mode(void) {
  const char *setting = getenv("KK_FUSE");
  if (setting && strcmp(setting, "0") == 0)
    return KK_FUSION_OFF;
  return setting && strcmp(setting, "compile") == 0 ? KK_FUSION_ALWAYS_COMPILES : KK_FUSION_ON;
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
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    state->queues[memory].mode = fusion_mode();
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
  state->least_heap = lua_gc(L, LUA_GCCOUNT);
  for (kk_memory memory = 0; memory <= KK_MEMORY_COUNT; memory++)
    state->least_used[memory] = used_in(memory);
}

// Lua's own heap adds to the slack, since a collection takes time in proportion to it.
bool kk_collect_if_due(lua_State *L, kk_state *state) {
  for (kk_memory memory = 0; memory <= KK_MEMORY_COUNT; memory++) {
    size_t used = used_in(memory), *least = &state->least_used[memory];
    if (used < *least)
      *least = used;
    size_t due = 2 * *least + KK_COLLECTION_SLACK;
    if (used >= due && lua_gc(L, LUA_GCISRUNNING) == 1 &&
        used >= due + 1024 * (size_t)lua_gc(L, LUA_GCCOUNT)) {
      kk_collect(L, state);
      return true;
    }
  }
  return false;
}
