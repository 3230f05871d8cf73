// Reductions on the GPU. A lane is shared among groups of neighbouring threads: wide groups when
// its elements are adjacent, and single threads when the lanes are. Several groups to a lane leave
// partial results, which the same kernel then reduces.
#include "arrays/reducers.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int team_size = 256, warp_size = 32, ways = 8;

template <class State> KK_KERNEL State from_thread_above(State state, int distance) {
  unsigned words[sizeof state / 4];
  memcpy(words, &state, sizeof state);
  KK_UNROLL
  for (unsigned &word : words)
    word = __shfl_down_sync(~0U, word, distance);
  memcpy(&state, words, sizeof state);
  return state;
}

// Adjacent narrow elements are loaded a pack at a time, and first joined in a narrow type. Where
// packs begin depends on the address, so this is only for results that no order can change, but for
// the sign of a zero.
constexpr int pack_bytes = 16;

template <class Own> struct alignas(pack_bytes) Pack {
  static constexpr int size = pack_bytes / sizeof(Own);
  Own values[size];
};

template <class T, class R>
constexpr bool takes_packs =
    !std::is_same_v<T, uint64_t> && (std::is_same_v<R, Extreme<T>> || std::is_same_v<R, Count<T>> ||
                                     std::is_same_v<R, Total<int64_t>>);

template <class T, class D, class R>
KK_KERNEL typename R::State lift_pack(const R &reducer, const Pack<typename D::Type> &pack) {
  using Own = typename D::Type;
  if constexpr (std::is_same_v<R, Extreme<T>>) {
    const Extreme<std::conditional_t<(sizeof(Own) < 4), int, Own>> narrow{reducer.skip_nan,
                                                                          reducer.greatest};
    auto best = narrow.lift(element<D>(pack.values, 0), 0, 0);
    KK_UNROLL
    for (int i = 1; i < pack.size; i++)
      best = narrow.join(best, narrow.lift(element<D>(pack.values, i), 0, 0));
    return reducer.lift(narrow.result(best), 0, 0);
  } else {
    std::conditional_t<(sizeof(Own) < 4), int, int64_t> sum = 0;
    KK_UNROLL
    for (int i = 0; i < pack.size; i++)
      sum += static_cast<decltype(sum)>(reducer.lift(element<D>(pack.values, i), 0, 0));
    return static_cast<uint64_t>(sum);
  }
}

