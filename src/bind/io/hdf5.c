#include "bind/io/hdf5.h"

#include "bind/common/arguments.h"
#include "bind/common/compiler.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "bind/io/loaded.h"
#include "io/hdf5.h"
#include "runtime/copy.h"
#include "sys/input.h"

typedef struct {
  const char *path;
  kk_space space; // of the results
  void **reader;
  kk_hdf5_record record;
  bool is_single;
  kk_view *result;
} loading;

static void check_read(kk_frame *frame, const loading *with, bool succeeded) {
  kk_check(frame, succeeded || kk_blame_file(with->path, &frame->status));
}

// Text and single numbers stay on the host, since they become Lua values.
static bool run_read(const kk_call *call, void *arguments) {
  const loading *with = arguments;
  const bool stays = with->record.text_length || (!with->is_single && with->record.shape.rank == 0);
  const kk_call there = kk_call_on(call, stays ? call->space : with->space);
  kk_view read = {0};
  bool done = kk_hdf5_read(call, *with->reader, &with->record, &read) ||
              kk_blame_file(with->path, call->status);
  // What the tool has given is gone, so there can be no second try.
  if (done && !(done = kk_view_dense(&there, &read, KK_LAYOUT_RIGHT, with->result)) &&
      call->status->code == KK_NO_MEMORY)
    call->status->code = KK_FAILED;
  kk_view_release(&read);
  return done;
}

static void push_dataset(kk_frame *frame, loading *with) {
  const kk_hdf5_record *record = &with->record;
  const kk_npy_text text = {record->text_length > 0, record->text_length, record->shape,
                            KK_LAYOUT_RIGHT};
  with->result = kk_push_result(frame);
  kk_run_on_top(frame, 1, run_read, with);
  kk_convert_loaded(frame, with->path, &text, !with->is_single);
}

static void open_reader(kk_frame *frame, loading *with, int file, int names) {
  lua_State *L = frame->L;
  const lua_Integer count = names ? (lua_Integer)lua_rawlen(L, names) : 0;
  if (count > KK_HDF5_MOST_MEMBERS ||
      !lua_checkstack(L, (int)count + KK_HDF5_DEEPEST + 2 * LUA_MINSTACK))
    kk_raise(frame, "the limit is %d names", KK_HDF5_MOST_MEMBERS);
  const char **paths = (const char **)kk_push_scratch(L, (size_t)count * sizeof *paths);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, names, i + 1);
    paths[i] = kk_check_text(frame, lua_gettop(L), "a name");
  }
  with->reader = kk_push_resource(frame, &kk_hdf5_type);
  lua_toclose(L, -1);
  check_read(frame, with, (*with->reader = kk_hdf5_open(file, paths, (int)count, &frame->status)));
}

// The stack has a table for each group that is open.
int kk_load_hdf5(kk_frame *frame, const char *path, int file, int names, kk_space space) {
  lua_State *L = frame->L;
  loading with = {.path = path, .space = space};
  if (names && lua_rawlen(L, names) == 0) {
    lua_newtable(L);
    return 1;
  }
  open_reader(frame, &with, file, names);
  lua_newtable(L);
  const int root = lua_gettop(L);
  for (const kk_hdf5_record *record = &with.record;;) {
    check_read(frame, &with, kk_hdf5_next(&frame->call, *with.reader, &with.record));
    if (record->depth < 0 || record->depth > lua_gettop(L) - root ||
        record->depth > KK_HDF5_DEEPEST)
      kk_raise(frame, "%.300s: the file is damaged", path);
    lua_settop(L, root + record->depth);
    if (record->kind == KK_HDF5_END)
      break;
    if (record->kind == KK_HDF5_ATTRIBUTE) {
      with.is_single = true;
    } else if (record->kind == KK_HDF5_GROUP) {
      luaL_getsubtable(L, -1, record->name);
    } else {
      push_dataset(frame, &with);
      lua_setfield(L, -2, record->name);
    }
  }
  // Another program may have added to a file of one view.
  int members = 0;
  for (lua_pushnil(L); with.is_single && lua_next(L, root); lua_pop(L, 1))
    members++;
  lua_settop(L, root);
  if (members == 1 && lua_getfield(L, root, "data") == LUA_TNIL)
    lua_pop(L, 1);
  return 1;
}

typedef struct {
  const char *path;
  kk_hdf5_member *members;
  int count;
} saving;

static bool run_save(const kk_call *call, void *arguments) {
  const saving *with = arguments;
  return kk_hdf5_save(call, with->path, with->members, with->count);
}

// From a kokkos.hdf5.Member on top of the stack, which its view replaces.
static kk_hdf5_member read_member(const kk_frame *frame) {
  lua_State *L = frame->L;
  const int table = lua_gettop(L);
  enum { NAME = 1, DEPTH, IS_ATTRIBUTE, IS_TEXT };
  static const char *const fields[] = {"name", "depth", "is_attribute", "is_text", "view"};
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
    lua_getfield(L, table, fields[i]);
  const bool is_group = lua_isnil(L, -1);
  const kk_hdf5_member member = {
      is_group                                 ? KK_HDF5_GROUP
      : lua_toboolean(L, table + IS_ATTRIBUTE) ? KK_HDF5_ATTRIBUTE
                                               : KK_HDF5_DATASET,
      (int)lua_tointeger(L, table + DEPTH), lua_tostring(L, table + NAME),
      is_group ? NULL : kk_check_any_view(frame, lua_gettop(L), "a member"),
      lua_toboolean(L, table + IS_TEXT)};
  lua_replace(L, table);
  lua_settop(L, table);
  return member;
}

int kk_save_hdf5(kk_frame *frame, const char *path, const char *lister) {
  lua_State *L = frame->L;
  kk_push_lua_part(L, "kokkos.arrays.call");
  lua_pushstring(L, frame->name);
  lua_pushinteger(L, 2);
  kk_push_lua_part(L, "kokkos.hdf5");
  lua_getfield(L, -1, lister);
  lua_remove(L, -2);
  lua_pushvalue(L, 2);
  lua_pushvalue(L, 3);
  lua_call(L, 5, 1);
  const int list = lua_gettop(L);
  saving with = {.path = path, .count = (int)lua_rawlen(L, list)};
  luaL_checkstack(L, with.count + LUA_MINSTACK, "too many members");
  with.members = kk_push_scratch(L, (size_t)with.count * sizeof *with.members);
  for (int i = 0; i < with.count; i++) {
    lua_rawgeti(L, list, i + 1);
    with.members[i] = read_member(frame);
  }
  kk_run(frame, run_save, &with);
  lua_pushboolean(L, true);
  return 1;
}

static int write_vtk(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.write_vtk", 3);
  return kk_save_hdf5(&frame, kk_check_text(&frame, 1, "the path"), "of_vtk");
}

const kk_resource_type kk_hdf5_type = {
    .name = "kokkos.hdf5_reader", .noun = "reader", .release = kk_hdf5_close};

const luaL_Reg kk_hdf5_functions[] = {{"write_vtk", write_vtk}, {NULL, NULL}};
