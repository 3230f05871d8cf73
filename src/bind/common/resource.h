// The userdata behind everything but a view that holds something: a region, a stream, a library.
// Each has :close(), :is_open(), __close and __gc.
//
// As with views (run.h), an object lasts only until Lua next allocates, or else into kk_run.
#ifndef KK_BIND_COMMON_RESOURCE_H
#define KK_BIND_COMMON_RESOURCE_H

#include "bind/common/frame.h"

#include <lauxlib.h>

typedef struct {
  const char *name; // of the metatable
  const char *noun;
  void (*release)(void *object);
  // Each of the rest may be NULL. A property is called with the resource, and gives one value.
  kk_phrase (*describe)(const void *object); // follows the noun, in tostring
  const luaL_Reg *methods, *properties, *metamethods;
} kk_resource_type;

// Holds something from malloc while Lua may raise.
extern const kk_resource_type kk_allocation_type;

// Takes the state from the top of the stack and leaves it there.
void kk_open_resource_type(lua_State *L, const kk_resource_type *type);

// Pushes a resource with no object yet, and gives the place for one. It has one user value; a
// view there is closed with it.
void **kk_push_resource(const kk_frame *frame, const kk_resource_type *type);

bool kk_is_resource(lua_State *L, int index, const kk_resource_type *type);

// Raises unless the value is an open resource of that type.
void *kk_check_resource(const kk_frame *frame, int index, const char *what,
                        const kk_resource_type *type);

// Does nothing to a closed resource, or to another value.
void kk_close_resource(lua_State *L, int index);

// Raises if the value is a resource that has been closed.
void kk_check_not_closed(const kk_frame *frame, int index);

#endif
