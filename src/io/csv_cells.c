#include "io/csv_cells.h"

#include "io/numerals.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_CELL = 1100 };

static bool is_digit(char c) { return (unsigned)(c - '0') < 10; }

static const char *skip_digits(const char *text, const char *end) {
  while (text < end && is_digit(*text))
    text++;
  return text;
}

typedef struct {
  int count; // at most 8
  uint64_t value;
} digit_run;

// Eight bytes at once, since a loop's end would be mispredicted in most cells.
static inline digit_run read_digits(const char *text) {
  uint64_t word = 0;
  memcpy(&word, text, 8);
  word = le64toh(word) ^ 0x3030303030303030;
  const uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
  const int count = others ? __builtin_ctzll(others) / 8 : 8;
  word = count ? word << (64 - 8 * count) : 0;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return (digit_run){count, (word * 10000 + (word >> 32)) & 0xffffffff};
}

// Finishes a numeral of up to 19 digits with no exponent, or gives NULL.
static const char *finish_plain_numeral(digit_run whole, const char *mark, bool marked,
                                        double *value) {
  static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  uint64_t digits = whole.value;
  int places = 0;
  for (digit_run run = {.count = marked ? 8 : 0}; run.count == 8 && places < 24;
       places += run.count) {
    run = read_digits(mark + 1 + places);
    digits = digits * tens[run.count] + run.value;
  }
  const char *stop = mark + marked + places;
  if (whole.count + places > 19 || (*stop | 0x20) == 'e')
    return NULL;
  // Both are then exact doubles, so one division rounds correctly.
  if (places < 8)
    *value = (double)(int64_t)digits / (double)(int64_t)tens[places];
  return places < 8 || kk_round_decimal(digits, -places, value) ? stop : NULL;
}

const char *kk_csv_read_number(const kk_csv_rules *rules, const char *text, const char *end,
                               char separator, double *value, kk_cell *cell) {
  const char *digits = text + (*text == '-');
  const digit_run whole = end - digits > 32 ? read_digits(digits) : (digit_run){0};
  const bool is_short = whole.count > 0 && whole.count < 8;
  const char *mark = is_short ? digits + whole.count : skip_digits(digits, end);
  const bool marked = mark < end && *mark != separator && (*mark == '.' || *mark == ',');
  if ((!marked && mark == digits) || (marked && rules->decimal && *mark != rules->decimal))
    return NULL;
  const char *stop = is_short ? finish_plain_numeral(whole, mark, marked, value) : NULL;
  if (stop)
    *value *= 1 - 2 * (*text == '-');
  else
    stop = kk_read_numeral(text, end, (char)(marked ? *mark : 0), value);
  if (!stop || isinf(*value))
    return NULL;
  if (marked) {
    const bool may_group = stop - mark == 4 && mark > digits && mark - digits <= 3 &&
                           *digits != '0' && is_digit(mark[1]) && is_digit(mark[2]);
    *cell = may_group ? (*mark == '.' ? KK_CELL_POINT_OR_THOUSANDS : KK_CELL_COMMA_OR_THOUSANDS)
                      : (*mark == '.' ? KK_CELL_POINT : KK_CELL_COMMA);
  } else {
    const bool padded = *text == '0' && stop > text + 1 && (mark > text + 1 || is_digit(text[2]));
    *cell = padded || (stop == mark && fabs(*value) >= 0x1p53) ? KK_CELL_CODE : KK_CELL_WHOLE;
  }
  for (int i = 0; i < rules->missing_values; i++)
    if (*value == rules->missing_value[i]) {
      *value = NAN;
      *cell = KK_CELL_MISSING;
    }
  return stop;
}

// `word` is in lower case. Not strcasecmp, which depends on the locale.
static bool spells(const char *text, size_t size, const char *word) {
  size_t i = 0;
  while (i < size && word[i] &&
         (text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]) == word[i])
    i++;
  return i == size && !word[i];
}

static bool is_missing(const kk_csv_rules *rules, const char *text, size_t size) {
  static const char *const usual[] = {"",     "na",   "n/a", "#n/a", "<na>", "nan", "-nan",
                                      "null", "none", "\\n", "-",    "--",   ".",   "?"};
  for (size_t i = 0; size <= 4 && i < sizeof usual / sizeof *usual; i++)
    if (spells(text, size, usual[i]))
      return true;
  for (int i = 0; i < rules->missing_texts; i++)
    if (strlen(rules->missing_text[i]) == size && memcmp(rules->missing_text[i], text, size) == 0)
      return true;
  return false;
}

