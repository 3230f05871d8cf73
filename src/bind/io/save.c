// kk.save.
#include "array/lanes.h"
#include "bind/common/arguments.h"
#include "bind/common/element.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "bind/io/hdf5.h"
#include "io/npz.h"
#include "runtime/copy.h"

#include <string.h>
#include <strings.h>

enum { PATH = 1, MOST_MEMBERS = 100000, LONGEST_NAME = 1000 };

// A view, or a Lua value as a view of rank 0.
typedef struct {
  const kk_view *view;
  kk_dtype dtype;
  kk_element value[2];
} item;

typedef struct {
  const char *path;
  bool is_archive;
  int count;
  item *items;
  kk_npz_member *members;
} saving;

static bool prepare(const kk_call *call, const item *from, kk_npy_image *image) {
  if (from->view)
    return kk_npy_prepare(call, from->view, image);
  kk_view single = {0};
  const bool prepared = kk_view_create_result(call, from->dtype, (kk_shape){0}, &single) &&
                        kk_view_store(call, &single, 0, from->value) &&
                        kk_npy_prepare(call, &single, image);
  kk_view_release(&single);
  return prepared;
}

static bool run_save(const kk_call *call, void *arguments) {
  const saving *with = arguments;
  bool saved = true;
  for (int i = 0; saved && i < with->count; i++)
    saved = prepare(call, &with->items[i], &with->members[i].image);
  saved = saved && (with->is_archive ? kk_npz_save(call, with->path, with->members, with->count)
                                     : kk_npy_save(call, with->path, &with->members->image));
  for (int i = 0; i < with->count; i++)
    kk_view_release(&with->members[i].image.data);
  return saved;
}

static item check_item(const kk_frame *frame, int index, const char *what) {
  lua_State *L = frame->L;
  if (lua_type(L, index) != LUA_TNUMBER && !lua_isboolean(L, index) && !kk_to_complex(L, index)) {
    if (!kk_is_view(L, index) && !lua_istable(L, index))
      kk_refuse(frame, index, what, "a view, a number or a boolean");
    return (item){.view = kk_check_any_view(frame, index, what)};
  }
  item made = {.dtype = lua_isboolean(L, index)    ? KK_BOOL
                        : lua_isinteger(L, index)  ? KK_INT64
                        : lua_isuserdata(L, index) ? KK_COMPLEX128
                                                   : KK_FLOAT64};
  kk_to_any_element(L, index, made.dtype, made.value);
  return made;
}

// Leaves each member's name and value on the stack, and gives their number.
static int push_pairs(const kk_frame *frame) {
  lua_State *L = frame->L;
  int count = 0;
  for (lua_pushnil(L); lua_next(L, 2); count++) {
    if (count == MOST_MEMBERS || !lua_checkstack(L, 2 * LUA_MINSTACK))
      kk_raise(frame, "the limit is %d members", MOST_MEMBERS);
    if (strlen(kk_check_text(frame, lua_gettop(L) - 1, "a member's name")) - 1 >= LONGEST_NAME)
      kk_raise(frame, "a member's name has 1 to %d bytes", LONGEST_NAME);
    lua_pushvalue(L, -2);
  }
  return count;
}

static int save(lua_State *L) {
  enum { FIRST_PAIR = 4 };
  kk_frame frame;
  kk_begin(&frame, L, "kk.save", 3);
  saving with = {.path = kk_check_text(&frame, PATH, "the path"), .is_archive = lua_istable(L, 2)};
  kk_check_options(&frame, 3, kk_no_options);
  const char *suffix = strrchr(with.path, '.');
  if (suffix && (strcasecmp(suffix, ".h5") == 0 || strcasecmp(suffix, ".hdf5") == 0))
    return kk_save_hdf5(&frame, with.path, "of_value");
  with.count = with.is_archive ? push_pairs(&frame) : 1;
  with.items = kk_push_scratch(L, (size_t)with.count * sizeof *with.items);
  with.members = kk_push_scratch(L, (size_t)with.count * sizeof *with.members);
  memset(with.members, 0, (size_t)with.count * sizeof *with.members);
  if (!with.is_archive)
    with.items[0] = check_item(&frame, 2, "what is saved");
  for (int i = 0, name = FIRST_PAIR; with.is_archive && i < with.count; i++, name += 2) {
    with.items[i] = check_item(&frame, name + 1, kk_value_phrase(L, name).text);
    with.members[i].name = lua_pushfstring(L, "%s" KK_NPY_SUFFIX, lua_tostring(L, name));
    lua_replace(L, name);
  }
  kk_run(&frame, run_save, &with);
  lua_pushboolean(L, true);
  return 1;
}

const luaL_Reg kk_save_functions[] = {{"save", save}, {NULL, NULL}};
