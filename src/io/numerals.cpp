#include "io/numerals.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

const char *kk_read_numeral(const char *text, const char *end, char decimal, double *value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto result = fast_float::from_chars_advanced(text, end, *value, options);
  return result.ec == std::errc() ? result.ptr : nullptr;
}

bool kk_round_decimal(uint64_t digits, int exponent, double *value) {
  const auto rounded =
      fast_float::compute_float<fast_float::binary_format<double>>(exponent, digits);
  if (rounded.power2 >= 0)
    fast_float::to_float(false, rounded, *value);
  return rounded.power2 >= 0;
}

// A long run of digits would be read back as an id, so large numbers get an exponent.
char *kk_write_numeral(double value, char text[KK_LONGEST_NUMERAL]) {
  char *const end = text + KK_LONGEST_NUMERAL;
  if (std::fabs(value) >= 0x1p53)
    return std::to_chars(text, end, value, std::chars_format::scientific).ptr;
  if (value == std::trunc(value))
    return std::to_chars(text, end, value, std::chars_format::fixed).ptr;
  return std::to_chars(text, end, value).ptr;
}
