// A small bitmap font for legends: ASCII, and the signs that units use.
#ifndef KK_IO_FONT_H
#define KK_IO_FONT_H

#include <stdint.h>

enum { KK_GLYPH_WIDTH = 5, KK_GLYPH_HEIGHT = 9 };

// Moves past one UTF-8 character, and gives its columns, with the top dot in the low bit.
const uint16_t *kk_next_glyph(const char **text);

#endif
