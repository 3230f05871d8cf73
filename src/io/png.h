// A matrix as a coloured picture, through libpng.
#ifndef KK_IO_PNG_H
#define KK_IO_PNG_H

#include "runtime/view.h"

typedef struct {
  int colormap;
  double low, high;   // NaN to take the least and greatest finite values
  int scale;          // pixels to a cell's side
  const char *legend; // NULL for no colour scale
} kk_picture_style;

bool kk_libpng_present(kk_status *status);

bool kk_write_png(const kk_call *call, const char *path, const kk_view *values,
                  kk_picture_style style);

#endif
