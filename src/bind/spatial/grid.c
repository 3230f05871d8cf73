// kk.grid and kk.inside.
#include "spatial/grid.h"

#include "bind/array/arguments.h"
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WGS_84 = 4326, MOST_RINGS = 100000 };

static void read_bounds(const kk_frame *frame, const char *name, double bounds[2]) {
  lua_State *L = frame->L;
  const int given = kk_option(frame, 1, name);
  if (!given || !lua_istable(L, given) || kk_check_list(frame, given, name) != 2)
    kk_raise(frame, "%s must be {min, max}: give x and y, or lat and lon", name);
  for (int i = 0; i < 2; i++) {
    lua_rawgeti(L, given, i + 1);
    bounds[i] = kk_check_finite(frame, -1, name);
  }
  if (!(bounds[0] < bounds[1]))
    kk_raise(frame, "%s must be {min, max}, with min below max, not {%.14g, %.14g}%s", name,
             bounds[0], bounds[1],
             strcmp(name, "lon") ? "" : " (across the date line, go past 180)");
}

static double check_side(const kk_frame *frame) {
  const double side = kk_check_finite(frame, -1, "cell");
  if (side <= 0)
    kk_refuse(frame, -1, "cell", "above 0");
  return side;
}

// One number, or a width and a height.
static void read_cell(const kk_frame *frame, kk_grid *grid) {
  lua_State *L = frame->L;
  if (!kk_option(frame, 1, "cell"))
    lua_pushnil(L);
  const int cell = lua_gettop(L);
  if (lua_istable(L, cell) && kk_check_list(frame, cell, "cell") != 2)
    kk_raise(frame, "cell must be a number, or {dx, dy}");
  lua_istable(L, cell) ? (void)lua_rawgeti(L, cell, 1) : lua_pushvalue(L, cell);
  grid->cell_width = check_side(frame);
  lua_istable(L, cell) ? (void)lua_rawgeti(L, cell, 2) : lua_pushvalue(L, cell);
  grid->cell_height = check_side(frame);
}

void kk_push_grid(const kk_frame *frame, const kk_grid *grid) {
  void **place = kk_push_resource(frame, &kk_grid_type);
  if (!(*place = malloc(sizeof *grid)))
    kk_raise(frame, "out of memory");
  *(kk_grid *)*place = *grid;
}

static int new_grid(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.grid", 1);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  kk_check_options(&frame, 1, (const char *const[]){"x", "y", "lat", "lon", "cell", "epsg", NULL});
  kk_grid grid = {.latlon = kk_option(&frame, 1, "lat") || kk_option(&frame, 1, "lon")};
  if (grid.latlon && (kk_option(&frame, 1, "x") || kk_option(&frame, 1, "y")))
    kk_raise(&frame, "give x and y, or lat and lon, and not both");
  double across[2], upward[2];
  read_bounds(&frame, grid.latlon ? "lon" : "x", across);
  read_bounds(&frame, grid.latlon ? "lat" : "y", upward);
  read_cell(&frame, &grid);
  const int epsg = kk_option(&frame, 1, "epsg");
  grid.epsg = epsg          ? (int)kk_check_integer(&frame, epsg, "epsg", 1024, KK_LARGEST_EPSG)
              : grid.latlon ? WGS_84
                            : 0;
  kk_check(&frame, kk_grid_cover(across, upward, &grid, &frame.status));
  kk_push_grid(&frame, &grid);
  return 1;
}

typedef struct {
  kk_grid grid;
  kk_view *points;
} centring;

static bool run_points(const kk_call *call, void *arguments) {
  const centring *with = arguments;
  return kk_grid_points(call, &with->grid, with->points);
}

kk_view *kk_push_grid_points(kk_frame *frame, kk_grid grid, kk_space space) {
  centring with = {grid, kk_push_result(frame)};
  frame->call.space = space;
  kk_run(frame, run_points, &with);
  return with.points;
}

void kk_shape_as_grid(kk_view *view, const kk_grid *grid) {
  const kk_shape flat = view->shape;
  view->shape = (kk_shape){flat.rank + 1, {grid->rows, grid->columns, flat.extent[1]}};
  kk_view_set_dense_strides(view, KK_LAYOUT_RIGHT);
}

static kk_grid begin_method(kk_frame *frame, lua_State *L, const char *name, int arguments) {
  kk_begin(frame, L, name, arguments);
  return *(kk_grid *)kk_check_resource(frame, 1, "self", &kk_grid_type);
}

static int points(lua_State *L) {
  kk_frame frame;
  const kk_grid grid = begin_method(&frame, L, "grid:points", 2);
  kk_check_options(&frame, 2, (const char *const[]){"space", NULL});
  const kk_space space = kk_space_option(&frame, 2, KK_SPACE_COUNT);
  kk_push_grid_points(&frame, grid,
                      space == KK_SPACE_COUNT ? kk_start_default_space(&frame) : space);
  return 1;
}

static void push_cell(lua_State *L, const kk_grid *grid) {
  if (grid->cell_width == grid->cell_height) {
    lua_pushnumber(L, grid->cell_width);
    return;
  }
  lua_createtable(L, 2, 0);
  lua_pushnumber(L, grid->cell_width);
  lua_rawseti(L, -2, 1);
  lua_pushnumber(L, grid->cell_height);
  lua_rawseti(L, -2, 2);
}

