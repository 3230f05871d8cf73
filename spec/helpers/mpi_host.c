// usage: mpi_host CODE
// A host with an MPI of its own, which it uses before and after a Lua state does.
#include <lauxlib.h>
#include <lualib.h>
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank = 0, total = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (argc != 2 || luaL_dostring(L, argv[1])) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    return EXIT_FAILURE;
  }
  MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0 && luaL_dostring(L, "require('kokkos').mpi.barrier()"))
    printf("host: %d, %s\n", total, lua_tostring(L, -1));
  lua_close(L);
  return EXIT_SUCCESS;
}
