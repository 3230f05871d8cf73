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
      memcpy(&word, &bits, sizeof word);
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

} // namespace

void fill(const Call &call, const kk_array *to, kk_element value) {
  const Walk walk(*to, *to);
  const int size = kk_dtype_size(to->dtype);
  uint8_t bytes[sizeof value];
  std::memcpy(bytes, &value, sizeof value);
  if (walk.size() == 0)
    return;
  if (walk.is_contiguous() && std::count(bytes, bytes + size, bytes[0]) == size)
    fill_bytes(call, to->data, bytes[0], walk.size() * size);
  else
    for_spans_on_stream(call, "kk.fill", walk.size(), Fill{walk, to->data, size, value.bits});
}

void copy(const Call &call, const kk_array *to, const kk_array *from) {
  const Walk walk(*to, *from);
  const int size = kk_dtype_size(to->dtype);
  if (walk.is_contiguous())
    copy_bytes(call, to->data, from->data, walk.size() * size);
  else
    for_spans_on_stream(call, "kk.copy", walk.size(), Copy{walk, to->data, from->data, size});
}

} // namespace kk
