// GeoTIFF, through libtiff.
#ifndef KK_IO_GEOTIFF_H
#define KK_IO_GEOTIFF_H

#include "spatial/grid.h"

bool kk_libtiff_present(kk_status *status);

// `values` is [rows, columns], or a list of as many.
bool kk_write_geotiff(const kk_call *call, const char *path, const kk_view *values,
                      const kk_grid *grid);

#endif
