// Runs a fused job on the CPU, with no compiler: cuts its range into tasks and those into blocks,
// and keeps the totals of its reductions. The cuts depend on the job alone, so results do not
// depend on the thread count.
#include "arrays/operators.hpp"
#include "cpu/block_program.hpp"
#include "launch.hpp"

#include <algorithm>
#include <vector>

namespace kk {
namespace {

constexpr int64_t additions_in_a_task = 1 << 17, least_grain = 1024;
constexpr int64_t widest_tile = 2048, fewest_rows = 64, enough_tasks = 64;

// The range as `outer` by `inner` lanes. A task has a `run` of the elements of a `tile` of lanes.
struct Cuts {
  int64_t outer, length, inner;
  int64_t tile, run;

  int64_t lanes() const { return outer * inner; }
  int64_t parts() const { return divide_up(length, run); }
  int64_t tiles() const {
    return inner > 1 ? outer * divide_up(inner, tile) : divide_up(outer, tile);
  }
};

Cuts cut(const BlockProgram &program) {
  const kk_fused_job &job = program.job;
  const int64_t grain = kk_clamp(additions_in_a_task / program.weight, least_grain, span_size) /
                        least_grain * least_grain;
  if (job.beyond_reduced == 0)
    return {1, kk_fused_size(&job, 0, job.rank), 1, 1, grain};
  Cuts cuts{kk_fused_size(&job, 0, job.first_reduced),
            kk_fused_size(&job, job.first_reduced, job.beyond_reduced),
            kk_fused_size(&job, job.beyond_reduced, job.rank), 1, 1};
  // Partial totals are few beside the elements, even where a few tiles have to be shared.
  if (cuts.inner > 1) {
    cuts.tile = lesser(cuts.inner, widest_tile);
    cuts.run = greater(greater(fewest_rows, grain / cuts.tile),
                       divide_up(cuts.length, divide_up(enough_tasks, cuts.tiles())));
  } else {
    cuts.tile = greater<int64_t>(1, grain / cuts.length);
    cuts.run =
        program.is_staged
            ? cuts.length
            : greater(grain, divide_up(cuts.length, divide_up(64 * enough_tasks, cuts.outer)));
  }
  return cuts;
}

struct Work {
  const BlockProgram &program;
  Cuts cuts;
  int reductions;
  int numbers[KK_MOST_STEPS]; // of each reducing step, among those
  char *partials;             // [reductions, parts, lanes], of 8 bytes; NULL if there is one part
  mutable bool lacks_memory;
};

class Task final : BlockSink {
public:
  Task(const Work &work, int64_t part)
      : work_(work), program_(work.program), cuts_(work.cuts), part_(part),
        first_(part * cuts_.run), end_(lesser(cuts_.length, first_ + cuts_.run)),
        machine_(program_, cuts_.lanes() * cuts_.length),
        room_(lesser(cuts_.tile, cuts_.inner > 1 ? cuts_.tile : program_.capacity)),
        totals_(static_cast<size_t>(work.reductions * room_)) {}

  void run_along(int64_t tile) {
    const int64_t length = cuts_.length, beyond = lesser(cuts_.outer, (tile + 1) * cuts_.tile);
    const int64_t most_lanes = program_.takes_single_rows ? 0 : program_.capacity / length;
    for (int64_t lane = tile * cuts_.tile; lane < beyond; lane += lanes_) {
      lanes_ = kk_clamp(most_lanes, 1, beyond - lane);
      const int64_t begin = lane * length + first_, end = (lane + lanes_ - 1) * length + end_;
      for (int64_t next = begin; next < end; next += lanes_ * length_) {
        length_ = lanes_ > 1 ? length : block_from(next, end);
        continues_ = next > begin;
        machine_.run(next, lanes_ * length_, this);
      }
      put_totals(lane, lanes_);
    }
  }

  void run_across(int64_t tile) {
    const int64_t inner = cuts_.inner, tiles = divide_up(inner, cuts_.tile);
    const int64_t outer = tile / tiles, left = tile % tiles * cuts_.tile;
    const int64_t width = lesser(cuts_.tile, inner - left);
    const int64_t most_rows = program_.takes_single_rows ? 1 : program_.capacity / inner;
    for (int64_t row = first_; row < end_; row += length_) {
      length_ = lesser(most_rows, end_ - row);
      continues_ = row > first_;
      for (column_ = 0; column_ < width; column_ += lanes_) {
        lanes_ = lesser(program_.capacity, width - column_);
        machine_.run((outer * cuts_.length + row) * inner + left + column_, length_ * lanes_, this);
      }
    }
    put_totals(outer * inner + left, width);
  }

private:
  int64_t block_from(int64_t begin, int64_t end) const {
    const kk_fused_job &job = program_.job;
    const int64_t row = job.extent[job.rank - 1], count = lesser(program_.capacity, end - begin);
    return program_.takes_single_rows && job.rank > 1 ? lesser(count, row - begin % row) : count;
  }

