#include "cpu/block_program.hpp"

#include "arrays/operators.hpp"

#include <algorithm>
#include <pthread.h>
#include <vector>

namespace kk {
namespace {

constexpr int64_t usual_register_bytes = 2048;
constexpr int costly_weight = 32;

kk_dtype dtype_of(const kk_step &step) { return static_cast<kk_dtype>(step.dtype); }

bool is_dense(const kk_fused_job &job, const kk_fused_array &array) {
  int64_t stride = 1;
  for (int d = job.rank - 1; d >= 0; stride *= job.extent[d--])
    if (array.stride[d] != stride)
      return false;
  return true;
}

Instruction decode(const kk_fused_job &job, const kk_step &step) {
  Instruction made{};
  made.step = step;
  made.size = kk_dtype_size(dtype_of(step));
  made.forwards_to = -1;
  made.arity = step.kind >= KK_STEP_CONVERT;
  const auto op = static_cast<kk_operator>(step.code);
  const kk_dtype given = dtype_of(job.steps[step.in[0]]);
  if (step.kind == KK_STEP_LOAD || step.kind == KK_STEP_STORE)
    made.is_dense = is_dense(job, job.arrays[step.array]);
  if (step.kind == KK_STEP_LOAD && step.dtype == KK_BOOL) {
    made.convert = conversion_loop(KK_BOOL, KK_BOOL);
  } else if (step.kind == KK_STEP_CONVERT) {
    made.convert = conversion_loop(dtype_of(step), given);
  } else if (step.kind == KK_STEP_APPLY) {
    made.arity = arity_of(op);
    made.apply = operator_loop(op, given);
  } else if (step.kind == KK_STEP_REDUCE) {
    made.convert = conversion_loop(dtype_of(step), given);
    made.fold = (job.beyond_reduced == job.rank ? fold_loop : row_fold_loop)(op, given);
  }
  return made;
}

// A constant keeps its register, and so does the one spare that gathered bools pass through.
int assign_registers(Instruction *instructions, int count) {
  int last_use[KK_MOST_STEPS], spare[KK_MOST_STEPS], spares = 0, registers = 1;
  for (int i = 0; i < count; i++) {
    last_use[i] = i;
    for (int k = 0; k < instructions[i].arity; k++)
      last_use[instructions[i].step.in[k]] = i;
  }
  for (int i = 0; i < count; i++) {
    Instruction &each = instructions[i];
    if (each.step.kind != KK_STEP_STORE)
      each.home = spares > 0 && each.step.kind != KK_STEP_CONSTANT ? spare[--spares] : registers++;
    for (int k = 0; k < each.arity; k++) {
      const int in = each.step.in[k];
      if (last_use[in] == i && instructions[in].step.kind != KK_STEP_CONSTANT)
        spare[spares++] = instructions[in].home;
      last_use[in] = last_use[in] == i ? -1 : last_use[in];
    }
  }
  return registers;
}

// Freed when the thread ends. A thread_local vector would be gone before a host's exit handlers
// ran.
std::vector<char> &memory_of_this_thread() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void *memory) {
                                delete static_cast<std::vector<char> *>(memory);
                              }) == 0;
  thread_local std::vector<char> *memory;
  if (!memory || (has_key && !pthread_getspecific(key))) {
    memory = new std::vector<char>;
    if (has_key)
      pthread_setspecific(key, memory);
  }
  return *memory;
}

// The largest that this thread has needed. Tasks never nest.
char *registers_of_this_thread(size_t bytes) {
  constexpr size_t alignment = 64;
  std::vector<char> &memory = memory_of_this_thread();
  if (memory.size() < bytes + alignment)
    memory.resize(bytes + alignment);
  return memory.data() + -reinterpret_cast<uintptr_t>(memory.data()) % alignment;
}

} // namespace

BlockProgram::BlockProgram(const kk_fused_job &job_) : job(job_) {
  const int64_t row = job.extent[job.rank - 1];
  takes_single_rows = row >= long_row || job.rank == 1;
  int widest = 1, loads[KK_MOST_ARRAYS];
  std::fill_n(loads, job.array_count, -1);
  for (int i = 0; i < job.step_count; i++) {
    const kk_step &step = job.steps[i];
    Instruction &made = instructions[i] = decode(job, step);
    widest = greater(widest, made.size);
    is_staged |= step.stage > 0;
    weight += made.apply && is_costly(static_cast<kk_operator>(step.code)) ? costly_weight : 1;
    made.is_uniform = takes_single_rows && (step.kind != KK_STEP_LOAD ||
                                            job.arrays[step.array].stride[job.rank - 1] == 0);
    for (int k = 0; k < made.arity && step.kind != KK_STEP_REDUCE; k++)
      made.is_uniform &= instructions[step.in[k]].is_uniform;
    if (step.kind == KK_STEP_LOAD)
      loads[step.array] = i;
    if (step.kind != KK_STEP_STORE)
      continue;
    Instruction &value = instructions[step.in[0]];
    value.is_copied = value.step.kind == KK_STEP_LOAD && job.steps[i - 1].kind == KK_STEP_STORE;
    if (loads[step.array] < 0 && value.arity > 0 && !value.is_uniform)
      value.forwards_to = step.array;
  }
  capacity = greater(usual_register_bytes / widest, is_staged ? row : 0);
  register_bytes = divide_up(capacity * widest, 64) * 64;
  registers = assign_registers(instructions, job.step_count);
}

