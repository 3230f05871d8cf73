// An operator applied to every element, with broadcasting.
#ifndef KK_CORE_ELEMENTWISE_H
#define KK_CORE_ELEMENTWISE_H

#include "core/array_engine.h"
#include "core/view.h"

// A view, or else a Lua value: an int64, a float64 or a bool, which adapts to the views' dtype.
typedef struct {
  const kk_view *view;
  kk_dtype dtype;
  kk_element value;
} kk_operand;

static inline kk_operand kk_view_operand(const kk_view *view) { return (kk_operand){.view = view}; }

static inline kk_operand kk_real_operand(double value) {
  return (kk_operand){NULL, KK_FLOAT64, {.real = value}};
}

typedef struct {
  kk_operator op;
  int arity;
  kk_operand operands[3];
  bool as_unsigned; // compares integers by their 64 bits
} kk_expression;

// Creates `result`, where the views are; with none, on serial.
bool kk_evaluate(const kk_call *call, const kk_expression *expression, kk_view *result);

// Replaces `view`, which the caller holds a reference to, with `view op other`.
bool kk_update(const kk_call *call, kk_view *view, kk_operator op, kk_operand other);

#endif
