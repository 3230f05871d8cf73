// Colour maps, and the scale that explains one under a picture.
#ifndef KK_IO_LEGEND_H
#define KK_IO_LEGEND_H

#include <stdint.h>

enum { KK_SHADES = 256, KK_LONGEST_LEGEND = 200 };

// Colours are red, green, blue and opacity, from the low byte up.
typedef struct {
  uint32_t colours[KK_SHADES];
} kk_palette;

// Ends with NULL.
extern const char *const kk_colormap_names[];

kk_palette kk_palette_of(int colormap);

typedef struct {
  uint32_t *pixels;
  int64_t width, height;
} kk_canvas;

// Makes the canvas taller, and wider if need be.
void kk_legend_make_room(const char *title, kk_canvas *canvas);

// Fills the canvas from row `top` down.
void kk_legend_draw(const kk_canvas *canvas, int64_t top, const kk_palette *palette,
                    const char *title, double low, double high);

#endif
