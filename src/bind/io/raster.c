// kk.write_geotiff and kk.write_png.
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "io/geotiff.h"
#include "io/legend.h"
#include "io/png.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *path;
  const kk_view *values;
  kk_grid grid;
  kk_picture_style style;
} writing;

static writing begin(kk_frame *frame, lua_State *L, const char *name, int arguments) {
  kk_begin(frame, L, name, arguments);
  const char *path = kk_check_text(frame, 1, "the path");
  return (writing){.path = path, .values = kk_check_view(frame, 2, "the values")};
}

static bool run_geotiff(const kk_call *call, void *arguments) {
  const writing *with = arguments;
  return kk_write_geotiff(call, with->path, with->values, &with->grid);
}

static int write_geotiff(lua_State *L) {
  kk_frame frame;
  writing with = begin(&frame, L, "kk.write_geotiff", 4);
  with.grid = *(kk_grid *)kk_check_resource(&frame, 3, "the grid", &kk_grid_type);
  kk_check_options(&frame, 4, kk_no_options);
  lua_pushboolean(L, kk_run(&frame, run_geotiff, &with));
  return 1;
}

static bool run_png(const kk_call *call, void *arguments) {
  const writing *with = arguments;
  return kk_write_png(call, with->path, with->values, with->style);
}

static int write_png(lua_State *L) {
  kk_frame frame;
  writing with = begin(&frame, L, "kk.write_png", 3);
  kk_check_options(&frame, 3,
                   (const char *const[]){"colormap", "min", "max", "legend", "scale", NULL});
  const int colormap = kk_option(&frame, 3, "colormap"), legend = kk_option(&frame, 3, "legend");
  const int low = kk_option(&frame, 3, "min"), high = kk_option(&frame, 3, "max");
  const int scale = kk_option(&frame, 3, "scale");
  with.style.colormap =
      colormap ? kk_check_choice(&frame, colormap, "colormap", kk_colormap_names) : 0;
  with.style.low = low ? kk_check_finite(&frame, low, "min") : NAN;
  with.style.high = high ? kk_check_finite(&frame, high, "max") : NAN;
  with.style.scale = scale ? (int)kk_check_integer(&frame, scale, "scale", 1, 1000) : 1;
  with.style.legend = legend ? kk_check_text(&frame, legend, "legend") : NULL;
  if (legend && strlen(with.style.legend) > KK_LONGEST_LEGEND)
    kk_raise(&frame, "legend may have up to %d bytes", KK_LONGEST_LEGEND);
  lua_pushboolean(L, kk_run(&frame, run_png, &with));
  return 1;
}

const luaL_Reg kk_raster_functions[] = {
    {"write_geotiff", write_geotiff}, {"write_png", write_png}, {NULL, NULL}};
