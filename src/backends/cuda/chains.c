#include "backends/cuda/chains.h"

#include "backends/cuda/driver.h"

#include <string.h>

enum { LONGEST = 16, SHORTEST = 4, MOST_CHAINS = 256, MOST_TRIED = 2048 };

// Building a graph takes about as long as launching its kernels three times.
enum { SIGHTINGS_FOR_A_GRAPH = 4 };

typedef struct {
  void *function;
  kk_launch_grid grid;
  size_t bytes;
  _Alignas(16) char parameters[KK_MOST_HELD_BYTES];
} launch;

// A graph takes new parameters quickly, but new functions slowly, so each serves one sequence.
typedef struct {
  uint64_t hash, last_seen;
  int length, sightings;
  void *graph, *executable, *nodes[LONGEST];
} chain;

static launch held[LONGEST];
static int held_count;
static void *held_stream;
static chain chains[MOST_CHAINS];

// A function's first launch may fail for want of memory, so only those in this set are held.
static void *tried[2 * MOST_TRIED];
static int tried_count;

static uint64_t mixed(uint64_t hash, const void *function) {
  return (hash + (uintptr_t)function) * 0x9e3779b97f4a7c15U;
}

// Where it is, or would go.
static void **place_among_tried(const void *function) {
  size_t place = mixed(0, function) >> 32;
  while (tried[place %= sizeof tried / sizeof *tried] && tried[place] != function)
    place++;
  return &tried[place];
}

// The driver frees a graph that is running once it has ended.
static void forget(chain *old) {
  if (old->executable)
    kk_cuda.destroy_executable(old->executable);
  if (old->graph)
    kk_cuda.destroy_graph(old->graph);
  *old = (chain){0};
}

// A new one takes the place of the one that was seen longest ago.
static chain *chain_for(const launch *first, int length) {
  static uint64_t now;
  uint64_t hash = 0;
  for (int i = 0; i < length; i++)
    hash = mixed(hash, first[i].function);
  chain *found = chains, *oldest = chains;
  for (; found < chains + MOST_CHAINS && (found->hash != hash || found->length != length); found++)
    oldest = found->last_seen < oldest->last_seen ? found : oldest;
  if (found == chains + MOST_CHAINS) {
    forget(found = oldest);
    found->hash = hash;
    found->length = length;
  }
  found->last_seen = ++now;
  return found;
}

// Adds the node, or changes it once the graph has been built.
static bool set_node(chain *into, int place, launch *from) {
  void *extra[] = KK_CUDA_PARAMETER_BUFFER(from->parameters, &from->bytes);
  const kk_cuda_kernel_node node = {from->function, from->grid, .extra = extra};
  if (into->executable)
    return kk_cuda.change_kernel_node(into->executable, into->nodes[place], &node) == 0;
  void *const *previous = place > 0 ? &into->nodes[place - 1] : NULL;
  return kk_cuda.add_kernel_node(&into->nodes[place], into->graph, previous, place > 0, &node) == 0;
}

// Gives false, having launched nothing, if the chain is too new or the driver cannot do it.
static bool send_as_graph(launch *first, int length) {
  chain *own = chain_for(first, length);
  if (!own->executable && ++own->sightings < SIGHTINGS_FOR_A_GRAPH)
    return false;
  bool sent = own->executable || kk_cuda.create_graph(&own->graph, 0) == 0;
  for (int i = 0; sent && i < length; i++)
    sent = set_node(own, i, &first[i]);
  sent = sent && (own->executable || kk_cuda.build_graph(&own->executable, own->graph, 0) == 0) &&
         kk_cuda.launch_graph(own->executable, held_stream) == 0;
  if (!sent)
    forget(own);
  return sent;
}

// In chains of a few lengths, so that a loop's come back however it is cut.
bool kk_cuda_send_held(kk_status *status) {
  int sent = 0;
  for (int length = LONGEST; length >= SHORTEST; length /= 2)
    if (held_count - sent >= length) {
      if (!send_as_graph(&held[sent], length))
        break;
      sent += length;
    }
  const launch *next = held + sent, *const beyond = held + held_count;
  held_count = 0;
  kk_status why;
  for (; next < beyond; next++)
    if (!kk_cuda_queue(next->function, &next->grid, held_stream, next->parameters, next->bytes,
                       &why))
      return why.code == KK_GPU_LOST
                 ? kk_fail(status, KK_GPU_LOST, "%s", why.message)
                 : kk_fail(status, KK_GPU_LOST,
                           "an earlier launch failed (%.700s); " KK_GPU_LOST_TEXT, why.message);
  return true;
}

bool kk_cuda_launch_or_hold(const kk_call *call, void *function, const kk_launch_grid *grid,
                            void *stream, const void *parameters, size_t bytes) {
  void **known = call->is_one_of_many ? place_among_tried(function) : NULL;
  const bool holds = known && *known;
  if ((!holds || held_count == LONGEST) && !kk_cuda_send_held(call->status))
    return false;
  if (holds) {
    launch *last = &held[held_count++];
    last->function = function;
    last->grid = *grid;
    last->bytes = bytes;
    memcpy(last->parameters, parameters, bytes);
    held_stream = stream;
    return true;
  }
  if (!kk_cuda_queue(function, grid, stream, parameters, bytes, call->status))
    return false;
  if (known && tried_count < MOST_TRIED) {
    *known = function;
    tried_count++;
  }
  return true;
}

void kk_cuda_forget_chains(void) {
  for (chain *each = chains; each < chains + MOST_CHAINS; each++)
    forget(each);
  memset(tried, 0, sizeof tried);
  tried_count = 0;
}
