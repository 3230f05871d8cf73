// kk.shepard: sets aside samples that have no value, and picks the method.
#include "spatial/shepard.hpp"

#include "launch.hpp"
#include "spatial/entries.hpp"
#include "spatial/table.hpp"

namespace kk {
namespace detail {

// Points the job at a copy of the samples that have values, in their order. Gives the copy.
Scratch<double> drop_missing(const Call &call, kk_shepard_job &job) {
  const Table points = Table::of(job.points.array), values = Table::of(job.values.array);
  constexpr int64_t block_size = 64;
  const int64_t blocks = divide_up(points.rows, block_size), width = points.columns + 1;
  const Scratch<int64_t> starts(call, blocks + 1, "kk.shepard.starts");
  int64_t *start = starts.data();
  const auto count_block = KK_LAMBDA(int64_t block) {
    int64_t count = 0;
    for (int64_t i = block * block_size; i < lesser(points.rows, (block + 1) * block_size); i++)
      count += !std::isnan(values.at(i));
    start[block] = count;
  };
  for_each(call, "kk.shepard.count_values", blocks, 512, count_block);
  const int64_t kept = exclusive_scan(call, start, blocks);

  Scratch<double> copy(call, kept * width, "kk.shepard.samples_with_values");
  double *rows = copy.data();
  const auto copy_block = KK_LAMBDA(int64_t block) {
    double *out = rows + start[block] * width;
    for (int64_t i = block * block_size; i < lesser(points.rows, (block + 1) * block_size); i++) {
      if (std::isnan(values.at(i)))
        continue;
      for (int d = 0; d < points.columns; d++)
        *out++ = points.at(i, d);
      *out++ = values.at(i);
    }
  };
  for_each(call, "kk.shepard.drop_missing", blocks, 512, copy_block);
  job.points.array = {rows, KK_FLOAT64, 2, {kept, points.columns}, {width, 1}};
  job.values.array = {rows + points.columns, KK_FLOAT64, 1, {kept}, {width}};
  return copy;
}

} // namespace detail

void shepard(const Call &call, const kk_shepard_job *job) {
  kk_shepard_job own = *job;
  Scratch<double> samples;
  if (own.values.survey.nan_count > 0) {
    samples = detail::drop_missing(call, own);
    own.index = nullptr;
  }
  if (own.within.k >= own.points.array.shape[0])
    own.within.k = 0;
  if (own.within.k == 0 && own.within.radius == infinity && !own.leaves_one_out)
    shepard_all_pairs(call, own);
  else
    shepard_indexed(call, own);
}

} // namespace kk
