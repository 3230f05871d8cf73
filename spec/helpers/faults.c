// Preloaded, and then required as "faults": makes Lua's allocations and the module's own fail, and
// counts the module's blocks that have not been freed.
#include <dlfcn.h>
#include <errno.h>
#include <lauxlib.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size), *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

enum { MOST_BLOCKS = 4096 };

static uintptr_t module_start, module_end;
static atomic_long countdown = -1, failures;
static bool keeps_failing, in_lua;
static void *blocks[MOST_BLOCKS];
static atomic_int block_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lua_Alloc lua_allocate;

static bool is_due(bool is_luas) {
  if (is_luas != in_lua || countdown < 0 || countdown-- > 0)
    return false;
  countdown = keeps_failing ? 0 : -1;
  failures++;
  return true;
}

#define IS_OURS ((uintptr_t)__builtin_return_address(0) - module_start < module_end - module_start)

static void *remember(void *block, bool is_ours) {
  pthread_mutex_lock(&lock);
  if (block && is_ours && block_count < MOST_BLOCKS)
    blocks[block_count++] = block;
  pthread_mutex_unlock(&lock);
  return block;
}

static void forget(const void *block) {
  pthread_mutex_lock(&lock);
  for (int i = 0; i < block_count; i++)
    if (blocks[i] == block)
      blocks[i] = blocks[--block_count];
  pthread_mutex_unlock(&lock);
}

void *malloc(size_t size) {
  return IS_OURS && is_due(false) ? NULL : remember(__libc_malloc(size), IS_OURS);
}
void *calloc(size_t count, size_t size) {
  return IS_OURS && is_due(false) ? NULL : remember(__libc_calloc(count, size), IS_OURS);
}

void *realloc(void *block, size_t size) {
  if (IS_OURS && is_due(false))
    return NULL;
  forget(block);
  return remember(__libc_realloc(block, size), IS_OURS);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
  *block = IS_OURS && is_due(false) ? NULL : remember(__libc_memalign(alignment, size), IS_OURS);
  return *block ? 0 : ENOMEM;
}

void free(void *block) {
  forget(block);
  __libc_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

static void *allocate_for_lua(void *context, void *block, size_t old_size, size_t size) {
  return size > (block ? old_size : 0) && is_due(true)
             ? NULL
             : lua_allocate(context, block, old_size, size);
}

static int find_module(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  for (int i = 0; strstr(library->dlpi_name, "kokkos/core.so") && i < library->dlpi_phnum; i++)
    if (library->dlpi_phdr[i].p_type == PT_LOAD && (library->dlpi_phdr[i].p_flags & PF_X)) {
      module_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
      module_end = module_start + library->dlpi_phdr[i].p_memsz;
    }
  return 0;
}

// call(n, for_good, in_lua, f): fails the module's or Lua's allocation n, from 0, or all from there
// on. Gives whether any failed, and what pcall would.
static int call(lua_State *L) {
  failures = 0;
  keeps_failing = lua_toboolean(L, 2);
  in_lua = lua_toboolean(L, 3);
  countdown = luaL_checkinteger(L, 1);
  const int status = lua_pcall(L, 0, 1, 0);
  countdown = -1;
  lua_pushboolean(L, failures > 0);
  lua_pushboolean(L, status == LUA_OK);
  lua_pushvalue(L, -3);
  return 3;
}

static int count_blocks(lua_State *L) {
  lua_pushinteger(L, block_count);
  return 1;
}

int luaopen_faults(lua_State *L) {
  static const luaL_Reg functions[] = {{"call", call}, {"blocks", count_blocks}, {NULL, NULL}};
  void *context = NULL;
  dl_iterate_phdr(find_module, NULL);
  lua_allocate = lua_getallocf(L, &context);
  lua_setallocf(L, allocate_for_lua, context);
  luaL_newlib(L, functions);
  return 1;
}
