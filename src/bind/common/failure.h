// Raises what kernels have recorded, which on a device may be many launches later.
#ifndef KK_BIND_COMMON_FAILURE_H
#define KK_BIND_COMMON_FAILURE_H

#include "bind/common/frame.h"

// A number that stands for the string at `index` in a failure.
lua_Integer kk_ticket_for(const kk_frame *frame, int index);

// Hands what a kernel has recorded to a function of lua/kokkos/jit/messages.lua, and pushes its
// result.
void kk_describe_record(const kk_frame *frame, const char *describer, int64_t kernel,
                        const void *record, size_t bytes);

_Noreturn void kk_raise_failure(const kk_frame *frame, const kk_failure *failure);

// Raises the failure of an earlier kernel on a device, if one has shown by now.
void kk_check_late_failure(const kk_frame *frame);

// Whether the state has had the error that says that this space is lost.
bool kk_is_known_lost(const kk_state *state, kk_space space);

// Fences the spaces that this state uses, or just `only`, and raises their late failures.
// It first finishes deferred work, so any view can then be read or written.
void kk_fence_spaces(kk_frame *frame, kk_space only);

#endif
