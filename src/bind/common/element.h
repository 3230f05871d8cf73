// Between Lua values and elements.
#ifndef KK_BIND_COMMON_ELEMENT_H
#define KK_BIND_COMMON_ELEMENT_H

#include "bind/common/frame.h"

void kk_push_element(lua_State *L, kk_dtype dtype, const void *address);

// False when the dtype cannot hold the value at `index`.
bool kk_to_element(lua_State *L, int index, kk_dtype dtype, kk_element *element);

// Says why it cannot. `where` goes in front.
_Noreturn void kk_refuse_element(const kk_frame *frame, int index, kk_dtype dtype,
                                 const char *where);

kk_element kk_check_element(const kk_frame *frame, int index, kk_dtype dtype);

#endif
