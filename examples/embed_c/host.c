// A C program that lends a script its own array, and reads back one that the script made.
//
//   cc host.c -o host $(pkg-config --cflags --libs lua-kokkos) && ./host [PREFIX]
//
// PREFIX is where lua-kokkos is installed, if Lua does not look there by itself.
#include <kokkos_lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 3, COLUMNS = 4 };

static const char script[] =
    "local kk = require 'kokkos'\n"
    "kk.parallel_for(table_of.shape, function(i, j) table_of[i][j] = i * j end)\n"
    "return table_of:sum { dim = 2 }\n";

static void check(const char *problem) {
  if (problem) {
    fprintf(stderr, "host: %s\n", problem);
    exit(EXIT_FAILURE);
  }
}

static void release(void *memory) {
  puts("released");
  free(memory);
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  double *table = calloc((size_t)ROWS * COLUMNS, sizeof *table);
  check(L && table ? NULL : "out of memory");
  luaL_openlibs(L);
  check(kokkos_lua_open(L, argc > 1 ? argv[1] : NULL));

  const kokkos_lua_view lent = {
      .data = table, .dtype = "float64", .rank = 2, .shape = {ROWS, COLUMNS}};
  check(kokkos_lua_push_view(L, &lent, release, table));
  lua_setglobal(L, "table_of");
  check(luaL_dostring(L, script) ? lua_tostring(L, -1) : NULL);

  kokkos_lua_view sums = {0};
  check(kokkos_lua_to_view(L, -1, &sums));
  printf("the last cell is %g, and the rows add up to", table[ROWS * COLUMNS - 1]);
  for (int64_t i = 0; i < sums.shape[0]; i++)
    printf(" %g", ((const double *)sums.data)[i * sums.strides[0]]);
  puts("");
  lua_close(L);
  return EXIT_SUCCESS;
}
