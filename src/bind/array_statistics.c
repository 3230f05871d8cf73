// The methods that reduce, accumulate, sort and bin a view.
#include "bind/arguments.h"
#include "bind/array_arguments.h"
#include "bind/element.h"
#include "bind/functions.h"
#include "bind/handle.h"
#include "core/copy.h"
#include "core/distribution.h"
#include "core/reduction.h"

#include <math.h>

enum { MOST_BINS = 1 << 28 };

static const kk_view *begin_method(kk_frame *frame, lua_State *L, const char *name, int options,
                                   const char *const *option_names) {
  kk_begin(frame, L, name, options);
  const kk_view *view = kk_check_view(frame, 1, "self");
  if (lua_isinteger(L, options) && options == 2)
    kk_raise(frame, "options must be a table, such as {dim = %lld}", lua_tointeger(L, options));
  kk_check_options(frame, options, option_names);
  frame->call.space = view->space;
  return view;
}

typedef struct {
  kk_reduction request;
  kk_view *result;
  kk_element value;
  kk_dtype dtype;
} reducing;

static bool run_reduce(const kk_call *call, void *arguments) {
  reducing *with = arguments;
  return with->result ? kk_reduce(call, &with->request, with->result)
                      : kk_reduce_whole(call, &with->request, &with->value, &with->dtype);
}

static reducing read_reduction(kk_frame *frame, lua_State *L, const char *name, bool spreads) {
  static const char *const options[] = {"ddof", "dim", "skipnan", NULL};
  kk_reduction request = {.view = begin_method(frame, L, name, 2, options + !spreads)};
  request.dimension = kk_dimension_option(frame, 2, request.view, KK_ROW_MAJOR);
  request.skip_nan = kk_flag_option(frame, 2, "skipnan", false);
  const int ddof = kk_option(frame, 2, "ddof");
  request.ddof = ddof ? kk_check_non_negative(frame, ddof, "ddof") : 0;
  return (reducing){.request = request};
}

static int reduce(lua_State *L, const char *name, kk_statistic statistic) {
  kk_frame frame;
  reducing with = read_reduction(&frame, L, name, statistic >= KK_STATISTIC_VAR);
  with.request.statistic = statistic;
  with.result = with.request.dimension >= 0 ? kk_push_result(&frame) : NULL;
  kk_run(&frame, run_reduce, &with);
  if (!with.result)
    kk_push_element(L, with.dtype, &with.value);
  return 1;
}

static int sum(lua_State *L) { return reduce(L, "v:sum", KK_STATISTIC_SUM); }
static int product(lua_State *L) { return reduce(L, "v:prod", KK_STATISTIC_PROD); }
static int least(lua_State *L) { return reduce(L, "v:min", KK_STATISTIC_MIN); }
static int greatest(lua_State *L) { return reduce(L, "v:max", KK_STATISTIC_MAX); }
static int argmin(lua_State *L) { return reduce(L, "v:argmin", KK_STATISTIC_ARGMIN); }
static int argmax(lua_State *L) { return reduce(L, "v:argmax", KK_STATISTIC_ARGMAX); }
static int any(lua_State *L) { return reduce(L, "v:any", KK_STATISTIC_ANY); }
static int all(lua_State *L) { return reduce(L, "v:all", KK_STATISTIC_ALL); }
static int mean(lua_State *L) { return reduce(L, "v:mean", KK_STATISTIC_MEAN); }
static int variance(lua_State *L) { return reduce(L, "v:var", KK_STATISTIC_VAR); }
static int deviation(lua_State *L) { return reduce(L, "v:std", KK_STATISTIC_STD); }

static bool run_cumsum(const kk_call *call, void *arguments) {
  const reducing *with = arguments;
  return kk_cumulative_sum(call, with->request.view, with->request.dimension,
                           with->request.skip_nan, with->result);
}

static int cumsum(lua_State *L) {
  kk_frame frame;
  reducing with = read_reduction(&frame, L, "v:cumsum", false);
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_cumsum, &with);
  return 1;
}

typedef struct {
  kk_sorting request;
  kk_view *result;
} sorting;

static bool run_sort(const kk_call *call, void *arguments) {
  const sorting *with = arguments;
  return kk_sort(call, &with->request, with->result);
}

static int push_sorted(lua_State *L, const char *name, bool gives_places) {
  kk_frame frame;
  const kk_view *view =
      begin_method(&frame, L, name, 2, (const char *const[]){"dim", "descending", NULL});
  sorting with = {.request = {.view = view, .gives_places = gives_places}};
  with.request.dimension = kk_dimension_option(&frame, 2, view, view->shape.rank - 1);
  with.request.descending = kk_flag_option(&frame, 2, "descending", false);
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_sort, &with);
  return 1;
}

