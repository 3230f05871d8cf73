// CUDA libraries and their modules.
#include "backends/cuda/user_library.h"
#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "sys/bytes.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS = 2, MOST_WORDS = 1000 };

// By the driver's CUjit_option. Those whose `most` is 1 are flags.
static const struct {
  const char *name;
  int option, least, most;
} link_options[] = {
    {"max_registers", 0, 16, 255},   {"threads_per_block", 1, 1, 1024},
    {"optimization_level", 7, 0, 4}, {"debug", 11, 0, 1},
    {"line_info", 13, 0, 1},
};
enum { LINK_OPTION_COUNT = sizeof link_options / sizeof *link_options };

typedef struct {
  const char *image, *path;
  size_t size;
  bool preserve;
  kk_gpu_source source;
  kk_link_options link;
  void **library;
} loading;

static void read_link_options(const kk_frame *frame, kk_link_options *link) {
  const int table = kk_option(frame, OPTIONS, "link");
  const char *names[LINK_OPTION_COUNT + 1] = {NULL};
  for (int i = 0; i < LINK_OPTION_COUNT; i++)
    names[i] = link_options[i].name;
  if (table && !lua_istable(frame->L, table))
    kk_refuse(frame, table, "link", "a table");
  if (table)
    kk_check_options(frame, table, names);
  for (int i = 0; table && i < LINK_OPTION_COUNT; i++) {
    const int given = kk_option(frame, table, names[i]);
    if (!given)
      continue;
    const intptr_t value =
        link_options[i].most == 1
            ? kk_flag_option(frame, table, names[i], false)
            : kk_check_integer(frame, given, names[i], link_options[i].least, link_options[i].most);
    link->names[link->count] = link_options[i].option;
    link->values[link->count++] = (void *)value; // NOLINT(performance-no-int-to-ptr): as it wants
    lua_settop(frame->L, table);
  }
}

// Gives what the Lua function should.
static int push_library(kk_frame *frame, kk_operation operation, loading *with) {
  read_link_options(frame, &with->link);
  frame->call.space = KK_CUDA;
  with->library = kk_push_resource(frame, &kk_library_type);
  return kk_run(frame, operation, with) ? 1 : kk_push_cannot_open(frame);
}

static bool run_load(const kk_call *call, void *arguments) {
  const loading *with = arguments;
  *with->library = kk_gpu_library_load(call, with->image, with->size, &with->link, with->preserve);
  return *with->library != NULL;
}

static int load(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.load", OPTIONS);
  if (lua_type(L, 1) != LUA_TSTRING)
    kk_refuse(&frame, 1, "the image", "a string of PTX, a cubin or a fatbin");
  kk_check_options(&frame, OPTIONS, (const char *const[]){"link", "preserve", NULL});
  loading with = {.preserve = kk_flag_option(&frame, OPTIONS, "preserve", false)};
  with.image = lua_tolstring(L, 1, &with.size);
  return push_library(&frame, run_load, &with);
}

static bool run_load_file(const kk_call *call, void *arguments) {
  loading *with = arguments;
  const kk_bytes file = kk_read_file(AT_FDCWD, with->path);
  if (!file.data) {
    call->status->system_error = errno;
    return kk_fail(call->status, KK_CANNOT_OPEN, "%s: %s", with->path, strerror(errno));
  }
  with->image = file.data;
  with->size = file.size;
  const bool loaded = run_load(call, with);
  free(file.data);
  if (loaded || call->status->code != KK_INVALID)
    return loaded;
  const kk_status cause = *call->status;
  return kk_fail(call->status, KK_INVALID, "%.500s: %.500s", with->path, cause.message);
}

static int load_file(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.load_file", OPTIONS);
  loading with = {.path = kk_check_text(&frame, 1, "the path")};
  kk_check_options(&frame, OPTIONS, (const char *const[]){"link", NULL});
  return push_library(&frame, run_load_file, &with);
}

