#include "io/units.h"

#include <stdbool.h>
#include <string.h>

enum { LONGEST_UNIT = 60 };

// Each list has a space on both sides of every word. T, M and S are left out, since records use
// them for "trace" and "missing".
static const char prefixes[] = " T G M k h d c m u \u00b5 \u03bc n p f ";
static const char metric_units[] =
    " m g s L l K A V W J N F H Pa Hz Wh eV mol bar Bq Sv Gy Ohm ohm \u03a9 rad sr lx Gal t cal ";
static const char compound_symbols[] =
    " C mS uS \u00b5S \u03bcS dS nT uT mT mM uM \u00b5M nM Ma ka h d TS RN ";
// In lower case, and in the singular.
static const char unit_words[] =
    " % \u2030 \u00b0 \u00b0c \u00b0f \u00b0k \u00b0n \u00b0e \u00b0w \u00b0s \u00e5"
    " deg degc degf degk degt degn dege degree celsius fahrenheit kelvin radian"
    " arcsec arcmin mas percent pct permil fraction ratio count unitless dimensionless"
    " meter metre kilometer kilometre centimeter centimetre millimeter millimetre micron angstrom"
    " ft feet foot in inch inches yd mi mile nmi au pc kpc mpc ha acre masl"
    " sec second min mn minute hr hour dy day week mo month yr year yyyy mm dd hh utc gmt"
    " gram kilogram ton tonne lb oz liter litre gal bbl cfs mph kph knot kt"
    " ppm ppmv ppb ppbv ppt pptv psu pss wt ntu db dbm mag jy mjy rpm"
    " psi atm torr mb mmhg inhg decibar millibar pascal volt amp watt joule newton ";
// These are no unit by themselves.
static const char qualifiers[] = " north east true per sq square cubic of ";
static const char also_flags[] = " ns nm A W J N F H L ";
static const char also_names[] = " t h d g l K C V year month day hour count ";

static bool is_listed(const char *list, const char *word, size_t size) {
  char padded[LONGEST_UNIT + 3] = " ";
  memcpy(padded + 1, word, size);
  padded[size + 1] = ' ';
  return size > 0 && strstr(list, padded);
}

static bool is_unit_word(const char *word, size_t size) {
  char lower[LONGEST_UNIT];
  for (size_t i = 0; i < size; i++)
    lower[i] = (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] | 0x20 : word[i]);
  // NOAA's MM means missing.
  if (size == 2 && memcmp(word, "MM", 2) == 0)
    return false;
  bool found = is_listed(metric_units, word, size) || is_listed(compound_symbols, word, size) ||
               is_listed(unit_words, lower, size) ||
               (size > 2 && lower[size - 1] == 's' && is_listed(unit_words, lower, size - 1));
  for (size_t split = 1; split <= 2 && split < size; split++)
    found |=
        is_listed(prefixes, word, split) && is_listed(metric_units, word + split, size - split);
  return found;
}

// The length of a digit, an operator or a superscript, or else 0.
static size_t joiner_at(const char *text, const char *end) {
  static const char *const wide[] = {"\u00b2", "\u00b3", "\u00b9", "\u207b", "\u00b7"};
  for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
    if ((size_t)(end - text) >= strlen(wide[i]) && memcmp(text, wide[i], strlen(wide[i])) == 0)
      return strlen(wide[i]);
  return *text && strchr("0123456789 /^*-_.()", *text);
}

static bool is_bracketed(const char *text, size_t size) {
  return size > 2 &&
         ((text[0] == '(' && text[size - 1] == ')') || (text[0] == '[' && text[size - 1] == ']'));
}

// A quantity such as 5m is no unit, but 1/s and 10^6 km are.
static bool starts_with_quantity(const char *text, size_t size) {
  return text[0] && strchr("0123456789.-", text[0]) && !(size > 3 && memcmp(text, "10^", 3) == 0) &&
         !(size > 2 && memcmp(text, "1/", 2) == 0);
}

static bool is_made_of_units(const char *text, size_t size) {
  if (starts_with_quantity(text, size) || text[size - 1] == '.')
    return false;
  bool has_word = false;
  for (const char *end = text + size; text < end;) {
    const char *word = text;
    while (text < end && !joiner_at(text, end))
      text++;
    const size_t length = (size_t)(text - word);
    const bool is_unit = length > 0 && is_unit_word(word, length);
    if (length > 0 && !is_unit && !is_listed(qualifiers, word, length))
      return false;
    has_word |= is_unit;
    text += text < end ? joiner_at(text, end) : 0;
  }
  return has_word;
}

kk_unit_kind kk_unit_kind_of(const char *text, size_t size) {
  if (size == 0 || size > LONGEST_UNIT || memchr(text, '\0', size))
    return KK_NO_UNIT;
  if (is_bracketed(text, size)) {
    if (is_made_of_units(text + 1, size - 2) || (size == 3 && text[1] == '-'))
      return KK_UNIT;
    return starts_with_quantity(text + 1, size - 2) ? KK_NO_UNIT : KK_UNIT_OR_FLAG;
  }
  return !is_made_of_units(text, size)       ? KK_NO_UNIT
         : is_listed(also_flags, text, size) ? KK_UNIT_OR_FLAG
         : is_listed(also_names, text, size) ? KK_UNIT_OR_NAME
                                             : KK_UNIT;
}
