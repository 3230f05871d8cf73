// Fill and copy, for any strides.
#include "dtypes.hpp"
#include "entries.hpp"
#include "walk.hpp"

#include <cstring>

namespace kk {
namespace {

struct Fill {
  Walk walk;
  void *to;
  int size;
  uint64_t bits;

  KK_KERNEL void operator()(Span span) const {
    visit_size(size, [&](auto word) {
      auto *target = static_cast<decltype(word) *>(to);
      word = static_cast<decltype(word)>(bits);
      walk.over(span, [=](int64_t i, int64_t) { target[i] = word; });
    });
  }
};

struct Copy {
  Walk walk;
  void *to;
  const void *from;
  int size;

  KK_KERNEL void operator()(Span span) const {
    visit_size(size, [&](auto word) {
      auto *target = static_cast<decltype(word) *>(to);
      const auto *source = static_cast<const decltype(word) *>(from);
      walk.over(span, [=](int64_t i, int64_t j) { target[i] = source[j]; });
    });
  }
};

// `first` and `step` are the thread's, among the elements of a copy.
KK_KERNEL void copy_small(const kk_small_copy &copy, int first, int step) {
  visit_size(copy.element_size, [&](auto constant) {
    auto *to = static_cast<decltype(constant) *>(copy.to);
    const auto *from = static_cast<const decltype(constant) *>(copy.from);
    constant = static_cast<decltype(constant)>(copy.constant.bits);
    const auto move = [&](int row, int column) {
      to[row * copy.to_stride[0] + column * copy.to_stride[1]] =
          from ? from[row * copy.from_stride[0] + column * copy.from_stride[1]] : constant;
    };
    if constexpr (on_gpu) {
      for (int i = first; i < copy.rows * copy.columns; i += step)
        move(i / copy.columns, i % copy.columns);
    } else {
      const bool is_dense = from && copy.to_stride[1] == 1 && copy.from_stride[1] == 1;
      for (int row = 0; row < copy.rows; row++) {
        if (is_dense)
          memcpy(to + row * copy.to_stride[0], from + row * copy.from_stride[0],
                 sizeof constant * copy.columns);
        for (int column = 0; !is_dense && column < copy.columns; column++)
          move(row, column);
      }
    }
  });
}

#ifdef __CUDACC__
constexpr int copying_team = 1024;

struct CopyInTurn {
  kk_small_copies job;

  KK_KERNEL void operator()(Team team) const {
    for (int i = 0; i < job.count; i++) {
      copy_small(job.copies[i], team.thread, copying_team);
      __syncthreads();
    }
  }
};
#endif

// On a GPU, a short one among many is better as a kernel, which can share a graph with the rest.
bool goes_as_bytes(const Call &call, const Walk &walk) {
  return walk.is_contiguous() && !(on_gpu && call.is_one_of_many && walk.size() < 1 << 18);
}

} // namespace

void copy_in_turn([[maybe_unused]] const Call &call, const kk_small_copies *job) {
#ifdef __CUDACC__
  for_teams_directly<copying_team>(call, "kk.copy", 1, CopyInTurn{*job});
#else
  for (int i = 0; i < job->count; i++)
    copy_small(job->copies[i], 0, 1);
#endif
}

void fill(const Call &call, const kk_array *to, kk_element value) {
  const Walk walk(*to, *to);
  const int size = kk_dtype_size(to->dtype);
  uint8_t bytes[sizeof(Word128)] = {};
  std::memcpy(bytes, &value, sizeof value);
  if (walk.size() == 0)
    return;
  if (goes_as_bytes(call, walk) && std::count(bytes, bytes + size, bytes[0]) == size)
    fill_bytes(call, to->data, bytes[0], walk.size() * size);
  else
    for_spans_on_stream(call, "kk.fill", walk.size(), Fill{walk, to->data, size, value.bits});
}

void copy(const Call &call, const kk_array *to, const kk_array *from) {
  const Walk walk(*to, *from);
  const int size = kk_dtype_size(to->dtype);
  if (goes_as_bytes(call, walk))
    copy_bytes(call, to->data, from->data, walk.size() * size);
  else
    for_spans_on_stream(call, "kk.copy", walk.size(), Copy{walk, to->data, from->data, size});
}

} // namespace kk
