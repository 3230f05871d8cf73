#include "bind/kernel/builds.h"

#include "bind/common/arguments.h"
#include "bind/common/run.h"
#include "bind/common/settle.h"
#include "device/device.h"
#include "runtime/copy.h"

#include <stdlib.h>

typedef struct {
  kk_frame *frame;
  const kk_request *request;
  const kk_variant *variant;
  int captures;
} subject;

static const kk_view *captured_view(const subject *of, int i) {
  const bool is_view = of->variant->captures[i].expect == KK_A_VIEW;
  return is_view ? kk_check_unsettled(of->frame, of->captures + i, "a captured value") : NULL;
}

// Work runs where its views are. `space` picks between serial and openmp, or places a kernel with
// none.
static void choose_space(const subject *of) {
  kk_frame *frame = of->frame;
  const int top = lua_gettop(frame->L);
  const kk_space asked = kk_space_option(frame, KK_OPTIONS, KK_SPACE_COUNT);
  kk_space space = asked;
  lua_settop(frame->L, top);
  for (int i = 0; i < of->variant->capture_count; i++) {
    const kk_view *view = captured_view(of, i);
    if (!view)
      continue;
    if (space != KK_SPACE_COUNT && kk_memory_of(space) != kk_memory_of(view->space))
      kk_raise(frame, "the kernel %s %s, and has a view on %s: move it with :to()",
               space == asked ? "is to run on" : "has a view on", kk_space_names[space],
               kk_space_names[view->space]);
    if (of->variant->captures[i].written)
      kk_check(frame,
               kk_view_check_writable(view, "a view that the kernel writes", &frame->status));
    if (asked == KK_SPACE_COUNT)
      space = space == KK_SPACE_COUNT ? view->space : kk_joint_space(space, view->space);
  }
  frame->call.space = space == KK_SPACE_COUNT ? kk_start_default_space(frame) : space;
}

static kk_form choose_form(const subject *of) {
  const int count = of->variant->capture_count;
  for (int i = 0; i < count; i++) {
    const kk_view *view =
        count > 1 && of->variant->captures[i].written ? captured_view(of, i) : NULL;
    for (int j = 0; view && j < count; j++) {
      const kk_view *other = j == i ? NULL : captured_view(of, j);
      if (other && kk_views_may_overlap(view, other))
        return KK_ALIASED;
    }
  }
  const kk_shape *counts = &of->request->counts;
  const bool outgrows_caches =
      counts->extent[counts->rank - 1] >= 1024 && kk_shape_size(counts) >= 1 << 24;
  return outgrows_caches && !of->variant->heavy && kk_is_on_host(of->frame->call.space)
             ? KK_STREAMING
             : KK_PLAIN;
}

// Gives 0 if the launch cannot tell.
static double estimate(const subject *of, const kk_length *length) {
  if (!length->capture)
    return length->dimension ? (double)of->request->counts.extent[length->dimension - 1]
                             : length->constant;
  const kk_view *view = captured_view(of, length->capture - 1);
  return view ? (double)view->shape.extent[length->dimension - 1]
              : lua_tonumber(of->frame->L, of->captures + length->capture - 1);
}

static kk_nesting measure_nesting(const subject *of) {
  enum { GUESSED_LENGTH = 128 };
  const kk_variant *variant = of->variant;
  kk_nesting nesting = {.outer =
                            (double)kk_clamp(kk_shape_size(&of->request->counts), 1, INT64_MAX),
                        .inner = 1,
                        .scratch_bytes = variant->scratch_bytes};
  double size = 1;
  for (int i = 0; variant->nests && i < variant->length_count; i++) {
    const bool begins_call = i == 0 || variant->lengths[i].call != variant->lengths[i - 1].call;
    const double length = estimate(of, &variant->lengths[i]);
    nesting.calls += begins_call;
    nesting.is_guessed |= length == 0;
    size = (begins_call ? 1 : size) * (length == 0 ? 1 : length);
    const double likely = length == 0 && size < GUESSED_LENGTH ? GUESSED_LENGTH : size;
    nesting.inner = likely > nesting.inner ? likely : nesting.inner;
  }
  return nesting;
}

// How far its last element is from its first, plus one.
static int64_t span_of(const kk_view *view) {
  int64_t span = 1;
  for (int d = 0; d < view->shape.rank; d++) {
    if (view->stride[d] < 0)
      return INT64_MAX;
    span += (view->shape.extent[d] - 1) * view->stride[d];
  }
  return span;
}

