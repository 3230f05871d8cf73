// require "reference": distances and Shepard means by brute force in long double, from Lua tables.
// It shares no code or method with the kernels.
#include <lauxlib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

typedef long double real;

typedef struct {
  real x[3];
} point;

typedef struct {
  real distance, value;
  lua_Integer row;
} sample;

static point read_point(lua_State *L, int index) {
  point found = {{0}};
  for (int d = 0; d < 3; d++) {
    lua_rawgeti(L, index, d + 1);
    found.x[d] = lua_tonumber(L, -1);
    lua_pop(L, 1);
  }
  return found;
}

// In metres, by Vincenty's formula for a sphere, which is well conditioned at every distance.
static real great_circle(point a, point b) {
  const real radians = M_PIl / 180, from = a.x[0] * radians, to = b.x[0] * radians;
  const real east = remainderl(b.x[1] - a.x[1], 360) * radians, half = sinl(east / 2);
  const real north = sinl((b.x[0] - a.x[0]) * radians) + 2 * sinl(from) * cosl(to) * half * half;
  const real along = sinl(from) * sinl(to) + cosl(from) * cosl(to) * cosl(east);
  return 6371008.8L * atan2l(hypotl(cosl(to) * sinl(east), north), along);
}

static real distance_between(point a, point b, bool latlon) {
  if (latlon)
    return great_circle(a, b);
  real sum = 0;
  for (int d = 0; d < 3; d++)
    sum += (a.x[d] - b.x[d]) * (a.x[d] - b.x[d]);
  return sqrtl(sum);
}

// distance(a, b, latlon)
static int distance(lua_State *L) {
  lua_pushnumber(L,
                 (double)distance_between(read_point(L, 1), read_point(L, 2), lua_toboolean(L, 3)));
  return 1;
}

static int by_distance(const void *first, const void *second) {
  const sample *a = first, *b = second;
  if (a->distance != b->distance)
    return a->distance < b->distance ? -1 : 1;
  return a->row < b->row ? -1 : 1;
}

static real number_option(lua_State *L, const char *name, double absent) {
  lua_getfield(L, 4, name);
  return luaL_optnumber(L, -1, absent);
}

// shepard(points, values, query, options), for one query.
static int shepard(lua_State *L) {
  const real power = number_option(L, "power", 2), radius = number_option(L, "radius", INFINITY);
  const real k = number_option(L, "k", INFINITY), fewest = number_option(L, "min_points", 1);
  const bool latlon = lua_getfield(L, 4, "metric") != LUA_TNIL;
  const lua_Integer rows = luaL_len(L, 1);
  const point query = read_point(L, 3);
  sample *samples = lua_newuserdatauv(L, (size_t)rows * sizeof(sample) + 16, 0);
  samples = (sample *)((char *)samples + (size_t)samples % 16);
  size_t count = 0;
  for (lua_Integer row = 1; row <= rows; row++) {
    lua_rawgeti(L, 2, row);
    lua_rawgeti(L, 1, row);
    const sample next = {distance_between(query, read_point(L, -1), latlon), lua_tonumber(L, -2),
                         row};
    if (!isnan(next.value) && next.distance <= radius)
      samples[count++] = next;
    lua_pop(L, 2);
  }
  qsort(samples, count, sizeof *samples, by_distance);

  const bool hit = count > 0 && samples[0].distance == 0;
  real weighted = 0, weights = 0;
  size_t used = 0;
  for (; used < count && (hit ? samples[used].distance == 0 : (real)used < k); used++) {
    const real weight = hit ? 1 : powl(samples[0].distance / samples[used].distance, power);
    weighted += weight * samples[used].value;
    weights += weight;
  }
  lua_pushnumber(L, hit || (real)used >= fewest ? (double)(weighted / weights) : NAN);
  return 1;
}

int luaopen_reference(lua_State *L) {
  static const luaL_Reg functions[] = {{"distance", distance}, {"shepard", shepard}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
