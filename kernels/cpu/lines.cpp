// Line endings on the CPU. The text is read once, into one bit a byte; when the total is known, the
// bits are expanded into positions.
#include "cpu/simd/kernels.hpp"
#include "entries.hpp"
#include "launch.hpp"

#include <atomic>

namespace kk {
namespace {

constexpr int64_t task_bytes = 512 << 10;
// Small enough to stay in the core's own cache between the kernel's copy and our scan.
constexpr int64_t read_bytes = 64 << 10;

// Gives the count, or -1 if the file could not be read.
int64_t mark_from_file(const kk_lines_job &job, Span span, uint64_t *masks) {
  alignas(64) uint8_t chunk[read_bytes];
  int64_t count = 0;
  for (int64_t at = span.begin; at < span.end; at += read_bytes) {
    const int64_t bytes = lesser(read_bytes, span.end - at);
    if (!job.read(job.context, job.offset + at, chunk, bytes))
      return -1;
    count += simd_kernels().mark_newlines(chunk, bytes, masks ? masks + at / 64 : nullptr);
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

  std::atomic<bool> unreadable = false;
  const auto mark = [&](Span span) {
    const int64_t found =
        job->data ? simd_kernels().mark_newlines(job->data + span.begin, span.end - span.begin,
                                                 masks ? masks + span.begin / 64 : nullptr)
                  : mark_from_file(*job, span, masks);
    if (found < 0)
      unreadable = true;
    counts.data()[span.begin / task_bytes] = found;
  };
  for_spans(call, "kk.lines.mark", job->size, mark, task_bytes);
  if (unreadable)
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
