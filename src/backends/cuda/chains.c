#include "backends/cuda/chains.h"

#include "backends/cuda/driver.h"
#include "backends/cuda/stream.h"

#include <string.h>

enum { LONGEST = 16, SHORTEST = 4, MOST_CHAINS = 256 };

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
static chain chains[MOST_CHAINS];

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
    hash = (hash + (uintptr_t)first[i].function) * 0x9e3779b97f4a7c15U;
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
         kk_cuda.launch_graph(own->executable, kk_cuda_stream()) == 0;
  if (!sent)
    forget(own);
  return sent;
}

static bool send_alone(launch *one, kk_status *status) {
  return kk_cuda_queue(one->function, &one->grid, kk_cuda_stream(), one->parameters, one->bytes,
                       status);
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
  while (sent < held_count && send_alone(&held[sent], status))
    sent++;
  held_count -= sent;
  memmove(held, held + sent, (size_t)held_count * sizeof *held);
  return held_count == 0;
}

bool kk_cuda_launch_or_hold(const kk_call *call, void *function, const kk_launch_grid *grid,
                            const void *parameters, size_t bytes) {
  if ((!call->is_one_of_many || held_count == LONGEST) && !kk_cuda_send_held(call->status))
    return false;
  if (!call->is_one_of_many)
    return kk_cuda_queue(function, grid, call->stream ? call->stream : kk_cuda_stream(),
                         (void *)parameters, bytes, call->status);
  launch *last = &held[held_count++];
  last->function = function;
  last->grid = *grid;
  last->bytes = bytes;
  memcpy(last->parameters, parameters, bytes);
  return true;
}

void kk_cuda_forget_chains(void) {
  for (chain *each = chains; each < chains + MOST_CHAINS; each++)
    forget(each);
}