// The option is a list of strings, or one string of words. They stay on the stack.
static int read_words(const kk_frame *frame, const char *name, const char **words) {
  lua_State *L = frame->L;
  const int given = kk_option(frame, OPTIONS, name);
  if (!given)
    return 0;
  const bool listed = lua_istable(L, given);
  if (!listed && lua_type(L, given) != LUA_TSTRING)
    kk_refuse(frame, given, name, "a list of strings, or a string");
  const char *rest = listed ? "" : kk_check_text(frame, given, name);
  const lua_Unsigned length = listed ? kk_check_list(frame, given, name) : 0;
  luaL_checkstack(L, MOST_WORDS + LUA_MINSTACK, NULL);
  int count = 0;
  while ((lua_Unsigned)count < length || *(rest += strspn(rest, " \t\n"))) {
    if (count == MOST_WORDS)
      kk_raise(frame, "the limit is %d %s", MOST_WORDS, name);
    if (listed)
      lua_rawgeti(L, given, count + 1);
    else
      rest += strlen(lua_pushlstring(L, rest, strcspn(rest, " \t\n")));
    words[count++] = kk_check_text(frame, -1, listed ? "each item of the list" : name);
  }
  return count;
}

static void check_identifier(const kk_frame *frame, const char *name) {
  const char *end = name;
  while (*end == '_' || (isascii(*end) && isalnum(*end)))
    end++;
  if (*end || end == name)
    kk_raise(frame, "functions must be plain names, not '%.100s'", name);
}

static bool run_compile(const kk_call *call, void *arguments) {
  const loading *with = arguments;
  *with->library = kk_gpu_library_compile(call, &with->source, &with->link);
  // A log is too long for a status, so the caller raises it.
  return *with->library || *with->source.log;
}

static int compile(lua_State *L) {
  const char *options[MOST_WORDS + KK_ADDED_OPTIONS], *functions[MOST_WORDS];
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.compile", OPTIONS);
  loading with = {.source = {.options = options, .functions = functions}};
  with.source.source = kk_check_text(&frame, 1, "the source");
  kk_check_options(&frame, OPTIONS, (const char *const[]){"options", "functions", "link", NULL});
  with.source.option_count = read_words(&frame, "options", options);
  with.source.function_count = read_words(&frame, "functions", functions);
  for (int i = 0; i < with.source.function_count; i++)
    check_identifier(&frame, functions[i]);
  with.source.log = (char **)kk_push_resource(&frame, &kk_allocation_type);
  push_library(&frame, run_compile, &with);
  if (!*with.library)
    return luaL_error(L, "%s: NVRTC failed:\n%s", frame.name, *with.source.log);
  return 1;
}

static bool run_borrow(const kk_call *call, void *arguments) {
  const loading *with = arguments;
  return (*with->library = kk_gpu_library_borrow(call, (void *)with->image)) != NULL;
}

static int wrap_library(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "kk.cuda.wrap_library", OPTIONS);
  if (!lua_islightuserdata(L, 1) || !lua_touserdata(L, 1))
    kk_refuse(&frame, 1, "pointer", "a light userdata that is not null");
  kk_check_options(&frame, OPTIONS, kk_no_options);
  return push_library(&frame, run_borrow, &(loading){.image = lua_touserdata(L, 1)});
}

typedef struct {
  kk_gpu_library *library;
  const char *name;
  bool managed;
  kk_dtype dtype;
  kk_view *view;
  void *address;
} lookup;

static kk_gpu_library *begin_method(kk_frame *frame, lua_State *L, const char *name,
                                    int arguments) {
  kk_begin(frame, L, name, arguments);
  frame->call.space = KK_CUDA;
  return kk_check_resource(frame, 1, "self", &kk_library_type);
}

