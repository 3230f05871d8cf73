// Tells a unit of measure from other words.
#ifndef KK_IO_UNITS_H
#define KK_IO_UNITS_H

#include <stddef.h>

typedef enum {
  KK_NO_UNIT,
  KK_UNIT_OR_FLAG, // also stands among data: W, (D), ns for "not sampled"
  KK_UNIT_OR_NAME, // also names columns: t, V, year
  KK_UNIT
} kk_unit_kind;

// A unit is in brackets, or is made of common units alone: m, degC, kg m^-3, 1/s.
kk_unit_kind kk_unit_kind_of(const char *text, size_t size);

#endif
