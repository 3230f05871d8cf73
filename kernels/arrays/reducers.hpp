// What each reduction does. A reducer lifts an element, its place and its lane's centre to a State;
// joins two States, in either order; and turns the last into a result.
#ifndef KK_KERNELS_ARRAYS_REDUCERS_HPP
#define KK_KERNELS_ARRAYS_REDUCERS_HPP

#include "arrays/elements.hpp"

#include <limits>

namespace kk {

template <class T> struct Total {
  using State = SumOf<T>;
  bool skip_nan;

  KK_KERNEL State identity() const { return 0; }
  KK_KERNEL State lift(T x, int64_t, double) const {
    return (skip_nan & is_nan(x)) ? 0 : static_cast<State>(x);
  }
  KK_KERNEL State join(State a, State b) const { return a + b; }
  KK_KERNEL State result(State state) const { return state; }
};

template <class T> struct Product {
  using State = SumOf<T>;
  bool skip_nan;

  KK_KERNEL State identity() const { return 1; }
  KK_KERNEL State lift(T x, int64_t, double) const {
    return (skip_nan & is_nan(x)) ? 1 : static_cast<State>(x);
  }
  KK_KERNEL State join(State a, State b) const { return a * b; }
  KK_KERNEL State result(State state) const { return state; }
};

template <class T> struct Moment {
  using State = double;
  bool skip_nan, squared;

  KK_KERNEL State identity() const { return 0; }
  KK_KERNEL State lift(T x, int64_t, double centre) const {
    const double distance = static_cast<double>(x) - centre;
    return (skip_nan & is_nan(x)) ? 0 : squared ? distance * distance : distance;
  }
  KK_KERNEL State join(State a, State b) const { return a + b; }
  KK_KERNEL State result(State state) const { return state; }
};

// The squares of the distances from the mean, in one pass. The nearer the centre is to the mean,
// the less the correction cancels.
template <class T> struct Spread {
  struct State {
    double sum, squares;
  };
  bool skip_nan;
  double count;

  KK_KERNEL State identity() const { return {0, 0}; }
  KK_KERNEL State lift(T x, int64_t, double centre) const {
    const double distance = (skip_nan & is_nan(x)) ? 0 : static_cast<double>(x) - centre;
    return {distance, distance * distance};
  }
  KK_KERNEL State join(State a, State b) const { return {a.sum + b.sum, a.squares + b.squares}; }
  KK_KERNEL double result(State state) const {
    const double squares = state.squares - state.sum * (state.sum / count);
    const bool overflows = state.squares == infinity && magnitude(state.sum) < infinity;
    return overflows ? infinity : squares < 0 ? 0 : squares;
  }
};

template <class T> struct Count {
  using State = uint64_t;
  bool of_zeros, of_nonzeros, of_nans, wants_none;

  KK_KERNEL State identity() const { return 0; }
  KK_KERNEL State lift(T x, int64_t, double) const {
    return is_nan(x) ? of_nans : x == 0 ? of_zeros : of_nonzeros;
  }
  KK_KERNEL State join(State a, State b) const { return a + b; }
  KK_KERNEL State result(State state) const { return wants_none ? state == 0 : state; }
};

// Mirrors the order of values, exactly, so that one kernel finds both the least and the greatest.
template <class T> KK_KERNEL T mirrored(T x, bool mirrors) {
  if constexpr (is_real<T>)
    return x * (mirrors ? T{-1} : T{1});
  else
    return static_cast<T>(x ^ static_cast<T>(-static_cast<int>(mirrors)));
}

template <class T> struct Extreme {
  using State = T;
  bool skip_nan, greatest;

  // When NaN is skipped it is the identity, so it is also the answer when nothing else is there.
  KK_KERNEL State identity() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (is_real<T>)
      return skip_nan ? Limits::quiet_NaN() : Limits::infinity();
    else
      return Limits::max();
  }
  KK_KERNEL State lift(T x, int64_t, double) const { return mirrored(x, greatest); }
  KK_KERNEL State join(State a, State b) const {
    return ((b < a) | is_nan(skip_nan ? a : b)) ? b : a;
  }
  KK_KERNEL T result(State state) const { return mirrored(state, greatest); }
};

// The first place of the extreme. A NaN that is not skipped counts as the extreme.
template <class T> struct Place {
  struct State {
    T value;
    int64_t place; // from 1; 0 for none
  };
  bool skip_nan, greatest;

  KK_KERNEL static bool beats(T a, T b) { return a < b || (is_nan(a) && !is_nan(b)); }

  KK_KERNEL State identity() const { return {0, 0}; }
  KK_KERNEL State lift(T x, int64_t i, double) const {
    return {mirrored(x, greatest), (skip_nan & is_nan(x)) ? 0 : i + 1};
  }
  KK_KERNEL State join(State a, State b) const {
    if (!a.place || !b.place)
      return a.place ? a : b;
    return beats(b.value, a.value) || (!beats(a.value, b.value) && b.place < a.place) ? b : a;
  }
  KK_KERNEL int64_t result(State state) const { return state.place; }
};

// Calls visitor(the job's reducer for elements of type T).
template <class T, class Visitor> void visit_reducer(const kk_reduce_job &job, Visitor visitor) {
  const bool skip = job.skip_nan;
  switch (job.reducer) {
  case KK_TOTAL:
    return visitor(Total<T>{skip});
  case KK_PRODUCT:
    return visitor(Product<T>{skip});
  case KK_SQUARES:
    if constexpr (on_gpu)
      return visitor(Spread<T>{skip, static_cast<double>(greater<int64_t>(job.in.length, 1))});
    [[fallthrough]];
  case KK_REAL_TOTAL:
    return visitor(Moment<T>{skip, job.reducer == KK_SQUARES});
  case KK_LEAST:
  case KK_GREATEST:
    return visitor(Extreme<T>{skip, job.reducer == KK_GREATEST});
  case KK_PLACE_OF_LEAST:
  case KK_PLACE_OF_GREATEST:
    return visitor(Place<T>{skip, job.reducer == KK_PLACE_OF_GREATEST});
  case KK_COUNT_NONZERO:
  case KK_COUNT_NUMBERS:
  case KK_ALL_NONZERO:
    return visitor(Count<T>{job.reducer != KK_COUNT_NONZERO, job.reducer != KK_ALL_NONZERO,
                            job.reducer == KK_COUNT_NONZERO && !skip,
                            job.reducer == KK_ALL_NONZERO});
  }
}

} // namespace kk

#endif
