// kk.nearest, kk.shepard, and what goes with them.
#include "spatial/search.h"

#include "array/concatenation.h"
#include "bind/array/arguments.h"
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "spatial/scores.h"

#include <math.h>
#include <stdlib.h>

static const double earth_radius_in_metres = 6371008.8;

static const char *const metric_names[] = {"euclidean", "latlon", NULL};
static const char *const unit_names[] = {"m", "km", "ft", "mi", "nmi", NULL};
static const double metres_in_unit[] = {1, 1000, 0.3048, 1609.344, 1852};
static const char *const shepard_options[] = {"partial",    "power",  "k",     "radius",
                                              "min_points", "metric", "units", NULL};

// An index's points are its user value.
typedef struct {
  kk_index index;
  kk_metric metric;
  int unit;
} kept_index;

// The first argument, with the metric that goes with it.
typedef struct {
  const kk_view *view;
  bool indexed;
  kept_index kept;
} points_given;

static points_given check_points(const kk_frame *frame) {
  if (!kk_is_resource(frame->L, 1, &kk_index_type))
    return (points_given){.view = kk_check_view(frame, 1, "points")};
  const kept_index *kept = kk_check_resource(frame, 1, "points", &kk_index_type);
  lua_getiuservalue(frame->L, 1, 1);
  const kk_view *view = kk_to_view(frame->L, -1);
  if (!view)
    kk_raise(frame, "points is a closed spatial index (kk.finalize closed it)");
  return (points_given){view, true, *kept};
}

static kk_neighbourhood check_neighbourhood(const kk_frame *frame, int options,
                                            points_given *points) {
  const int metric = kk_option(frame, options, "metric"),
            units = kk_option(frame, options, "units");
  const int k = kk_option(frame, options, "k"), radius = kk_option(frame, options, "radius");
  kk_neighbourhood within = {points->kept.metric, 0, 0, INFINITY};
  if (metric)
    within.metric = (kk_metric)kk_check_choice(frame, metric, "metric", metric_names);
  if (points->indexed && within.metric != points->kept.metric)
    kk_raise(frame, "metric is %s, and the index was built for %s", metric_names[within.metric],
             metric_names[points->kept.metric]);
  if (units)
    points->kept.unit = kk_check_choice(frame, units, "units", unit_names);
  if (units && within.metric != KK_LATLON)
    kk_raise(frame, "units needs metric = \"latlon\": euclidean distances are in the points' own");
  within.sphere_radius = earth_radius_in_metres / metres_in_unit[points->kept.unit];
  if (k)
    within.k = kk_check_integer(frame, k, "k", 1, LUA_MAXINTEGER);
  if (radius)
    within.radius = kk_check_non_negative(frame, radius, "radius");
  return within;
}

// A view or a grid. For a grid, `place` is where its points are on the stack.
typedef struct {
  const kk_view *view;
  int place;
  kk_grid grid;
} queries_given;

static queries_given check_queries(kk_frame *frame, int index, const points_given *points,
                                   kk_metric metric) {
  if (!kk_is_resource(frame->L, index, &kk_grid_type))
    return (queries_given){.view = kk_check_view(frame, index, "queries")};
  queries_given queries = {
      .grid = *(kk_grid *)kk_check_resource(frame, index, "queries", &kk_grid_type)};
  if (queries.grid.latlon != (metric == KK_LATLON))
    kk_raise(frame, "the grid is in %s, and the metric is %s: %s",
             queries.grid.latlon ? "lat and lon" : "x and y", metric_names[metric],
             queries.grid.latlon ? "pass metric = \"latlon\"" : "give the grid lat and lon");
  queries.view = kk_push_grid_points(frame, queries.grid, points->view->space);
  queries.place = lua_gettop(frame->L);
  return queries;
}

