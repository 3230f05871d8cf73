// Operators on the CPU, a block at a time. An operand that is strided, broadcast or of another
// dtype is first gathered into the cache, so each operator is one dense loop for each dtype.
#include "arrays/operators.hpp"
#include "launch.hpp"

#include <algorithm>

namespace kk {
namespace {

constexpr int64_t block_size = 512;

// Whether a job can ask for this conversion.
template <class From, class To>
constexpr bool promotes = converts<From, To> && (sizeof(From) <= sizeof(To));

template <class T> class Reader {
public:
  KK_KERNEL Reader(const kk_map_operand &operand, kk_dtype working, int64_t most)
      : array_(operand.array), direct_(array_.dtype == working && working != KK_BOOL) {
    if (!array_.data)
      std::fill_n(block_, lesser(most, block_size), load<T>(&operand.constant, array_.dtype, 0));
  }

  KK_KERNEL const T *read(int64_t begin, int64_t count) {
    if (!array_.data)
      return block_;
    const int last = array_.rank - 1;
    offset_ = 0;
    for (int d = last; d > 0; d--) {
      index_[d] = begin % array_.shape[d];
      begin /= array_.shape[d];
      offset_ += index_[d] * array_.stride[d];
    }
    index_[0] = begin;
    offset_ += begin * array_.stride[0];
    if (direct_ && array_.stride[last] == 1 && index_[last] + count <= array_.shape[last])
      return static_cast<const T *>(array_.data) + offset_;
    visit(array_.dtype, [&](auto type) KK_INLINED {
      if constexpr (promotes<typename decltype(type)::Type, T>)
        gather<decltype(type)>(count);
    });
    return block_;
  }

private:
  template <class D> KK_KERNEL void gather(int64_t count) {
    const int last = array_.rank - 1;
    const int64_t stride = array_.stride[last];
    for (T *out = block_; count > 0; next_row()) {
      const int64_t length = lesser(count, array_.shape[last] - index_[last]);
      const void *row = static_cast<const typename D::Type *>(array_.data) + offset_;
      if (stride == 1)
        for (int64_t j = 0; j < length; j++)
          out[j] = static_cast<T>(element<D>(row, j));
      else
        for (int64_t j = 0; j < length; j++)
          out[j] = static_cast<T>(element<D>(row, j * stride));
      out += length;
      count -= length;
    }
  }

  KK_KERNEL void next_row() {
    for (int d = array_.rank - 1; d > 0; d--) {
      offset_ += array_.stride[d - 1] - index_[d] * array_.stride[d];
      index_[d] = 0;
      if (++index_[d - 1] < array_.shape[d - 1])
        return;
    }
  }

  const kk_array array_;
  const bool direct_;
  int64_t index_[KK_MAX_RANK] = {}, offset_ = 0;
  alignas(64) T block_[block_size];
};

template <class T> void map_as(const Call &call, const kk_map_job &job) {
  const kk_map_operand unused{};
  const auto over_span = [&](Span span) {
    const kk_dtype working = job.exact ? KK_DTYPE_COUNT : job.working;
    const int64_t size = span.end - span.begin;
    Reader<T> first(job.operands[0], working, size);
    Reader<T> second(job.arity > 1 ? job.operands[1] : unused, working, job.arity > 1 ? size : 0);
    Reader<uint8_t> third(job.arity > 2 ? job.operands[2] : unused, KK_BOOL,
                          job.arity > 2 ? size : 0);
    for (int64_t begin = span.begin; begin < span.end; begin += block_size) {
      const int64_t count = lesser(block_size, span.end - begin);
      const T *a = first.read(begin, count), *b = job.arity > 1 ? second.read(begin, count) : a;
      const auto apply = [&](auto operation) KK_INLINED {
        auto *__restrict__ out = static_cast<decltype(operation(*a, *b)) *>(job.result) + begin;
        for (int64_t i = 0; i < count; i++)
          out[i] = operation(a[i], b[i]);
      };
      visit_comparison<T>(job.op, apply);
      if constexpr (!std::is_same_v<T, Exact>) {
        visit_cheap<T>(job.op, apply);
        visit_costly<T>(job.op, apply);
        if (job.op == KK_WHERE) {
          const uint8_t *mask = third.read(begin, count);
          T *__restrict__ out = static_cast<T *>(job.result) + begin;
          for (int64_t i = 0; i < count; i++) {
            const T chosen = a[i], otherwise = b[i];
            out[i] = mask[i] ? chosen : otherwise;
          }
        }
      }
    }
  };
  for_spans(call, "kk.map", job.size, over_span, is_costly(job.op) ? span_size / 8 : span_size);
}

} // namespace

void map(const Call &call, const kk_map_job *job) {
  if (job->exact)
    return map_as<Exact>(call, *job);
  visit(job->working, [&](auto type) { map_as<typename decltype(type)::Type>(call, *job); });
}

} // namespace kk
