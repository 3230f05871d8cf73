// The work that one Lua state has deferred on one device, in the order in which it was asked for.
//
// A node either produces a new buffer, which has no memory until then, or assigns to one that
// exists. Nodes keep what they read alive, but not what they produce: a producer goes when its
// buffer does. A producer *expires* at the first assignment that changes what it reads, directly or
// through other producers. It cannot be computed after that.
#ifndef KK_FUSION_QUEUE_H
#define KK_FUSION_QUEUE_H

#include "device/device.h"
#include "runtime/view.h"

#define KK_NEVER UINT64_MAX

// Elements of a buffer, over some range. The offset and the strides count elements.
typedef struct {
  kk_buffer *buffer;
  kk_dtype dtype;
  int64_t offset;
  int64_t stride[KK_FUSED_RANK];
} kk_access;

typedef struct kk_input {
  kk_access from; // a constant has no buffer
  kk_element constant;
  struct kk_node *reader;
  struct kk_input *newer, *older; // among the buffer's readers
} kk_input;

typedef enum { KK_MAPS, KK_REDUCES, KK_ASSIGNS } kk_node_role;

// What one plan has found out about a node. plan.h has the words.
typedef struct {
  uint64_t number; // of the plan; if that is not the latest, the rest is out of date
  uint64_t last_use;
  int uses;
  bool lingers, is_spread, has_new_reader;
  bool stays, is_needed, is_root, is_kept;
  // Of the node together with those that are computed inside it.
  int size, weight;
  bool follows_reduction;
  const kk_buffer *source; // the large buffer that they read, if there is just one
  bool has_many_sources;
  uint32_t likeness; // the same for the same operators
} kk_verdict;

typedef struct kk_node {
  struct kk_node *previous, *next;
  struct kk_node *next_to_visit; // in place of recursion, since chains are long
  struct kk_queue *queue;
  uint64_t position, expires;
  char *site; // the script's file and line, while profiling
  kk_verdict verdict;
  int times_in_group;
  bool is_marked;
  bool is_wanted_later;        // than the open group
  bool was_read, was_computed; // by another node; inside another, without being stored

  kk_node_role role;
  kk_space space;
  kk_operator op; // a reduction's joins its elements; an assignment's is KK_COPY
  kk_dtype working;
  unsigned reduced; // a bit for each dimension
  kk_layout layout; // of what it produces
  bool is_flat;     // its inputs have the strides of its target
  int rank;         // no extent is 1
  int64_t size, extent[KK_FUSED_RANK];
  kk_access target;
  int arity;
  kk_input inputs[3];
} kk_node;

typedef enum { KK_FUSION_OFF, KK_FUSION_ON, KK_FUSION_ALWAYS_COMPILES } kk_fusion_mode;

typedef struct kk_queue {
  kk_fusion_mode mode;
  kk_node *first, *last;
  int count;
  uint64_t last_position;
  uint64_t shortened_to; // a position
  uint64_t
      first_due; // all assignments and expired nodes can be found from here on; 0 if there are none
  uint64_t plans, runs;
  uint64_t stuck_at;        // the root that the latest run was last at
  size_t most_pinned_bytes; // there may be fewer
  kk_node *spare, *dying;
  bool is_burying;
  struct kk_kernel_table *kernels;
  struct kk_group *group; // too large for a host's stack
} kk_queue;

// A node to fill in and then append; or NULL and a status.
kk_node *kk_new_node(kk_queue *queue, kk_status *status);
void kk_append_node(kk_node *node);

// Once the node has run, or is not to. Producers that only it was reading go with it.
void kk_remove_node(kk_node *node);

// Gives a producer's buffer memory to run into, and takes it back if the run fails.
bool kk_prepare_target(const kk_call *call, const kk_node *node);
void kk_abandon_target(kk_node *node);

// Passes a buffer's producer and its readers to `heir`, which nothing else refers to.
void kk_bequeath(kk_buffer *buffer, kk_buffer *heir);

// For a change to the buffer that comes after all that is in the queue.
void kk_expire_readers(kk_queue *queue, kk_buffer *buffer);

// Forgets all the work.
void kk_queue_clear(kk_queue *queue);

// Removes the assignments whose results nothing can read.
void kk_drop_dead_assignments(kk_queue *queue);

// The oldest assignment that is this node or needs it, or NULL.
kk_node *kk_assignment_needing(kk_node *node);

// For a buffer that has lost a view, or gained its memory.
void kk_note_if_pinned(kk_queue *queue, const kk_buffer *buffer);

// A buffer is pinned while only the queue keeps its memory alive. If those come to `least_bytes`,
// this frees the ones that are only assigned to. If the rest still do, it expires their readers, so
// that the next run frees them, and gives true.
bool kk_unpin(kk_queue *queue, size_t least_bytes);

// As far as is known: a view that is garbage counts until it has been collected.
static inline bool kk_is_reachable(const kk_buffer *buffer) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every node has a target
  return buffer->references > (size_t)buffer->deferred.references;
}

static inline bool kk_can_be_read(const kk_buffer *buffer) {
  return !buffer->deferred.producer && !buffer->deferred.assignments;
}

static inline bool kk_can_be_written(const kk_buffer *buffer) {
  return !buffer->deferred.producer && !buffer->deferred.references;
}

static inline kk_node *kk_producer_of(const kk_input *input) {
  return input->from.buffer ? input->from.buffer->deferred.producer : NULL;
}

#endif