#define PROPERTY(name, push)                                                                       \
  static int name##_property(lua_State *L) {                                                       \
    kk_frame frame;                                                                                \
    const kk_grid grid = begin_method(&frame, L, "grid." #name, 1);                                \
    push;                                                                                          \
    return 1;                                                                                      \
  }

PROPERTY(rows, lua_pushinteger(L, grid.rows))
PROPERTY(cols, lua_pushinteger(L, grid.columns))
PROPERTY(cell, push_cell(L, &grid))
PROPERTY(west, lua_pushnumber(L, grid.west))
PROPERTY(north, lua_pushnumber(L, grid.north))
PROPERTY(east, lua_pushnumber(L, grid.west + (double)grid.columns * grid.cell_width))
PROPERTY(south, lua_pushnumber(L, grid.north - (double)grid.rows * grid.cell_height))
PROPERTY(metric, lua_pushstring(L, grid.latlon ? "latlon" : "euclidean"))
PROPERTY(epsg, grid.epsg ? lua_pushinteger(L, grid.epsg) : lua_pushnil(L))

static kk_phrase describe(const void *object) {
  const kk_grid *grid = object;
  kk_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "of %lld rows and %lld columns", (long long)grid->rows,
           (long long)grid->columns);
  return phrase;
}

typedef struct {
  const kk_view *points;
  const kk_grid *grid;
  kk_view *rings, *mask;
  int count;
} enclosing;

static bool run_inside(const kk_call *call, void *arguments) {
  const enclosing *with = arguments;
  return kk_inside(call, with->points, with->grid, with->rings, with->count, with->mask);
}

// Whether the list's first item is a view, or a list of lists.
static bool holds_rings(lua_State *L, int index) {
  const int top = lua_gettop(L);
  const int item = lua_istable(L, index) ? lua_rawgeti(L, index, 1) : LUA_TNIL;
  const bool holds =
      item == LUA_TUSERDATA || (item == LUA_TTABLE && lua_rawgeti(L, -1, 1) == LUA_TTABLE);
  lua_settop(L, top);
  return holds;
}

static int inside(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.inside", 3);
  const bool gridded = kk_is_resource(L, 1, &kk_grid_type), listed = holds_rings(L, 2);
  kk_check_options(&frame, 3, gridded ? (const char *const[]){"space", NULL} : kk_no_options);
  const kk_grid grid =
      gridded ? *(kk_grid *)kk_check_resource(&frame, 1, "the grid", &kk_grid_type) : (kk_grid){0};
  const lua_Unsigned count = listed ? kk_check_list(&frame, 2, "the polygon") : 1;
  if (count > MOST_RINGS || !lua_checkstack(L, (int)count + 2 * LUA_MINSTACK))
    kk_raise(&frame, "the limit is %d rings", MOST_RINGS);
  const int first_ring = lua_gettop(L) + 1;
  for (int i = 1; i <= (int)count; i++)
    listed ? (void)lua_rawgeti(L, 2, i) : lua_pushvalue(L, 2);
  kk_space space = gridded ? kk_space_option(&frame, 3, kk_first_space(L, first_ring, (int)count))
                           : kk_check_view(&frame, 1, "points")->space;
  space = space == KK_SPACE_COUNT ? kk_start_default_space(&frame) : space;
  enclosing with = {.grid = gridded ? &grid : NULL,
                    .rings = kk_push_scratch(L, count * sizeof *with.rings),
                    .count = (int)count};
  for (int i = 0; i < with.count; i++)
    with.rings[i] = *kk_check_numbers(&frame, first_ring + i, "the polygon", space);
  with.points =
      gridded ? kk_push_grid_points(&frame, grid, space) : kk_check_view(&frame, 1, "points");
  with.mask = kk_push_result(&frame);
  kk_run(&frame, run_inside, &with);
  if (gridded) {
    kk_shape_as_grid(with.mask, &grid);
    kk_close_view(L, -2);
  }
  return 1;
}

static bool run_locate(const kk_call *call, void *arguments) {
  const enclosing *with = arguments;
  return kk_locate(call, with->points, with->rings, with->mask);
}

// locate(points, edges), for lua/kokkos/maps/features.lua.
static int locate(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.locate", 2);
  enclosing with = {.points = kk_check_view(&frame, 1, "points")};
  with.rings = (kk_view *)kk_check_view(&frame, 2, "the edges");
  with.mask = kk_push_result(&frame);
  kk_run(&frame, run_locate, &with);
  return 1;
}

static const luaL_Reg methods[] = {{"points", points}, {NULL, NULL}};
static const luaL_Reg properties[] = {
    {"rows", rows_property},   {"cols", cols_property},
    {"cell", cell_property},   {"west", west_property},
    {"north", north_property}, {"east", east_property},
    {"south", south_property}, {"metric", metric_property},
    {"epsg", epsg_property},   {NULL, NULL},
};

const kk_resource_type kk_grid_type = {.name = "kokkos.grid",
                                       .noun = "grid",
                                       .release = free,
                                       .describe = describe,
                                       .methods = methods,
                                       .properties = properties};

const luaL_Reg kk_grid_functions[] = {{"grid", new_grid}, {"inside", inside}, {NULL, NULL}};

const luaL_Reg kk_grid_internals[] = {{"locate", locate}, {NULL, NULL}};
