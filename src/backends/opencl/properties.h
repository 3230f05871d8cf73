// A device's properties, by their names in the standard.
#ifndef KK_BACKENDS_OPENCL_PROPERTIES_H
#define KK_BACKENDS_OPENCL_PROPERTIES_H

#include "backends/opencl/api.h"

typedef struct {
  const char *name;
  cl_device_info id;
  enum { KK_CL_NUMBER, KK_CL_FLAG, KK_CL_TEXT, KK_CL_SIZES } kind;
} kk_cl_property;

// In any letter case, with or without CL_DEVICE_. NULL if it is unknown.
const kk_cl_property *kk_cl_find_property(const char *name);

#endif
