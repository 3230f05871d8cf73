// A fused job's steps, made ready to be taken over one block of its range after another. Each value
// lives in a register, which holds a block of it and stays in the cache.
#ifndef KK_KERNELS_CPU_BLOCK_PROGRAM_HPP
#define KK_KERNELS_CPU_BLOCK_PROGRAM_HPP

#include "cpu/loops.hpp"

namespace kk {

struct Instruction {
  kk_step step;
  int arity, size; // of its elements
  int home;        // its register
  int forwards_to; // an array that its value is written straight into, or -1
  bool is_dense;   // its array runs through the whole range in order
  bool is_copied;  // its array may be written while its value is wanted
  bool is_uniform; // its value is the same along a row
  OperatorLoop apply;
  ConversionLoop convert;
  FoldLoop fold;
};

struct BlockProgram {
  // Rows that are at least this long are taken one at a time, so that they need not be gathered.
  static constexpr int64_t long_row = 48;

  explicit BlockProgram(const kk_fused_job &job);

  const kk_fused_job &job;
  int64_t capacity; // the elements in a block
  int64_t register_bytes;
  int registers = 0;
  int weight = 0; // of one element's work, in additions
  bool takes_single_rows, is_staged = false;
  Instruction instructions[KK_MOST_STEPS];
};

// What a reduction does with a block of its input. It sets the register, if later steps need it.
struct BlockSink {
  virtual void take(int number, const void *in, void *home) = 0;

protected:
  ~BlockSink() = default;
};

// One thread's registers.
class BlockMachine {
public:
  // No block will be longer than `most`.
  BlockMachine(const BlockProgram &program, int64_t most);

  // For elements that follow each other in the range.
  void run(int64_t begin, int64_t count, BlockSink *sink);

private:
  char *home_of(const Instruction &instruction) const;
  char *address_of(int array, int size) const;
  void move(int array, int size, void *dense, bool stores) const;
  void load(int number);
  void compute(int number);

  const BlockProgram &program_;
  char *registers_;
  int64_t begin_ = 0, count_ = 0, index_[KK_FUSED_RANK] = {};
  bool is_one_row_ = true;
  const void *values_[KK_MOST_STEPS];
};

} // namespace kk

#endif
