// Copies what a kernel reads of a captured table to a list of words.
// lua/kokkos/jit/front/packed.lua has the layout.
#ifndef KK_BIND_KERNEL_PACKING_H
#define KK_BIND_KERNEL_PACKING_H

#include "base/dtype.h"

#include <lua.h>

typedef struct {
  size_t count, room;
  kk_element words[];
} kk_packed;

// Replaces the description on top of the stack by a table of the columns' choices; or by nil, if
// the captured table does not fit it.
void kk_pack(lua_State *L, int table, bool is_single);

// The words that belong to such a table of choices.
kk_packed *kk_packed_at(lua_State *L, int index);

// A float as a kernel of that precision takes it.
kk_element kk_float_word(double value, bool is_single);

#endif
