// What a launch passes besides numbers and views: tickets for messages, a random seed, packed
// tables, and memory for printed lines.
#ifndef KK_BIND_KERNEL_ATTACHMENTS_H
#define KK_BIND_KERNEL_ATTACHMENTS_H

#include "bind/kernel/variant.h"

// Also in lua/kokkos/jit/messages.lua.
enum { KK_MOST_LINES = 1000, KK_LINE_WORDS = 32 };

typedef struct {
  kk_element *lines; // on the host: their count, and then their words. NULL if it prints none
  void *lines_there; // on the device
  kk_buffer *memory; // the device's copy of those, and of the packed tables
  size_t used;
} kk_attachments;

// Replaces the captures that stand for tickets, seeds and lines, from that stack index on.
void kk_prepare_attachments(const kk_frame *frame, const kk_variant *variant, int captures,
                            kk_attachments *attachments);

// The rest run inside kk_run. This gives the address at which the kernel finds a capture that is
// memory.
bool kk_attach(const kk_call *call, lua_State *L, const kk_variant *variant, int captures, int i,
               kk_attachments *attachments, kk_element *slot);

// Fetches the lines, if the kernel has run, and frees the device's memory. Gives whether all went
// well.
bool kk_detach(const kk_call *call, kk_attachments *attachments, bool has_run);

// After kk_run.
void kk_print_lines(const kk_frame *frame, const kk_variant *variant,
                    const kk_attachments *attachments);

#endif