// A list of names becomes a view of numbers that are equal where they are.
static const kk_view *check_groups(kk_frame *frame, int index, kk_space space) {
  lua_State *L = frame->L;
  if (!lua_istable(L, index))
    return kk_check_view(frame, index, "groups");
  const lua_Integer count = (lua_Integer)kk_check_list(frame, index, "groups");
  lua_newtable(L);
  lua_newtable(L);
  const int numbers = lua_gettop(L), first_rows = numbers - 1;
  for (lua_Integer row = 1; row <= count; row++) {
    const int type = lua_rawgeti(L, index, row);
    if (type != LUA_TSTRING && (type != LUA_TNUMBER || isnan(lua_tonumber(L, -1))))
      kk_raise(frame, "groups row %lld must be a string or a number, not %s", row,
               kk_value_phrase(L, -1).text);
    lua_pushvalue(L, -1);
    const lua_Integer first = lua_rawget(L, first_rows) == LUA_TNIL ? row : lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_pushinteger(L, first);
    lua_rawset(L, first_rows);
    lua_pushinteger(L, first);
    lua_rawseti(L, numbers, row);
  }
  return kk_check_numbers(frame, numbers, "groups", space);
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
  static const char *const measures[] = {"closest", "midpoint", NULL};
  kk_frame frame;
  kk_begin(&frame, L, "kk.nearest", 2);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  points_given points = check_points(&frame);
  if (kk_is_view(L, 2) || kk_is_resource(L, 2, &kk_grid_type))
    kk_raise(&frame, "queries go in the options: kk.nearest(points, {queries = queries})");
  kk_check_options(&frame, 2,
                   (const char *const[]){"queries", "k", "radius", "groups", "measure", "metric",
                                         "units", NULL});
  kk_nearest_request request = {.points = points.view,
                                .index = points.indexed ? &points.kept.index : NULL};
  request.within = check_neighbourhood(&frame, 2, &points);
  const int asked = kk_option(&frame, 2, "queries"), groups = kk_option(&frame, 2, "groups");
  const int measure = kk_option(&frame, 2, "measure");
  request.from_middles = measure && kk_check_choice(&frame, measure, "measure", measures) == 1;
  request.groups = groups ? check_groups(&frame, groups, points.view->space) : NULL;
  const queries_given queries =
      asked ? check_queries(&frame, asked, &points, request.within.metric) : (queries_given){0};
  request.queries = queries.view;
  nearest_operands with = {.request = request, .distances = kk_push_result(&frame)};
  with.indices = kk_push_result(&frame);
  kk_run(&frame, run_nearest, &with);
  if (queries.place) {
    kk_shape_as_grid(with.distances, &queries.grid);
    kk_shape_as_grid(with.indices, &queries.grid);
    kk_close_view(L, queries.place);
  }
  return 2;
}

typedef struct {
  points_given points;
  kk_shepard_request request;
  kk_view *result;
} shepard_operands;

static void read_shepard(kk_frame *frame, int options, shepard_operands *with) {
  luaL_checkstack(frame->L, 2 * LUA_MINSTACK, NULL);
  with->points = check_points(frame);
  kk_shepard_request *request = &with->request;
  *request = (kk_shepard_request){.points = with->points.view,
                                  .values = kk_check_view(frame, 2, "values"),
                                  .index = with->points.indexed ? &with->points.kept.index : NULL};
  kk_check_options(frame, options, shepard_options + (options == 4));
  request->within = check_neighbourhood(frame, options, &with->points);
  const int power = kk_option(frame, options, "power"),
            fewest = kk_option(frame, options, "min_points");
  request->power = power ? kk_check_non_negative(frame, power, "power") : 2;
  if (isinf(request->power))
    kk_refuse(frame, power, "power", "finite");
  request->min_points =
      fewest ? kk_check_integer(frame, fewest, "min_points", 1, LUA_MAXINTEGER) : 1;
}

static bool run_shepard(const kk_call *call, void *arguments) {
  const shepard_operands *with = arguments;
  return kk_shepard(call, &with->request, with->result);
}

static int shepard(lua_State *L) {
  kk_frame frame;
  shepard_operands with;
  kk_begin(&frame, L, "kk.shepard", 4);
  read_shepard(&frame, 4, &with);
  const queries_given queries = check_queries(&frame, 3, &with.points, with.request.within.metric);
  with.request.queries = queries.view;
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_shepard, &with);
  if (queries.place) {
    kk_shape_as_grid(with.result, &queries.grid);
    kk_close_view(L, queries.place);
  }
  return 1;
}

typedef struct {
  shepard_operands shepard;
  kk_scores scores;
} validation_operands;

static bool run_validation(const kk_call *call, void *arguments) {
  validation_operands *with = arguments;
  return run_shepard(call, &with->shepard) &&
         kk_score(call, with->shepard.result, with->shepard.request.values, &with->scores);
}