static bool run_variable(const kk_call *call, void *arguments) {
  const lookup *with = arguments;
  kk_buffer *memory = kk_gpu_library_variable(call, with->library, with->name, with->managed);
  if (!memory)
    return false;
  const size_t size = (size_t)kk_dtype_size(with->dtype);
  const kk_view_plan plan = {
      with->dtype, {1, {(int64_t)(memory->bytes / size)}}, KK_LAYOUT_RIGHT, with->name};
  const char *dtype = kk_dtype_names[with->dtype];
  bool made = false;
  if (memory->bytes % size)
    kk_fail(call->status, KK_INVALID,
            "'%.200s' has %zu bytes, which are not a whole number of %s elements", with->name,
            memory->bytes, dtype);
  else if ((uintptr_t)memory->data % size)
    kk_fail(call->status, KK_INVALID, "the pointer is not aligned for %s", dtype);
  else
    made = kk_view_over(call, memory, 0, &plan, with->view);
  kk_buffer_release(memory);
  return made;
}

static int push_variable(lua_State *L, const char *name, bool managed) {
  kk_frame frame;
  lookup with = {.library = begin_method(&frame, L, name, 3), .managed = managed};
  with.name = kk_check_text(&frame, 2, "the name");
  with.dtype = kk_check_dtype(&frame, 3);
  with.view = kk_push_result(&frame);
  kk_run(&frame, run_variable, &with);
  return 1;
}

static int global(lua_State *L) { return push_variable(L, "library:global", false); }
static int managed(lua_State *L) { return push_variable(L, "library:managed", true); }

static bool run_function(const kk_call *call, void *arguments) {
  lookup *with = arguments;
  return kk_gpu_library_function(call, with->library, with->name, &with->address);
}

static int unified_function(lua_State *L) {
  kk_frame frame;
  lookup with = {.library = begin_method(&frame, L, "library:unified_function", 2)};
  with.name = kk_check_text(&frame, 2, "the name");
  kk_run(&frame, run_function, &with);
  lua_pushlightuserdata(L, with.address);
  return 1;
}

static int module(lua_State *L) {
  kk_frame frame;
  begin_method(&frame, L, "library:module", 1);
  void **place = kk_push_resource(&frame, &kk_module_type);
  kk_gpu_library *library = *place = kk_check_resource(&frame, 1, "self", &kk_library_type);
  library->references++;
  return 1;
}

static int library_pointer(lua_State *L) {
  kk_frame frame;
  lua_pushlightuserdata(L, begin_method(&frame, L, "library:pointer", 1)->handle);
  return 1;
}

static int module_pointer(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "module:pointer", 1);
  const kk_gpu_library *library = kk_check_resource(&frame, 1, "self", &kk_module_type);
  lua_pushlightuserdata(L, library->module);
  return 1;
}

static int library_kernel(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "library:kernel", 3);
  return kk_push_cuda_kernel(&frame, &kk_library_type);
}

static int module_kernel(lua_State *L) {
  kk_frame frame;
  kk_begin(&frame, L, "module:kernel", 3);
  return kk_push_cuda_kernel(&frame, &kk_module_type);
}

static void release(void *library) { kk_gpu_library_release(library); }

static const luaL_Reg library_methods[] = {
    {"kernel", library_kernel},
    {"global", global},
    {"managed", managed},
    {"unified_function", unified_function},
    {"module", module},
    {"pointer", library_pointer},
    {NULL, NULL},
};

static const luaL_Reg module_methods[] = {
    {"kernel", module_kernel}, {"pointer", module_pointer}, {NULL, NULL}};

const kk_resource_type kk_library_type = {
    .name = "kokkos.library", .noun = "library", .release = release, .methods = library_methods};
const kk_resource_type kk_module_type = {
    .name = "kokkos.module", .noun = "module", .release = release, .methods = module_methods};

const luaL_Reg kk_library_functions[] = {{"compile", compile},
                                         {"load", load},
                                         {"load_file", load_file},
                                         {"wrap_library", wrap_library},
                                         {NULL, NULL}};
