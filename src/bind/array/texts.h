// kk.eq and kk.ne on lists of strings.
#ifndef KK_BIND_ARRAY_TEXTS_H
#define KK_BIND_ARRAY_TEXTS_H

#include <lua.h>
#include <stdbool.h>

// Whether the two operands are strings or lists of them, as far as their first items show.
bool kk_has_text(lua_State *L);

int kk_compare_texts(lua_State *L, const char *name, bool wants_equal);

#endif
