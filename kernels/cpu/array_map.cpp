// Operators on the CPU, a block at a time. An operand that is strided, broadcast or of another
// dtype is first gathered into the cache, so each operator is one dense loop for each dtype.
#include "arrays/operators.hpp"
#include "cpu/loops.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int64_t block_size = 512; // of 8-byte elements, and as many bytes of narrower ones

class Reader {
public:
  // `most` is the most that one read will ask for.
  void open(const kk_map_operand &operand, kk_dtype working, int64_t most) {
    array_ = &operand.array;
    size_ = kk_dtype_size(array_->dtype);
    const bool is_ready = array_->dtype == working && working != KK_BOOL;
    convert_ = is_ready ? nullptr : conversion_loop(working, array_->dtype);
    if (!array_->data) {
      gather(gathered_, &operand.constant, size_, 0, most);
      constants_ = converted(gathered_, most);
    }
  }

  const void *read(int64_t begin, int64_t count) {
    return array_->data ? converted(dense(begin, count), count) : constants_;
  }

private:
  const void *converted(const void *elements, int64_t count) {
    if (!convert_)
      return elements;
    convert_(converted_, elements, count);
    return converted_;
  }

  const void *dense(int64_t begin, int64_t count) {
    const int last = array_->rank - 1;
    const int64_t *shape = array_->shape, *stride = array_->stride;
    int64_t index[KK_MAX_RANK], offset = 0;
    for (int d = last; d >= 0; d--) {
      index[d] = d > 0 ? begin % shape[d] : begin;
      begin = d > 0 ? begin / shape[d] : 0;
      offset += index[d] * stride[d];
    }
    const char *data = static_cast<const char *>(array_->data);
    if (stride[last] == 1 && index[last] + count <= shape[last])
      return data + offset * size_;
    for (int64_t done = 0; done < count;) {
      const int64_t length = lesser(count - done, shape[last] - index[last]);
      gather(gathered_ + done * size_, data + offset * size_, size_, stride[last], length);
      done += length;
      for (int d = last; d > 0; d--) {
        offset += stride[d - 1] - index[d] * stride[d];
        index[d] = 0;
        if (++index[d - 1] < shape[d - 1])
          break;
      }
    }
    return gathered_;
  }

  const kk_array *array_;
  int size_;
  ConversionLoop convert_;
  const void *constants_;
  alignas(64) char gathered_[block_size * sizeof(kk_element)];
  alignas(64) char converted_[block_size * widest_element];
};

struct Map {
  const kk_map_job &job;
  kk_dtype working;
  OperatorLoop loop;
  int result_size;
  int64_t block, grain;
};

void map_span(const void *context, int64_t task) {
  const auto &[job, working, loop, result_size, block, grain] = *static_cast<const Map *>(context);
  const int64_t first = task * grain, end = lesser(job.size, first + grain);
  Reader readers[3];
  for (int i = 0; i < job.arity; i++)
    readers[i].open(job.operands[i], i == 2 ? KK_BOOL : working, lesser(block, end - first));
  for (int64_t begin = first; begin < end; begin += block) {
    const int64_t count = lesser(block, end - begin);
    const void *in[3] = {};
    for (int i = 0; i < job.arity; i++)
      in[i] = readers[i].read(begin, count);
    loop(static_cast<char *>(job.result) + begin * result_size, in[0], in[1], in[2], count);
  }
}

} // namespace

void map(const Call &call, const kk_map_job *job) {
  const kk_dtype working = job->exact ? exact_dtype : job->working;
  int widest = job->exact ? 8 : kk_dtype_size(working);
  for (int i = 0; i < job->arity; i++)
    widest = greater(widest, kk_dtype_size(job->operands[i].array.dtype));
  // Each task fills a block with each constant, so a large job has longer ones.
  const int64_t grain = is_costly(job->op)
                            ? span_size / 8
                            : span_size * kk_clamp(job->size / (128 * span_size), 1, 8);
  const Map work{*job,
                 working,
                 operator_loop(job->op, working),
                 is_comparison(job->op) ? 1 : kk_dtype_size(job->working),
                 block_size * 8 / widest,
                 grain};
  run_tasks(call, "kk.map", divide_up(job->size, work.grain), map_span, &work);
}

} // namespace kk
