// launch.hpp's primitives for Kokkos Cuda.
#ifndef KK_KERNELS_CUDA_TARGET_HPP
#define KK_KERNELS_CUDA_TARGET_HPP

#include "call.hpp"

#include <Kokkos_Core.hpp>
#include <cub/block/block_reduce.cuh>

namespace kk {

struct Span {
  int64_t begin, end, step;
};

// Throws unless the CUDA call succeeded.
void check(cudaError_t result);

// Where our work is queued now: see src/backends/cuda/stream.h. Held launches are sent there first.
cudaStream_t stream();
inline cudaStream_t stream_of(const Call &call) {
  return call.stream ? static_cast<cudaStream_t>(call.stream) : stream();
}
const Kokkos::Cuda &instance();
int multiprocessors();

// Host memory that kernels can write, for the few bytes that a call reads back.
constexpr size_t mailbox_bytes = 256 << 10;
void *mailbox();

class Stop {
public:
  explicit Stop(const Call &);
  KK_KERNEL bool requested() const { return *flag_ != 0; }

private:
  const volatile int *flag_;
};

void finish(const Call &call);

template <class T> T read_back(const Call &call, const T *value) {
  check(cudaMemcpyAsync(mailbox(), value, sizeof(T), cudaMemcpyDeviceToHost, stream()));
  finish(call);
  return *static_cast<const T *>(mailbox());
}

// One thread of a team. Kokkos lays a team out along y.
struct Team {
  int64_t index;
  int thread;
};

template <class T, int size>
using TeamReduce = cub::BlockReduce<T, 1, cub::BLOCK_REDUCE_WARP_REDUCTIONS, size>;

namespace detail {

template <class Body> struct TeamKernel {
  Body body;
  int64_t first;
  template <class Member> KK_KERNEL void operator()(const Member &member) const {
    body(Team{first + member.league_rank(), member.team_rank()});
  }
};

template <class Body> struct ItemKernel {
  Body body;
  int64_t count;
  KK_KERNEL void operator()(Team team) const {
    const int64_t i = team.index * blockDim.y + team.thread;
    if (i < count)
      body(i);
  }
};

template <class Body> struct SpanKernel {
  Body body;
  int64_t count, threads;
  KK_KERNEL void operator()(int64_t thread) const { body(Span{thread, count, threads}); }
};

template <int threads, class Body>
__global__ __launch_bounds__(threads, 1) void in_teams(const Body body) {
  body(Team{blockIdx.x, static_cast<int>(threadIdx.y)});
}

// Looks up `function`, the first time.
void launch(const Call &call, const char *label, const void *kernel, cudaFunction_t &function,
            const kk_launch_grid &grid, const void *body, size_t bytes);

constexpr int reduce_team_size = 512;

template <class T, class Body> struct ReduceKernel {
  Body body;
  int64_t count, threads;
  T *partials;
  KK_KERNEL void operator()(Team team) const {
    __shared__ typename TeamReduce<T, reduce_team_size>::TempStorage storage;
    T partial{};
    body(Span{team.index * reduce_team_size + team.thread, count, threads}, partial);
    partial = TeamReduce<T, reduce_team_size>(storage).Reduce(partial, [](T a, const T &b) {
      a.join(b);
      return a;
    });
    if (team.thread == 0)
      partials[team.index] = partial;
  }
};

} // namespace detail

// Registers are capped so that `resident` teams can share a
// multiprocessor. The cap is given as one team of that many threads, which fits every architecture:
// Kokkos throws if it is asked for more resident teams than the GPU's threads or shared memory
// allow.
template <int size, int resident = 1, class Body>
void for_teams(const char *label, int64_t teams, const Body &body) {
  static_assert(size * resident <= 1024, "no GPU runs a larger team");
  // The hint passes the functor as an argument; Kokkos otherwise stages large ones and waits.
  using Policy = Kokkos::TeamPolicy<Kokkos::Cuda, Kokkos::LaunchBounds<size * resident, 1>,
                                    Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  constexpr int64_t most_teams = 1 << 30; // Kokkos counts them in an int
  for (int64_t first = 0; first < teams; first += most_teams) {
    const int count = static_cast<int>(lesser(most_teams, teams - first));
    Kokkos::parallel_for(label, Policy(instance(), count, size),
                         detail::TeamKernel<Body>{body, first});
  }
  check(cudaGetLastError());
}

// The same through the driver, for the array operations that come by the thousand. So the launch
// can be part of a graph, or go to a user's stream, for which Kokkos would first wait for the whole
// GPU.
template <int size, int resident = 1, class Body>
void for_teams_directly(const Call &call, const char *label, int64_t teams, const Body &body) {
  static_assert(size * resident <= 1024 && sizeof body <= 4096, "no GPU takes more");
  static cudaFunction_t function;
  if (teams > INT32_MAX)
    throw Failure{KK_INVALID, "the view is too large for one launch"};
  if (teams > 0)
    detail::launch(
        call, label, reinterpret_cast<const void *>(detail::in_teams<size * resident, Body>),
        function, {{static_cast<unsigned>(teams), 1, 1}, {1, size, 1}}, &body, sizeof body);
}

constexpr int largest_team = 128; // of a for_each

template <int warps = 16, class Body>
void for_each(const Call &, const char *label, int64_t count, int64_t, const Body &body) {
  constexpr int size = warps > 16 ? 64 : largest_team;
  for_teams<size, 32 * warps / size>(label, divide_up(count, size),
                                     detail::ItemKernel<Body>{body, count});
}

inline int64_t threads_for_spans(int64_t count) {
  return lesser(count, greater(int64_t{multiprocessors()} * 2048, count / 8));
}

template <class Body>
void for_spans(const Call &call, const char *label, int64_t count, const Body &body,
               int64_t /* the CPU's grain */ = 0) {
  const int64_t threads = threads_for_spans(count);
  for_each(call, label, threads, 0, detail::SpanKernel<Body>{body, count, threads});
}

template <class Body>
void for_spans_on_stream(const Call &call, const char *label, int64_t count, const Body &body) {
  const int64_t threads = threads_for_spans(count);
  for_teams_directly<largest_team, 4>(
      call, label, divide_up(threads, largest_team),
      detail::ItemKernel<detail::SpanKernel<Body>>{{body, count, threads}, threads});
}

template <class T, class Body>
T reduce_spans(const Call &call, const char *label, int64_t count, const Body &body) {
  constexpr int size = detail::reduce_team_size;
  const int64_t most_teams = lesser<int64_t>(4 * multiprocessors(), mailbox_bytes / sizeof(T));
  const int64_t teams = lesser(divide_up(count, 8 * size), most_teams);
  T *partials = static_cast<T *>(mailbox());
  for_teams<size>(label, teams, detail::ReduceKernel<T, Body>{body, count, teams * size, partials});
  finish(call);
  T total{};
  for (int64_t team = 0; team < teams; team++)
    total.join(partials[team]);
  return total;
}

KK_KERNEL void atomic_min(int64_t *least, int64_t value) {
  atomicMin(reinterpret_cast<long long *>(least), value);
}

// Doubles order as signed integers do when positive, and in reverse as unsigned ones when negative.
KK_KERNEL void atomic_min(double *least, double value) {
  const long long bits = __double_as_longlong(value);
  if (bits >= 0)
    atomicMin(reinterpret_cast<long long *>(least), bits);
  else
    atomicMax(reinterpret_cast<unsigned long long *>(least), bits);
}

KK_KERNEL void atomic_max(double *most, double value) {
  const long long bits = __double_as_longlong(value);
  if (bits >= 0)
    atomicMax(reinterpret_cast<long long *>(most), bits);
  else
    atomicMin(reinterpret_cast<unsigned long long *>(most), bits);
}

KK_KERNEL void atomic_add(int64_t *total, int64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(total), static_cast<unsigned long long>(value));
}

KK_KERNEL int64_t atomic_load(const volatile int64_t *value) { return *value; }

// Gives the value before.
KK_KERNEL uint32_t atomic_increment(uint32_t *counter) { return atomicAdd(counter, 1U); }

} // namespace kk

#endif
