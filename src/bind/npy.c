// kk.save and kk.load.
#include "bind/arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/copy.h"
#include "core/lanes.h"
#include "io/npz.h"
#include "sys/input.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".npy"

enum { PATH = 1, MOST_MEMBERS = 100000, LONGEST_NAME = 1000 };

typedef struct {
  const char *path;
  kk_space space; // of the results
  int file;
  kk_npz *archive;
  int64_t count, index;
  const char *name;
  kk_view *result;
} loader;

static void release(void *object) {
  loader *self = object;
  if (self->archive)
    kk_npz_close(self->archive);
  else if (self->file >= 0)
    close(self->file);
  free(self);
}

static int64_t read_file(const kk_call *call, void *file, void *into, int64_t bytes) {
  return kk_input_read(call, *(int *)file, into, bytes);
}

// Takes over `read`. An archive's numbers stay on the host, since they become Lua values.
static bool deliver(const kk_call *call, const loader *self, bool succeeded, kk_view *read) {
  const kk_call there =
      kk_call_on(call, self->archive && read->shape.rank == 0 ? call->space : self->space);
  const bool delivered = succeeded ? kk_view_dense(&there, read, read->preferred, self->result)
                                   : kk_blame_file(self->path, call->status);
  kk_view_release(read);
  return delivered;
}

static bool run_open(const kk_call *call, void *arguments) {
  loader *self = arguments;
  struct stat about = {0};
  char start[KK_NPY_START_BYTES] = {0};
  if (self->file >= 0)
    close(self->file);
  self->file = kk_input_open(call, self->path, &about);
  if (self->file < 0 || kk_input_read(call, self->file, start, sizeof start) < 0)
    return kk_blame_file(self->path, call->status);
  if (memcmp(start, "PK", 2) == 0)
    return (self->archive = kk_npz_open(self->file, &self->count, call->status)) ||
           kk_blame_file(self->path, call->status);
  const kk_npy_input input = {read_file, &self->file, S_ISREG(about.st_mode) ? about.st_size : -1};
  kk_view read = {0};
  if (deliver(call, self, kk_npy_read(call, &input, start, &read), &read))
    return true;
  // What a pipe has given is gone, so a retry would see only the rest.
  if (call->status->code == KK_NO_MEMORY && input.size < 0)
    call->status->code = KK_FAILED;
  return false;
}

static bool run_member(const kk_call *call, void *arguments) {
  loader *self = arguments;
  kk_view read = {0};
  return deliver(call, self, kk_npz_read(call, self->archive, self->index, &self->name, &read),
                 &read);
}

static int push_members(kk_frame *frame, loader *self) {
  lua_State *L = frame->L;
  lua_newtable(L);
  for (; self->index < self->count; self->index++) {
    self->result = kk_push_result(frame);
    kk_run(frame, run_member, self);
    if (self->result->shape.rank == 0) {
      kk_push_element(L, self->result->dtype, kk_view_data(self->result));
      lua_remove(L, -2);
    }
    const char *suffix = strrchr(self->name, '.');
    lua_pushlstring(L, self->name,
                    suffix && !strcmp(suffix, SUFFIX) ? (size_t)(suffix - self->name)
                                                      : strlen(self->name));
    lua_pushvalue(L, -1);
    if (lua_rawget(L, -4) != LUA_TNIL)
      kk_raise(frame, "%.300s: two members are called '%.300s'", self->path, self->name);
    lua_pop(L, 1);
    lua_insert(L, -2);
    lua_rawset(L, -3);
  }
  return 1;
}

static int load(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.load", 2);
  const char *path = kk_check_text(&frame, PATH, "the path");
  kk_check_options(&frame, 2, (const char *const[]){"space", NULL});
  kk_space space = kk_space_option(&frame, 2, KK_SPACE_COUNT);
  space = space == KK_SPACE_COUNT ? kk_start_default_space(&frame) : space;
  void **place = kk_push_resource(&frame, &kk_loader_type);
  lua_toclose(L, -1);
  loader *self = *place = malloc(sizeof *self);
  if (!self)
    kk_raise(&frame, "out of memory");
  *self = (loader){.path = path, .space = space, .file = -1};
  self->result = kk_push_result(&frame);
  frame.call.space = space == KK_SERIAL ? KK_SERIAL : KK_OPENMP;
  if (!kk_run(&frame, run_open, self))
    return kk_push_cannot_open(&frame);
  return self->archive ? push_members(&frame, self) : 1;
}

// A view, or a Lua value as a view of rank 0.
typedef struct {
  const kk_view *view;
  kk_dtype dtype;
  kk_element value;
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
  if (lua_type(L, index) != LUA_TNUMBER && !lua_isboolean(L, index)) {
    if (!kk_is_view(L, index) && !lua_istable(L, index))
      kk_refuse(frame, index, what, "a view, a number or a boolean");
    return (item){.view = kk_check_view(frame, index, what)};
  }
  const kk_dtype dtype = lua_isboolean(L, index)   ? KK_BOOL
                         : lua_isinteger(L, index) ? KK_INT64
                                                   : KK_FLOAT64;
  return (item){NULL, dtype, kk_check_element(frame, index, dtype)};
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
  with.count = with.is_archive ? push_pairs(&frame) : 1;
  with.items = lua_newuserdatauv(L, (size_t)with.count * sizeof *with.items, 0);
  with.members = lua_newuserdatauv(L, (size_t)with.count * sizeof *with.members, 0);
  memset(with.members, 0, (size_t)with.count * sizeof *with.members);
  if (!with.is_archive)
    with.items[0] = check_item(&frame, 2, "what is saved");
  for (int i = 0, name = FIRST_PAIR; with.is_archive && i < with.count; i++, name += 2) {
    with.items[i] = check_item(&frame, name + 1, kk_value_phrase(L, name).text);
    with.members[i].name = lua_pushfstring(L, "%s" SUFFIX, lua_tostring(L, name));
    lua_replace(L, name);
  }
  kk_run(&frame, run_save, &with);
  lua_pushboolean(L, true);
  return 1;
}

const kk_resource_type kk_loader_type = {
    .name = "kokkos.loader", .noun = "loader", .release = release};

const luaL_Reg kk_npy_functions[] = {{"save", save}, {"load", load}, {NULL, NULL}};
