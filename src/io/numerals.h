// Between doubles and their numerals, exactly, and whatever the locale.
#ifndef KK_IO_NUMERALS_H
#define KK_IO_NUMERALS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KK_LONGEST_NUMERAL = 32 };

// Gives the end of the numeral that the text begins with, or NULL.
const char *kk_read_numeral(const char *text, const char *end, char decimal, double *value);

// The double nearest to digits * 10^exponent. Rarely, it gives false, and kk_read_numeral must
// tell.
bool kk_round_decimal(uint64_t digits, int exponent, double *value);

// The shortest that reads back the same. Gives its end, and writes no zero byte.
char *kk_write_numeral(double value, char text[KK_LONGEST_NUMERAL]);

#ifdef __cplusplus
}
#endif

#endif
