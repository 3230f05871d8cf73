// The kernels in memory. A variant is one function's bytecode, translated for one kind of launch
// and one set of captured types. Finding one that exists takes no Lua code.
#ifndef KK_BIND_VARIANT_H
#define KK_BIND_VARIANT_H

#include "bind/frame.h"
#include "core/compiled.h"

enum { KK_MAX_RESULTS = 8, KK_MAX_OPERANDS = 31 };

typedef enum { KK_FOR, KK_REDUCE, KK_VALUES, KK_INTEGERS, KK_MAP } kk_kernel_kind;
typedef enum { KK_FROM_UPVALUE, KK_FROM_FIELD, KK_FROM_OPERAND } kk_source;
typedef enum {
  KK_AN_INTEGER,
  KK_A_FLOAT,
  KK_A_BOOL,
  KK_A_VIEW,
  KK_A_TABLE,
  KK_A_STRING,
  KK_A_FUNCTION,
  KK_THE_SAME
} kk_expectation;

// These end with NULL.
extern const char *const kk_kernel_kind_names[], *const kk_op_names[];

// As kokkos.jit.Request. `function` and `operands` are stack indices.
typedef struct {
  kk_kernel_kind kind;
  int rank;
  bool checked, fastmath;
  int op_count;
  kk_op ops[KK_MAX_RESULTS];
  int function, operands, operand_count;
} kk_request;

// As kokkos.jit.Capture.
typedef struct {
  kk_source source;
  kk_expectation expect;
  int parent, index;
  kk_dtype dtype;
  int rank;
  bool contiguous, written, is_message;
} kk_capture;

// As kokkos.jit.Form.
typedef enum { KK_PLAIN, KK_ALIASED, KK_STREAMING, KK_FORM_COUNT } kk_form;

typedef struct {
  lua_Integer id;
  bool heavy, large;
  int result_count;
  kk_expectation results[KK_MAX_RESULTS];
  kk_code_handles code[KK_MEMORY_COUNT][KK_FORM_COUNT]; // each built on first use
  int capture_count;
  kk_capture captures[];
} kk_variant;

// Finds or makes the variant. Leaves the current value of each of its captures on top of the stack.
kk_variant *kk_push_captures(kk_frame *frame, const kk_request *request);

// Pushes the source code.
void kk_push_source(const kk_frame *frame, const kk_variant *variant, kk_memory memory,
                    kk_form form);

// A function of lua/kokkos/jit/init.lua, and a request as it takes one.
void kk_push_compiler_function(lua_State *L, const char *name);
void kk_push_request(lua_State *L, const kk_request *request);

// Pops the function that loads the compiler by name, on first use.
void kk_set_compiler_loader(lua_State *L);

// A number that stands for the string at `index` in a failure, which may be raised many launches
// later.
lua_Integer kk_ticket_for(const kk_frame *frame, int index);

_Noreturn void kk_raise_failure(const kk_frame *frame, kk_failure failure);

// Raises the failure of an earlier kernel on a device, if one has shown by now.
void kk_check_late_failure(const kk_frame *frame);

#endif