BlockMachine::BlockMachine(const BlockProgram &program, int64_t most)
    : program_(program), registers_(registers_of_this_thread(
                             static_cast<size_t>(program.registers * program.register_bytes))) {
  for (int i = 0; i < program.job.step_count; i++) {
    const Instruction &each = program.instructions[i];
    if (each.step.kind != KK_STEP_CONSTANT)
      continue;
    gather(home_of(each), &program.job.constants[each.step.code], each.size, 0,
           lesser(most, program.capacity));
    values_[i] = home_of(each);
  }
}

char *BlockMachine::home_of(const Instruction &instruction) const {
  return registers_ + instruction.home * program_.register_bytes;
}

// Of the block's first element.
char *BlockMachine::address_of(int array, int size) const {
  const kk_fused_array &which = program_.job.arrays[array];
  int64_t offset = 0;
  for (int d = 0; d < program_.job.rank; d++)
    offset += index_[d] * which.stride[d];
  return static_cast<char *>(which.data) + offset * size;
}

void BlockMachine::move(int array, int size, void *dense, bool stores) const {
  const kk_fused_job &job = program_.job;
  const int last = job.rank - 1, before = greater(last - 1, 0);
  const int64_t *stride = job.arrays[array].stride, row = job.extent[last];
  int64_t index[KK_FUSED_RANK];
  std::copy_n(index_, job.rank, index);
  char *place = address_of(array, size), *packed = static_cast<char *>(dense);
  for (int64_t left = count_;;) {
    const int64_t columns = lesser(left, row - index[last]);
    const int64_t rows =
        columns == row && left > row ? lesser(left / row, job.extent[before] - index[before]) : 1;
    const Patch patch{rows, columns, stride[before], stride[last]};
    stores ? unpack(place, packed, size, patch) : gather(packed, place, size, patch);
    packed += rows * columns * size;
    left -= rows * columns;
    if (left == 0)
      return;
    place += ((rows - 1) * stride[before]) * size;
    index[before] += rows - 1;
    for (int d = last; d > 0; d--) {
      place += (stride[d - 1] - index[d] * stride[d]) * size;
      index[d] = 0;
      if (++index[d - 1] < job.extent[d - 1])
        break;
    }
  }
}

void BlockMachine::load(int number) {
  const Instruction &each = program_.instructions[number];
  const int array = each.step.array;
  const int64_t stride = program_.job.arrays[array].stride[program_.job.rank - 1];
  const bool is_in_order = each.is_dense || (is_one_row_ && stride == 1);
  char *elements = each.convert ? registers_ : home_of(each);
  if (is_in_order && !each.is_copied)
    elements = address_of(array, each.size);
  else
    move(array, each.size, elements, false);
  if (each.convert)
    each.convert(home_of(each), elements, count_);
  values_[number] = each.convert ? home_of(each) : elements;
}

void BlockMachine::compute(int number) {
  const Instruction &each = program_.instructions[number];
  const uint8_t *in = each.step.in;
  const int array = each.forwards_to;
  const bool forwards =
      array >= 0 && is_one_row_ && program_.job.arrays[array].stride[program_.job.rank - 1] == 1;
  char *out = forwards ? address_of(array, each.size) : home_of(each);
  const int64_t count = each.is_uniform ? 1 : count_;
  if (each.apply)
    each.apply(out, values_[in[0]], values_[in[each.arity > 1]], values_[in[each.arity - 1]],
               count);
  else
    each.convert(out, values_[in[0]], count);
  if (each.is_uniform)
    gather(out + each.size, out, each.size, 0, count_ - 1);
  values_[number] = out;
}

void BlockMachine::run(int64_t begin, int64_t count, BlockSink *sink) {
  const kk_fused_job &job = program_.job;
  const int last = job.rank - 1;
  const int64_t column = index_[last] + (begin - begin_);
  if (column >= 0 && column < job.extent[last]) {
    index_[last] = column;
  } else {
    int64_t rest = begin;
    for (int d = last; d > 0; rest /= job.extent[d--])
      index_[d] = rest % job.extent[d];
    index_[0] = rest;
  }
  begin_ = begin;
  count_ = count;
  is_one_row_ = index_[last] + count <= job.extent[last];
  for (int i = 0; i < job.step_count; i++) {
    const Instruction &each = program_.instructions[i];
    const kk_step &step = each.step;
    if (step.kind == KK_STEP_LOAD) {
      load(i);
    } else if (step.kind == KK_STEP_APPLY || step.kind == KK_STEP_CONVERT) {
      compute(i);
    } else if (step.kind == KK_STEP_REDUCE) {
      sink->take(i, values_[step.in[0]], home_of(each));
      values_[i] = home_of(each);
    } else if (step.kind == KK_STEP_STORE) {
      void *value = const_cast<void *>(values_[step.in[0]]);
      char *place = address_of(step.array, each.size);
      if (value != place && each.is_dense)
        std::copy_n(static_cast<char *>(value), count * each.size, place);
      else if (value != place)
        move(step.array, each.size, value, true);
    }
  }
}

} // namespace kk
