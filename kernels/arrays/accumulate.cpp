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
  const int64_t chunk =
      on_gpu ? greater(static_cast<int64_t>(std::sqrt(static_cast<double>(in->length))),
                       divide_up(in->length, divide_up(gpu_threads, lanes)))
             : (lanes >= 16 * tile ? in->length : task_size / tile);
  const int64_t chunks = divide_up(in->length, chunk);
  const int64_t parts = chunks * in->outer * divide_up(in->inner, tile);
  const int64_t grain = divide_up(task_size, tile * lesser(chunk, in->length));
  Scratch<uint64_t> starts;
  if (chunks > 1) {
    starts = Scratch<uint64_t>(call, chunks * lanes, "kk.cumsum.starts");
    for_each(call, "kk.cumsum.totals", parts, grain,
             Accumulate{*in, nullptr, starts.data(), tile, chunk});
    for_each(call, "kk.cumsum.starts", lanes, task_size,
             FindStarts{starts.data(), lanes, chunks, kk_dtype_kind(in->dtype) == KK_KIND_FLOAT});
  }
  for_each(call, "kk.cumsum", parts, grain, Accumulate{*in, result, starts.data(), tile, chunk});
}

} // namespace kk
