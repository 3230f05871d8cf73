#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

bool(kk_fail)(kk_status *status, kk_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(status->message, sizeof status->message, format, arguments);
  va_end(arguments);
  status->code = code;
  return false;
}

kk_phrase kk_bytes_phrase(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
    bytes /= 1024;
  kk_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "%.4g %s", bytes, units[unit]);
  return phrase;
}
