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

typedef struct {
  point ends[2][2];
  bool latlon;
  point fixed; // on the first segment
} segment_pair;

// On the sphere the ends are unit vectors, and a place on the chord is pushed out to the arc.
static point along(const segment_pair *pair, int segment, real share) {
  point found, origin = {{0}};
  for (int d = 0; d < 3; d++)
    found.x[d] = pair->ends[segment][0].x[d] * (1 - share) + pair->ends[segment][1].x[d] * share;
  const real length = pair->latlon ? distance_between(found, origin, false) : 1;
  for (int d = 0; d < 3; d++)
    found.x[d] /= length;
  return found;
}

static real gap_at(segment_pair *pair, int segment, real share);

// By golden sections, on each of some equal pieces.
static real least_gap(segment_pair *pair, int segment, int pieces) {
  const real golden = 0.6180339887498948482L;
  real least = fminl(gap_at(pair, segment, 0), gap_at(pair, segment, 1));
  for (int piece = 0; piece < pieces; piece++) {
    real near = (real)piece / pieces, far = (real)(piece + 1) / pieces;
    real best = near + golden * (far - near), at_best = gap_at(pair, segment, best);
    for (int turn = 0; turn < 50; turn++) {
      const real trial = near + golden * (best - near), at_trial = gap_at(pair, segment, trial);
      if (at_trial < at_best)
        far = best, best = trial, at_best = at_trial;
      else
        near = far, far = trial;
    }
    least = fminl(least, at_best);
  }
  return least;
}

static real gap_at(segment_pair *pair, int segment, real share) {
  if (segment == 1)
    return distance_between(pair->fixed, along(pair, 1, share), false);
  pair->fixed = along(pair, 0, share);
  return least_gap(pair, 1, 1);
}

// segment_distance(s, t, latlon, from_middle): by search, with no formula for the closest places.
static int segment_distance(lua_State *L) {
  segment_pair pair = {.latlon = lua_toboolean(L, 3)};
  const bool from_middle = lua_toboolean(L, 4);
  for (int i = 0; i < 4; i++) {
    lua_rawgeti(L, 1 + i / 2, 1 + i % 2);
    const point given = read_point(L, lua_gettop(L));
    const real latitude = given.x[0] * M_PIl / 180, longitude = given.x[1] * M_PIl / 180;
    const point vector = {
        {cosl(latitude) * cosl(longitude), cosl(latitude) * sinl(longitude), sinl(latitude)}};
    pair.ends[i / 2][i % 2] = pair.latlon ? vector : given;
  }
  const bool is_long =
      pair.latlon && distance_between(pair.ends[0][0], pair.ends[0][1], false) > 0.1;
  const real gap = from_middle ? gap_at(&pair, 0, 0.5) : least_gap(&pair, 0, is_long ? 6 : 1);
  lua_pushnumber(L, (double)(pair.latlon ? 2 * 6371008.8L * asinl(gap / 2) : gap));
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
  static const luaL_Reg functions[] = {{"distance", distance},
                                       {"segment_distance", segment_distance},
                                       {"shepard", shepard},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