static int shepard_cv(lua_State *L) {
  kk_frame frame;
  validation_operands with;
  kk_begin(&frame, L, "kk.shepard_cv", 3);
  read_shepard(&frame, 3, &with.shepard);
  const bool partial = kk_flag_option(&frame, 3, "partial", false);
  lua_createtable(L, 0, 5);
  with.shepard.result = kk_push_result(&frame);
  kk_run(&frame, run_validation, &with);
  lua_setfield(L, -2, "predicted");
  lua_pushinteger(L, with.scores.predicted);
  lua_setfield(L, -2, "count");
  const bool scored = partial || with.scores.predicted == with.scores.observed;
  const char *const names[] = {"rmse", "mae", "bias"};
  const double scores[] = {with.scores.rmse, with.scores.mae, with.scores.bias};
  for (int i = 0; i < 3; i++) {
    lua_pushnumber(L, scored ? scores[i] : NAN);
    lua_setfield(L, -2, names[i]);
  }
  return 1;
}

typedef struct {
  points_given points;
  kk_view *copy;
} index_operands;

static bool run_index(const kk_call *call, void *arguments) {
  index_operands *with = arguments;
  kept_index *kept = &with->points.kept;
  return kk_index_build(call, with->points.view, kept->metric, with->copy, &kept->index);
}

static int new_index(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.index", 2);
  index_operands with = {.points.view = kk_check_view(&frame, 1, "points")};
  kk_check_options(&frame, 2, (const char *const[]){"metric", "units", NULL});
  with.points.kept.metric = check_neighbourhood(&frame, 2, &with.points).metric;
  void **place = kk_push_resource(&frame, &kk_index_type);
  with.copy = kk_push_result(&frame);
  kk_run(&frame, run_index, &with);
  if (!(*place = malloc(sizeof(kept_index))))
    kk_raise(&frame, "out of memory");
  *(kept_index *)*place = with.points.kept;
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static points_given begin_property(lua_State *L, const char *name) {
  kk_frame frame;
  kk_begin(&frame, L, name, 1);
  return check_points(&frame);
}

static int index_length(lua_State *L) {
  lua_pushinteger(L, begin_property(L, "#index").view->shape.extent[0]);
  return 1;
}

static int index_space(lua_State *L) {
  lua_pushstring(L, kk_space_names[begin_property(L, "index.space").view->space]);
  return 1;
}

static int index_metric(lua_State *L) {
  lua_pushstring(L, metric_names[begin_property(L, "index.metric").kept.metric]);
  return 1;
}

static int index_units(lua_State *L) {
  const kept_index kept = begin_property(L, "index.units").kept;
  lua_pushstring(L, kept.metric == KK_LATLON ? unit_names[kept.unit] : NULL);
  return 1;
}

typedef struct {
  kk_view ends[2], *result;
} joining;

static bool run_segments(const kk_call *call, void *arguments) {
  const joining *with = arguments;
  return kk_concatenate(call, with->ends, 2, 1, with->result);
}

static int segments(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.segments", 3);
  joining with = {{*kk_check_view(&frame, 1, "from")}, NULL};
  with.ends[1] = *kk_check_view(&frame, 2, "to");
  kk_check_options(&frame, 3, kk_no_options);
  if (with.ends->shape.rank != 2 || !kk_shape_equal(&with.ends[0].shape, &with.ends[1].shape))
    kk_raise(&frame, "from and to must have one shape [n, d], not %s and %s",
             kk_shape_phrase(&with.ends[0].shape).text, kk_shape_phrase(&with.ends[1].shape).text);
  kk_work_on(&frame, &with.ends[0], &with.ends[1]);
  for (kk_view *end = with.ends; end < with.ends + 2; end++) {
    end->shape = (kk_shape){3, {end->shape.extent[0], 1, end->shape.extent[1]}};
    end->stride[2] = end->stride[1];
  }
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_segments, &with);
  return 1;
}

static const luaL_Reg index_properties[] = {
    {"space", index_space}, {"metric", index_metric}, {"units", index_units}, {NULL, NULL}};
static const luaL_Reg index_metamethods[] = {{"__len", index_length}, {NULL, NULL}};

const kk_resource_type kk_index_type = {.name = "kokkos.index",
                                        .noun = "spatial index",
                                        .release = free,
                                        .properties = index_properties,
                                        .metamethods = index_metamethods};

const luaL_Reg kk_spatial_functions[] = {{"nearest", nearest},       {"shepard", shepard},
                                         {"shepard_cv", shepard_cv}, {"index", new_index},
                                         {"segments", segments},     {NULL, NULL}};
