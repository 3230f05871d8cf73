// Finds a table's columns by name: exactly, or else in another letter case or without the mark of a
// comment.
#ifndef KK_BIND_IO_COLUMN_NAMES_H
#define KK_BIND_IO_COLUMN_NAMES_H

#include <lua.h>

enum { KK_NO_COLUMN = 0, KK_SEVERAL_COLUMNS = -1 };

// Pushes an index of the list of names, for kk_find_column.
void kk_push_name_index(lua_State *L, int names);

// The place, from 1, of the column with the name at `name`.
int kk_find_column(lua_State *L, int index, int name);

// Makes a table that is keyed by the names answer to their other spellings too.
void kk_match_keys_loosely(lua_State *L, int table);

#endif