template <class T, class R> struct Reduction {
  using State = typename R::State;

  kk_reduce_job job;
  R reducer;
  const State *earlier; // the last round's partial results, which job.in then describes
  State *partials;      // NULL in the last round
  int width;            // of a group
  int64_t groups;       // to a lane
  bool in_packs;

  template <class D> KK_KERNEL State sweep_packs(int64_t lane, int64_t first, int64_t step) const {
    using Own = typename D::Type;
    constexpr int size = Pack<Own>::size;
    const Own *start = static_cast<const Own *>(job.in.data) + lane_start(job.in, lane);
    const int64_t before = -reinterpret_cast<uintptr_t>(start) % pack_bytes / sizeof(Own);
    const int64_t count = (job.in.length - before) / size;
    const auto *packs = reinterpret_cast<const Pack<Own> *>(start + before);
    State state = reducer.identity();
#pragma unroll 4
    for (int64_t i = first; i < count; i += step) {
      const Pack<Own> pack = packs[i];
      state = reducer.join(state, lift_pack<T, D>(reducer, pack));
    }
    KK_NO_UNROLL
    for (int64_t loose = first; loose < job.in.length - count * size; loose += step) {
      const int64_t i = loose < before ? loose : loose + count * size;
      state = reducer.join(state, reducer.lift(element<D>(start, i), i, 0));
    }
    return state;
  }

  template <class D> KK_KERNEL State sweep(int64_t lane, int64_t i, int64_t step) const {
    if constexpr (takes_packs<T, R> && sizeof(typename D::Type) < 8)
      if (in_packs)
        return sweep_packs<D>(lane, i, step);
    const kk_lanes &in = job.in;
    const double centre = job.centres ? job.centres[lane] : 0;
    const auto *next =
        static_cast<const typename D::Type *>(in.data) + lane_start(in, lane) + i * in.stride;
    const int64_t hop = step * in.stride;
    State state = reducer.identity();
    for (; i + (ways - 1) * step < in.length; i += ways * step, next += ways * hop) {
      typename D::Type values[ways];
      KK_UNROLL
      for (int way = 0; way < ways; way++)
        values[way] = element<D>(next, way * hop);
      KK_UNROLL
      for (int way = 0; way < ways; way++)
        state = reducer.join(state, reducer.lift(values[way], i + way * step, centre));
    }
    KK_NO_UNROLL
    for (; i < in.length; i += step, next += hop)
      state = reducer.join(state, reducer.lift(element<D>(next, 0), i, centre));
    return state;
  }

  KK_KERNEL void operator()(Team team) const {
    const int64_t thread = team.index * team_size + team.thread, lanes = lane_count(job.in);
    const int64_t group = thread >> (__ffs(width) - 1), lane = group % lanes, part = group / lanes;
    const int member = team.thread & (width - 1);
    const int64_t first = part * width + member, step = groups * width;
    State state = reducer.identity();
    if (part < groups && earlier) {
#pragma unroll 8
      for (int64_t i = first; i < job.in.length; i += step)
        state = reducer.join(state, earlier[i * lanes + lane]);
    } else if (part < groups) {
      visit(job.in.dtype, [&](auto type) {
        using Own = typename decltype(type)::Type;
        if constexpr (is_real<Own> == is_real<T> &&
                      std::is_same_v<Own, uint64_t> == std::is_same_v<T, uint64_t>)
          state = sweep<decltype(type)>(lane, first, step);
      });
    }
    for (int distance = width / 2; distance > 0; distance /= 2)
      state = reducer.join(state, from_thread_above(state, distance));
    if (member != 0 || part >= groups)
      return;
    if (partials)
      partials[group] = state;
    else
      store(job.result, job.result_dtype, lane, reducer.result(state));
  }
};

template <class T, class R> void reduce_by(const Call &call, kk_reduce_job job, R reducer) {
  using State = typename R::State;
  const int64_t lanes = lane_count(job.in), wanted_threads = int64_t{multiprocessors()} * 8192;
  const int64_t spacing = job.in.inner > 1 ? job.in.inner_stride : job.in.outer_stride;
  bool along = lanes == 1 || magnitude(job.in.stride) <= magnitude(spacing);
  const int bytes = kk_dtype_size(job.in.dtype);
  bool in_packs = takes_packs<T, R> && bytes < 8 && job.in.stride == 1 && job.in.length >= 512;
  for (Scratch<State> earlier;; along = lanes < warp_size, in_packs = false) {
    const int64_t loads = job.in.length / (in_packs ? pack_bytes / bytes : 1);
    int width = 1;
    while (along && width < warp_size && 2 * width * (lanes < 1024 ? 1 : ways) <= loads)
      width *= 2;
    const int64_t groups =
        greater<int64_t>(1, lesser(wanted_threads / (lanes * width), loads / (width * 2 * ways)));
    Scratch<State> partials;
    if (groups > 1)
      partials = Scratch<State>(call, groups * lanes, "kk.reduce.partials");
    for_teams_directly<team_size, 4>(
        call, lanes == 1 && job.reducer == KK_TOTAL ? "kk.sum" : "kk.reduce",
        divide_up(lanes * groups * width, team_size),
        Reduction<T, R>{job, reducer, earlier.data(), partials.data(), width, groups, in_packs});
    if (groups == 1)
      return;
    earlier = std::move(partials);
    job.in.length = groups;
  }
}

template <class T> void reduce_as(const Call &call, const kk_reduce_job &job) {
  visit_reducer<T>(job, [&](auto reducer) { reduce_by<T>(call, job, reducer); });
}

} // namespace

void reduce(const Call &call, const kk_reduce_job *job) {
  if (lane_count(job->in) == 0)
    return;
  if (kk_dtype_kind(job->in.dtype) == KK_KIND_FLOAT)
    reduce_as<double>(call, *job);
  else if (job->in.dtype == KK_UINT64)
    reduce_as<uint64_t>(call, *job);
  else
    reduce_as<int64_t>(call, *job);
}

} // namespace kk
