// Reads arguments and options. Each raises a message that names the argument, as `what`.
// Tables are read raw, and strings are never taken for numbers.
#ifndef KK_BIND_COMMON_ARGUMENTS_H
#define KK_BIND_COMMON_ARGUMENTS_H

#include "bind/common/frame.h"
#include "runtime/view.h"

// A value as a message shows it.
kk_phrase kk_value_phrase(lua_State *L, int index);

// Pushes and gives the start of a list of names, with commas between them.
const char *kk_push_joined(lua_State *L, int list);

_Noreturn void kk_refuse(const kk_frame *frame, int index, const char *what, const char *expected);

// Raises if the value is a list of strings, as a column of text is, and shows why it is not
// numbers.
void kk_check_not_text(const kk_frame *frame, int index, const char *what);

lua_Integer kk_check_integer(const kk_frame *frame, int index, const char *what, lua_Integer least,
                             lua_Integer most);
// Refuses NaN, and accepts infinity.
double kk_check_non_negative(const kk_frame *frame, int index, const char *what);
double kk_check_finite(const kk_frame *frame, int index, const char *what);
// A string with no zero byte in it.
const char *kk_check_text(const kk_frame *frame, int index, const char *what);
// `names` ends with NULL.
int kk_check_choice(const kk_frame *frame, int index, const char *what, const char *const *names);

// The table at `index` must have no keys but 1 to its length, which this gives.
lua_Unsigned kk_check_list(const kk_frame *frame, int index, const char *what);

kk_space kk_check_space(const kk_frame *frame, int index);
kk_dtype kk_check_dtype(const kk_frame *frame, int index);
kk_shape kk_check_shape(const kk_frame *frame, int index);
kk_shape kk_check_extents(const kk_frame *frame, int index, int64_t least);
// An index along the view's dimension `d`. Gives it 0-based.
int64_t kk_check_index(const kk_frame *frame, int index, const kk_view *view, int d);

// The value at `index` must be nil, or a table with no keys but `names`, which ends with NULL.
void kk_check_options(const kk_frame *frame, int index, const char *const *names);
extern const char *const kk_no_options[];

// Whether the value is a table with keys, and no list.
bool kk_is_options(lua_State *L, int index);

// Pushes an option and gives its stack index; or pushes nothing and gives 0, when it is absent.
int kk_option(const kk_frame *frame, int options, const char *name);

bool kk_flag_option(const kk_frame *frame, int options, const char *name, bool absent);
// These two give 0 when the option is absent.
char kk_separator_option(const kk_frame *frame, int options);
char kk_decimal_option(const kk_frame *frame, int options);
kk_space kk_space_option(const kk_frame *frame, int options, kk_space absent);
kk_layout kk_layout_option(const kk_frame *frame, int options, kk_layout absent);

// By kk_layout.
extern const char *const kk_layout_names[];

#endif
