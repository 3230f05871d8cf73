// kk.mpi.
#include "mpi/messages.h"
#include "bind/common/arguments.h"
#include "bind/common/element.h"
#include "bind/common/failure.h"
#include "bind/common/run.h"
#include "bind/functions.h"
#include "mpi/collectives.h"
#include "mpi/session.h"

static kk_mpi_job begin(kk_frame *frame, lua_State *L, const char *name, int arguments) {
  kk_begin(frame, L, name, arguments);
  kk_check(frame, kk_mpi_enter(&frame->status));
  const kk_mpi_job job = kk_mpi;
  kk_mpi_leave(true);
  return job;
}

static int rank(lua_State *L) {
  kk_frame frame;
  lua_pushinteger(L, begin(&frame, L, "kk.mpi.rank", 0).rank);
  return 1;
}

static int size(lua_State *L) {
  kk_frame frame;
  lua_pushinteger(L, begin(&frame, L, "kk.mpi.size", 0).size);
  return 1;
}

static int check_rank(const kk_frame *frame, int index, const char *what, kk_mpi_job job) {
  return (int)kk_check_integer(frame, index, what, 0, job.size - 1);
}

static int partition(lua_State *L) {
  kk_frame frame;
  const kk_mpi_job job = begin(&frame, L, "kk.mpi.partition", 2);
  const int64_t count = kk_check_integer(&frame, 1, "n", 0, LUA_MAXINTEGER - 1);
  const int of = lua_isnil(L, 2) ? job.rank : check_rank(&frame, 2, "the rank", job);
  lua_pushinteger(L, kk_mpi_part_start(count, of) + 1);
  lua_pushinteger(L, kk_mpi_part_start(count, of + 1));
  return 2;
}

// Without a rank, there is no view.
typedef struct {
  const kk_view *view;
  int rank;
} half;

static half check_half(const kk_frame *frame, int index, const char *what, const char *peer,
                       kk_mpi_job job) {
  if (lua_isnil(frame->L, index + 1))
    return (half){NULL, 0};
  const kk_view *view = kk_check_view(frame, index, what);
  return (half){view, check_rank(frame, index + 1, peer, job)};
}

static bool run_exchange(const kk_call *call, void *arguments) {
  const half *out = arguments, *in = out + 1;
  return kk_mpi_enter(call->status) &&
         kk_mpi_leave(kk_mpi_exchange(call, out->view, out->rank, in->view, in->rank));
}

static void exchange(kk_frame *frame, half out, half in) {
  kk_fence_spaces(frame, KK_SPACE_COUNT);
  frame->call.space = KK_SERIAL;
  kk_run(frame, run_exchange, (half[]){out, in});
}

static int send_view(lua_State *L) {
  kk_frame frame;
  const kk_mpi_job job = begin(&frame, L, "kk.mpi.send", 3);
  check_rank(&frame, 2, "to", job);
  kk_check_options(&frame, 3, kk_no_options);
  exchange(&frame, check_half(&frame, 1, "the message", "to", job), (half){NULL, 0});
  return 0;
}

static int receive_view(lua_State *L) {
  kk_frame frame;
  const kk_mpi_job job = begin(&frame, L, "kk.mpi.recv", 3);
  check_rank(&frame, 2, "from", job);
  kk_check_options(&frame, 3, kk_no_options);
  exchange(&frame, (half){NULL, 0}, check_half(&frame, 1, "the message", "from", job));
  lua_settop(L, 1);
  return 1;
}

static int send_and_receive(lua_State *L) {
  kk_frame frame;
  const kk_mpi_job job = begin(&frame, L, "kk.mpi.sendrecv", 5);
  kk_check_options(&frame, 5, kk_no_options);
  const half out = check_half(&frame, 1, "out", "to", job);
  exchange(&frame, out, check_half(&frame, 3, "into", "from", job));
  lua_settop(L, 3);
  return 1;
}

enum { VALUE = 1, ROOT_OR_OP };

typedef struct {
  kk_collective collective;
  kk_view text;
  kk_buffer text_buffer;
} collecting;

