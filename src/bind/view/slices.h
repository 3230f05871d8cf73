// Reads the subscripts that name a part of a view. None of this allocates, unless it raises.
#ifndef KK_BIND_VIEW_SLICES_H
#define KK_BIND_VIEW_SLICES_H

#include "bind/common/frame.h"
#include "runtime/view.h"

void kk_push_all(lua_State *L);

// Whether a string key is meant as a slice, and not as a member's name.
bool kk_looks_like_slice(const char *key);

// Narrows the view by the string or the table at `index`.
void kk_apply_slice(const kk_frame *frame, int index, kk_view *view);

// The same by `count` values from `index` on, one for each dimension.
void kk_apply_subscripts(const kk_frame *frame, int index, int count, kk_view *view);

#endif
