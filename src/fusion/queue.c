#include "fusion/queue.h"

#include <stdlib.h>

static void hold(kk_buffer *buffer) {
  kk_buffer_retain(buffer);
  buffer->deferred.references++;
}

static void let_go(kk_buffer *buffer) {
  buffer->deferred.references--;
  kk_buffer_release(buffer);
}

static void drop_producer(kk_buffer *buffer) { kk_remove_node(buffer->deferred.producer); }

kk_node *kk_new_node(kk_queue *queue, kk_status *status) {
  kk_node *node = queue->spare ? queue->spare : malloc(sizeof *node);
  if (!node) {
    kk_fail(status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  queue->spare = queue->spare ? node->next : NULL;
  node->queue = queue;
  node->expires = KK_NEVER;
  node->site = NULL;
  node->verdict.number = 0;
  node->times_in_group = 0;
  node->was_read = node->was_computed = false;
  node->reduced = 0;
  node->layout = KK_LAYOUT_RIGHT;
  return node;
}

static void mark_due(const kk_node *node) {
  kk_queue *queue = node->queue;
  if (!queue->first_due || node->position < queue->first_due)
    queue->first_due = node->position;
}

static void link_input(kk_node *node, kk_input *input) {
  kk_deferrals *deferred = &input->from.buffer->deferred;
  hold(input->from.buffer);
  input->reader = node;
  input->newer = NULL;
  input->older = deferred->readers;
  if (input->older)
    input->older->newer = input;
  deferred->readers = input;
  if (deferred->producer)
    deferred->producer->was_read = true;
}

static void unlink_input(const kk_input *input) {
  *(input->newer ? &input->newer->older : &input->from.buffer->deferred.readers) = input->older;
  if (input->older)
    input->older->newer = input->newer;
  let_go(input->from.buffer);
}

static void expire_readers_since(const kk_buffer *buffer, uint64_t since, uint64_t position,
                                 kk_node **to_visit) {
  for (kk_input *input = buffer->deferred.readers; input && input->reader->position > since;
       input = input->older) {
    kk_node *reader = input->reader;
    if (reader->role == KK_ASSIGNS || reader->expires != KK_NEVER)
      continue;
    reader->expires = position;
    mark_due(reader);
    reader->next_to_visit = *to_visit;
    *to_visit = reader;
  }
}

static void expire_at(kk_buffer *buffer, uint64_t position) {
  kk_node *to_visit = NULL;
  expire_readers_since(buffer, buffer->deferred.last_change, position, &to_visit);
  buffer->deferred.last_change = position;
  while (to_visit) {
    const kk_node *node = to_visit;
    to_visit = node->next_to_visit;
    expire_readers_since(node->target.buffer, 0, position, &to_visit);
  }
}

void kk_expire_readers(kk_queue *queue, kk_buffer *buffer) {
  expire_at(buffer, ++queue->last_position);
}

void kk_append_node(kk_node *node) {
  kk_queue *queue = node->queue;
  node->position = ++queue->last_position;
  node->previous = queue->last;
  node->next = NULL;
  *(queue->last ? &queue->last->next : &queue->first) = node;
  queue->last = node;
  queue->count++;
  for (int i = 0; i < node->arity; i++)
    if (node->inputs[i].from.buffer)
      link_input(node, &node->inputs[i]);
  kk_buffer *target = node->target.buffer;
  if (node->role == KK_ASSIGNS) {
    hold(target);
    target->deferred.assignments++;
    mark_due(node);
    expire_at(target, node->position);
  } else {
    target->deferred.producer = node;
    target->deleter = drop_producer;
  }
}

static void bury(kk_node *node) {
  for (int i = 0; i < node->arity; i++)
    if (node->inputs[i].from.buffer)
      unlink_input(&node->inputs[i]);
  if (node->role == KK_ASSIGNS) {
    node->target.buffer->deferred.assignments--;
    let_go(node->target.buffer);
  }
  free(node->site);
  node->next = node->queue->spare;
  node->queue->spare = node;
}

void kk_remove_node(kk_node *node) {
  kk_queue *queue = node->queue;
  *(node->previous ? &node->previous->next : &queue->first) = node->next;
  *(node->next ? &node->next->previous : &queue->last) = node->previous;
  queue->count--;
  if (node->role != KK_ASSIGNS) {
    kk_buffer *target = node->target.buffer;
    target->deferred.producer = NULL;
    target->deleter = target->data ? target->deleter : NULL;
    kk_note_if_pinned(queue, target);
  }
  node->next_to_visit = queue->dying;
  queue->dying = node;
  if (queue->is_burying)
    return;
  queue->is_burying = true;
  while (queue->dying) {
    node = queue->dying;
    queue->dying = node->next_to_visit;
    bury(node);
  }
  queue->is_burying = false;
}

bool kk_prepare_target(const kk_call *call, const kk_node *node) {
  return node->role == KK_ASSIGNS || kk_buffer_take_memory(call, node->target.buffer);
}

void kk_abandon_target(kk_node *node) {
  kk_buffer *target = node->target.buffer;
  if (node->role == KK_ASSIGNS || !target->data)
    return;
  kk_buffer_give_up_memory(target);
  target->deleter = drop_producer;
}

void kk_bequeath(kk_buffer *buffer, kk_buffer *heir) {
  heir->deferred = buffer->deferred;
  heir->deferred.producer->target.buffer = heir;
  heir->deleter = drop_producer;
  heir->references += (size_t)heir->deferred.references;
  buffer->references -= (size_t)heir->deferred.references;
  buffer->deferred = (kk_deferrals){0};
  buffer->deleter = NULL;
  for (kk_input *input = heir->deferred.readers; input; input = input->older)
    input->from.buffer = heir;
}

void kk_queue_clear(kk_queue *queue) {
  while (queue->last)
    kk_remove_node(queue->last);
  queue->first_due = 0;
  while (queue->spare) {
    kk_node *node = queue->spare;
    queue->spare = node->next;
    free(node);
  }
}

static bool is_dead_assignment(const kk_node *node) {
  const kk_input *newest = node->target.buffer->deferred.readers;
  return node->role == KK_ASSIGNS && !kk_is_reachable(node->target.buffer) &&
         (!newest || newest->reader->position <= node->position);
}

void kk_drop_dead_assignments(kk_queue *queue) {
  kk_node *node = queue->last;
  while (node && queue->first_due && node->position >= queue->first_due) {
    kk_node *const newer = node->next;
    if (!is_dead_assignment(node)) {
      node = node->previous;
      continue;
    }
    kk_remove_node(node); // and perhaps older ones
    node = newer ? newer->previous : queue->last;
  }
}

kk_node *kk_assignment_needing(kk_node *node) {
  for (kk_node *each = node->queue->first; each; each = each->next) {
    each->is_marked = each == node;
    for (int i = 0; i < each->arity; i++)
      each->is_marked |=
          kk_producer_of(&each->inputs[i]) && kk_producer_of(&each->inputs[i])->is_marked;
    if (each->is_marked && each->role == KK_ASSIGNS)
      return each;
  }
  return NULL;
}

static bool is_pinned(const kk_buffer *buffer) {
  return buffer && buffer->data && buffer->deferred.references && !kk_is_reachable(buffer);
}

void kk_note_if_pinned(kk_queue *queue, const kk_buffer *buffer) {
  queue->most_pinned_bytes += is_pinned(buffer) ? buffer->bytes : 0;
}

bool kk_unpin(kk_queue *queue, size_t least_bytes) {
  if (queue->most_pinned_bytes < least_bytes)
    return false;
  kk_drop_dead_assignments(queue);
  size_t bytes = 0;
  for (const kk_node *node = queue->first; node; node = node->next)
    for (const kk_input *input = node->inputs; input < node->inputs + node->arity; input++)
      bytes += is_pinned(input->from.buffer) && !input->newer ? input->from.buffer->bytes : 0;
  queue->most_pinned_bytes = bytes < least_bytes ? bytes : 0;
  for (const kk_node *node = queue->first; node && bytes >= least_bytes; node = node->next)
    for (const kk_input *input = node->inputs; input < node->inputs + node->arity; input++)
      if (is_pinned(input->from.buffer) && !input->newer)
        kk_expire_readers(queue, input->from.buffer);
  return bytes >= least_bytes;
}
