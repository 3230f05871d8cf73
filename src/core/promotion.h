// Which dtype and which space a mix of operands works in. docs/arrays.md states the rules.
#ifndef KK_CORE_PROMOTION_H
#define KK_CORE_PROMOTION_H

#include "core/view.h"

static inline bool kk_is_real(kk_dtype dtype) { return kk_dtype_kind(dtype) == KK_KIND_FLOAT; }

// The smallest dtype that holds both; float64 where none does.
kk_dtype kk_promote(kk_dtype a, kk_dtype b);

// Floats stay as they are, and all else becomes float64.
kk_dtype kk_real_dtype(kk_dtype dtype);

// Floats stay as they are, and all else becomes 64 bits wide.
kk_dtype kk_sum_dtype(kk_dtype dtype);

// Takes in one more view. `space` starts as KK_SPACE_COUNT. Fails if memories would mix.
bool kk_join_space(kk_space *space, const kk_view *view, kk_status *status);

#endif