// Takes out the marks of 1,234,567.8, and gives the mark; or 0 if the digits are not grouped so.
static char ungroup(char *digits, char **end) {
  char *first = (char *)skip_digits(digits, *end), *from = first, *to = first;
  const char mark = (char)(first < *end ? *first : 0);
  if (first == digits || first - digits > 3 || *digits == '0' ||
      (mark != ',' && mark != '.' && mark != ' '))
    return 0;
  for (; from < *end && *from == mark; from += 4, to += 3) {
    if (skip_digits(from + 1, *end) != from + 4)
      return 0;
    memmove(to, from + 1, 3);
  }
  memmove(to, from, (size_t)(*end - from));
  *end -= from - to;
  return mark;
}

// Copies with no-break spaces made plain, and gives the copy's end.
static char *copy_with_plain_spaces(char *to, const char *from, const char *end) {
  while (from < end) {
    const int width = end - from >= 2 && memcmp(from, "\u00a0", 2) == 0   ? 2
                      : end - from >= 3 && memcmp(from, "\u202f", 3) == 0 ? 3
                                                                          : 1;
    *to++ = (char)(width > 1 ? ' ' : *from);
    from += width;
  }
  return to;
}

// Fortran writes 1.5D+03 for a double. Without the point or the sign, 12D3 is likelier an id.
static void respell_fortran_exponent(char *digits, const char *end) {
  char *letter = (char *)skip_digits(digits, end);
  const bool has_point = letter < end && *letter == '.';
  letter = has_point ? (char *)skip_digits(letter + 1, end) : letter;
  if (end - letter > 1 && (*letter | 0x20) == 'd' &&
      (has_point || letter[1] == '+' || (end - letter == 4 && letter[1] == '-')))
    *letter = 'e';
}

static kk_cell read_odd_number(const kk_csv_rules *rules, const char *text, size_t size,
                               double *value) {
  static const char minus_sign[] = "\u2212";
  char copy[LONGEST_CELL + 1] = "-";
  const size_t sign =
      size >= 3 && memcmp(text, minus_sign, 3) == 0 ? 3 : *text == '+' || *text == '-';
  char *digits = copy + 1, *start = sign && *text != '+' ? copy : digits,
       *end = copy_with_plain_spaces(digits, text + sign, text + size);
  kk_cell cell = KK_CELL_TEXT;
  // Plain spaces also group the digits of codes, but no-break ones are a spreadsheet's thousands.
  const bool spaces_may_group = rules->decimal || end < digits + size - sign;
  if (spells(digits, size - sign, "inf") || spells(digits, size - sign, "infinity")) {
    *value = start == copy ? -INFINITY : INFINITY;
    return KK_CELL_WHOLE;
  }
  if (end == digits || *digits == '-')
    return KK_CELL_TEXT;
  respell_fortran_exponent(digits, end);
  if (kk_csv_read_number(rules, start, end, '\0', value, &cell) == end)
    return cell;
  const char grouping = ungroup(digits, &end);
  if (!grouping || grouping == rules->decimal || (grouping == ' ' && !spaces_may_group) ||
      kk_csv_read_number(rules, start, end, grouping, value, &cell) != end)
    return KK_CELL_TEXT;
  if (grouping == ' ' || cell > KK_CELL_COMMA_OR_THOUSANDS)
    return cell;
  // Thousands' commas tell that the decimal mark is a point, and the other way round.
  return grouping == ',' ? KK_CELL_POINT : KK_CELL_COMMA;
}

kk_cell kk_csv_read_cell(const kk_csv_rules *rules, const kk_csv_field *field, double *value) {
  const char *text = field->text;
  size_t size = field->size;
  while (size > 0 && (*text == ' ' || (size > 1 && memcmp(text, "\u00a0", 2) == 0))) {
    size -= *text == ' ' ? 1 : 2;
    text += *text == ' ' ? 1 : 2;
  }
  while (size > 0 &&
         (text[size - 1] == ' ' || (size > 1 && memcmp(text + size - 2, "\u00a0", 2) == 0)))
    size -= text[size - 1] == ' ' ? 1 : 2;
  *value = NAN;
  if (is_missing(rules, text, size))
    return KK_CELL_MISSING;
  const bool may_be_number = is_digit(*text) || (*text && strchr("+-.,iI\xe2", *text));
  return may_be_number && size < LONGEST_CELL ? read_odd_number(rules, text, size, value)
                                              : KK_CELL_TEXT;
}

void kk_csv_add_missing(kk_csv_rules *rules, const char *text) {
  double value = NAN;
  const kk_csv_field field = {.text = text, .size = strlen(text)};
  if (kk_csv_read_cell(&(kk_csv_rules){.decimal = rules->decimal}, &field, &value) <
      KK_CELL_MISSING)
    rules->missing_value[rules->missing_values++] = value;
  rules->missing_text[rules->missing_texts++] = text;
}
