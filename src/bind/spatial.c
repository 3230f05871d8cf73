// kk.nearest and kk.shepard.
#include "core/spatial.h"

#include "bind/arguments.h"
#include "bind/functions.h"
#include "bind/handle.h"

#include <math.h>

static const double earth_radius_in_metres = 6371008.8;

static const char *const metric_names[] = {"euclidean", "latlon", NULL};
static const char *const unit_names[] = {"m", "km", "ft", "mi", "nmi", NULL};
static const double metres_in_unit[] = {1, 1000, 0.3048, 1609.344, 1852};

static kk_neighbourhood check_neighbourhood(const kk_frame *frame, int options) {
  const int metric = kk_option(frame, options, "metric"),
            units = kk_option(frame, options, "units");
  const int k = kk_option(frame, options, "k"), radius = kk_option(frame, options, "radius");
  kk_neighbourhood within = {KK_EUCLIDEAN, earth_radius_in_metres, 0, INFINITY};
  if (metric)
    within.metric = (kk_metric)kk_check_choice(frame, metric, "metric", metric_names);
  if (units) {
    within.sphere_radius /= metres_in_unit[kk_check_choice(frame, units, "units", unit_names)];
    if (within.metric != KK_LATLON)
      kk_raise(frame,
               "units needs metric = \"latlon\": euclidean distances are in the points' own");
  }
  if (k)
    within.k = kk_check_integer(frame, k, "k", 1, LUA_MAXINTEGER);
  if (radius)
    within.radius = kk_check_non_negative(frame, radius, "radius");
  return within;
}

typedef struct {
  kk_nearest_request request;
  kk_view *distances, *indices;
} nearest_operands;

static bool run_nearest(const kk_call *call, void *arguments) {
  const nearest_operands *with = arguments;
  return kk_nearest(call, &with->request, with->distances, with->indices);
}

static int nearest(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.nearest", 2);
  nearest_operands with = {.request.points = kk_check_view(&frame, 1, "points")};
  if (kk_is_view(L, 2))
    kk_raise(&frame, "queries go in the options: kk.nearest(points, {queries = queries})");
  kk_check_options(&frame, 2,
                   (const char *const[]){"queries", "k", "radius", "metric", "units", NULL});
  const int queries = kk_option(&frame, 2, "queries");
  with.request.queries = queries ? kk_check_view(&frame, queries, "queries") : NULL;
  with.request.within = check_neighbourhood(&frame, 2);
  with.distances = kk_push_result(&frame);
  with.indices = kk_push_result(&frame);
  kk_run(&frame, run_nearest, &with);
  return 2;
}

typedef struct {
  kk_shepard_request request;
  kk_view *result;
} shepard_operands;

static bool run_shepard(const kk_call *call, void *arguments) {
  const shepard_operands *with = arguments;
  return kk_shepard(call, &with->request, with->result);
}

static int shepard(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.shepard", 4);
  kk_shepard_request request = {.points = kk_check_view(&frame, 1, "points")};
  request.values = kk_check_view(&frame, 2, "values");
  request.queries = kk_check_view(&frame, 3, "queries");
  kk_check_options(
      &frame, 4,
      (const char *const[]){"power", "k", "radius", "min_points", "metric", "units", NULL});
  request.within = check_neighbourhood(&frame, 4);
  const int power = kk_option(&frame, 4, "power"), fewest = kk_option(&frame, 4, "min_points");
  request.power = power ? kk_check_non_negative(&frame, power, "power") : 2;
  if (isinf(request.power))
    kk_refuse(&frame, power, "power", "finite");
  request.min_points =
      fewest ? kk_check_integer(&frame, fewest, "min_points", 1, LUA_MAXINTEGER) : 1;
  shepard_operands with = {request, kk_push_result(&frame)};
  kk_run(&frame, run_shepard, &with);
  return 1;
}

const luaL_Reg kk_spatial_functions[] = {{"nearest", nearest}, {"shepard", shepard}, {NULL, NULL}};
