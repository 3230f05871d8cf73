// Gives a closed group's job its range and arrays, in the order of memory and with few dimensions.
#ifndef KK_FUSION_ARRANGE_H
#define KK_FUSION_ARRANGE_H

#include "fusion/group.h"

// All but the arrays' addresses.
void kk_arrange(kk_group *group);

// Once every buffer has its memory.
void kk_locate_arrays(kk_group *group);

#endif
