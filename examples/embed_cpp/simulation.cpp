// A simulation with a Kokkos of its own, whose initial condition a Lua script sets.
//
// usage: simulation initial.lua
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <kokkos_lua.h>
#include <lua.hpp>
#include <memory>
#include <string>

namespace {

using Field = Kokkos::View<double **>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
constexpr int cells = 101, steps = 300;

// The script's view holds a copy of the Kokkos::View, and so keeps its memory alive.
const char *push_field(lua_State *L, const Field &field) {
  const bool on_host =
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, Field::memory_space>::accessible;
  kokkos_lua_view view{field.data(), "float64", on_host ? "openmp" : "cuda", 2, 0, {}, {}};
  for (int d = 0; d < 2; d++) {
    view.shape[d] = static_cast<int64_t>(field.extent(d));
    view.strides[d] = static_cast<int64_t>(field.stride(d));
  }
  const auto release = [](void *kept) { delete static_cast<Field *>(kept); };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): release deletes it
  return kokkos_lua_push_view(L, &view, release, new Field(field));
}

// Gives the problem, or nothing.
std::string set_initial_condition(const char *script, const Field &field) {
  const std::unique_ptr<lua_State, void (*)(lua_State *)> state(luaL_newstate(), lua_close);
  lua_State *L = state.get();
  luaL_openlibs(L);
  Kokkos::fence();
  const char *problem = kokkos_lua_open(L, KOKKOS_LUA_PREFIX);
  if (!problem && luaL_loadfile(L, script) != LUA_OK)
    problem = lua_tostring(L, -1);
  problem = problem ? problem : push_field(L, field);
  if (!problem && lua_pcall(L, 1, 0, 0) != LUA_OK)
    problem = luaL_tolstring(L, -1, nullptr);
  problem = problem ? problem : kokkos_lua_fence(L);
  return problem ? problem : "";
}

} // namespace

double heat_in(const Field &field) {
  double total = 0;
  Kokkos::parallel_reduce(
      "heat", Cells({0, 0}, {cells, cells}),
      KOKKOS_LAMBDA(int i, int j, double &sum) { sum += field(i, j); }, total);
  return total;
}

void diffuse(const Field &now, const Field &later) {
  Kokkos::parallel_for(
      "diffuse", Cells({1, 1}, {cells - 1, cells - 1}), KOKKOS_LAMBDA(int i, int j) {
        const double around = now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1);
        later(i, j) = now(i, j) + 0.2 * (around - 4 * now(i, j));
      });
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape)
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Field now("now", cells, cells), later("later", cells, cells);
  const std::string problem = argc == 2 ? set_initial_condition(argv[1], now) : "name a script";
  if (!problem.empty()) {
    std::fprintf(stderr, "simulation: %s\n", problem.c_str());
    return 1;
  }
  const double before = heat_in(now);
  for (int step = 0; step < steps; step++) {
    diffuse(now, later);
    std::swap(now, later);
  }
  std::printf("heat left after %d steps: %.12f\n", steps, heat_in(now) / before);
  return 0;
}
