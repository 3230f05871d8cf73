// Running sums along lanes. Long lanes are cut into chunks, whose totals are found first.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

// The CPU takes neighbouring lanes together, so that it uses the whole of each cache line.
constexpr int64_t widest_tile = on_gpu ? 1 : 256;

struct Accumulate {
  kk_lanes in;
  void *result; // NULL while only the totals are wanted
  void *starts; // [chunks, lanes]; NULL if a lane is one chunk
  int64_t tile, chunk;

  template <class D> KK_KERNEL void run(int64_t part) const {
    using T = typename D::Type;
    using Result = std::conditional_t<is_real<T>, T, uint64_t>;
    const int64_t tiles = divide_up(in.inner, tile), piece = part / tiles / in.outer;
    const int64_t column = part % tiles * tile, first = part / tiles % in.outer * in.inner + column;
    const int64_t count = lesser(tile, in.inner - column), begin = piece * chunk;
    const int64_t rows = lesser(chunk, in.length - begin);
    const T *from = static_cast<const T *>(in.data) + lane_start(in, first) + begin * in.stride;
    Result *to = result ? static_cast<Result *>(result) + lane_start(dense_like(in), first) +
                              begin * in.inner
                        : nullptr;
    SumOf<T> *start =
        starts ? static_cast<SumOf<T> *>(starts) + piece * lane_count(in) + first : nullptr;
    const auto sweep = [&](SumOf<T> *sums, int64_t width) KK_INLINED {
      for (int64_t j = 0; j < width; j++)
        sums[j] = to && start ? start[j] : 0;
      for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < width; j++) {
          sums[j] += static_cast<SumOf<T>>(element<D>(from, i * in.stride + j * in.inner_stride));
          if (to)
            to[i * in.inner + j] = static_cast<Result>(sums[j]);
        }
      for (int64_t j = 0; !to && start && j < width; j++)
        start[j] = sums[j];
    };
    SumOf<T> one = 0, several[widest_tile];
    on_gpu || count == 1 ? sweep(&one, 1) : sweep(several, count);
  }

  KK_KERNEL void operator()(int64_t part) const {
    visit(in.dtype, [&](auto type) { run<decltype(type)>(part); });
  }
};

#ifdef __CUDACC__
// The same for lanes whose elements are neighbours. A warp takes each chunk.
struct AccumulateInWarps {
  static constexpr int warp = 32, ways = 8;
  Accumulate job;

  template <class D> KK_KERNEL void run(int64_t part, int thread) const {
    using T = typename D::Type;
    using Sum = SumOf<T>;
    using Result = std::conditional_t<is_real<T>, T, uint64_t>;
    const kk_lanes &in = job.in;
    const int64_t lane = part % in.outer, first = part / in.outer * job.chunk;
    const int64_t end = lesser(in.length, first + job.chunk);
    Result *to = job.result ? static_cast<Result *>(job.result) + lane * in.length : nullptr;
    Sum *start = job.starts ? static_cast<Sum *>(job.starts) + part : nullptr;
    Sum before = to && start ? *start : 0;
    for (int64_t begin = first + thread; begin - thread < end; begin += ways * warp) {
      Sum sums[ways];
      KK_UNROLL
      for (int way = 0; way < ways; way++) {
        const int64_t i = begin + way * warp;
        sums[way] =
            i < end ? static_cast<Sum>(element<D>(in.data, lane * in.outer_stride + i * in.stride))
                    : 0;
      }
      KK_UNROLL
      for (int way = 0; way < ways; way++) {
        if (begin - thread + way * warp >= end)
          break;
        KK_UNROLL
        for (int apart = 1; apart < warp; apart *= 2) {
          const Sum earlier = __shfl_up_sync(~0U, sums[way], apart);
          sums[way] += thread >= apart ? earlier : 0;
        }
        if (to && begin + way * warp < end)
          to[begin + way * warp] = static_cast<Result>(before + sums[way]);
        before += __shfl_sync(~0U, sums[way], warp - 1);
      }
    }
    if (!to && start)
      *start = before;
  }

  KK_KERNEL void operator()(int64_t item) const {
    visit(job.in.dtype,
          [&](auto type) { run<decltype(type)>(item / warp, static_cast<int>(item % warp)); });
  }
};
#endif

struct FindStarts {
  void *totals;
  int64_t lanes, chunks;
  bool real;

  template <class Sum> KK_KERNEL void run(Sum *lane) const {
    Sum before = 0;
    for (int64_t piece = 0; piece < chunks; piece++) {
      const Sum total = lane[piece * lanes];
      lane[piece * lanes] = before;
      before += total;
    }
  }

  KK_KERNEL void operator()(int64_t lane) const {
    real ? run(static_cast<double *>(totals) + lane) : run(static_cast<uint64_t *>(totals) + lane);
  }
};

} // namespace

void accumulate(const Call &call, const kk_lanes *in, void *result) {
  const int64_t lanes = lane_count(*in), task_size = 1 << 15, gpu_threads = 1 << 18;
  if (lanes * in->length == 0 || accumulate_natively(call, *in, result))
    return;
  const int64_t tile = lesser(widest_tile, in->inner);
  const bool in_warps = on_gpu && in->inner == 1 && in->length >= 16;
  const int64_t threads = in_warps ? 32 : 1;
  const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(in->length * threads)));
  [[maybe_unused]] const int64_t gpu_chunk =
      greater(root, divide_up(in->length, greater<int64_t>(1, gpu_threads / (lanes * threads))));
  const int64_t chunk = on_gpu ? gpu_chunk : lanes >= 16 * tile ? in->length : task_size / tile;
  const int64_t chunks = divide_up(in->length, chunk);
  const int64_t parts = chunks * in->outer * divide_up(in->inner, tile);
  const int64_t grain = divide_up(task_size, tile * lesser(chunk, in->length));
  Scratch<uint64_t> starts;
  const auto sweep = [&](const char *label, void *sums) {
    const Accumulate job{*in, sums, starts.data(), tile, chunk};
#ifdef __CUDACC__
    if (in_warps)
      return for_each<32>(call, label, parts * threads, 0, AccumulateInWarps{job});
#endif
    for_each(call, label, parts, grain, job);
  };
  if (chunks > 1) {
    starts = Scratch<uint64_t>(call, chunks * lanes, "kk.cumsum.starts");
    sweep("kk.cumsum.totals", nullptr);
    for_each(call, "kk.cumsum.starts", lanes, task_size,
             FindStarts{starts.data(), lanes, chunks, kk_dtype_kind(in->dtype) == KK_KIND_FLOAT});
  }
  sweep("kk.cumsum", result);
}

} // namespace kk
