// Line endings on the CPU. The text is read once, into one bit a byte; when the total is known, the
// bits are expanded into positions.
#include "cpu/simd/kernels.hpp"
#include "entries.hpp"
#include "launch.hpp"

#include <atomic>
#include <memory>

namespace kk {
namespace {

constexpr int64_t task_bytes = 512 << 10;
// Large enough to pay for the system call, and small enough to stay in the core's own cache.
constexpr int64_t read_bytes = 256 << 10;

struct alignas(64) Chunk {
  uint8_t bytes[read_bytes];
};

constexpr int64_t unreadable = -1, no_memory = -2;

// Gives the count, or one of those failures, since a task may not throw.
int64_t mark_from_file(const kk_lines_job &job, Span span, uint64_t *masks) {
  const std::unique_ptr<Chunk> chunk(new (std::nothrow) Chunk);
  if (!chunk)
    return no_memory;
  int64_t count = 0;
  for (int64_t at = span.begin; at < span.end; at += read_bytes) {
    const int64_t bytes = lesser(read_bytes, span.end - at);
    if (!job.read(job.context, job.offset + at, chunk->bytes, bytes))
      return unreadable;
    count += simd_kernels().mark_newlines(chunk->bytes, bytes, masks ? masks + at / 64 : nullptr);
  }
  return count;
}

} // namespace

void lines(const Call &call, const kk_lines_job *job, int64_t *count) {
  const int64_t tasks = divide_up(job->size, task_bytes);
  const Scratch<int64_t> counts(call, tasks + 1, "kk.lines.counts");
  Scratch<uint64_t> all_masks;
  if (job->reserve)
    all_masks = Scratch<uint64_t>(call, divide_up(job->size, 64), "kk.lines.masks");
  uint64_t *masks = all_masks.data();

  std::atomic<int64_t> failure = 0;
  const auto mark = [&](Span span) {
    const int64_t found =
        job->data ? simd_kernels().mark_newlines(job->data + span.begin, span.end - span.begin,
                                                 masks ? masks + span.begin / 64 : nullptr)
                  : mark_from_file(*job, span, masks);
    if (found < 0)
      failure = found;
    counts.data()[span.begin / task_bytes] = found;
  };
  for_spans(call, "kk.lines.mark", job->size, mark, task_bytes);
  if (failure == no_memory)
    throw std::bad_alloc();
  if (failure == unreadable)
    throw Failure{KK_FAILED, "the file cannot be read"};
  *count = exclusive_scan(call, counts.data(), tasks);
  if (!job->reserve || *count == 0)
    return;

  int64_t *positions = job->reserve(job->context, *count);
  if (!positions)
    throw Reported{};
  const auto expand = [&](Span span) {
    const int64_t *start = counts.data() + span.begin / task_bytes;
    simd_kernels().expand_masks(masks + span.begin / 64, job->offset + span.begin + 1,
                                positions + start[0], start[1] - start[0]);
  };
  for_spans(call, "kk.lines.expand", job->size, expand, task_bytes);
}

} // namespace kk
