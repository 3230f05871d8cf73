// Operators on the GPU. All integers work in 64 bits, and dtypes and the operator are chosen inside
// the kernel, by branches that a whole launch takes together. That leaves eight kernels.
#include "arrays/operators.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int team_size = 256;

template <int most_rank> KK_KERNEL int64_t offset_of(const kk_array &array, int64_t i) {
  int64_t offset = 0;
  KK_UNROLL
  for (int d = most_rank - 1; d > 0; d--)
    if (d < array.rank) {
      const int64_t outer = i / array.shape[d];
      offset += (i - outer * array.shape[d]) * array.stride[d];
      i = outer;
    }
  return offset + i * array.stride[0];
}

// Not inlined, so that a kernel has one copy of the mathematical functions.
template <class T> __device__ __noinline__ T apply_costly(kk_operator op, T a, T b) {
  visit_operator<T>(op, [&](auto operation) {
    if constexpr (decltype(operation)::is_costly)
      a = operation(a, b);
  });
  return a;
}

// With several `ways`, a thread has that many loads in flight, which is what fills the memory bus.
// That form takes operands of one or two dimensions.
template <class T, int ways> struct Map {
  kk_map_job job;
  kk_dtype result_dtype;
  bool costly;

  template <class V>
  KK_KERNEL void read(const kk_map_operand &operand, int64_t first, V *values) const {
    const kk_array &array = operand.array;
    if (!array.data) {
      const kk_element constant = operand.constant;
      visit(array.dtype, [&](auto type) {
        typename decltype(type)::Type value;
        memcpy(&value, &constant, sizeof value);
        KK_UNROLL
        for (int way = 0; way < ways; way++)
          values[way] = static_cast<V>(value);
      });
      return;
    }
    int64_t offsets[ways];
    KK_UNROLL
    for (int way = 0; way < ways; way++)
      offsets[way] = (first + way * team_size) * array.stride[0];
    if (array.rank > 1) {
      KK_UNROLL
      for (int way = 0; way < ways; way++)
        offsets[way] = offset_of < ways == 1 ? KK_MAX_RANK : 2 > (array, first + way * team_size);
    }
    visit(array.dtype, [&](auto type) {
      if constexpr (converts<typename decltype(type)::Type, V>) {
        KK_UNROLL
        for (int way = 0; way < ways; way++)
          if (first + way * team_size < job.size)
            values[way] = static_cast<V>(element<decltype(type)>(array.data, offsets[way]));
      }
    });
  }

  template <class V> KK_KERNEL void write(int64_t first, const V *values) const {
    visit(result_dtype, [&](auto type) {
      KK_UNROLL
      for (int way = 0; way < ways; way++)
        if (first + way * team_size < job.size)
          put<decltype(type)>(job.result, first + way * team_size, values[way]);
    });
  }

  KK_KERNEL void operator()(Team team) const {
    const int64_t first = team.index * (team_size * ways) + team.thread;
    if (first >= job.size)
      return;
    T a[ways] = {}, b[ways] = {};
    read(job.operands[0], first, a);
    if (job.arity > 1)
      read(job.operands[1], first, b);
    std::conditional_t<std::is_same_v<T, Exact>, uint8_t, T> results[ways] = {};
    if constexpr (!std::is_same_v<T, Exact>) {
      if (costly) {
        KK_UNROLL
        for (int way = 0; way < ways; way++)
          results[way] = apply_costly(job.op, a[way], b[way]);
      }
    }
    visit_operator<T>(job.op, [&](auto operation) {
      if constexpr (!decltype(operation)::is_costly) {
        int mask[ways] = {};
        if constexpr (decltype(operation)::arity > 2)
          read(job.operands[2], first, mask);
        KK_UNROLL
        for (int way = 0; way < ways; way++)
          results[way] = operation(a[way], b[way], mask[way]);
      }
    });
    write(first, results);
  }
};

template <class T, int ways> void launch(const Call &call, const kk_map_job &job) {
  for_teams_directly<team_size, 4>(
      call, "kk.map", divide_up(job.size, team_size * ways),
      Map<T, ways>{job, is_comparison(job.op) ? KK_BOOL : job.working, is_costly(job.op)});
}

template <class T> void map_as(const Call &call, const kk_map_job &job) {
  bool streams = true;
  for (int i = 0; i < job.arity; i++)
    streams &= job.operands[i].array.rank <= 2;
  streams ? launch<T, 32 / sizeof(T)>(call, job) : launch<T, 1>(call, job);
}

} // namespace

void map(const Call &call, const kk_map_job *job) {
  if (job->exact)
    launch<Exact, 1>(call, *job);
  else if (job->working == KK_FLOAT64)
    map_as<double>(call, *job);
  else if (job->working == KK_FLOAT32)
    map_as<float>(call, *job);
  else if (job->working == KK_UINT64)
    launch<uint64_t, 1>(call, *job);
  else
    map_as<int64_t>(call, *job);
}

} // namespace kk
