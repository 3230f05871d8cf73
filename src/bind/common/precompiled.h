// The kernel compiler's Lua modules, as bytecode that the build makes. Parsing their source would
// take three times as long as all the rest of a process's first kernel.
#ifndef KK_BIND_COMMON_PRECOMPILED_H
#define KK_BIND_COMMON_PRECOMPILED_H

#include <stddef.h>

typedef struct {
  const char *name;
  const unsigned char *code;
  size_t size;
} kk_precompiled;

// The last has no name.
extern const kk_precompiled kk_precompiled_modules[];

#endif
