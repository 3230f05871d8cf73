// v[key] and v[key] = x, for any key but a member's name.
#ifndef KK_BIND_VIEW_INDEXING_H
#define KK_BIND_VIEW_INDEXING_H

#include "bind/common/handle.h"

int kk_index_view(lua_State *L);
int kk_assign_to_view(lua_State *L);

// The view at index 1, which must have a dimension. It is not settled.
const kk_view *kk_check_indexable(const kk_frame *frame);

#endif
