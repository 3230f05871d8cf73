// v[key] and v[key] = x, where the key is a mask or a view of indices. The stack has v, the key and
// x.
#ifndef KK_BIND_ARRAY_CHOICES_H
#define KK_BIND_ARRAY_CHOICES_H

#include "bind/common/frame.h"

int kk_push_chosen(kk_frame *frame);
int kk_set_chosen(kk_frame *frame);

#endif
