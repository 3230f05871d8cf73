// Tells a unit of measure from other words.
#ifndef KK_IO_UNITS_H
#define KK_IO_UNITS_H

#include <stdbool.h>
#include <stddef.h>

// Whether the text is in brackets, or is made of common units alone: m, degC, kg m^-3, 1/s.
bool kk_is_unit(const char *text, size_t size);

#endif