static void read_value(const kk_frame *frame, collecting *with) {
  lua_State *L = frame->L;
  kk_share *own = &with->collective.own;
  const int type = lua_type(L, VALUE);
  if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
    own->form = KK_AN_ELEMENT;
    own->dtype = type == LUA_TBOOLEAN ? KK_BOOL : lua_isinteger(L, VALUE) ? KK_INT64 : KK_FLOAT64;
    own->element = kk_check_element(frame, VALUE, own->dtype);
  } else if (type == LUA_TSTRING && own->kind == KK_BCAST) {
    with->text_buffer = (kk_buffer){.data = (void *)lua_tostring(L, VALUE), .label = ""};
    with->text = (kk_view){&with->text_buffer,
                           0,
                           KK_SERIAL,
                           KK_UINT8,
                           KK_LAYOUT_RIGHT,
                           {1, {(int64_t)lua_rawlen(L, VALUE)}},
                           {1}};
    own->form = KK_A_STRING;
    with->collective.view = &with->text;
  } else if (type != LUA_TNIL || own->kind == KK_ALLREDUCE) {
    if (own->kind <= KK_ALLREDUCE && !kk_is_view(L, VALUE))
      kk_refuse(frame, VALUE, "the value",
                own->kind == KK_BCAST ? "a view, a number, a string or a boolean"
                                      : "a view, a number or a boolean");
    own->form = KK_AN_ARRAY;
    with->collective.view = kk_check_view(frame, VALUE, "the value");
  }
  const kk_view *view = with->collective.view;
  if (view) {
    own->dtype = view->dtype;
    own->space = view->space;
    own->shape = view->shape;
  }
}

static bool run_collective(const kk_call *call, void *arguments) {
  return kk_mpi_enter(call->status) && kk_mpi_leave(kk_mpi_collect(call, arguments));
}

static int collect(lua_State *L, const char *name, kk_collective_kind kind) {
  static const char *const ops[] = {"sum", "prod", "min", "max", NULL};
  const int options = kind == KK_BARRIER ? 1 : kind == KK_ALLGATHER ? 2 : 3;
  kk_frame frame;
  const kk_mpi_job job = begin(&frame, L, name, options);
  if (options > ROOT_OR_OP && lua_istable(L, ROOT_OR_OP) && lua_isnil(L, options))
    lua_insert(L, ROOT_OR_OP);
  collecting with = {.collective.own.kind = kind};
  kk_collective *collective = &with.collective;
  kk_check_options(&frame, options,
                   kind == KK_BARRIER ? kk_no_options : (const char *const[]){"space", NULL});
  collective->space = kk_space_option(&frame, options, KK_SPACE_COUNT);
  if (kind == KK_ALLREDUCE && !lua_isnil(L, ROOT_OR_OP))
    collective->own.op = (kk_op)kk_check_choice(&frame, ROOT_OR_OP, "op", ops);
  else if (options > ROOT_OR_OP && !lua_isnil(L, ROOT_OR_OP))
    collective->own.root = check_rank(&frame, ROOT_OR_OP, "root", job);
  if (kind != KK_BARRIER)
    read_value(&frame, &with);
  kk_fence_spaces(&frame, KK_SPACE_COUNT);
  frame.call.space = KK_SERIAL;
  collective->result = kk_push_result(&frame);
  kk_run(&frame, run_collective, collective);
  if (collective->own.form == KK_NOTHING)
    lua_pushnil(L);
  else if (collective->own.form == KK_AN_ELEMENT)
    kk_push_element(L, collective->own.dtype, &collective->own.element);
  else if (collective->own.form == KK_A_STRING)
    lua_pushlstring(L, kk_view_data(collective->result), kk_view_bytes(collective->result));
  else if (!collective->result->buffer)
    lua_pushvalue(L, VALUE);
  return kind != KK_BARRIER;
}

static int barrier(lua_State *L) { return collect(L, "kk.mpi.barrier", KK_BARRIER); }
static int bcast(lua_State *L) { return collect(L, "kk.mpi.bcast", KK_BCAST); }
static int allreduce(lua_State *L) { return collect(L, "kk.mpi.allreduce", KK_ALLREDUCE); }
static int gather(lua_State *L) { return collect(L, "kk.mpi.gather", KK_GATHER); }
static int allgather(lua_State *L) { return collect(L, "kk.mpi.allgather", KK_ALLGATHER); }
static int scatter(lua_State *L) { return collect(L, "kk.mpi.scatter", KK_SCATTER); }

const luaL_Reg kk_mpi_functions[] = {
    {"rank", rank},       {"size", size},           {"partition", partition},
    {"send", send_view},  {"recv", receive_view},   {"sendrecv", send_and_receive},
    {"barrier", barrier}, {"bcast", bcast},         {"allreduce", allreduce},
    {"gather", gather},   {"allgather", allgather}, {"scatter", scatter},
    {NULL, NULL},
};
