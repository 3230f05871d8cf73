// usage: kokkos_host CODE
// A program with a Kokkos of its own, which it reports on before and after it runs CODE.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <lua.hpp>
#include <omp.h>

namespace {

void report() {
  long total = 0;
  Kokkos::parallel_reduce(
      "host", 1000, [](int i, long &sum) { sum += i; }, total);
  std::printf("host: initialized=%d threads=%d sum=%ld\n", Kokkos::is_initialized(),
              omp_get_max_threads(), total);
}

} // namespace

int main(int argc, char **argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  report();
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  const bool failed = luaL_dostring(L, argv[1]);
  if (failed)
    std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  report();
  return failed;
} catch (...) {
  return 2;
}