static int sort(lua_State *L) { return push_sorted(L, "v:sort", false); }
static int argsort(lua_State *L) { return push_sorted(L, "v:argsort", true); }

typedef struct {
  const kk_view *given;
  kk_view *result;
} fetching;

static bool run_fetch(const kk_call *call, void *arguments) {
  const fetching *with = arguments;
  const kk_call there = kk_call_on(call, with->given->space), here = kk_call_on(call, KK_SERIAL);
  kk_view reals = {0};
  const bool fetched = kk_view_as(&there, with->given, KK_FLOAT64, &reals) &&
                       kk_view_dense(&here, &reals, KK_LAYOUT_RIGHT, with->result);
  kk_view_release(&reals);
  return fetched;
}

// The second argument, as float64 on the host.
static const kk_view *check_few_numbers(kk_frame *frame, const char *what) {
  fetching with = {.given = kk_check_numbers(frame, 2, what, KK_SERIAL)};
  if (with.given->shape.rank > 1)
    kk_raise(frame, "%s must be a number or a list, not of shape %s", what,
             kk_shape_phrase(&with.given->shape).text);
  with.result = kk_push_result(frame);
  kk_run(frame, run_fetch, &with);
  return with.result;
}

typedef struct {
  const kk_view *view, *fractions;
  int dimension;
  bool skip_nan;
  kk_view *result;
  kk_element value;
} ranking;

static bool run_quantile(const kk_call *call, void *arguments) {
  ranking *with = arguments;
  return kk_quantiles(call, with->view, with->fractions, with->dimension, with->skip_nan,
                      with->result) &&
         (with->result->shape.rank > 0 || kk_view_load(call, with->result, 0, &with->value));
}

static int quantile(lua_State *L) {
  kk_frame frame;
  ranking with = {.view = begin_method(&frame, L, "v:quantile", 3,
                                       (const char *const[]){"dim", "skipnan", NULL})};
  with.dimension = kk_dimension_option(&frame, 3, with.view, KK_ROW_MAJOR);
  with.skip_nan = kk_flag_option(&frame, 3, "skipnan", false);
  with.fractions = check_few_numbers(&frame, "q");
  with.result = kk_push_result(&frame);
  kk_run(&frame, run_quantile, &with);
  if (with.dimension < 0 && with.result->shape.rank == 0)
    lua_pushnumber(L, with.value.real);
  return 1;
}

typedef struct {
  kk_binning request;
  kk_view *counts, *edges;
} binning;

static bool run_histogram(const kk_call *call, void *arguments) {
  const binning *with = arguments;
  return kk_histogram(call, &with->request, with->counts, with->edges);
}

static double bound_option(const kk_frame *frame, const char *name) {
  const int index = kk_option(frame, 3, name);
  return index ? kk_check_finite(frame, index, name) : NAN;
}

static int histogram(lua_State *L) {
  kk_frame frame;
  if (lua_gettop(L) == 2 && kk_is_options(L, 2)) {
    lua_pushnil(L);
    lua_insert(L, 2);
  }
  kk_binning request = {
      .view = begin_method(&frame, L, "v:histogram", 3, (const char *const[]){"min", "max", NULL}),
      .bins = 10};
  request.low = bound_option(&frame, "min");
  request.high = bound_option(&frame, "max");
  if (request.view->dtype == KK_FLOAT32) {
    request.low = (float)request.low;
    request.high = (float)request.high;
  }
  if (lua_type(L, 2) == LUA_TNUMBER)
    request.bins = kk_check_integer(&frame, 2, "bins", 1, MOST_BINS);
  else if (!lua_isnil(L, 2))
    request.edges = check_few_numbers(&frame, "bins");
  if (request.edges && !(isnan(request.low) && isnan(request.high)))
    kk_raise(&frame, "min and max go with a number of bins, not with edges");
  binning with = {.request = request, .counts = kk_push_result(&frame)};
  with.edges = kk_push_result(&frame);
  kk_run(&frame, run_histogram, &with);
  return 2;
}

const luaL_Reg kk_statistics_methods[] = {
    {"sum", sum},       {"prod", product},    {"min", least},         {"max", greatest},
    {"argmin", argmin}, {"argmax", argmax},   {"any", any},           {"all", all},
    {"mean", mean},     {"var", variance},    {"std", deviation},     {"cumsum", cumsum},
    {"sort", sort},     {"argsort", argsort}, {"quantile", quantile}, {"histogram", histogram},
    {NULL, NULL},
};