// A copy must be cleared and added up, which pays only if there are many more additions than
// elements.
static void choose_copies(const subject *of, double iterations, kk_build *build) {
  enum { LEAST_ROOM = 256, ADDITIONS_FOR_AN_ELEMENT = 32, MOST_TALLIED = 32 };
  const kk_variant *variant = of->variant;
  const bool shares_memory = build->team > 0 || of->request->kind == KK_REDUCE;
  const int64_t most = kk_device_of(of->frame->call.space)->most_copied >> shares_memory;
  for (int i = 0, tallied = 0, copies = 0; i < variant->capture_count && tallied < MOST_TALLIED;
       i++) {
    if (!variant->captures[i].is_tallied)
      continue;
    const int64_t span = span_of(captured_view(of, i));
    int room = build->room ? build->room : LEAST_ROOM;
    while (room < span && room <= most)
      room *= 2;
    if ((int64_t)room * (copies + 1) <= most &&
        iterations >= (double)room * ADDITIONS_FOR_AN_ELEMENT) {
      build->copied |= 1U << tallied;
      build->room = room;
      copies++;
    }
    tallied++;
  }
}

kk_build kk_choose_build(kk_frame *frame, const kk_request *request, const kk_variant *variant,
                         int captures) {
  const subject of = {frame, request, variant, captures};
  bool has_deferred = false, has_tallies = false;
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    has_deferred |= frame->state->queues[memory].first != NULL;
  for (int i = 0; i < variant->capture_count; i++) {
    has_tallies |= variant->captures[i].is_tallied;
    if (has_deferred && variant->captures[i].expect == KK_A_VIEW)
      kk_settle(frame, captured_view(&of, i),
                variant->captures[i].written ? KK_TO_WRITE : KK_TO_READ);
  }
  choose_space(&of);
  kk_build build = {.memory = kk_memory_of(frame->call.space), .form = choose_form(&of)};
  if (!variant->nests && !variant->scratch_bytes && !has_tallies)
    return build;
  const kk_device *device = kk_device_of(frame->call.space);
  const kk_nesting nesting = measure_nesting(&of);
  if (variant->nests || variant->scratch_bytes) {
    kk_check(frame, kk_device_start(frame->call.space, &frame->status));
    build.team = device->choose_team ? device->choose_team(&frame->call, &nesting) : 1;
  }
  // The threads of a CPU's team would all add to one copy.
  if (build.form != KK_ALIASED && !(build.team > 1 && kk_is_on_host(frame->call.space)))
    choose_copies(&of, nesting.outer * nesting.inner, &build);
  return build;
}

kk_compilation kk_push_compilation(const kk_frame *frame, const kk_request *request,
                                   const kk_variant *variant, kk_build *choices) {
  kk_push_source(frame, variant, choices);
  const kk_effort effort = variant->huge    ? KK_LEAST_EFFORT
                           : variant->large ? KK_LOW_EFFORT
                           : variant->heavy ? KK_UNROLLED
                                            : KK_USUAL_EFFORT;
  return (kk_compilation){lua_tostring(frame->L, -1), request->fastmath, effort,
                          !variant->truncates};
}

typedef struct {
  kk_compilation job;
  kk_variant *variant;
  const kk_build *choices;
  kk_build *made;
} loading;

static bool run_load(const kk_call *on, void *arguments) {
  loading *with = arguments;
  kk_build *build = malloc(sizeof *build);
  if (!build)
    return kk_fail(on->status, KK_NO_MEMORY, "out of memory");
  *build = *with->choices;
  if (!kk_compiled_load(on, &with->job, &build->code)) {
    free(build);
    return false;
  }
  build->next = with->variant->builds;
  with->made = with->variant->builds = build;
  return true;
}

const kk_build *kk_load_build(kk_frame *frame, const kk_request *request, kk_variant *variant,
                              kk_build *choices) {
  for (const kk_build *build = variant->builds; build; build = build->next)
    if (build->memory == choices->memory && build->form == choices->form &&
        build->team == choices->team && build->copied == choices->copied &&
        build->room == choices->room)
      return build;
  frame->state->cached_kernels += variant->builds != NULL;
  loading with = {kk_push_compilation(frame, request, variant, choices), variant, choices, NULL};
  kk_run_on_top(frame, 0, run_load, &with);
  return with.made;
}
