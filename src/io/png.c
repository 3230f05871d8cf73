#include "io/png.h"

#include "array/lanes.h"
#include "io/legend.h"
#include "io/output.h"
#include "runtime/copy.h"
#include "sys/library.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

// libpng's own limits.
static const double longest_side = 1e6, most_pixels = 1e9;

static __typeof__(png_image_write_to_stdio) *write_image;

bool kk_libpng_present(kk_status *status) {
  static const kk_symbol symbols[] = {{"png_image_write_to_stdio", &write_image}, {NULL, NULL}};
  static kk_library library;
  return kk_package_require(&library, "libpng16.so.16", "libpng16-16", symbols, status);
}

static bool settle_range(const double *values, int64_t count, kk_picture_style *style,
                         kk_status *status) {
  double least = INFINITY, greatest = -INFINITY;
  for (int64_t i = 0; i < count; i++)
    if (isfinite(values[i])) {
      least = values[i] < least ? values[i] : least;
      greatest = values[i] > greatest ? values[i] : greatest;
    }
  if (least > greatest)
    least = greatest = 0;
  if (style->low >= style->high)
    return kk_fail(status, KK_INVALID, "min is %.14g, and must be below max, %.14g", style->low,
                   style->high);
  style->low = isnan(style->low) ? fmin(least, style->high) : style->low;
  style->high = isnan(style->high) ? fmax(greatest, style->low) : style->high;
  return true;
}

static bool paint(const kk_call *call, const kk_view *cells, const kk_picture_style *style,
                  const kk_palette *palette, const kk_canvas *canvas) {
  const int64_t rows = cells->shape.extent[0], columns = cells->shape.extent[1],
                scale = style->scale;
  const double *value = (const double *)kk_view_data(cells);
  const double half_span = style->high / 2 - style->low / 2; // the whole may overflow
  for (int64_t row = 0; row < rows; row++) {
    uint32_t *line = canvas->pixels + row * scale * canvas->width, *next = line;
    for (int64_t column = 0; column < columns; column++, value++) {
      const double share =
          *value == style->low && half_span == 0 ? 0.5 : (*value / 2 - style->low / 2) / half_span;
      const uint32_t colour =
          isnan(*value) ? 0
                        : palette->colours[(int)fmin(fmax(share * KK_SHADES, 0), KK_SHADES - 1)];
      for (int i = 0; i < scale; i++)
        *next++ = colour;
    }
    for (int i = 1; i < scale; i++)
      memcpy(line + i * canvas->width, line, (size_t)canvas->width * sizeof *line);
    if (!kk_proceed(call))
      return false;
  }
  return true;
}

typedef struct {
  const kk_call *call;
  kk_output *output;
} sink;

static ssize_t write_bytes(void *context, const char *data, size_t size) {
  const sink *to = context;
  kk_output_write(to->output, data, size);
  kk_report(to->call, 0, 1);
  return kk_output_proceed(to->call, to->output) ? (ssize_t)size : 0;
}

static bool save(const kk_call *call, const char *path, const kk_canvas *canvas) {
  sink to = {call, kk_output_open(path, call->status)};
  if (!to.output)
    return false;
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)canvas->width,
                     .height = (png_uint_32)canvas->height,
                     .format = PNG_FORMAT_RGBA,
                     .message = "out of memory"};
  FILE *file = fopencookie(&to, "w", (cookie_io_functions_t){.write = write_bytes});
  const bool encoded = file && write_image(&image, file, 0, canvas->pixels, 0, NULL);
  if (file)
    fclose(file);
  const bool saved = kk_output_proceed(call, to.output) &&
                     (encoded || kk_fail(call->status, KK_FAILED, "libpng: %s", image.message)) &&
                     kk_output_commit(call, to.output);
  kk_output_close(to.output);
  return saved;
}

static bool draw(const kk_call *call, const char *path, const kk_view *cells,
                 kk_picture_style style) {
  const int64_t height = cells->shape.extent[0] * style.scale;
  kk_canvas canvas = {NULL, cells->shape.extent[1] * style.scale, height};
  if (style.legend)
    kk_legend_make_room(style.legend, &canvas);
  const kk_view_plan plan = {
      KK_UINT32, {2, {canvas.height, canvas.width}}, KK_LAYOUT_RIGHT, "kk.write_png"};
  const kk_palette palette = kk_palette_of(style.colormap);
  kk_view pixels = {0};
  if (!settle_range((const double *)kk_view_data(cells), kk_shape_size(&cells->shape), &style,
                    call->status) ||
      !kk_view_create(call, &plan, &pixels))
    return false;
  canvas.pixels = (uint32_t *)kk_view_data(&pixels);
  if (style.legend)
    kk_legend_draw(&canvas, height, &palette, style.legend, style.low, style.high);
  const bool drawn = paint(call, cells, &style, &palette, &canvas) && save(call, path, &canvas);
  kk_view_release(&pixels);
  return drawn;
}

bool kk_write_png(const kk_call *call, const char *path, const kk_view *values,
                  kk_picture_style style) {
  const kk_shape *shape = &values->shape;
  if (shape->rank != 2 || kk_shape_size(shape) == 0)
    return kk_fail(call->status, KK_INVALID,
                   "the values must have shape [rows, cols], with a cell or more, not %s",
                   kk_shape_phrase(shape).text);
  const double height = (double)shape->extent[0] * style.scale,
               width = (double)shape->extent[1] * style.scale;
  if (height > longest_side || width > longest_side || height * width > most_pixels)
    return kk_fail(
        call->status, KK_INVALID,
        "the picture would be %.0f by %.0f, and the limits are %.0f pixels a side and %.0f in all",
        height, width, longest_side, most_pixels);
  const kk_call there = kk_call_on(call, values->space);
  const kk_call on_host = kk_call_on(call, kk_host_space_for(values->space));
  kk_view reals = {0}, cells = {0};
  const bool written = kk_libpng_present(call->status) &&
                       kk_view_as(&there, values, KK_FLOAT64, &reals) &&
                       kk_view_dense(&on_host, &reals, KK_LAYOUT_RIGHT, &cells) &&
                       draw(&on_host, path, &cells, style);
  kk_view_release(&reals);
  kk_view_release(&cells);
  return written;
}
