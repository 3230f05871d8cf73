#include "base/operator.h"

#define ROW(id, name, arity, domain, traits, on_reals, on_integers)                                \
  {#name, arity, domain, traits, #on_reals, #on_integers},

const kk_operator_row kk_operators[] = {KK_OPERATORS(ROW)};