  int working_size(const Instruction &reduction) const {
    return program_.instructions[reduction.step.in[0]].size;
  }

  char *totals_of(int number) {
    return reinterpret_cast<char *>(totals_.data() + work_.numbers[number] * room_);
  }

  void take(int number, const void *in, void *home) override {
    const Instruction &each = program_.instructions[number];
    char *totals = totals_of(number);
    each.fold(totals + column_ * working_size(each), in, lanes_, length_, continues_);
    if (!program_.is_staged)
      return;
    kk_element results[usual_lanes];
    for (int64_t done = 0; done < lanes_; done += usual_lanes) {
      const int64_t count = lesser(usual_lanes, lanes_ - done);
      each.convert(results, totals + done * working_size(each), count);
      gather(static_cast<char *>(home) + done * length_ * each.size, results, each.size,
             {count, length_, 1, 0});
    }
  }

  void put_totals(int64_t lane, int64_t count) {
    for (int i = 0; work_.reductions > 0 && i < program_.job.step_count; i++) {
      const Instruction &each = program_.instructions[i];
      if (!each.fold)
        continue;
      if (!work_.partials) {
        char *results = static_cast<char *>(program_.job.arrays[each.step.array].data);
        each.convert(results + lane * each.size, totals_of(i), count);
        continue;
      }
      char *partials = work_.partials + work_.numbers[i] * cuts_.parts() * cuts_.lanes() * 8;
      std::copy_n(totals_of(i), count * working_size(each),
                  partials + (part_ * cuts_.lanes() + lane) * working_size(each));
    }
  }

  static constexpr int64_t usual_lanes = 64;

  const Work &work_;
  const BlockProgram &program_;
  const Cuts &cuts_;
  const int64_t part_, first_, end_;
  BlockMachine machine_;
  const int64_t room_; // for each reduction's totals
  std::vector<kk_element> totals_;
  // The block that is being run.
  int64_t lanes_ = 1, length_ = 0, column_ = 0;
  bool continues_ = false;
};

// No exception may leave a parallel region.
void run_task(const void *context, int64_t index) {
  const auto &work = *static_cast<const Work *>(context);
  const int64_t parts = work.cuts.parts();
  try {
    Task task(work, index % parts);
    work.cuts.inner > 1 ? task.run_across(index / parts) : task.run_along(index / parts);
  } catch (const std::bad_alloc &) {
    __atomic_store_n(&work.lacks_memory, true, __ATOMIC_RELAXED);
  }
}

void join_partials(const Work &work) {
  const kk_fused_job &job = work.program.job;
  const int64_t lanes = work.cuts.lanes(), parts = work.cuts.parts();
  for (int i = 0; i < job.step_count; i++) {
    const Instruction &each = work.program.instructions[i];
    if (!each.fold)
      continue;
    const kk_step &given = job.steps[each.step.in[0]];
    const auto working = static_cast<kk_dtype>(given.dtype);
    char *partials = work.partials + work.numbers[i] * parts * lanes * 8;
    row_fold_loop(static_cast<kk_operator>(each.step.code), working)(
        partials, partials + lanes * kk_dtype_size(working), lanes, parts - 1, true);
    each.convert(job.arrays[each.step.array].data, partials, lanes);
  }
}

} // namespace

void interpret(const Call &call, const kk_fused_job *job) {
  const BlockProgram program(*job);
  Work work{program, cut(program), 0, {}, nullptr, false};
  for (int i = 0; i < job->step_count; i++)
    if (job->steps[i].kind == KK_STEP_REDUCE)
      work.numbers[i] = work.reductions++;
  const int64_t parts = work.cuts.parts();
  Scratch<char> partials;
  if (work.reductions > 0 && parts > 1)
    partials = Scratch<char>(call, work.reductions * parts * work.cuts.lanes() * 8, "kk.partials");
  work.partials = partials.data();
  run_tasks(call, "kk.fused", work.cuts.tiles() * parts, run_task, &work);
  if (work.lacks_memory)
    throw Failure{KK_FAILED, "out of memory"};
  if (work.partials)
    join_partials(work);
}

} // namespace kk
